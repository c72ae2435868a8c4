use super::*;
use crate::board::Owner;

const OTHER: &str = r#"{"tcp":"tcp://b.example:7777"}"#;

fn node() -> Bench {
    let mut bench = Bench::new();
    bench.board.node = Some(json!({"tcp": "tcp://a.example:7777"}));
    bench
}

fn answer(bench: &mut Bench, room: &str, owner: Owner) {
    assert!(bench.board.asked_rooms().contains(room));
    bench.call(|board, now_ms| board.handle_owner(now_ms, room, &owner));
}

fn member(bench: &mut Bench) -> Client {
    let client = bench.hello(json!({}));
    bench.send(&client, join("r", json!({})));
    answer(bench, "r", Owner::Me);
    assert_eq!(bench.last(&client)["type"], "roster");
    client
}

fn kinds(bench: &mut Bench, client: &Client) -> Value {
    let kind = |frame: &Bytes| serde_json::from_slice::<Value>(frame).unwrap()["type"].take();
    bench.raw(client).iter().map(kind).collect()
}

#[test]
fn what_follows_a_waiting_join_keeps_its_order_and_pings_go_ahead() {
    let mut bench = node();
    let [ada, bob] = [(); 2].map(|()| bench.hello(json!({})));
    assert_eq!(ada.welcome["node"]["tcp"], "tcp://a.example:7777");
    bench.send(&ada, join("r", json!({})));
    for message in [join("r", json!({})), bare("wave"), join("next", json!({})), bare("leave")] {
        bench.send(&bob, message);
    }
    bench.send(&bob, bare("ping"));
    answer(&mut bench, "r", Owner::Me);
    assert_eq!(kinds(&mut bench, &ada), json!(["roster", "roster", "wave"]));
    answer(&mut bench, "next", Owner::Me);
    assert_eq!(kinds(&mut bench, &bob), json!(["pong", "roster", "left", "roster", "left"]));
}

#[test]
fn redirect_names_the_owner_or_a_node_with_space_and_leaves_no_ghost() {
    for owner in [Owner::Other(OTHER.into()), Owner::Nobody { spare: Some(OTHER.into()) }] {
        let mut bench = node();
        let ada = member(&mut bench);
        assert_eq!(bench.refusal(&ada, bare("redirect")), "reserved_type");
        bench.send(&ada, join("far", json!({})));
        answer(&mut bench, "far", owner);
        let data = json!({"tcp": "tcp://b.example:7777"});
        assert_eq!(bench.last(&ada), json!({"type": "redirect", "room": "far", "data": data}));
        assert!(bench.closed.contains(&ada.link));
        bench.assert_empty();
    }
}

#[test]
fn without_the_directory_old_rooms_go_on_and_no_new_one_is_made() {
    let mut bench = node();
    let (ada, bob) = (member(&mut bench), bench.hello(json!({})));
    bench.send(&bob, join("new", json!({})));
    bench.call(|board, now_ms| board.handle_directory(now_ms, false));
    assert_eq!(bench.last(&bob)["data"]["code"], "no_directory");
    bench.send(&bob, join("new", json!({})));
    bench.pass(10_000, &[&ada, &bob]);
    assert_eq!(bench.last(&bob)["data"]["code"], "no_directory");
    bench.send(&bob, join("r", json!({})));
    assert_eq!(bench.members(&ada, "connected"), json!([true, true]));

    bench.call(|board, _| board.handle_lease_lost("r"));
    assert_eq!(bench.left(&ada), "closed");
}

#[test]
fn what_waits_behind_a_join_is_bounded() {
    let mut bench = node();
    let ada = bench.hello(json!({}));
    bench.send(&ada, join("r", json!({})));
    (0..3).for_each(|_| bench.send(&ada, json!({"type": "a", "data": "x".repeat(1_000_000)})));
    assert_eq!(bench.last(&ada)["data"]["code"], "too_fast");
    assert!(bench.board.asked_rooms().is_empty());
}

#[test]
fn a_draining_relay_says_so_and_makes_no_room() {
    let mut bench = Bench::new();
    let [ada] = bench.free_room();
    bench.call(|board, _| board.drain());
    assert_eq!(bench.last(&ada)["data"]["draining"], true);
    let bob = bench.hello(json!({}));
    assert_eq!(bench.refusal(&bob, join("new", json!({}))), "draining");
    bench.send(&bob, join("r", json!({})));
    assert_eq!(bench.members(&bob, "connected"), json!([true, true]));
}
