use super::*;

fn resume(bench: &mut Bench, old: &Client, confirm: bool) -> Client {
    bench.hello(json!({"resume": old.welcome["resume"], "confirm": confirm}))
}

#[test]
fn ping_is_answered_in_or_out_of_a_room_and_keeps_a_link_alive() {
    let mut bench = Bench::new();
    let client = bench.hello(json!({}));
    for _ in 0..10 {
        bench.pass(TIMEOUT_MS - 50, &[]);
        bench.send(&client, bare("ping"));
        assert_eq!(bench.last(&client), bare("pong"));
    }
    bench.pass(TIMEOUT_MS, &[]);
    assert_eq!(bench.last(&client)["data"]["code"], "timeout");
    bench.assert_empty();
}

#[test]
fn pong_has_the_very_data_of_its_ping() {
    let mut bench = Bench::new();
    let client = bench.hello(json!({}));
    bench.send_bytes(&client, br#"{"data":[1.50, 123456789012345678901234],"type":"ping"}"#);
    assert_eq!(bench.raw(&client), [r#"{"type":"pong","data":[1.50, 123456789012345678901234]}"#]);
}

#[test]
fn a_link_that_never_says_hello_is_closed_whatever_else_it_does() {
    let mut bench = Bench::new();
    let client = bench.open(Entry::WebSocket);
    bench.pass(TIMEOUT_MS, &[&client]);
    assert_eq!(bench.last(&client)["data"]["code"], "timeout");
    bench.assert_empty();
}

#[test]
fn only_an_idle_websocket_is_pinged() {
    let mut bench = Bench::new();
    let [idle, busy] = [(); 2].map(|()| bench.hello_by(Entry::WebSocket, json!({})));
    bench.hello(json!({}));
    bench.pass(TIMEOUT_MS - 50, &[&busy]);
    assert_eq!(bench.pings, [idle.link; 2]);
}

#[test]
fn left_says_timeout_when_a_silent_members_grace_runs_out() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    bench.pass(TIMEOUT_MS, &[&bob]);
    assert_eq!(bench.members(&bob, "connected"), json!([false, true]));
    bench.frames.clear();
    bench.pass(GRACE_MS - 50, &[&bob]);
    bench.assert_quiet();

    bench.pass(50, &[&bob]);
    assert_eq!(bench.left(&ada), "timeout");
    assert!(bench.closed.contains(&ada.link));
    assert_eq!(bench.last(&bob)["data"]["host"], bob.session);
    assert_eq!(resume(&mut bench, &ada, false).welcome["resumed"], false);
}

#[test]
fn a_frozen_member_that_speaks_again_is_simply_back() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    bench.pass(TIMEOUT_MS + GRACE_MS - 100, &[&bob]);
    bench.pass(2 * GRACE_MS, &[&ada, &bob]);
    assert_eq!(bench.members(&bob, "connected"), json!([true, true]));
}

#[test]
fn a_dropped_host_resumes_under_a_new_session_with_its_number_and_role() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    bench.hang_up(&ada);
    bench.pass(GRACE_MS - 50, &[&bob]);
    let back = resume(&mut bench, &ada, false);
    assert_ne!(back.session, ada.session);
    assert_eq!(back.welcome["resumed"], true);
    assert_eq!(bench.members(&back, "member"), json!([1, 2]));

    bench.pass(2 * GRACE_MS, &[&back, &bob]);
    assert_eq!(bench.last(&bob)["data"]["host"], back.session);
    assert_eq!(bench.board.stats().sessions, 2);
}

#[test]
fn a_resume_replaces_a_link_that_still_seems_open_and_its_secret_works_once() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    let back = resume(&mut bench, &ada, false);
    assert_eq!(bench.last(&ada)["data"]["code"], "replaced");
    bench.hang_up(&ada);
    assert_eq!(resume(&mut bench, &ada, false).welcome["resumed"], false);
    assert_eq!(bench.members(&bob, "session"), json!([back.session, bob.session]));
}

#[test]
fn a_client_that_confirms_survives_losing_the_welcome() {
    let mut bench = Bench::new();
    let [ada] = bench.free_room();
    let unheard = resume(&mut bench, &ada, true);
    bench.hang_up(&unheard);
    let back = resume(&mut bench, &ada, true);
    assert_eq!(bench.members(&back, "member"), json!([1]));

    bench.send(&back, bare("ping"));
    assert_eq!(resume(&mut bench, &ada, true).welcome["resumed"], false);
}

#[test]
fn a_wrong_secret_gets_a_fresh_session_and_disturbs_nobody() {
    let mut bench = Bench::new();
    let [ada] = bench.free_room();
    let secret = ada.welcome["resume"].as_str().unwrap();
    for guess in ["", "é", &secret[..16], &secret[..46], &format!("{}{:032}", &secret[..16], 0)] {
        assert_eq!(bench.hello(json!({"resume": guess})).welcome["resumed"], false);
    }
    bench.assert_quiet();
}

#[test]
fn a_member_that_is_cut_off_gets_only_the_error_and_keeps_its_place() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    bench.call(|board, now_ms| {
        board.handle_frame(now_ms, bob.link, br#"{"type":"after the gap"}"#);
        board.handle_overflow(now_ms, ada.link);
    });
    assert_eq!(bench.frames[&ada.link].len(), 1);
    assert_eq!(bench.last(&ada)["data"]["code"], "too_slow");
    assert_eq!(bench.members(&bob, "connected"), json!([false, true]));
}

#[test]
fn any_mix_of_comings_and_goings_leaves_no_ghost_and_ends_empty() {
    for seed in 0..40_u8 {
        let mut bench = Bench::with(None, seed % 2 == 0, seed);
        let hello = json!({"binary": true, "udp": true, "referee": true});
        let mut clients: [Client; 6] = std::array::from_fn(|_| bench.hello(hello.clone()));
        for _ in 0..300 {
            let [action, who, other] = bench.board.random_bytes().map(usize::from);
            let (client, mode) = (clients[who % 6].clone(), ["free", "race"][other % 2]);
            match action % 10 {
                0..4 => bench.send(&client, join(mode, json!({"mode": mode, "capacity": 4}))),
                4 => bench.send(&client, bare(["leave", "leave", "close"][other % 3])),
                5 => bench.send(&client, kick(&clients[other % 6])),
                6 => bench.hang_up(&client),
                7 => bench.pass(other as u64 * 20, &[&client]),
                _ => {
                    let mut hello = hello.clone();
                    hello["resume"] = client.welcome["resume"].clone();
                    clients[who % 6] = bench.hello(hello);
                }
            }
            let Board { sessions, rooms, .. } = &bench.board;
            let seats: usize = rooms.values().map(|room| room.everyone().count()).sum();
            assert_eq!(
                seats,
                sessions.values().filter(|s| s.room.is_some()).count(),
                "seed {seed}"
            );
            for (name, room) in rooms {
                assert!(room.has_member(room.host) && room.members.len() <= 4, "seed {seed}");
                let is_here = |key| sessions[&key].room.as_ref() == Some(name);
                assert!(room.everyone().all(|seat| is_here(seat.key)), "seed {seed}");
            }
        }
        bench.pass(TIMEOUT_MS + GRACE_MS + 100, &[]);
        bench.assert_empty();
    }
}

#[test]
fn a_hello_that_was_given_up_does_not_oust_the_one_that_overtook_it() {
    let mut bench = Bench::new();
    let [ada] = bench.free_room();
    let abandoned = bench.open(Entry::Tcp);
    let back = resume(&mut bench, &ada, true);
    bench.frames.clear();
    let hello = json!({"version": 1, "resume": ada.welcome["resume"], "confirm": true});
    let code = bench.refusal(&abandoned, json!({"type": "hello", "data": hello}));
    assert_eq!(code, "replaced");
    assert!(bench.closed.contains(&abandoned.link) && !bench.closed.contains(&back.link));
}
