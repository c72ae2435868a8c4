//! The handshake, the heartbeat and resuming, in virtual time.

use minirace_link::limits::{MAX_HELLO_BYTES, MAX_NAME_BYTES, MAX_TOKEN_BYTES};
use minirace_link::{Backoff, Client, Continuity, Error, Identity, Incoming};
use minirace_link::{LaneId, LaneKey, MemberId, RelayLane};

fn hello(client: &mut Client) -> String {
    let mut buffer = [0; MAX_HELLO_BYTES];
    let hello = client.connect(0, &Identity::new("A\"da"), &mut buffer).unwrap();
    String::from_utf8(hello.to_vec()).unwrap()
}

fn welcome_json(run: &str, resumed: bool) -> String {
    format!(
        r#"{{"type":"welcome","data":{{"later":[{{}}],"session":"s-1","resume":"secret-{run}",
        "resumed":{resumed},"run":"{run}","timeout_ms":8000}}}}"#
    )
}

fn welcome(client: &mut Client, run: &str, resumed: bool) -> Continuity {
    hello(client);
    match client.handle_frame(0, welcome_json(run, resumed).as_bytes()) {
        Ok(Incoming::Welcome { session: "s-1", continuity, .. }) => continuity,
        other => panic!("{other:?}"),
    }
}

/// Runs from deadline to deadline, and lists the times of the pings and of the end.
fn run_out(client: &mut Client) -> (Vec<u64>, u64) {
    let mut pings = Vec::new();
    loop {
        let now_ms = client.next_deadline_ms().unwrap();
        match client.poll_ping(now_ms) {
            Ok(ping) => pings.push(ping.map(|_| now_ms).expect("woken for nothing")),
            Err(_) => return (pings, now_ms),
        }
    }
}

#[test]
fn hello_carries_the_secret_of_the_last_welcome() {
    let mut client = Client::new();
    assert_eq!(
        hello(&mut client),
        r#"{"type":"hello","data":{"version":1,"name":"A\"da","binary":true,"confirm":true,"referee":false,"udp":false}}"#
    );
    welcome(&mut client, "a", false);
    client.disconnect();
    assert!(hello(&mut client).contains(r#""resume":"secret-a""#));
}

#[test]
fn a_welcome_tells_a_resume_from_a_lost_place_and_a_restart() {
    let mut client = Client::new();
    assert_eq!(welcome(&mut client, "a", false), Continuity::First);
    assert_eq!(welcome(&mut client, "a", true), Continuity::Resumed);
    assert!(client.poll_ping(0).unwrap().is_some(), "a resume is confirmed at once");
    assert_eq!(welcome(&mut client, "a", false), Continuity::Lapsed);
    assert_eq!(welcome(&mut client, "b", false), Continuity::Restarted);

    hello(&mut client);
    let node = welcome_json("c", false).replace(r#""run""#, r#""node":{"tcp":"tcp://c:1"},"run""#);
    let welcomed = client.handle_frame(0, node.as_bytes());
    assert!(matches!(welcomed, Ok(Incoming::Welcome { continuity: Continuity::Elsewhere, .. })));
}

#[test]
fn the_longest_hello_fits_and_longer_texts_are_refused() {
    let text = "\u{1}".repeat(MAX_TOKEN_BYTES + 1);
    let connect = |name_len, token_len, buffer: &mut [u8]| {
        let mut identity = Identity::new(&text[..name_len]);
        identity.token = Some(&text[..token_len]);
        Client::new().connect(0, &identity, buffer).map(drop)
    };
    let buffer = &mut [0; MAX_HELLO_BYTES];
    assert_eq!(connect(MAX_NAME_BYTES, MAX_TOKEN_BYTES, buffer), Ok(()));
    assert_eq!(connect(MAX_NAME_BYTES + 1, 0, buffer), Err(Error::NameTooLong));
    assert_eq!(connect(0, MAX_TOKEN_BYTES + 1, buffer), Err(Error::TokenTooLong));
    assert_eq!(connect(0, 0, &mut [0; 9]), Err(Error::BufferTooSmall(MAX_HELLO_BYTES)));
}

#[test]
fn a_silent_relay_is_pinged_and_then_given_up() {
    let mut client = Client::new();
    hello(&mut client);
    assert_eq!(run_out(&mut client), (vec![], 10_000));
    welcome(&mut client, "a", false);
    assert_eq!(run_out(&mut client), (vec![2000, 4000, 6000], 8000));
    assert_eq!((client.is_online(), client.next_deadline_ms()), (false, None));
}

#[test]
fn pings_are_spent_only_when_a_direction_is_idle() {
    for (sends, hears, expected) in [(true, true, 0), (false, true, 30), (true, false, 30)] {
        let (mut client, mut pings) = (Client::new(), 0);
        welcome(&mut client, "a", false);
        for now_ms in (0..=60_000).step_by(500) {
            if sends {
                client.note_sent(now_ms);
            }
            if hears {
                assert_eq!(client.handle_frame(now_ms, b"{}"), Ok(Incoming::Json("{}")));
            }
            if client.poll_ping(now_ms).unwrap().is_some() {
                pings += 1;
                let pong = client.handle_frame(now_ms, br#"{"type":"pong"}"#);
                assert_eq!(pong, Ok(Incoming::Heartbeat));
            }
        }
        assert_eq!(pings, expected, "sends: {sends}, hears: {hears}");
    }
}

#[test]
fn a_damaged_or_endlessly_nested_answer_is_not_taken_for_a_welcome() {
    let whole = welcome_json("a", false);
    let nested = format!(r#"{{"type":"welcome","x":{}"#, "[".repeat(500_000));
    for answer in (0..whole.len()).map(|len| &whole[..len]).chain([nested.as_str()]) {
        let mut client = Client::new();
        hello(&mut client);
        assert_eq!(client.handle_frame(0, answer.as_bytes()), Err(Error::NotARelay));
    }
}

#[test]
fn backoff_doubles_up_to_its_ceiling_and_differs_between_clients() {
    let mut firsts = std::collections::BTreeSet::new();
    for seed in 0..100_u32 {
        let mut backoff = Backoff::new(seed.wrapping_mul(0x9e37_79b9));
        for ceiling_ms in [200, 400, 800, 1600, 3200, 4000, 4000] {
            assert!((ceiling_ms / 2..=ceiling_ms).contains(&backoff.next_wait_ms()), "seed {seed}");
        }
        backoff.reset();
        firsts.insert(backoff.next_wait_ms());
    }
    assert!(firsts.len() > 30 && firsts.last() <= Some(&200));
}

#[test]
fn a_ticket_carries_a_session_to_a_new_client() {
    let mut old = Client::new();
    assert_eq!(old.ticket(), None);
    welcome(&mut old, "a", false);
    let (resume, run) = old.ticket().unwrap();
    let mut new = Client::resuming(resume, run).unwrap();
    assert!(hello(&mut new).contains(r#""resume":"secret-a""#));
    assert_eq!(welcome(&mut new, "a", false), Continuity::Lapsed);
    assert!(Client::resuming(&"x".repeat(65), run).is_none());
}

#[test]
fn a_redirect_is_read_whatever_the_room_is_called_but_not_from_a_member() {
    let mut client = Client::new();
    welcome(&mut client, "a", false);
    let json =
        r#"{"type":"redirect","room":"[[[[[[[[[[[[[[[[[\",\"data\":","data":{"ws":"ws://b/w"}}"#;
    let Ok(Incoming::Redirect(node)) = client.handle_frame(0, json.as_bytes()) else { panic!() };
    assert_eq!((node.tcp, node.ws), (None, Some("ws://b/w")));
    let json = json.replace(r#""room""#, r#""from":"s-2","room""#);
    assert_eq!(client.handle_frame(0, json.as_bytes()), Ok(Incoming::Json(&json)));
}

#[test]
fn after_a_left_only_the_datagrams_of_the_next_room_open() {
    let (mut client, mut relay) = (Client::new(), RelayLane::new(LaneId::new(1), LaneKey([0; 32])));
    hello(&mut client);
    let offer = format!(r#""udp":{{"port":1,"lane":1,"key":"{}"}},"run""#, "0".repeat(64));
    client
        .handle_frame(0, welcome_json("a", false).replace(r#""run""#, &offer).as_bytes())
        .unwrap();
    let seal =
        |relay: &mut RelayLane| relay.seal(0, MemberId::MIN, b"", &mut [0; 64]).unwrap().to_vec();
    let old = seal(&mut relay);
    relay.leave_room();
    let new = seal(&mut relay);
    let opens = |client: &mut Client, datagram: &[u8]| {
        client.lane().unwrap().open(0, &mut datagram.to_vec()).is_ok()
    };

    client.handle_frame(0, br#"{"type":"leftover","data":{"type":"left"}}"#).unwrap();
    assert!(!opens(&mut client, &new));
    client.handle_frame(0, br#"{"type":"left","room":"r","data":{"reason":"closed"}}"#).unwrap();
    assert_eq!([opens(&mut client, &old), opens(&mut client, &new)], [false, true]);
}
