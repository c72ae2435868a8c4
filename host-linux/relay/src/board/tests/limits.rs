use super::*;

fn bench(change: impl FnOnce(&mut Config)) -> Bench {
    let mut config = Config::default();
    change(&mut config);
    Bench::configured(config, false, 0)
}

fn enters(bench: &mut Bench, client: &Client, room: &str, data: Value) {
    bench.send(client, join(room, data));
    assert_eq!(bench.last(client)["type"], "roster", "{room}");
}

#[test]
fn a_full_server_refuses_new_rooms_and_its_old_ones_go_on() {
    let mut bench = bench(|config| config.max_rooms = 2);
    let [ada, bob] = bench.free_room();
    let [cid, dan] = [(); 2].map(|()| bench.hello(json!({})));
    enters(&mut bench, &cid, "second", json!({}));
    assert_eq!(bench.refusal(&bob, join("third", json!({}))), "too_many_rooms");
    bench.send(&bob, bare("wave"));
    assert_eq!(bench.last(&ada)["type"], "wave");
    enters(&mut bench, &dan, "r", json!({}));
    bench.send(&cid, bare("leave"));
    enters(&mut bench, &cid, "third", json!({}));
}

#[test]
fn one_address_can_neither_take_every_room_nor_try_every_code() {
    let mut bench = bench(|config| config.max_rooms_per_address = 2);
    let [ada, bob, cid] = [(); 3].map(|()| bench.hello(json!({})));
    enters(&mut bench, &ada, "0001", json!({}));
    enters(&mut bench, &bob, "0002", json!({}));
    // The answer must not tell a room that exists from one that does not.
    for room in ["0003", "0001"] {
        assert_eq!(bench.refusal(&cid, join(room, json!({}))), "too_many_guesses");
    }
    bench.pass(60_000, &[&ada, &bob, &cid]);
    assert_eq!(bench.refusal(&cid, join("0003", json!({}))), "too_many_rooms");
    enters(&mut bench, &cid, "0001", json!({}));
    bench.address = [192, 0, 2, 2].into();
    let dan = bench.hello(json!({}));
    enters(&mut bench, &dan, "0003", json!({}));

    bench.pass(60_000, &[]);
    assert!(bench.board.ledger.is_empty());
}

#[test]
fn an_address_that_guesses_passwords_learns_nothing_until_it_has_waited() {
    let mut bench = bench(|config| config.max_guesses = 3);
    let password = |text: &str| json!({"password": text});
    let [ada] = bench.room(json!({}), password("sesame"));
    let eve = bench.hello(json!({}));
    for guess in ["", "", "", "", "a", "b", "c"] {
        assert_eq!(bench.refusal(&eve, join("r", password(guess))), "bad_password");
    }
    for guess in ["d", "sesame"] {
        assert_eq!(bench.refusal(&eve, join("r", password(guess))), "too_many_guesses");
    }
    enters(&mut bench, &eve, "open", json!({}));
    bench.address = [192, 0, 2, 2].into();
    let bob = bench.hello(json!({}));
    enters(&mut bench, &bob, "r", password("sesame"));
    bench.pass(20_000, &[&ada, &eve]);
    enters(&mut bench, &eve, "r", password("sesame"));
}

#[test]
fn guessing_the_token_does_not_keep_a_neighbour_from_resuming() {
    let mut bench = bench(|config| (config.token, config.max_guesses) = (Some("t".into()), 1));
    let [ada] = bench.room(json!({"token": "t"}), json!({}));
    for (token, code) in [("a", "bad_token"), ("b", "too_many_guesses"), ("t", "too_many_guesses")]
    {
        let eve = bench.open(Entry::Tcp);
        let hello = json!({"type": "hello", "data": {"version": 1, "token": token}});
        assert_eq!(bench.refusal(&eve, hello), code);
    }
    let back = bench.hello(json!({"token": "t", "resume": ada.welcome["resume"]}));
    assert_eq!(back.welcome["resumed"], true);
}

#[test]
fn a_connection_may_keep_to_the_rate_for_good_and_is_closed_past_its_burst() {
    let mut bench = bench(|config| config.max_message_rate = 20);
    let [ada, bob] = bench.free_room();
    bench.pass(100, &[]);
    for _ in 0..1000 {
        bench.send(&ada, bare("wave"));
        bench.pass(50, &[&bob]);
    }
    (0..90).for_each(|_| bench.send(&ada, bare("wave")));
    // It counts for ten.
    bench.send(&ada, json!({"type": "wave", "data": "x".repeat(9 << 13)}));
    assert_eq!(bench.raw(&bob).len(), 1091);
    bench.send(&ada, bare("wave"));
    assert_eq!(bench.last(&ada)["data"]["code"], "too_fast");
    assert_eq!(bench.members(&bob, "connected"), json!([false, true]));
}

#[test]
fn held_places_count_as_sessions() {
    let mut bench = bench(|config| config.max_connections = 1);
    let held: [Client; 2] = bench.free_room();
    held.iter().for_each(|client| bench.hang_up(client));
    let late = bench.open(Entry::Tcp);
    assert_eq!(
        bench.refusal(&late, json!({"type": "hello", "data": {"version": 1}})),
        "relay_full"
    );
}
