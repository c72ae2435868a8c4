//! Settings, refusals and the choice of entry.

use minirace::connection::{ConnectError, SendError, State};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::proxy::{Route, TcpProxy};
use super::*;

/// A server that answers its first connection with these bytes.
async fn impostor(answer: Vec<u8>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        socket.write_all(&answer).await.unwrap();
        _ = socket.read_to_end(&mut Vec::new()).await;
    });
    port
}

#[test]
fn entries_get_their_default_path_and_bad_ones_name_the_cause() {
    for (text, shown) in [
        ("tcp://relay.example:1", "tcp://relay.example:1"),
        ("ws://[::1]:7788", "ws://[::1]:7788/relay-ws"),
        ("WSS://relay.example/", "wss://relay.example/relay-ws"),
        ("wss://relay.example/game/ws?a=1", "wss://relay.example/game/ws?a=1"),
    ] {
        assert_eq!(text.parse::<Entry>().unwrap().to_string(), shown);
    }
    for (text, cause) in [
        ("", "not a URL"),
        ("relay.example:7777", "scheme"),
        ("http://relay.example", "scheme"),
        ("tcp://relay.example:0", "port must be"),
        ("tcp://relay.example:70000", "port must be"),
        ("tcp://relay.example/path", "no path"),
        ("ws://ada@relay.example", "user name"),
    ] {
        let error = text.parse::<Entry>().unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("write tcp://HOST:PORT"), "{error}");
    }
}

#[tokio::test]
async fn bad_settings_are_refused_before_connecting() {
    let relay = relay().await;
    let long_name = Config::new(vec![tcp(relay.ports().tcp)], "n".repeat(65));
    for config in [Config::new(vec![], "Ada"), long_name] {
        assert!(matches!(Connection::spawn(config), Err(ConnectError::Setting(_))));
    }
}

#[tokio::test]
async fn a_wrong_token_says_what_to_do_and_is_not_tried_again() {
    let mut settings = minirace_relay::Config::any_port();
    settings.token = Some("sesame".into());
    let relay = Relay::start(settings).await.unwrap();
    let mut config = config(ws(relay.ports().http));

    let error = Connection::connect(config.clone()).await.unwrap_err().to_string();
    assert!(error.contains("requires a token") && error.contains("ask the relay's"), "{error}");

    config.token = Some("barley".into());
    let mut refused = Connection::spawn(config.clone()).unwrap();
    assert!(matches!(refused.recv().await, Some(Event::State(State::Failed { .. }))));
    assert_eq!(refused.recv().await, None);
    assert_eq!(refused.send(Outgoing::leave()), Err(SendError::Closed));

    config.token = Some("sesame".into());
    assert!(!format!("{config:?}").contains("sesame"));
    Connection::connect(config).await.unwrap();
}

#[tokio::test]
async fn a_refused_version_says_to_update_and_is_safe_to_print() {
    let json = "{\"type\":\"error\",\"data\":{\"code\":\"bad_version\",\"message\":\"2\x1b[2J\"}}";
    let port = impostor([&(json.len() as u32).to_le_bytes(), json.as_bytes()].concat()).await;
    let error = Connection::connect(config(tcp(port))).await.unwrap_err().to_string();
    assert!(error.contains("update whichever") && !error.contains('\x1b'), "{error}");
}

#[tokio::test]
async fn an_unreachable_relay_is_reported_entry_by_entry() {
    let http = || b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n".to_vec();
    let secure = format!("wss://127.0.0.1:{}", impostor(http()).await).parse().unwrap();
    let entries = vec![tcp(impostor(http()).await), ws(impostor(http()).await), secure];
    let error = Connection::connect(Config::new(entries.clone(), "Ada")).await.unwrap_err();
    let text = error.to_string();
    assert!(entries.iter().all(|entry| text.contains(&entry.to_string())), "{text}");
    assert!(text.contains("does not answer as a minirace relay"), "{text}");
    assert!(text.contains("check the address"), "{text}");
}

#[tokio::test]
async fn a_dead_entry_falls_back_to_the_next() {
    let (relay, dead) = (relay().await, TcpProxy::start(Route::Cut).await);
    let entries = vec![tcp(dead.port), ws(relay.ports().http)];
    let (_, roster) = enter_any(Config::new(entries, "Ada")).await;
    assert_eq!(roster.members[0].name, "Ada");
}

#[tokio::test]
async fn a_join_waits_for_a_relay_that_starts_late() {
    let (relay, proxy) = (relay().await, TcpProxy::start(Route::Cut).await);
    let mut early = Connection::spawn(config(tcp(proxy.port))).unwrap();
    early.send(Outgoing::join("r", &JoinOptions::default())).unwrap();
    assert_eq!(early.send(json("pose")), Err(SendError::Offline));
    assert!(matches!(early.recv().await, Some(Event::State(State::Reconnecting { .. }))));

    proxy.set(Route::To(relay.ports().tcp));
    assert_eq!(roster_of(&mut early, 1).await.room, "r");
}

#[tokio::test]
async fn the_round_trip_is_known_only_while_connected() {
    let relay = relay().await;
    let connection = Connection::connect(config(tcp(relay.ports().tcp))).await.unwrap();
    eventually(|| connection.round_trip().is_some()).await;
    relay.shutdown().await;
    eventually(|| connection.round_trip().is_none()).await;
}

#[tokio::test]
async fn a_ticket_takes_a_dropped_connections_place_and_a_damaged_one_does_no_harm() {
    let relay = relay().await;
    let mut config = config(tcp(relay.ports().tcp));
    let (old, before) = enter_any(config.clone()).await;
    config.resume = old.ticket();
    drop(old);
    let mut new = Connection::connect(config.clone()).await.unwrap();
    assert_eq!(roster_of(&mut new, 1).await.you, before.you);

    config.resume = Some("\"a b\" c".into());
    assert_eq!(enter_any(config).await.1.members.len(), 2);
}
