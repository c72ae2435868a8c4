//! From an aim to positions of the wheel and pedals.

use super::{Aim, Scene};
use crate::car::SLIP_LOCK_RAD;
use crate::math::{Scalar, Wide};

/// A turn may ask for this much more than the grip there is before the bot slows for it.
const OVERREACH: Scalar = Scalar::lit("1.15");
/// Extra steering for turning more slowly than the arc to the aim does, as a share of the shortfall.
const YAW_GAIN: Scalar = Scalar::lit("0.4");
/// Throttle that about holds a speed.
const CRUISE: Scalar = Scalar::lit("0.3");

/// What a bot would do with perfect hands.
#[derive(Debug, Clone, Copy)]
pub(super) struct Wish {
    /// From -1 to 1.
    pub steer: Scalar,
    /// From -1, full brake, to 1, full throttle.
    pub pedal: Scalar,
    pub reset: bool,
}

/// Steers along the circle that leaves the way the car is moving and passes through the aim.
pub(super) fn toward(scene: &Scene<'_>, aim: &Aim) -> Wish {
    const FAR_M: Scalar = Scalar::from_int(128);
    let (chassis, motion) = (scene.chassis, &scene.motion);
    let speed = scene.speed().max(chassis.crawl());
    let course = if speed > chassis.crawl() * 4 {
        motion.vel.normalized()
    } else {
        motion.heading.direction()
    };
    let seen = (aim.point - motion.pos).within(FAR_M).to_frame(course);
    let distance = seen.length().max(chassis.half.x);
    // A point behind the car calls for the tightest turn that there is.
    let bend = if seen.x.is_negative() {
        Scalar::ONE.signed_by(seen.y) / chassis.half.x
    } else {
        seen.y * 2 / distance / distance
    };

    let grip = scene.grip() * scene.footing();
    let yaw = (bend * speed).within(grip * 2 / speed);
    let wanted_yaw = yaw + (yaw - motion.spin) * YAW_GAIN;
    let angle =
        (wanted_yaw * chassis.axle * 2) / speed + (wanted_yaw * SLIP_LOCK_RAD).scaled(speed, grip);
    let steer = (angle / chassis.lock_at(speed.recip())).within(Scalar::ONE);

    let turn_radius = Scalar::ONE / bend.abs().max(Scalar::from_bits(16));
    let turn_speed = Wide::sqrt((grip * OVERREACH).wide_mul(turn_radius));
    let pedal =
        ((aim.speed.min(turn_speed) - speed) * 2 / chassis.crawl() + CRUISE).within(Scalar::ONE);
    Wish { steer, pedal, reset: false }
}
