//! The limits that need sockets. Those on rooms, rates and guesses are tested on the board.

use super::web::{fetch, upgrade, with_routes};
use super::*;

#[tokio::test]
async fn a_connection_past_either_limit_is_told_why_and_its_place_comes_free_again() {
    for (in_all, per_address, status) in [(3, 9, 503), (9, 3, 429)] {
        let mut config = Config::any_port();
        (config.max_connections, config.max_connections_per_address) = (in_all, per_address);
        let relay = with_routes(config).await;
        let _ada = Client::join(&relay, Entry::Tcp, "r", "free").await;
        let _bob = Client::join(&relay, Entry::WebSocket, "r", "free").await;
        let echo = upgrade(&relay, "/echo-ws", &[]).await.unwrap();

        let mut late = Client::open(&relay, Entry::Tcp).await;
        late.send(json!({"type": "hello", "data": {"version": 1}})).await;
        assert_eq!(late.until("error").await["data"]["code"], "relay_full");
        assert_eq!(late.recv().await, None);
        assert_eq!(upgrade(&relay, "/relay-ws", &[]).await.err(), Some(status));
        drop(echo);
        eventually(&relay, |stats| stats.sockets == 2).await;
        assert!(fetch(&relay, "/").await.ends_with("the page"));
    }
}

#[tokio::test]
async fn a_trusted_proxys_clients_are_counted_apart_and_may_use_its_name() {
    let mut config = Config::any_port();
    config.max_connections_per_address = 1;
    config.trusted_proxies = vec!["127.0.0.1".parse().unwrap()];
    let relay = Relay::start(config).await.unwrap();
    let open = async |client| {
        let site = [("host", "race.example"), ("origin", "https://race.example")];
        upgrade(&relay, "/relay-ws", &[site[0], site[1], ("x-forwarded-for", client)]).await
    };
    let _open = [open("192.0.2.1").await.unwrap(), open("192.0.2.2").await.unwrap()];
    assert_eq!(open("192.0.2.3, 192.0.2.1").await.err(), Some(429));
}

#[tokio::test]
async fn when_memory_is_short_the_heaviest_connections_go_and_the_light_ones_stay() {
    let mut config = Config::any_port();
    config.max_buffer_bytes = 16 << 20;
    let relay = Relay::start(config).await.unwrap();
    let (mut ada, _) = Client::join(&relay, Entry::Tcp, "r", "free").await;
    let mut heavy = Vec::new();
    for _ in 0..24 {
        let mut client = Client::open(&relay, Entry::Tcp).await;
        client.send(json!({"type": "hello", "data": {"version": 1}})).await;
        client.until("welcome").await;
        // A frame of 1 MiB that never ends. The relay may already have hung up.
        let Client::Tcp(socket) = &mut client else { unreachable!() };
        _ = socket.write_all(&[&[0, 0, 16, 0][..], &vec![b' '; 1_000_000]].concat()).await;
        heavy.push(client);
    }
    eventually(&relay, |stats| stats.sockets <= 17).await;
    assert!(fetch(&relay, "/metrics").await.contains("errors_total{code=\"relay_full\"}"));
    ada.send(json!({"type": "ping"})).await;
    ada.until("pong").await;
}
