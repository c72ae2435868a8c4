use std::fs;

use serde_json::json;

use super::services::{ANY_PORTS, Service, expect, send};
use super::*;

#[test]
fn a_flag_goes_before_the_environment_and_that_before_the_file() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/settings-1.toml");
    let welcome = |flags: &str, environment: &[(&str, &str)]| {
        let mut command = minirace(&format!("relay {flags} --config"));
        let relay = Service::run(command.arg(file).envs(environment.iter().copied()));
        let mut socket = relay.connect("tcp");
        send(&mut socket, json!({"type": "hello", "data": {"version": 1, "token": "sesame"}}));
        let data = &expect(&mut socket, "welcome")["data"];
        json!([data["timeout_ms"], data["grace_ms"]])
    };
    let environment = [("MINIRACE_TIMEOUT", "3"), ("MINIRACE_GRACE", "4")];
    assert_eq!(welcome("", &[]), json!([2500, 7000]));
    assert_eq!(welcome("", &environment[..1]), json!([3000, 7000]));
    assert_eq!(welcome("--timeout 5", &environment), json!([5000, 4000]));
}

#[test]
fn a_bad_setting_is_named_with_its_line_and_no_secret() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("minirace.toml");
    let beside = format!("{}: cannot read it", folder.path().join("cert.pem").display());
    for (text, cause) in [
        ("grace = 1\nmax-room = 3", "line 2: `max-room` is not a setting"),
        ("\n\ntcp-port = 70000", "line 3: `tcp-port` cannot be \"70000\": 70000 is not in"),
        ("grace = [1, 2]", "`grace` takes a number or a string"),
        ("max-rooms = 1\nmax_rooms = 2", "`max-rooms` is set twice"),
        ("[server]\ngrace = 1", "remove [server]"),
        ("version = 2", "`version` 1 only"),
        ("grace = 1\ntoken = sesame", "line 2: "),
        ("trust-proxy = ['10.0.0.1', 'proxy']", "\"proxy\" is not a network"),
        ("max-rooms = 0", "the limit on rooms is 0"),
        ("tls-cert = 'cert.pem'", "needs both"),
        ("tls-cert = 'cert.pem'\ntls-key = 'key.pem'", &beside),
        ("directory = 'reddis://:sesame@127.0.0.1'", "must be redis://"),
        ("advertise = 'tcp://127.0.0.1:1'", "add --directory"),
    ] {
        fs::write(&file, text).unwrap();
        let message = fail(minirace(&format!("relay {ANY_PORTS} --config")).arg(&file), 2);
        assert!(message.contains(cause) && !message.contains("sesame"), "{text}: {message}");
    }
}
