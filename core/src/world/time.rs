//! Time inside a race.

use serde::{Deserialize, Serialize};

use crate::car::TickRate;
use crate::math::Scalar;

/// A count of steps from the green light. The inputs "for" a tick are those of the step that reaches it.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Tick(u32);

impl Tick {
    /// The green light.
    pub const START: Self = Self(0);
    /// The last tick of the longest race, 72 hours at 60 Hz, so that a [`RaceTime`] fits 32 bits.
    pub(crate) const LAST: Self = Self(72 * 3600 * 60);

    /// The tick after `steps` steps.
    pub const fn new(steps: u32) -> Self {
        Self(steps)
    }

    /// Steps since the green light.
    pub const fn get(self) -> u32 {
        self.0
    }

    #[inline]
    pub(crate) const fn plus(self, ticks: u32) -> Self {
        Self(self.0.saturating_add(ticks))
    }

    /// No earlier than the start.
    #[inline]
    pub(crate) const fn minus(self, ticks: u32) -> Self {
        Self(self.0.saturating_sub(ticks))
    }

    /// Ticks since `earlier`; zero if it is not earlier.
    #[inline]
    pub(crate) const fn since(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

/// A lap time or race time, in 1/15,360 s: a 256th of a tick at 60 Hz.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RaceTime(u32);

impl RaceTime {
    /// Steps in a second.
    pub const PER_SECOND: u32 = 60 * 256;

    /// The moment when `fraction` of the step that reaches `tick` has passed.
    pub(crate) fn within_step(tick: Tick, fraction: Scalar, rate: TickRate) -> Self {
        let per_tick = Self::PER_SECOND / rate.hz();
        let part = (fraction.clamp(Scalar::ZERO, Scalar::ONE) * Scalar::from_bits(per_tick as i32))
            .to_bits();
        Self(tick.minus(1).get().saturating_mul(per_tick).saturating_add(part as u32))
    }

    pub(crate) const fn since(self, earlier: Self) -> Self {
        Self(self.0.saturating_sub(earlier.0))
    }

    /// The time of `bits` steps.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// This time in steps.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// Seconds.
    pub fn to_seconds(self) -> f64 {
        f64::from(self.0) / f64::from(Self::PER_SECOND)
    }
}
