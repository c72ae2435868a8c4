//! Hiding corrections: each car is drawn at an offset from its predicted place, and the offset decays.

use crate::car::{Motion, TickRate};
use crate::math::{Angle, Scalar, Vec2};
use crate::track::MAX_COORDINATE_M;
use crate::world::{MAX_CARS, Seat, World};

/// An offset loses this share of itself in a second's worth of ticks, so it is mostly gone in 0.2 s.
const DECAY_HZ: Scalar = Scalar::from_int(10);
/// A fade lasts a third of a second.
const FADE_HZ: Scalar = Scalar::from_int(3);
/// An offset of more half-lengths of the car than this would show it sliding; it jumps instead.
const SNAP_HALF_LENGTHS: i32 = 4;

#[derive(Debug, Clone, Copy, Default)]
struct Offset {
    pos: Vec2,
    heading: Angle,
    fade: Scalar,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Smoothing([Offset; MAX_CARS]);

impl Smoothing {
    /// Keeps the cars drawn where `old` had them, now that `new` replaces it. Returns the furthest that one moved.
    pub fn absorb(&mut self, old: &World, new: &World) -> Scalar {
        let mut furthest = Scalar::ZERO;
        for ((seat, (was, is)), offset) in
            new.seats().zip(old.cars().iter().zip(new.cars())).zip(&mut self.0)
        {
            let (moved, limit) =
                (was.motion.pos - is.motion.pos, new.chassis(seat).half.x * SNAP_HALF_LENGTHS);
            furthest = furthest.max(moved.length());
            let pos = offset.pos + moved;
            *offset = if pos.length() > limit {
                Offset { fade: Scalar::ONE, ..Offset::default() }
            } else {
                Offset {
                    pos,
                    heading: offset.heading + (was.motion.heading - is.motion.heading),
                    fade: offset.fade,
                }
            };
        }
        furthest
    }

    /// One tick later.
    pub fn decay(&mut self, rate: TickRate) {
        let kept = Scalar::ONE - rate.per_tick(DECAY_HZ);
        for offset in &mut self.0 {
            // Rounding to nearest would keep the last few steps for ever.
            offset.pos = if offset.pos.max_abs() > Scalar::from_bits(8) {
                offset.pos * kept
            } else {
                Vec2::ZERO
            };
            offset.heading = offset.heading.scaled(kept);
            offset.fade = (offset.fade - rate.per_tick(FADE_HZ)).max(Scalar::ZERO);
        }
    }

    /// A car's motion as drawn `ticks` after its tick, from 0 to 1, and its fade.
    pub fn apply(
        &self,
        seat: Seat,
        motion: Motion,
        ticks: Scalar,
        rate: TickRate,
    ) -> (Motion, Scalar) {
        let offset = &self.0[seat.index()];
        let kept = Scalar::ONE - rate.per_tick(DECAY_HZ) * ticks;
        let pos = (motion.pos + rate.travel(motion.vel) * ticks + offset.pos * kept)
            .within(MAX_COORDINATE_M);
        let heading =
            motion.heading + rate.turn(motion.spin).scaled(ticks) + offset.heading.scaled(kept);
        (Motion { pos, heading, ..motion }, offset.fade)
    }
}
