//! The UDP lane on real sockets.

use std::sync::atomic::Ordering::SeqCst;

use minirace::connection::{Bytes, Delivery, Peer};
use minirace_link::limits::{MAX_DATAGRAM_PAYLOAD_BYTES, WIRE_OVERHEAD_BYTES};

use super::proxy::UdpProxy;
use super::*;

async fn lane(connection: &mut Connection, up: bool) {
    until(connection, |event| (event == Event::Udp { up }).then_some(())).await;
}

/// Passes the largest datagram, and says whether the sender sent it by UDP.
async fn pass(sender: &Connection, recipient: &mut Connection) -> bool {
    let sent = Bytes::from(vec![9; MAX_DATAGRAM_PAYLOAD_BYTES]);
    let before = sender.traffic().udp_sent_bytes;
    sender.send(Outgoing::Datagram { to: Peer::Others, payload: sent.clone() }).unwrap();
    let by_udp = sender.traffic().udp_sent_bytes - before;
    let received = until(recipient, |event| match event {
        Event::Binary { delivery: Delivery::Droppable, payload, .. } => Some(payload),
        _ => None,
    })
    .await;
    assert_eq!(received, sent);
    by_udp == (MAX_DATAGRAM_PAYLOAD_BYTES + WIRE_OVERHEAD_BYTES) as u64
}

/// Joins the room "r", and waits for the lane as well.
async fn enter_with_lane(config: Config) -> Connection {
    let mut connection = Connection::connect(config).await.unwrap();
    lane(&mut connection, true).await;
    connection.send(Outgoing::join("r", &JoinOptions::default())).unwrap();
    until(&mut connection, |event| matches!(event, Event::Roster(_)).then_some(())).await;
    connection
}

#[tokio::test]
async fn datagrams_cross_between_a_member_with_a_lane_and_one_without() {
    let relay = relay().await;
    let mut ada = enter_with_lane(config(ws(relay.ports().http))).await;
    let mut without = config(tcp(relay.ports().tcp));
    without.udp = false;
    let (mut bob, _) = enter_any(without).await;

    assert!(pass(&ada, &mut bob).await);
    assert!(!pass(&bob, &mut ada).await);
    assert!(ada.traffic().udp_received_bytes > MAX_DATAGRAM_PAYLOAD_BYTES as u64);
    assert_eq!((bob.traffic().udp_sent_bytes, bob.traffic().udp_received_bytes), (0, 0));
}

#[tokio::test]
async fn blocked_udp_falls_back_and_returns_when_it_works_again() {
    let relay = relay().await;
    let proxy = UdpProxy::start(relay.ports().udp).await;
    let mut proxied = config(tcp(relay.ports().tcp));
    proxied.udp_address = Some(proxy.address);
    let mut ada = enter_with_lane(proxied).await;
    let mut bob = enter_with_lane(config(tcp(relay.ports().tcp))).await;
    assert!(pass(&ada, &mut bob).await);

    proxy.blocked.store(true, SeqCst);
    lane(&mut ada, false).await;
    assert!(!pass(&ada, &mut bob).await);

    proxy.blocked.store(false, SeqCst);
    lane(&mut ada, true).await;
    assert!(pass(&ada, &mut bob).await);
    eventually(|| ada.traffic().udp_sent_bytes == proxy.up_bytes.load(SeqCst)).await;
}
