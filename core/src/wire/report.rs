//! What a player says of its own race.

use serde::{Deserialize, Serialize};

use crate::math::Scalar;

/// A player's own figures, which it sends about once a second. The referee cannot check them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClientReport {
    /// Frames that it draws in a second; zero if its host has not said.
    pub frame_rate_hz: u16,
    /// Its smoothed round trip to the referee.
    pub round_trip_ms: u16,
    /// Its desyncs since it joined this race.
    pub desyncs: u16,
    /// Its rollbacks since it joined this race.
    pub corrections: Corrections,
}

/// Rollbacks, counted by the furthest that each moved a car.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Corrections(pub [u32; Corrections::LIMITS_MM.len() + 1]);

impl Corrections {
    /// The most that each count but the last takes. The last takes all the rest.
    pub const LIMITS_MM: [u32; 7] = [10, 30, 100, 300, 1000, 3000, 10_000];

    pub(crate) fn add(&mut self, moved_m: Scalar) {
        let moved_mm = (i64::from(moved_m.to_bits()) * 1000) >> 16;
        let count = &mut self.0[Self::LIMITS_MM.partition_point(|&mm| i64::from(mm) < moved_mm)];
        *count = count.saturating_add(1);
    }
}
