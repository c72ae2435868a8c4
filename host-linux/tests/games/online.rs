//! Real games, launchers and relays, each in its own process on loopback.

use crate::process::{LuaGame, Process, Server, node};

/// Waits for a game's results, in which it must have finished. Gives all that the games must agree on.
fn results(game: &mut Process) -> Vec<String> {
    let checksum = game.line("checksum");
    let has_finished = |line: &String| line.starts_with("you") && line.ends_with(" s");
    assert!(game.said.iter().any(has_finished), "{:#?}", game.said);
    assert!(!game.said.iter().any(|line| line.starts_with("desync")), "{:#?}", game.said);
    let standings =
        game.said.iter().filter_map(|line| line.strip_prefix("you").or(line.strip_prefix("other")));
    // The rank and the car; the two languages round a time differently.
    standings.map(|line| line.rsplit_once('\t').unwrap().0.to_owned()).chain([checksum]).collect()
}

/// Each launcher works out its own results. The thin client's come straight from the referee.
fn two_lua_games_and_a_thin_client_race_on(command: &str) {
    let server = Server::start(command);
    let options = "room=0042 track=oval laps=1 players=3 bots=1";
    let mut ada = LuaGame::start(&server.tcp(), "Ada", "racer", options);
    let mut bob = LuaGame::start(&server.websocket(), "Bob", "racer", options);
    let referees = results(&mut node(&server, "0042", "{}"));
    assert_eq!(referees.len(), 4 + 1);
    assert_eq!(results(&mut ada.game), referees);
    assert_eq!(results(&mut bob.game), referees);
}

#[test]
fn games_on_tcp_and_websocket_finish_a_race_on_serve() {
    two_lua_games_and_a_thin_client_race_on("serve");
}

#[test]
fn games_on_tcp_and_websocket_finish_a_race_that_a_launcher_referees() {
    two_lua_games_and_a_thin_client_race_on("relay");
}

#[test]
fn a_thin_client_hosts_a_race_on_a_field_of_its_own() {
    let server = Server::start("serve");
    let track = r#"{"track_id":"yard","checkpoints":[[0,0],[25,0],[25,25],[0,25]],"laps":1}"#;
    let setup = format!(r#"{{"track":{track},"car":"kart","hz":30,"min_players":2}}"#);
    let mut host = node(&server, "yard", &setup);
    host.line("room");
    let mut guest = LuaGame::start(&server.tcp(), "Ada", "racer", "room=yard");
    assert_eq!(results(&mut guest.game), results(&mut host));
    assert!(guest.game.said.iter().any(|line| line.starts_with("track\tyard")));
}

/// Waits until `game` is pulling `other`'s car along close to its target, and that car has moved.
fn follows(game: &mut LuaGame, other: &str) {
    let is_close = |line: &str| {
        let off_m = line.split("off by ").nth(1).map(|it| it.trim_end_matches(" m").parse::<f64>());
        line.starts_with(&format!("pull\t\"{other}\"")) && off_m.unwrap().unwrap() < 0.5
    };
    let place = |line: &str| line.split(',').next().unwrap().to_owned();
    let first = place(&game.game.until(is_close));
    game.game.until(|line| is_close(line) && place(line) != first);
}

#[test]
fn roaming_games_find_each_other_again_after_the_relay_is_killed() {
    let relay = Server::start("relay");
    let mut ada = LuaGame::start(&relay.tcp(), "Ada", "roamer", "x=0");
    let mut bob = LuaGame::start(&relay.websocket(), "Bob", "roamer", "x=40");
    follows(&mut ada, "Bob");
    follows(&mut bob, "Ada");
    let _relay = relay.restart(|| {
        for roamer in [&mut ada, &mut bob] {
            roamer.game.line("status\treconnecting");
            roamer.game.line("coast");
        }
    });
    for (roamer, other) in [(&mut ada, "Bob"), (&mut bob, "Ada")] {
        roamer.game.line("status\troom");
        follows(roamer, other);
    }
}
