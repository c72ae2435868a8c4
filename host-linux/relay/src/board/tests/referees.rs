use super::*;

/// A race room with the server's referee, and two members.
fn served() -> (Bench, Client, [Client; 2]) {
    let mut bench = Bench::with(None, true, 0);
    let members = bench.room(json!({"referee": true}), json!({"mode": "race", "capacity": 2}));
    let [referee] = bench.referees.clone().try_into().ok().expect("one referee a room");
    (bench, referee, members)
}

fn assert_referees_alone(kind: &str) {
    let (mut bench, referee, [ada, bob]) = served();
    assert_eq!(bench.refusal(&ada, bare(kind)), "reserved_type");
    bench.send(&referee, bare(kind));
    assert_eq!(bench.last(&bob), json!({"type": kind, "from": referee.session}));

    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    bench.send(&ada, bare(kind));
    assert_eq!(bench.last(&bob)["type"], kind);
}

#[test]
fn race_is_the_referees_alone_in_a_race_room() {
    assert_referees_alone("race");
}

#[test]
fn track_is_the_referees_alone_in_a_race_room() {
    assert_referees_alone("track");
}

#[test]
fn state_is_the_referees_alone_in_a_race_room() {
    assert_referees_alone("state");
}

#[test]
fn event_is_the_referees_alone_in_a_race_room() {
    assert_referees_alone("event");
}

#[test]
fn error_from_the_referee_goes_to_one_member_and_names_its_sender() {
    let (mut bench, referee, [ada, bob]) = served();
    let error = json!({"type": "error", "to": ada.session});
    assert_eq!(bench.refusal(&bob, error.clone()), "reserved_type");
    assert_eq!(bench.refusal(&referee, bare("error")), "bad_field");
    bench.send(&referee, error);
    assert_eq!(bench.last(&ada)["from"], referee.session);
    bench.assert_quiet();
}

#[test]
fn a_thin_clients_race_messages_reach_the_referee_like_any_other() {
    let (mut bench, referee, [ada, _]) = served();
    for kind in ["input", "setup", "ready"] {
        bench.send(&ada, bare(kind));
        assert_eq!(bench.last(&referee), json!({"type": kind, "from": ada.session}));
    }
}

#[test]
fn the_servers_referee_is_no_member_never_times_out_and_goes_with_the_last_one() {
    let (mut bench, referee, [ada, bob]) = served();
    assert_eq!(bench.refusal(&ada, kick(&referee)), "not_allowed");
    assert_eq!(bench.refusal(&referee, join("other", json!({}))), "not_allowed");
    bench.pass(TIMEOUT_MS + GRACE_MS, &[&bob]);
    let data = bench.last(&referee)["data"].take();
    assert_eq!((&data["referee"], &data["referee_member"]), (&referee.session, &json!(0)));
    assert_eq!((&data["host"], data["members"].as_array().unwrap().len()), (&bob.session, 1));

    bench.send(&bob, bare("leave"));
    assert_eq!(bench.left(&referee), "closed");
    bench.hang_up(&bob);
    bench.assert_empty();
}

#[test]
fn on_a_plain_relay_the_maker_referees_and_the_room_ends_with_it() {
    for leaves in [true, false] {
        let mut bench = Bench::new();
        let [ada] = bench.room(json!({"referee": true}), json!({"mode": "race"}));
        let [bob] = bench.free_room();
        bench.hang_up(&ada);
        let ada = bench.hello(json!({"resume": ada.welcome["resume"]}));
        let data = bench.last(&bob)["data"].take();
        assert_eq!([&data["referee"], &data["host"]], [&ada.session; 2]);
        assert_eq!((&data["mode"], &data["referee_member"]), (&json!("race"), &json!(1)));

        if leaves {
            bench.send(&ada, bare("leave"));
        } else {
            bench.pass(TIMEOUT_MS + GRACE_MS, &[&bob]);
        }
        assert_eq!(bench.left(&bob), "closed");
    }
}

#[test]
fn room_busy_is_the_referees_to_say() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.room(json!({"referee": true}), json!({"mode": "race"}));
    assert_eq!(bench.refusal(&bob, busy(true)), "reserved_type");
    for state in [true, false] {
        bench.send(&ada, busy(state));
        assert_eq!(bench.board.stats().busy_rooms, usize::from(state));
    }
    bench.assert_quiet();
}
