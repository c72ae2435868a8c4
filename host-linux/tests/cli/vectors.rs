use serde_json::json;

use super::*;

fn trace(name: &str) -> Vec<Value> {
    let text = succeed(&mut minirace(&format!("vectors dump {name}")));
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// The exit code, the JSON verdict and the message for a trace.
fn judge(lines: &[Value], flags: &str) -> (i32, Value, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text: String = lines.iter().map(|line| format!("{line}\r\n")).collect();
    std::fs::write(&file, format!("\u{FEFF}{text}\n")).unwrap();
    let mut command = minirace(&format!("vectors check {flags} --json --trace"));
    let output = command.arg(file.path()).output().unwrap();
    let verdict = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), verdict, String::from_utf8(output.stderr).unwrap())
}

#[test]
fn this_build_passes_the_vectors_and_their_traces() {
    let verdict = json(&mut minirace("vectors check"));
    assert!(verdict["passed"] == true && verdict["vectors"].as_array().unwrap().len() > 25);
    let lines = [trace("contact-corner"), trace("wire")].concat();
    assert_eq!(judge(&lines, "").0, 0);
    assert_eq!(judge(&lines[1..], "").0, 0);
}

#[test]
fn a_trace_that_differs_is_told_its_first_tick_and_field() {
    let mut lines = trace("contact-corner");
    let right = lines[14]["cars"][1]["spin"].as_i64().unwrap();
    lines[14]["cars"][1]["spin"] = json!(right - 1);
    lines[14]["cars"][1]["collisions"] = json!(9);
    lines[20]["random"] = json!(0);
    let (code, verdict, message) = judge(&lines, "");
    let expected = json!({"passed": false, "vector": "contact-corner", "tick": 14, "car": 1002,
        "field": "spin", "expected": right, "found": right - 1});
    assert_eq!((code, verdict), (1, expected));
    assert!(message.starts_with("error: contact-corner, tick 14: car 1002 spin is"), "{message}");

    let mut cases = trace("maths-scalars");
    cases[6]["result"] = json!([77]);
    assert!(judge(&cases, "").2.contains("maths-scalars, case 7: result[0] is 77"));
}

#[test]
fn a_trace_that_is_short_or_malformed_does_not_pass() {
    let lines = trace("contact-corner");
    let spoiled = |spoil: fn(&mut Vec<Value>), flags| {
        let mut lines = lines.clone();
        spoil(&mut lines);
        let (code, _, message) = judge(&lines, flags);
        format!("{code} {message}")
    };
    let unnamed = |it: &mut Vec<Value>| it.iter_mut().for_each(|line| line["vector"] = json!(null));
    assert_eq!(spoiled(unnamed, "contact-corner"), "0 ");
    for (outcome, code, cause) in [
        (spoiled(|it| it.truncate(30), ""), "1", "tick 30: it is missing"),
        (spoiled(|it| it[5]["tick"] = json!(9999), ""), "1", "has no such tick"),
        (spoiled(|it| it[5]["cars"] = json!([]), ""), "1", "cars.length is 0"),
        (
            spoiled(|it| it[5]["cars"][0]["wheel"] = json!(0.5), ""),
            "2",
            "line 6: `wheel` of car 1001",
        ),
        (spoiled(|it| it[5] = json!(3), ""), "2", "line 6: it has no `tick`"),
        (spoiled(|it| it[0]["vector"] = json!("x"), ""), "2", "there is no vector \"x\""),
        (spoiled(unnamed, ""), "2", "it has no `vector`"),
        (spoiled(Vec::clear, ""), "2", "it is empty"),
    ] {
        assert!(outcome.starts_with(code) && outcome.contains(cause), "{outcome}");
    }
}
