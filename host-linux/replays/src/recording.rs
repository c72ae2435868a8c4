//! A race as it runs, turned into the bytes of a replay and of its figures.

use minirace_core::net::Referee;
use minirace_core::replay::{Labels, Recorder};
use minirace_core::{Inputs, RaceSetup, SetupError, Track, World};

use crate::Sample;

/// Bytes to append to a recording's two files.
#[derive(Debug, Default)]
pub struct Pending {
    /// For the replay.
    pub replay: Vec<u8>,
    /// For its figures.
    pub figures: Vec<u8>,
}

/// One race's recording. After each call, [`take`](Self::take) what it has made.
pub struct Recording {
    recorder: Recorder,
    has_figures: bool,
    pending: Pending,
}

impl Recording {
    /// Begins at the grid.
    pub fn new(
        track: &Track<'_>,
        setup: &RaceSetup,
        labels: &Labels<'_>,
    ) -> Result<Self, SetupError> {
        let mut pending = Pending::default();
        let recorder = Recorder::new(track, setup, labels, &mut |it| pending.replay.extend(it))?;
        Ok(Self { recorder, has_figures: false, pending })
    }

    /// Begins the race that `referee` has started, if it has.
    pub fn of_referee(referee: &Referee<impl AsRef<[u8]>>, labels: &Labels<'_>) -> Option<Self> {
        Self::new(&referee.track()?, &referee.room().race_setup()?.ok()?, labels).ok()
    }

    /// Call this after every step, with its inputs.
    pub fn record(&mut self, world: &World, inputs: &Inputs) {
        self.recorder.record(world, inputs, &mut |bytes| self.pending.replay.extend(bytes));
    }

    /// Call this at least once after every step of `referee`. It records the clients' figures too.
    pub fn observe(&mut self, referee: &Referee<impl AsRef<[u8]>>) {
        let is_new = |world: &&World| world.tick() > self.recorder.tick() && !self.is_done();
        let Some((world, inputs)) = referee.world().filter(is_new).zip(referee.inputs()) else {
            return;
        };
        self.record(world, &inputs);
        if (world.tick().get().is_multiple_of(world.tick_rate().hz()) || world.is_over())
            && let Some(sample) = Sample::of(referee, world)
        {
            sample
                .write(!std::mem::replace(&mut self.has_figures, true), &mut self.pending.figures);
        }
    }

    /// Writes the ticks since the last whole second, for a race that is given up.
    pub fn flush(&mut self) {
        self.recorder.flush(&mut |bytes| self.pending.replay.extend(bytes));
    }

    /// Whether it has had its last byte.
    pub fn is_done(&self) -> bool {
        self.recorder.is_done()
    }

    /// The bytes since this was last called. There are some about once a second.
    pub fn take(&mut self) -> Option<Pending> {
        (!self.pending.replay.is_empty()).then(|| std::mem::take(&mut self.pending))
    }
}
