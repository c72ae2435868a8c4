//! The least of the values of the last few seconds.

use crate::net::Instant;
use crate::net::limits::SECOND;

/// A value is remembered for between this many seconds and one fewer.
const SECONDS: usize = 5;

#[derive(Debug, Clone, Copy)]
pub(super) struct SlidingMin {
    /// The least of each second in which there were values, the newest first.
    seconds: [i64; SECONDS],
    second_began: Instant,
}

impl SlidingMin {
    pub fn new(now: Instant, first: i64) -> Self {
        Self { seconds: [first; SECONDS], second_began: now }
    }

    pub fn add(&mut self, now: Instant, value: i64) {
        if now.since(self.second_began) >= SECOND {
            self.seconds.rotate_right(1);
            (self.seconds[0], self.second_began) = (value, now);
        }
        self.seconds[0] = self.seconds[0].min(value);
    }

    pub fn get(&self) -> i64 {
        self.seconds.into_iter().fold(i64::MAX, i64::min)
    }
}
