//! The runner passes the vectors, and fails each kind of line that is wrong.

use minirace_core::Tick;
use minirace_vectors::{Cause, Vector, all, report};

fn vector(name: &str) -> Vector<'static> {
    *all().iter().find(|vector| vector.name == name).unwrap()
}

/// The text with the last digit of the first line that starts with `start` changed.
fn altered(text: &str, start: &str) -> (String, usize) {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let at = lines.iter().position(|line| line.starts_with(start)).unwrap();
    let last = lines[at].pop().unwrap();
    lines[at].push(if last == '2' { '3' } else { '2' });
    (lines.join("\n"), at + 1)
}

#[test]
fn every_vector_passes() {
    let mut text = String::new();
    assert!(report(all(), &mut text).unwrap(), "{text}");
    assert!(all().len() >= 25 && all().iter().all(|it| it.run(|_, _| {}).unwrap() > 0));
}

#[test]
fn a_changed_digit_fails_at_its_line() {
    let (crash, maths) = (vector("contact-head-on"), vector("maths-scalars"));
    for (original, start, cause) in [
        (crash, "minirace-vector", Cause::Version),
        (crash, "simulation", Cause::Version),
        (crash, "track", Cause::Track),
        (crash, "grid", Cause::Grid),
        (crash, "keyframe", Cause::Keyframe),
        (crash, "first", Cause::Keyframe),
        (crash, "tick 40 ", Cause::Tick(Tick::new(40))),
        (crash, "ranks", Cause::Ranks),
        (crash, "end", Cause::Malformed),
        (maths, "case", Cause::Case(1)),
    ] {
        let (text, line) = altered(original.text, start);
        let failure = Vector::new("x", &text, original.track).run(|_, _| {}).unwrap_err();
        assert_eq!((failure.line, failure.cause), (line, cause));
    }
}

#[test]
fn a_vector_that_is_cut_short_does_not_pass() {
    let crash = vector("contact-head-on");
    for length in (0..crash.text.len() - 1).step_by(7) {
        assert!(Vector::new("x", &crash.text[..length], crash.track).run(|_, _| {}).is_err());
    }
}

#[test]
fn a_report_dumps_the_first_world_that_differs() {
    let crash = vector("contact-head-on");
    let (text, mut out) = (altered(crash.text, "tick 40 ").0, String::new());
    assert!(!report(&[Vector::new("x", &text, crash.track)], &mut out).unwrap());
    let lines: Vec<_> = out.lines().collect();
    assert!(lines[0].starts_with(r#"{"vector":"x","tick":40,"#), "{out}");
    assert!(lines[1].starts_with("FAILED x, line") && lines[2].starts_with("0 of 1"), "{out}");
}
