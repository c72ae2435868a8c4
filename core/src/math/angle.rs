//! Angles as binary turns, and their sines.

use core::ops::{Add, Neg, Sub};

use serde::{Deserialize, Serialize};

use super::{Scalar, Vec2, shift_rounded};

const QUARTER: u32 = 1 << 30;
const HALF: u32 = 1 << 31;

/// `round(2^24 sin(i π/512))`. The last entry only pads the interpolation at exactly a quarter turn.
static SINES: [i32; 258] = sine_table();

/// Sums Taylor's series in Q2.62, far more precisely than the table keeps.
const fn sine_table() -> [i32; 258] {
    const HALF_PI_Q62: i128 = 0x6487_ED51_10B4_611A;
    let mut table = [0; 258];
    let mut i = 0;
    while i < table.len() {
        let x = HALF_PI_Q62 * i as i128 / 256;
        let (mut term, mut sum, mut power) = (x, x, 1);
        while term != 0 {
            term = -((((term * x) >> 62) * x) >> 62) / ((power + 1) * (power + 2));
            sum += term;
            power += 2;
        }
        table[i] = ((sum + (1 << 37)) >> 38) as i32;
        i += 1;
    }
    table
}

/// The sine of `turns` in `0..=QUARTER`.
#[inline]
fn quarter_sine(turns: u32) -> Scalar {
    let index = (turns >> 22).min(256) as usize;
    let between = ((turns >> 9) & 0x1FFF) as i32;
    let (low, high) = (SINES[index], SINES[index + 1]);
    Scalar::from_bits((low + (((high - low) * between) >> 13) + 128) >> 8)
}

/// A direction, anticlockwise from +x, in 2^32 steps to the turn. Sums wrap, as angles do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Angle(#[serde(with = "postcard::fixint::le")] u32);

impl Angle {
    /// The angle of `bits / 2^32` turns.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// This angle in 2^32 steps to the turn.
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The angle for use outside the simulation; zero if `radians` is not a number.
    pub fn from_radians(radians: f64) -> Self {
        Self((radians * (f64::from(HALF) / core::f64::consts::PI)) as i64 as u32)
    }

    /// Radians from -π to π, for drawing and reports.
    pub fn to_radians(self) -> f64 {
        f64::from(self.0 as i32) * (core::f64::consts::PI / f64::from(HALF))
    }

    /// The unit vector: cosine and sine, each within one step of the true value.
    #[inline]
    pub fn direction(self) -> Vec2 {
        let into_quarter = self.0 % QUARTER;
        let (sin, cos) = (quarter_sine(into_quarter), quarter_sine(QUARTER - into_quarter));
        match self.0 / QUARTER {
            0 => Vec2::new(cos, sin),
            1 => Vec2::new(-sin, cos),
            2 => Vec2::new(-cos, -sin),
            _ => Vec2::new(sin, -cos),
        }
    }

    /// The angle of a vector that is not zero, to within 2^-17 turns. By bisection, and so slow:
    /// the step needs it only to place a car.
    pub(crate) fn of(vector: Vec2) -> Self {
        let mut turns = if vector.y.is_negative() { HALF } else { 0 };
        for bit in (13..31).rev() {
            let further = turns | 1 << bit;
            if Self(further).direction().wide_cross(vector).0 >= 0 {
                turns = further;
            }
        }
        Self(turns)
    }

    /// The turn from zero to this angle, the short way round, times `factor`.
    pub(crate) fn scaled(self, factor: Scalar) -> Self {
        Self(shift_rounded(i64::from(self.0 as i32) * i64::from(factor.to_bits()), 16) as u32)
    }
}

impl Add for Angle {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Angle {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}

impl Neg for Angle {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
}
