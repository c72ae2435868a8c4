//! How long to wait before connecting again.

use crate::limits::{FIRST_BACKOFF_MS, MAX_BACKOFF_MS};

/// Waits that double from 0.2 s to 4 s, each shortened at random by up to half so that the clients
/// of a restarted relay do not all return at once.
#[derive(Clone, Debug)]
pub struct Backoff {
    ceiling_ms: u32,
    random: u32,
}

impl Backoff {
    /// Starts with the shortest wait. `seed` should differ between clients.
    pub const fn new(seed: u32) -> Self {
        Self { ceiling_ms: FIRST_BACKOFF_MS, random: seed }
    }

    /// The wait before the next attempt.
    pub fn next_wait_ms(&mut self) -> u32 {
        self.random = self.random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let wait_ms = self.ceiling_ms - (self.random >> 16) % (self.ceiling_ms / 2);
        self.ceiling_ms = (self.ceiling_ms * 2).min(MAX_BACKOFF_MS);
        wait_ms
    }

    /// Returns to the shortest wait, after a connection that worked.
    pub fn reset(&mut self) {
        self.ceiling_ms = FIRST_BACKOFF_MS;
    }
}
