//! The HTTP port: the relay's own routes and the embedding program's, behind the same checks.

mod origin;
mod socket;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::http::header::UPGRADE;
use axum::http::{Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

pub use self::origin::{Origin, check_origin};
use self::socket::Socket;
use crate::Config;
use crate::limits::{HTTP_LIFE, MAX_HTTP_HEAD_BYTES, UPGRADE_TIMEOUT};

pub(crate) struct Site {
    pub config: Config,
    pub router: Router,
    pub stop: CancellationToken,
}

impl Site {
    /// Serves HTTP until the connection is upgraded. `axum::serve` would bound neither its time nor
    /// its life after shutdown.
    pub async fn serve(self: Arc<Self>, stream: TcpStream, peer: SocketAddr) {
        let private =
            stream.local_addr().is_ok_and(|local| local.ip().to_canonical().is_loopback());
        let socket = Socket::new(stream, self.stop.clone());
        let service = service_fn(|request| self.respond(request, peer, private));
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(UPGRADE_TIMEOUT)
                .max_buf_size(MAX_HTTP_HEAD_BYTES)
                .serve_connection(TokioIo::new(socket), service)
                .with_upgrades()
        );
        if timeout(HTTP_LIFE, &mut connection).await.is_err() {
            connection.as_mut().graceful_shutdown();
            _ = timeout(HTTP_LIFE, connection).await;
        }
    }

    async fn respond(
        &self,
        mut request: Request<Incoming>,
        peer: SocketAddr,
        private: bool,
    ) -> Result<Response, Infallible> {
        if request.headers().contains_key(UPGRADE)
            && let Err(text) =
                check_origin(request.headers(), &self.config.allowed_origins, private)
        {
            return Ok((StatusCode::FORBIDDEN, text).into_response());
        }
        request.extensions_mut().insert(ConnectInfo(peer));
        TowerToHyperService::new(self.router.clone()).call(request).await
    }
}
