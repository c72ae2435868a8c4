//! The seal's bytes, and what it refuses.

use minirace_link::limits::{MAX_DATAGRAM_BYTES, MAX_DATAGRAM_PAYLOAD_BYTES};
use minirace_link::{ClientLane, Datagram, Error, LaneId, LaneKey, MemberId, Peer, RelayLane};

fn pair() -> (ClientLane, RelayLane) {
    let (id, key) = (LaneId::new(0x0a0b0c), || LaneKey(std::array::from_fn(|i| i as u8)));
    (ClientLane::new(0, id, key()), RelayLane::new(id, key()))
}

fn sealed(client: &mut ClientLane, payload: &[u8]) -> Vec<u8> {
    client.seal(0, Peer::Others, payload, &mut [0; MAX_DATAGRAM_BYTES]).unwrap().to_vec()
}

/// The expected bytes come from Python's `cryptography`, and are those in the protocol's document.
#[test]
fn the_first_exchange_has_these_exact_bytes() {
    let check = |bytes: &[u8], hex: &str| {
        let actual: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(actual, hex.replace(' ', ""));
    };
    let (mut client, mut relay) = pair();
    let mut probe = client.poll_probe(0).unwrap();
    check(&probe, "0c0b0a 000000 e647 b1be78dad34beb16a3227685a6f64fb7");
    assert_eq!(relay.answer(0), None, "the relay never speaks first");
    assert_eq!(relay.open(0, &mut probe).unwrap().datagram, None);

    let mut answer = relay.answer(0).unwrap();
    check(&answer, "0c0b0a 000080 6ac0 2fc863ef1befb1707ba2d8f99956022f");
    assert_eq!(client.open(0, &mut answer), Ok(None));

    let mut up = sealed(&mut client, b"race");
    check(&up, "0c0b0a 010080 60a8813ed64f 0358322b3f4c763f395478c0112eba47");
    let arrived = relay.open(0, &mut up).unwrap().datagram;
    assert_eq!(arrived, Some(Datagram { peer: Peer::Others, payload: b"race" }));

    let peer = MemberId::new(2).unwrap();
    let mut down = relay.seal(0, peer, b"race", &mut [0; 64]).unwrap().to_vec();
    check(&down, "0c0b0a 010080 bb2771d72e15 350584af14cc735f1f012a6c03851d05");
    assert_eq!(client.open(0, &mut down), Ok(Some(Datagram { peer, payload: b"race" })));

    client.leave_room();
    check(
        &sealed(&mut client, b"race"),
        "0c0b0a 020080 787a45ba8f30 8b4fc6dd44f5b2ff15bfe955becf089b",
    );
}

#[test]
fn a_changed_cut_or_reflected_datagram_is_refused_and_changes_nothing() {
    let (mut client, mut relay) = pair();
    let datagram = sealed(&mut client, b"race");
    for bit in 0..datagram.len() * 8 {
        let mut changed = datagram.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        assert_eq!(relay.open(0, &mut changed), Err(Error::Unauthentic), "bit {bit}");
        assert_eq!(relay.open(0, &mut datagram.clone()[..bit / 8]), Err(Error::Unauthentic));
    }
    assert_eq!(client.open(0, &mut datagram.clone()), Err(Error::Unauthentic));
    assert_eq!(relay.answer(0), None);
    assert!(relay.open(0, &mut datagram.clone()).unwrap().newest);
}

#[test]
fn late_datagrams_are_taken_once_within_the_window() {
    let (mut client, mut relay) = pair();
    let datagrams: Vec<_> = (0..300).map(|_| sealed(&mut client, b"")).collect();
    let mut open = |n: usize| relay.open(0, &mut datagrams[n].clone()).map(|a| a.newest);
    assert_eq!([open(0), open(0)], [Ok(true), Err(Error::Replayed)]);
    assert_eq!([open(127), open(0), open(1)], [Ok(true), Err(Error::Replayed), Ok(false)]);
    assert_eq!([open(299), open(172), open(172)], [Ok(true), Ok(false), Err(Error::Replayed)]);
    assert_eq!(open(171), Err(Error::Replayed));
}

#[test]
fn the_largest_payload_makes_the_largest_datagram() {
    let (mut client, mut relay) = pair();
    let payload = [0; MAX_DATAGRAM_PAYLOAD_BYTES + 1];
    let mut largest = sealed(&mut client, &payload[1..]);
    assert_eq!(largest.len(), 1200);
    assert!(relay.open(0, &mut largest).is_ok());
    let buffer = &mut [0; 2000];
    assert_eq!(client.seal(0, Peer::Others, &payload, buffer), Err(Error::DatagramTooLarge(1177)));
    assert_eq!(
        client.seal(0, Peer::Others, b"a", &mut buffer[..24]),
        Err(Error::BufferTooSmall(25))
    );
}
