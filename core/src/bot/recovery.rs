//! Getting unstuck: back off and try again, and as a last resort ask for a reset.

use super::Scene;
use super::controls::Wish;
use crate::math::{Random, Scalar};

/// Standing still for this long is being stuck.
const STUCK_MS: u32 = 700;
/// Reversing lasts from this to twice this, so that two cars nose to nose do not repeat each other.
const REVERSE_MS: u32 = 700;
/// With no progress for this long, a reset is quicker.
const HOPELESS_MS: u32 = 8000;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Recovery {
    still_ticks: u32,
    reverse_ticks: u32,
    /// Gates passed, resets and distance to the next gate when it last made progress.
    mark: (u32, u16, Scalar),
    ticks_since_mark: u32,
}

impl Recovery {
    pub fn amend(&mut self, wish: Wish, scene: &Scene<'_>, random: &mut Random) -> Wish {
        let (car, rate) = (scene.car, scene.world.tick_rate());
        let (gates, resets, to_gate) = self.mark;
        self.ticks_since_mark = self.ticks_since_mark.saturating_add(scene.ticks);
        if (car.gates_passed, car.resets) != (gates, resets)
            || to_gate - car.to_gate > scene.chassis.half.x * 2
            || to_gate == Scalar::ZERO
        {
            (self.mark, self.ticks_since_mark) = ((car.gates_passed, car.resets, car.to_gate), 0);
        }
        let reset = self.ticks_since_mark > rate.ticks_in(HOPELESS_MS);

        if self.reverse_ticks > 0 {
            self.reverse_ticks = self.reverse_ticks.saturating_sub(scene.ticks);
            return Wish { steer: -Scalar::ONE.signed_by(wish.steer), pedal: -Scalar::ONE, reset };
        }
        let is_still = car.motion.vel.max_abs() < scene.chassis.crawl() / 2;
        self.still_ticks = if is_still { self.still_ticks + scene.ticks } else { 0 };
        if self.still_ticks > rate.ticks_in(STUCK_MS) {
            (self.still_ticks, self.reverse_ticks) =
                (0, rate.ticks_in(REVERSE_MS + random.below(REVERSE_MS)));
        }
        Wish { reset, ..wish }
    }
}
