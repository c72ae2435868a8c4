//! Each function of the arithmetic, at its edges.

use minirace_core::conformance::evaluate;

use crate::{Files, heading};

const ONE: i64 = 1 << 16;
const MAX: i64 = i32::MAX as i64;
const TURN: i64 = 1 << 32;

/// Zero, the last bit, halves that must round, one, and the largest.
const SIZES: [i64; 10] = [1, 3, 0x7FFF, 0x8000, 0x8001, ONE, 98_304, 205_887, 11_863_283, MAX];

fn signed(sizes: &[i64]) -> Vec<i64> {
    [0].into_iter().chain(sizes.iter().flat_map(|&size| [size, -size])).collect()
}

/// Every way to take one value from each list.
fn each(lists: &[&[i64]]) -> Vec<Vec<i64>> {
    lists.iter().fold(vec![vec![]], |starts, list| {
        starts.iter().flat_map(|start| list.iter().map(|&it| [start, &[it][..]].concat())).collect()
    })
}

pub fn list(values: &[i64]) -> String {
    values.iter().map(|value| format!(" {value}")).collect()
}

fn cases(function: &str, arguments: impl IntoIterator<Item = Vec<i64>>) -> String {
    let case = |arguments: Vec<i64>| {
        let result = evaluate(function, &arguments).expect("the core has this function");
        format!("case {function}{} ={}\n", list(&arguments), list(&result))
    };
    arguments.into_iter().map(case).collect()
}

fn scalars() -> String {
    let all = signed(&SIZES);
    let pairs = || each(&[&all, &all]).into_iter();
    let fitting = || pairs().filter(|it| (it[0] * it[1]).abs() <= MAX * ONE);
    let halves = signed(&[1, 2, 3, 0x7FFF, 0x8000, 0x8001, 0x1_8000, 1 << 31, MAX * ONE + 0x7FFF]);
    // Those around a perfect square, and the ends of the range.
    let roots = [1, 2, 255, ONE, 3 * ONE, 46_340, 94_906_265];
    let squares = roots.iter().flat_map(|root| [root * root - 1, root * root, root * root + 1]);
    let squares = squares.chain([i64::MIN, -1, MAX * MAX - 1, MAX * MAX, 1 << 62, i64::MAX]);
    [
        cases("rnd", each(&[&halves])),
        cases("mul", fitting()),
        cases("mulf", fitting()),
        cases("div", pairs().filter(|it| it[1] != 0)),
        cases("per_tick", each(&[&[30, 60], &signed(&[14, 15, 16, 29, 30, 31, ONE, 128 * ONE])])),
        cases("recip", each(&[&[4, 5, 0x8000, ONE - 1, ONE, ONE + 1, 205_887, MAX]])),
        cases("sqrt", squares.map(|square| vec![square])),
        cases("clamp", each(&[&signed(&[1, ONE - 1, ONE, ONE + 1, MAX]), &[0, 1, ONE, 1 << 29]])),
    ]
    .concat()
}

fn vectors() -> String {
    let (wide, near) = (signed(&[1, 3, ONE, 205_887, 1 << 30]), signed(&[1, 0x8001, 1 << 29]));
    let points = || each(&[&wide, &wide]).into_iter();
    let axes = [[ONE, 0], [0, -ONE], [46_341, 46_341], [-39_322, 52_429], [0x8000, -56_756]];
    let with_axes = || {
        let points = each(&[&near, &near]).into_iter();
        points.flat_map(move |point| axes.map(|axis| [&point[..], &axis].concat()))
    };
    [
        ["dot", "cross", "into", "out_of"].map(|it| cases(it, with_axes())).concat(),
        cases("length", points().chain([vec![MAX, 0], vec![MAX, -MAX]])),
        cases("bound", points()),
        cases("unit", points().chain([vec![MAX, 1], vec![-MAX, MAX]])),
    ]
    .concat()
}

fn angles() -> String {
    // Every entry of the table, and each step of the interpolation around each eighth of a turn.
    let entries = (0..1024).map(|entry| entry << 22);
    let offsets = signed(&[1, 511, 512, (1 << 21) + 256, (1 << 22) - 1]);
    let between = (0..8).flat_map(|eighth| offsets.iter().map(move |it| eighth * TURN / 8 + it));
    let parts = signed(&[1, 3, ONE, 205_887, 1 << 29]);
    cases("direction", entries.chain(between).map(|angle| vec![angle.rem_euclid(TURN)]))
        + &cases("angle_of", each(&[&parts, &parts]).into_iter().skip(1))
}

fn hashes() -> String {
    let states = [0, 1, 0x61C8_8647, 1 << 31, TURN - 1];
    let texts = (0..=9).map(|length| (0..length).map(|index| 255 - 37 * index % 256).collect());
    cases("random_below", each(&[&states, &[0, 1, 2, 8, TURN - 1]]))
        + &cases("hash_bytes", texts.chain([vec![0], vec![0; 4], vec![0; 5]]))
}

pub fn add(files: &mut Files) {
    for (name, about, cases) in [
        ("maths-scalars", "Rounding, products, quotients, roots and limits.", scalars()),
        ("maths-vectors", "Products of vectors, changes of frame, and lengths.", vectors()),
        ("maths-angles", "Sines and cosines, and the angle of a vector.", angles()),
        ("maths-hashes", "The random generator and the hash of bytes.", hashes()),
    ] {
        files.insert(format!("{name}.txt"), (heading(about) + &cases + "end\n").into());
    }
}
