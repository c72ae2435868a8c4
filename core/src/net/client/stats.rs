//! A client's figures.

use core::time::Duration;

use crate::math::Scalar;
use crate::net::Corrections;

/// A client's figures for the race in progress, or the last one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The smoothed round trip to the referee.
    pub round_trip: Duration,
    /// How far it runs ahead of the referee; for a spectator, how far behind the newest state it draws.
    pub lead: Duration,
    /// Every step that it has taken: to predict, to confirm and to redo.
    pub steps: u64,
    /// Times that it went back to the confirmed world and stepped forward again.
    pub rollbacks: u32,
    /// Ticks stepped again in those.
    pub redone_ticks: u64,
    /// Ticks stepped again in the latest.
    pub last_rollback_ticks: u32,
    /// The furthest that the latest rollback moved a car.
    pub last_correction_m: Scalar,
    /// The same of every rollback.
    pub corrections: Corrections,
    /// Times that its confirmed world did not match the referee's checksum.
    pub desyncs: u32,
    /// Keyframes that it took.
    pub keyframes: u32,
    /// Ticks for which it stood still, because too little was confirmed.
    pub paused_ticks: u32,
}
