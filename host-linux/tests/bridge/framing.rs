use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn frames_may_be_split_at_any_byte_or_come_many_to_a_read() {
    let relay = relay().await;
    let mut sender = Game::in_room(&relay, "r", "free").await;
    let mut reader = Game::in_room(&relay, "r", "free").await;
    let numbered = |n: usize| frame(json!({"type": "é", "data": {"n": n}}).to_string());

    let splits = numbered(0).len();
    for at in 0..splits {
        let bytes = numbered(at);
        sender.write(&bytes[..at]).await;
        tokio::time::sleep(Duration::from_millis(2)).await;
        sender.write(&bytes[at..]).await;
    }
    sender.write(&(splits..500).flat_map(numbered).collect::<Vec<_>>()).await;
    for n in 0..500 {
        assert_eq!(reader.expect("é").await["data"]["n"], n);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_message_gets_its_cause_and_the_game_goes_on() {
    let relay = relay().await;
    let mut game = Game::connect(bridge(relay.ports().tcp).await).await;
    let deep = format!(r#"{{"type":"a","data":{}{}}}"#, "[".repeat(9999), "]".repeat(9999));
    for (payload, code) in [
        (&b""[..], "empty_frame"),
        (b"{\"type\":\"\xff\"}", "bad_utf8"),
        (b"{\"type\":", "bad_json"),
        (deep.as_bytes(), "too_deep"),
        (b"{}", "missing_type"),
        (br#"{"type":"join","room":42}"#, "bad_field"),
        (br#"{"type":"hello"}"#, "reserved_type"),
        (br#"{"type":"roster"}"#, "reserved_type"),
        (br#"{"type":"chat"}"#, "not_in_room"),
    ] {
        game.write(&frame(payload)).await;
        assert_eq!(game.expect("error").await["data"]["code"], code);
    }
    game.join("r", "free").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_frame_over_the_limit_is_answered_and_ends_the_connection_but_not_the_room() {
    let relay = relay().await;
    let port = bridge(relay.ports().tcp).await;
    let mut game = Game::connect(port).await;
    game.join("r", "free").await;
    game.write(&frame(vec![b' '; (1 << 20) + 1])).await;
    assert_eq!(game.expect("error").await["data"]["code"], "too_large");
    assert_eq!(game.try_next().await, None);
    assert_eq!(Game::connect(port).await.next().await["data"]["state"], "room");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_post_from_a_web_page_neither_speaks_nor_replaces_the_game() {
    let relay = relay().await;
    let port = bridge(relay.ports().tcp).await;
    let mut game = Game::connect(port).await;
    game.join("r", "free").await;

    for method in ["POST", "GET", "OPTIONS"] {
        let mut page = Game::connect(port).await;
        let head = format!("{method} / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 20\r\n\r\n");
        page.write(&[head.as_bytes(), &frame(r#"{"type":"leave"}"#)].concat()).await;
        assert_eq!(page.next().await["data"]["code"], "too_large");
        assert_eq!(page.try_next().await, None);
    }
    let _other = Game::in_room(&relay, "r", "free").await;
    assert_eq!(game.next().await["data"]["members"].as_array().unwrap().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_game_that_stops_reading_is_told_so_and_then_all_that_still_holds() {
    let relay = relay().await;
    let mut slow = Game::in_room(&relay, "r", "free").await;
    let mut sender = Game::in_room(&relay, "r", "free").await;
    let mut reader = Game::in_room(&relay, "r", "free").await;
    // Far more than the launcher's queue and the system's socket buffers hold together.
    let large = frame(json!({"type": "large", "data": "x".repeat(1_000_000)}).to_string());
    for _ in 0..24 {
        sender.write(&large).await;
        reader.expect("large").await;
    }
    assert_eq!(slow.expect("error").await["data"]["code"], "too_slow");
    assert_eq!(slow.next().await["data"]["state"], "room");
    assert_eq!(slow.next().await["data"]["members"].as_array().unwrap().len(), 3);
}
