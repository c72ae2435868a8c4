//! The hash behind world checksums and track names. It finds accidents, not forgeries.

use core::fmt;

use serde::{Deserialize, Serialize};

/// A 64-bit hash of a world or a track; shown as 16 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Checksum(#[serde(with = "postcard::fixint::le")] u64);

impl Checksum {
    /// The checksum with these bits.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The checksum as a number.
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl fmt::Debug for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// 2^64 over the golden ratio. It is odd, so each round is one-to-one and a change to a single
/// word always changes the hash.
const MULTIPLIER: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy)]
pub(crate) struct Hasher(u64);

impl Hasher {
    pub const fn new() -> Self {
        Self(MULTIPLIER)
    }

    #[inline]
    pub fn word(&mut self, word: u32) {
        self.0 = (self.0.rotate_left(23) ^ u64::from(word)).wrapping_mul(MULTIPLIER);
    }

    pub const fn finish(self) -> Checksum {
        Checksum(self.0 ^ (self.0 >> 32))
    }
}

/// The hash that names a compiled track: of the little-endian words of `bytes`, the last padded
/// with zeros, and then of their length.
pub fn hash_bytes(bytes: &[u8]) -> Checksum {
    let mut hasher = Hasher::new();
    let (words, rest) = bytes.as_chunks::<4>();
    for word in words {
        hasher.word(u32::from_le_bytes(*word));
    }
    if !rest.is_empty() {
        hasher.word(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
    }
    hasher.word(bytes.len() as u32);
    hasher.finish()
}
