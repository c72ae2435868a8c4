//! The page's files, which are in the binary.

use std::hash::{DefaultHasher, Hash, Hasher};

use minirace_relay::axum::extract::Path;
use minirace_relay::axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH,
    X_CONTENT_TYPE_OPTIONS,
};
use minirace_relay::axum::http::{HeaderMap, StatusCode};
use minirace_relay::axum::response::{IntoResponse, Response};
use minirace_relay::axum::{Router, routing::get};

/// Each file of `web/site`, by its path there.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/site.rs"));

#[cfg(feature = "wasm")]
const ENGINE: Option<&[u8]> = Some(include_bytes!(concat!(env!("OUT_DIR"), "/engine.wasm.gz")));
#[cfg(not(feature = "wasm"))]
const ENGINE: Option<&[u8]> = None;

/// Whether this build has the WebAssembly engine.
pub(crate) const HAS_ENGINE: bool = ENGINE.is_some();

/// Nothing loads from outside. A WebSocket may go elsewhere, since a room may be on another node.
const POLICY: &str = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; \
    connect-src 'self' ws: wss:; base-uri 'none'; form-action 'none'; object-src 'none'";

pub(super) fn routes() -> Router {
    let file = |Path(name): Path<String>, headers| async move { respond(&name, &headers) };
    Router::new()
        .route("/", get(|headers| async move { respond("index.html", &headers) }))
        .route("/page/{*name}", get(file))
}

fn respond(name: &str, request: &HeaderMap) -> Response {
    let engine = ENGINE.map(|bytes| ("engine.wasm.gz", bytes));
    let Some((_, body)) = FILES.iter().copied().chain(engine).find(|(path, _)| *path == name)
    else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    let mut hasher = DefaultHasher::new();
    body.hash(&mut hasher);
    let tag = format!("\"{:016x}\"", hasher.finish());
    // A browser asks each time, so it never mixes the files of two versions.
    let headers = [
        (CONTENT_TYPE, kind),
        (CACHE_CONTROL, "no-cache"),
        (ETAG, tag.as_str()),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    if request.get(IF_NONE_MATCH).is_some_and(|known| *known == tag) {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, body).into_response()
    }
}
