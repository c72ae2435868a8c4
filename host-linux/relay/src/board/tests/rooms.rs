use super::*;

#[test]
fn hello_needs_the_version_and_the_token_or_the_link_is_closed() {
    let mut bench = Bench::with(Some("sesame"), false, 0);
    for (data, code) in [
        (json!({"version": 2, "name": 7}), "bad_version"),
        (json!({"token": "sesame"}), "bad_version"),
        (json!({"version": 1}), "bad_token"),
        (json!({"version": 1, "token": "sesam"}), "bad_token"),
        (json!({"version": 1, "token": "sesame", "name": "n".repeat(65)}), "bad_field"),
    ] {
        let client = bench.open(Entry::Tcp);
        assert_eq!(bench.refusal(&client, json!({"type": "hello", "data": data})), code);
        assert!(bench.closed.contains(&client.link));
    }
    bench.assert_empty();
    let client = bench.hello(json!({"token": "sesame"}));
    assert_eq!(bench.refusal(&client, bare("hello")), "repeated_hello");
}

#[test]
fn welcome_never_repeats_an_id_or_a_secret_even_after_a_restart() {
    let mut seen = BTreeSet::new();
    for seed in 0..2 {
        let mut bench = Bench::with(None, false, seed);
        for _ in 0..100 {
            let client = bench.hello(json!({}));
            assert!(seen.insert(client.session.to_string()));
            assert!(seen.insert(client.welcome["resume"].to_string()));
            bench.hang_up(&client);
        }
    }
}

#[test]
fn roster_goes_to_everyone_and_tells_thin_clients_from_core_ones() {
    let mut bench = Bench::new();
    let [ada] = bench.room(json!({"name": "Ada", "binary": true}), json!([]));
    let bob = bench.hello_by(Entry::WebSocket, json!({"name": "Bob"}));
    bench.send(&bob, json!({"type": "join", "room": "r"}));
    let data = json!({
        "mode": "free", "capacity": 16, "host": ada.session, "referee": null, "referee_member": null,
        "members": [
            {"session": ada.session, "name": "Ada", "member": 1, "connected": true, "binary": true},
            {"session": bob.session, "name": "Bob", "member": 2, "connected": true, "binary": false},
        ],
    });
    for client in [&ada, &bob] {
        let roster = json!({"type": "roster", "room": "r", "to": client.session, "data": data});
        assert_eq!(bench.last(client), roster);
    }
}

#[test]
fn join_is_refused_with_its_cause_and_the_old_room_is_kept() {
    let mut bench = Bench::new();
    let [_, _] = bench.room(json!({}), json!({"capacity": 2, "password": "sesame"}));
    let eve = bench.hello(json!({}));
    bench.send(&eve, join("own", json!({})));
    for (message, code) in [
        (join("r", json!({})), "bad_password"),
        (join("r", json!({"password": "barley"})), "bad_password"),
        (join("r", json!({"password": "sesame", "mode": "race"})), "wrong_mode"),
        (join("r", json!({"password": "sesame", "capacity": 9})), "room_full"),
        (join("new", json!({"mode": "race"})), "no_referee"),
        (join("new", json!({"mode": "rally"})), "bad_field"),
        (join("new", json!({"capacity": 1})), "bad_field"),
        (join("new", json!({"capacity": 17})), "bad_field"),
        (join("new", json!([1])), "bad_json"),
        (join("", json!({})), "bad_field"),
    ] {
        assert_eq!(bench.refusal(&eve, message), code);
    }
    assert_eq!((bench.board.stats().rooms, bench.board.stats().left), (2, 0));
}

#[test]
fn join_of_the_same_room_repeats_the_roster_and_of_another_leaves_first() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    bench.send(&bob, join("r", json!({})));
    assert_eq!(bench.members(&bob, "member"), json!([1, 2]));
    bench.assert_quiet();

    bench.send(&bob, join("other", json!({})));
    assert!(bench.raw(&bob)[0].starts_with(br#"{"type":"left","room":"r""#));
    assert_eq!(bench.members(&ada, "member"), json!([1]));
}

#[test]
fn leave_passes_the_host_on_to_the_next_member_that_is_there() {
    let mut bench = Bench::new();
    let [ada, bob, cat] = bench.free_room();
    bench.hang_up(&bob);
    bench.send(&ada, bare("leave"));
    assert_eq!(bench.left(&ada), "leave");
    assert_eq!(bench.last(&cat)["data"]["host"], cat.session);
    assert_eq!(bench.refusal(&ada, bare("leave")), "not_in_room");
}

#[test]
fn member_numbers_are_not_reused_until_they_wrap_and_then_skip_those_in_use() {
    let mut bench = Bench::new();
    let [_, bob] = bench.free_room();
    let again = |bench: &mut Bench| {
        bench.send(&bob, bare("leave"));
        bench.send(&bob, join("r", json!({})));
        bench.members(&bob, "member")[1].clone()
    };
    assert_eq!(again(&mut bench), 3);
    let room = bench.board.rooms.get_mut("r").unwrap();
    room.last_member = minirace_link::MemberId::new(65_532).unwrap();
    assert_eq!([(); 3].map(|()| again(&mut bench)), [65_533, 0, 2]);
}

#[test]
fn kick_is_the_hosts_alone() {
    let mut bench = Bench::new();
    let [ada, bob] = bench.free_room();
    let stranger = bench.hello(json!({}));
    assert_eq!(bench.refusal(&bob, kick(&ada)), "not_host");
    assert_eq!(bench.refusal(&ada, kick(&ada)), "not_allowed");
    assert_eq!(bench.refusal(&ada, kick(&stranger)), "no_such_member");
    assert_eq!(bench.refusal(&ada, bare("kick")), "bad_field");

    bench.send(&ada, kick(&bob));
    assert_eq!(bench.left(&bob), "kicked");
    assert_eq!(bench.members(&ada, "session"), json!([ada.session]));
    assert_eq!(bench.refusal(&bob, bare("pose")), "not_in_room");
}

#[test]
fn close_is_the_hosts_alone_and_ends_held_places_too() {
    let mut bench = Bench::new();
    let [ada, bob, cat] = bench.free_room();
    bench.hang_up(&cat);
    assert_eq!(bench.refusal(&bob, bare("close")), "not_host");

    bench.send(&ada, bare("close"));
    for client in [&ada, &bob] {
        assert_eq!(bench.left(client), "closed");
        bench.hang_up(client);
    }
    bench.assert_empty();
}
