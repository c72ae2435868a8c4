//! The relay's client against a real relay, on loopback sockets.

mod datagrams;
mod nodes;
mod proxy;
mod reconnecting;
mod rooms;
mod starting;
mod tls;

use std::time::Duration;

use minirace::connection::{
    Config, Connection, Entry, Event, JoinOptions, LeftReason, Member, Message, Outgoing, Roster,
};
use minirace_relay::Relay;

/// No test waits for this long unless it is failing.
const PATIENCE: Duration = Duration::from_secs(30);

async fn relay() -> Relay {
    Relay::start(minirace_relay::Config::any_port()).await.unwrap()
}

fn tcp(port: u16) -> Entry {
    format!("tcp://127.0.0.1:{port}").parse().unwrap()
}

fn ws(port: u16) -> Entry {
    format!("ws://127.0.0.1:{port}").parse().unwrap()
}

fn config(entry: Entry) -> Config {
    Config::new(vec![entry], "Ada")
}

/// Skips events until `pick` takes one.
async fn until<T>(member: &mut impl Member, mut pick: impl FnMut(Event) -> Option<T>) -> T {
    let picked = async {
        loop {
            if let Some(picked) = pick(member.recv().await.expect("the events ended")) {
                return picked;
            }
        }
    };
    tokio::time::timeout(PATIENCE, picked).await.expect("the event never came")
}

async fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = tokio::time::Instant::now() + PATIENCE;
    while !condition() {
        assert!(tokio::time::Instant::now() < deadline, "the condition never held");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// The next roster with this many members, all connected.
async fn roster_of(member: &mut impl Member, count: usize) -> Roster {
    let whole = |r: &Roster| r.members.len() == count && r.members.iter().all(|m| m.connected);
    until(member, |event| match event {
        Event::Roster(roster) if whole(&roster) => Some(roster),
        Event::Left(left) => panic!("{left:?}"),
        _ => None,
    })
    .await
}

async fn message(member: &mut impl Member) -> Message {
    until(member, |event| if let Event::Message(message) = event { Some(message) } else { None })
        .await
}

async fn left(member: &mut impl Member) -> LeftReason {
    until(member, |event| if let Event::Left(left) = event { Some(left.reason) } else { None })
        .await
}

/// Connects and joins the room "r".
async fn enter(config: Config, options: &JoinOptions) -> (Connection, Roster) {
    let mut connection = Connection::connect(config).await.unwrap();
    connection.send(Outgoing::join("r", options)).unwrap();
    let roster = until(&mut connection, |event| match event {
        Event::Roster(roster) => Some(roster),
        Event::Error(error) => panic!("{error:?}"),
        _ => None,
    })
    .await;
    (connection, roster)
}

async fn enter_any(config: Config) -> (Connection, Roster) {
    enter(config, &JoinOptions::default()).await
}

fn json(kind: &str) -> Outgoing {
    Outgoing::Json(format!(r#"{{"type":"{kind}"}}"#))
}
