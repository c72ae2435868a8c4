//! The engine's side of the handshake, as send/expect scripts.

use minirace_core::net::Instant;
use serde_json::{Value, json};

use crate::{Engine, Output};

const START: Instant = Instant::from_micros(0);

fn start(data: Value) -> Engine {
    Engine::new(START, json!({"type": "hello", "data": data}).to_string().as_bytes())
}

/// Each output as its addressee and its JSON.
fn outputs(engine: &mut Engine) -> Vec<(&'static str, Value)> {
    let read = |output| match output {
        Output::Page(json) => ("page", serde_json::from_str(&json).unwrap()),
        Output::Relay(frame) => ("relay", serde_json::from_slice(&frame).unwrap()),
        Output::Close => ("close", Value::Null),
    };
    std::iter::from_fn(|| engine.poll()).map(read).collect()
}

fn welcome(engine: &mut Engine, resumed: bool) {
    let data = json!({"session": "s", "resume": "new", "resumed": resumed, "run": "r", "timeout_ms": 4000});
    engine.handle_relay(START, format!(r#"{{"type":"welcome","data":{data}}}"#).as_bytes());
}

#[test]
fn a_ticket_resumes_and_the_page_hears_of_no_lobby_on_the_way() {
    let mut engine = start(json!({"name": "Ada", "ticket": "old r"}));
    let hello = &outputs(&mut engine)[0].1["data"];
    assert_eq!((&hello["name"], &hello["resume"]), (&json!("Ada"), &json!("old")));
    welcome(&mut engine, true);
    let ticket = json!({"type": "ticket", "data": {"ticket": "new r", "relay": null}});
    assert_eq!(outputs(&mut engine), [("page", ticket)]);
}

#[test]
fn a_refusal_reaches_the_page_and_closes() {
    let mut engine = start(json!({}));
    outputs(&mut engine);
    engine.handle_relay(START, br#"{"type":"error","data":{"code":"bad_token","message":"no"}}"#);
    let told = outputs(&mut engine);
    assert_eq!((&told[0].1["data"]["code"], told[1].0), (&json!("refused"), "close"));
}

#[test]
fn a_silent_relay_is_pinged_and_then_given_up() {
    let mut engine = start(json!({}));
    welcome(&mut engine, false);
    outputs(&mut engine);
    while let Some(due) = engine.next_deadline() {
        engine.handle_deadline(due);
    }
    let addressees: Vec<_> = outputs(&mut engine).into_iter().map(|(to, _)| to).collect();
    assert_eq!(addressees, ["relay", "relay", "relay", "close"]);
}
