//! The exact bytes of frames, sealed datagrams and each kind of packet.

use minirace_core::CarClass;
use minirace_core::conformance::spec_to_bits;
use minirace_vectors::evaluate;

use crate::maths::list;
use crate::{Files, heading};

const U32: i64 = u32::MAX as i64;

fn hex(bytes: &[i64]) -> String {
    bytes.iter().fold(" x".to_owned(), |text, byte| text + &format!("{byte:02x}"))
}

fn result(function: &str, arguments: &[i64]) -> Vec<i64> {
    evaluate(function, arguments).unwrap_or_else(|| panic!("{function} {arguments:?}")).to_vec()
}

/// Cases that give bytes.
fn cases(function: &str, each: &[&[i64]]) -> String {
    let case =
        |it: &&[i64]| format!("case {function}{} ={}\n", list(it), hex(&result(function, it)));
    each.iter().map(case).collect()
}

fn seals() -> String {
    let key: Vec<i64> = (0..32).collect();
    let case = |(head, length): ([i64; 3], i64)| {
        let payload: Vec<i64> = (0..length).map(|index| 255 - 3 * index).collect();
        let sealed = result("seal", &[&head[..], &key, &payload].concat());
        format!("case seal{}{}{} ={}\n", list(&head), hex(&key), hex(&payload), hex(&sealed))
    };
    [([0x0A_0B0C, 0, 0], 1), ([1, 1, 258], 14), ([0xFF_FFFF, 300, 65_533], 70)].map(case).concat()
}

fn runs() -> String {
    let (gas, left, right) = ([0, 63, 0, 0], [127, 63, 0, 0], [-127, 0, 63, 0]);
    let runs: [&[[i64; 4]]; 8] = [
        &[],
        &[[0; 4]; 12],
        &[gas, gas, gas, left, left, left],
        &[left, right, [0; 4], right],
        &[[3, 5, 0, 0], [2, 5, 0, 0], [2, 5, 0, 0]],
        &[left, right, [-126, 1, 62, 0]],
        &[gas, [0, 63, 0, 1], gas],
        &[[0; 4], [0, 0, 0, 2], [0, 0, 0, 2]],
    ];
    cases("run", &runs.map(<[_]>::as_flattened))
}

fn rooms() -> String {
    let room = |head: [i64; 2], class: CarClass, rest: &[i64]| {
        cases("room", &[&[&head[..], &spec_to_bits(&class.spec()), rest].concat()])
    };
    let most = [200, 30, 8, U32, U32, U32, 8 << 20, 1 << 51, 65_533, -1, 0, -1, 128, -1, 7, -1];
    room([5, 2], CarClass::Gt, &[3, 60, 1, 7, 0x0123_4567, 0x89AB_CDEF, 4096, 5_000_000, 4, -1])
        + &room([65_535, 255], CarClass::Rc, &most)
}

fn state_tails() -> String {
    let tails: [&[i64]; 3] = [
        &[0x00],
        &[0x02, 0x00, 0x80, 0x04, 0x00, 0x80, 0x24, 0x00, 0x00, 0x40, 0x00],
        // One car far from the origin, and one with a HUD.
        &[
            0x81, 0x01, 0xFF, 0xFF, 0x7F, 0x80, 0x80, 0x10, 0x01, 0x02, 0xFF, 0xFF, 0x00, 0x00,
            0x01, 0x02, 0x00, 0x00, 0x34, 0x12, 0x01, 0x03, 0x01, 0x05, 0x00, 0x00, 0x01, 0x00,
            0x02, 0x07, 0x80, 0x78, 0x80, 0x78, 0x80, 0x78,
        ],
    ];
    let case =
        |tail| format!("case state_tail{} ={}\n", hex(tail), list(&result("state_tail", tail)));
    tails.map(case).concat()
}

pub fn add(files: &mut Files) {
    let cases = [
        cases("frame", &[&[1], &[258], &[1 << 20]]),
        seals(),
        cases("status", &[&[1_000_000, 5, 0xCDEF, 4096, 2, 3], &[U32, -1, 0, 0, -1, -1]]),
        cases("refused", &[&[1], &[65_535]]),
        cases("pong", &[&[0, 0], &[1_000_000, 5_000_000], &[U32, 1 << 51]]),
        rooms(),
        cases("track_piece", &[&[0x0123_4567, 0x89AB_CDEF, 4096]]),
        cases("inputs", &[&[2, 300, 0, 310, 6], &[255, 127, 1, 128, 0]]),
        runs(),
        cases("confirm", &[&[2, 300, 8, 0x89AB_CDEF, 309, -3], &[0, 16_383, 1, 1, 16_384, 32_767]]),
        cases("confirm", &[&[1, 0, 2, U32]]),
        cases("keyframe", &[&[2]]),
        cases("watching", &[&[2, 300, 1], &[0, 0, 0]]),
        cases("state", &[&[2, 300, 9]]),
        state_tails(),
        cases("evidence", &[&[2, 300, 400, 3]]),
    ];
    let about = "Frames, sealed datagrams and each kind of packet. Every scene has a keyframe.";
    files.insert("wire.txt".to_owned(), (heading(about) + &cases.concat() + "end\n").into());
}
