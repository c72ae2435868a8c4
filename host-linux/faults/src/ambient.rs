//! Takes the place of the product's `ambient.rs`, so that a seed decides everything.

use std::time::Duration;

use crate::dice;

/// Machines disagree on the date by up to a day.
pub fn since_1970() -> Duration {
    Duration::from_micros(1_800_000_000_000_000 + dice::within(0..=86_400_000_000))
}

pub fn fresh_seed() -> u32 {
    dice::bits() as u32
}
