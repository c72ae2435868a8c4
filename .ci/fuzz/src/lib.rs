//! Fuzz targets for minirace's parsers. Each steps whatever is accepted, and panics on a finding.
//! `docs/testing.md` says how to run them.

pub mod compiled_tracks;
pub mod datagrams;
pub mod frames;
pub mod jvs;
pub mod keyframes;
pub mod replays;
pub mod serial;
pub mod tracks;

mod game;
mod race;
mod reseal;
mod rig;
mod room;
mod script;

use std::collections::BTreeSet;
use std::sync::Mutex;

/// Every target.
pub const TARGETS: [&Target; 8] = [
    &frames::TARGET,
    &datagrams::TARGET,
    &serial::TARGET,
    &jvs::TARGET,
    &tracks::TARGET,
    &compiled_tracks::TARGET,
    &keyframes::TARGET,
    &replays::TARGET,
];

/// Executions between two lines that count the goals.
const REPORT_EVERY: u64 = 500;

/// One fuzz target.
pub struct Target {
    pub name: &'static str,
    /// The accept paths that it is there to reach. Its seeds reach them all.
    pub goals: &'static [&'static str],
    pub seeds: fn() -> Vec<Vec<u8>>,
    run: fn(&[u8], &mut Reached),
}

/// The goals that one input has reached.
#[derive(Default)]
pub struct Reached(pub BTreeSet<&'static str>);

impl Reached {
    fn note(&mut self, goal: &'static str) {
        self.0.insert(goal);
    }

    fn note_if(&mut self, is_reached: bool, goal: &'static str) {
        if is_reached {
            self.note(goal);
        }
    }
}

impl Target {
    /// Runs one input.
    pub fn run(&self, input: &[u8]) -> Reached {
        let mut reached = Reached::default();
        (self.run)(input, &mut reached);
        reached
    }

    /// Runs one input, and now and then tells how many have reached each goal.
    pub fn fuzz(&self, input: &[u8]) {
        static COUNTS: Mutex<(u64, Vec<u64>)> = Mutex::new((0, Vec::new()));
        let reached = self.run(input);
        let (inputs, counts) = &mut *COUNTS.lock().unwrap();
        counts.resize(self.goals.len(), 0);
        for (count, goal) in counts.iter_mut().zip(self.goals) {
            *count += u64::from(reached.0.contains(goal));
        }
        *inputs += 1;
        if inputs.is_multiple_of(REPORT_EVERY) {
            let each = self.goals.iter().zip(counts).map(|(goal, count)| format!("{goal} {count}"));
            eprintln!("goals of {inputs} inputs: {}", each.collect::<Vec<_>>().join(", "));
        }
    }
}
