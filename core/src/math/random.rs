//! A small seeded generator, whose whole state is one word of the world.

use serde::{Deserialize, Serialize};

use super::Scalar;

/// A counter passed through MurmurHash3's finaliser. Every seed is as good as any other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Random(#[serde(with = "postcard::fixint::le")] u32);

impl Random {
    pub const fn new(seed: u32) -> Self {
        Self(seed)
    }

    /// One of many unrelated generators from the same seed.
    pub fn stream(seed: u32, stream: u32) -> Self {
        Self(Self(Self(seed).next() ^ stream).next())
    }

    pub const fn state(self) -> u32 {
        self.0
    }

    pub fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9E37_79B9);
        let mixed = (self.0 ^ (self.0 >> 16)).wrapping_mul(0x85EB_CA6B);
        let mixed = (mixed ^ (mixed >> 13)).wrapping_mul(0xC2B2_AE35);
        mixed ^ (mixed >> 16)
    }

    /// A number in `0..bound`; zero if `bound` is.
    pub fn below(&mut self, bound: u32) -> u32 {
        ((u64::from(self.next()) * u64::from(bound)) >> 32) as u32
    }

    /// A number in `-limit..=limit`.
    pub fn spread(&mut self, limit: Scalar) -> Scalar {
        let half = limit.to_bits() as u32;
        Scalar::from_bits(self.below(2 * half + 1).wrapping_sub(half) as i32)
    }
}
