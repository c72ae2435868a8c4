//! Time as the host tells it.

use core::ops::Add;
use core::time::Duration;

use super::limits::SECOND;
use crate::car::TickRate;
use crate::world::Tick;

/// A moment on one machine's steady clock, in microseconds from any start. No two machines need agree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(i64);

impl Instant {
    /// Over 18,000 years; sums of a few moments stay in range.
    const LATEST: u64 = 1 << 59;

    /// The moment `micros` after the clock's start.
    pub const fn from_micros(micros: u64) -> Self {
        Self(if micros < Self::LATEST { micros } else { Self::LATEST } as i64)
    }

    /// Microseconds since the clock's start.
    pub const fn to_micros(self) -> u64 {
        if self.0 < 0 { 0 } else { self.0 as u64 }
    }

    /// The time since `earlier`; zero if it is not earlier.
    pub fn duration_since(self, earlier: Self) -> Duration {
        Duration::from_micros(Self(self.since(earlier)).to_micros())
    }

    /// Microseconds since `earlier`; negative if it is later.
    pub(super) const fn since(self, earlier: Self) -> i64 {
        self.0 - earlier.0
    }

    pub(super) const fn plus(self, micros: i64) -> Self {
        Self(self.0 + micros)
    }

    /// Enough to tell apart moments within half an hour of each other.
    pub(super) const fn low_bits(self) -> u32 {
        self.0 as u32
    }

    /// The moment nearest to this one that has these low bits.
    pub(super) const fn with_low_bits(self, bits: u32) -> Self {
        self.plus(bits.wrapping_sub(self.low_bits()) as i32 as i64)
    }

    /// When `tick` is due, if tick 0 is due at this moment.
    pub(super) const fn at_tick(self, tick: Tick, rate: TickRate) -> Self {
        self.plus(tick.get() as i64 * SECOND / rate.hz() as i64)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;
    fn add(self, duration: Duration) -> Self {
        Self::from_micros(
            self.to_micros().saturating_add(duration.as_micros().try_into().unwrap_or(u64::MAX)),
        )
    }
}

impl TickRate {
    /// Microseconds in a tick, rounded down.
    pub(super) const fn period_us(self) -> i64 {
        SECOND / self.hz() as i64
    }
}
