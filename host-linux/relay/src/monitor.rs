//! `/health` and `/metrics`.

use std::future::ready;

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus::{Registry, TEXT_FORMAT, TextEncoder};

pub(crate) fn router(extra: Registry) -> Router {
    Router::new().route("/metrics", get(move || ready(metrics(&extra))))
}

fn metrics(extra: &Registry) -> Response {
    match TextEncoder::new().encode_to_string(&extra.gather()) {
        Ok(text) => ([(CONTENT_TYPE, TEXT_FORMAT)], text).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
