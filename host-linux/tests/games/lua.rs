//! Runs the scripts in `host-linux/lua`.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use minirace_core::roam::Pose;
use serde_json::{Value, json};

pub fn command(script: &str) -> Command {
    let mut command = Command::new("luajit");
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/lua")).arg(script);
    command
}

/// Gives `script` a line of JSON for each of `lines`, and reads one back for each.
pub fn answers(script: &str, lines: &[Value]) -> Vec<Value> {
    let child = command(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut child = child.expect("luajit should be installed; .ci/checks/games does that");
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || lines.iter().try_for_each(|line| writeln!(stdin, "{line}")));
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "{script} failed");
    let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let answers: Vec<Value> = answers.map(Result::unwrap).collect();
    assert_eq!(answers.len(), lines.len());
    answers
}

/// The `data` of a `pose` message, as a game gets it.
pub fn pose(Pose { pos, rot, vel, ang_vel }: Pose, age: Duration) -> Value {
    let age_ms = age.as_secs_f64() * 1e3;
    json!({"pos": pos, "rot": rot, "vel": vel, "ang_vel": ang_vel, "age_ms": age_ms})
}

/// Every number in nested arrays, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => number.as_f64().into_iter().collect(),
    }
}
