//! The HTTP port: origins, and the routes and metrics of an embedding program.

use minirace_relay::axum::Router;
use minirace_relay::axum::extract::WebSocketUpgrade;
use minirace_relay::axum::routing::get;
use minirace_relay::prometheus::{IntCounter, Registry};
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use super::*;

/// The whole answer to a GET, head included.
pub async fn fetch(relay: &Relay, path: &str) -> String {
    let mut socket = TcpStream::connect(("127.0.0.1", relay.ports().http)).await.unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n");
    socket.write_all(request.as_bytes()).await.unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    answer
}

/// A WebSocket, or the status that refused it.
pub async fn upgrade(
    relay: &Relay,
    path: &str,
    headers: &[(&'static str, &str)],
) -> Result<WebSocketStream<TcpStream>, u16> {
    let port = relay.ports().http;
    let mut request = format!("ws://127.0.0.1:{port}{path}").into_client_request().unwrap();
    for (name, value) in headers {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    let socket = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
    match tokio_tungstenite::client_async(request, socket).await {
        Ok((socket, _)) => Ok(socket),
        Err(Error::Http(response)) => Err(response.status().as_u16()),
        Err(error) => panic!("{error}"),
    }
}

pub async fn with_routes(config: Config) -> Relay {
    let echo = async |request: WebSocketUpgrade| {
        request.on_upgrade(async |mut socket| {
            while let Some(Ok(message)) = socket.recv().await {
                _ = socket.send(message).await;
            }
        })
    };
    let routes = Router::new().route("/", get("the page")).route("/echo-ws", get(echo));
    Relay::builder(config).routes(routes).start().await.unwrap()
}

#[tokio::test]
async fn every_websocket_refuses_a_foreign_origin_unless_it_is_allowed() {
    let mut config = Config::any_port();
    config.allowed_origins = vec!["https://friend.example".parse().unwrap()];
    let relay = with_routes(config).await;
    let own = format!("http://127.0.0.1:{}", relay.ports().http);
    for path in ["/relay-ws", "/echo-ws"] {
        for (headers, refusal) in [
            (&[][..], None),
            (&[("origin", &*own)], None),
            (&[("origin", "https://friend.example")], None),
            (&[("origin", "https://other.example")], Some(403)),
            (&[("origin", "http://other.example"), ("host", "other.example")], Some(403)),
        ] {
            assert_eq!(upgrade(&relay, path, headers).await.err(), refusal, "{path} {headers:?}");
        }
    }
}

#[tokio::test]
async fn added_routes_are_served_and_their_websockets_end_with_the_relay() {
    let relay = with_routes(Config::any_port()).await;
    assert!(fetch(&relay, "/").await.ends_with("the page"));
    let mut socket = upgrade(&relay, "/echo-ws", &[]).await.unwrap();
    socket.send(Message::text("hi")).await.unwrap();
    assert_eq!(socket.next().await.unwrap().unwrap(), Message::text("hi"));
    relay.shutdown().await;
    assert!(!matches!(timeout(PATIENCE, socket.next()).await.unwrap(), Some(Ok(_))));
}

#[tokio::test]
async fn added_metrics_are_served() {
    let (registry, laps) = (Registry::new(), IntCounter::new("laps_total", "Laps.").unwrap());
    let relay = Relay::builder(Config::any_port()).metrics(registry.clone()).start().await.unwrap();
    registry.register(Box::new(laps.clone())).unwrap();
    laps.inc_by(3);
    assert!(fetch(&relay, "/metrics").await.contains("\nlaps_total 3\n"));
}
