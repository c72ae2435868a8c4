//! The answer to a contact: one impulse along its normal, then one of friction across it.
//!
//! Real impulses would not fit Q16.16, so they are in units of the pair's reduced mass: an impulse
//! is the change that it makes to the relative velocity of the two centres.

use super::Contact;
use crate::math::{Scalar, Vec2};

/// Limit on each component of a velocity. It keeps the arithmetic in range and the substeps few.
pub(crate) const MAX_SPEED_MPS: Scalar = Scalar::from_int(128);
/// Limit on spin: at 30 Hz a car turns by under an eighth of a turn in a tick.
pub(crate) const MAX_SPIN_RADPS: Scalar = Scalar::from_int(20);
/// Slower impacts do not bounce, so that a car can lean on a wall or on another car.
const BOUNCE_FROM_MPS: Scalar = Scalar::lit("0.5");

/// What an impulse needs to know of a car, and changes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Body {
    pub centre: Vec2,
    pub vel: Vec2,
    pub spin: Scalar,
    /// Mass over moment of inertia, per square metre.
    pub inv_inertia: Scalar,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Material {
    pub restitution: Scalar,
    pub friction: Scalar,
}

/// One body's lever for impulses along one direction.
struct Lever {
    arm: Scalar,
    /// Spin gained for each m/s that the body's centre gains.
    spin_gain: Scalar,
}

impl Body {
    #[inline]
    fn lever(&self, point: Vec2, direction: Vec2) -> Lever {
        let arm = (point - self.centre).cross(direction);
        Lever { arm, spin_gain: arm * self.inv_inertia }
    }

    #[inline]
    fn speed_at(&self, lever: &Lever, direction: Vec2) -> Scalar {
        (self.vel.wide_dot(direction) + self.spin.wide_mul(lever.arm)).round()
    }

    #[inline]
    fn push(&mut self, lever: &Lever, direction: Vec2, change_mps: Scalar) {
        self.vel = (self.vel + direction * change_mps).within(MAX_SPEED_MPS);
        self.spin = (self.spin + lever.spin_gain * change_mps).within(MAX_SPIN_RADPS);
    }
}

/// Applies the two impulses through `push`, which is given a direction and a rule that turns the
/// contact's speed along it, and the change that a unit impulse makes to that, into an impulse.
/// Returns the closing speed, or zero if the bodies were parting.
#[inline]
fn respond(
    contact: &Contact,
    material: Material,
    mut push: impl FnMut(Vec2, &mut dyn FnMut(Scalar, Scalar) -> Scalar) -> Scalar,
) -> Scalar {
    let mut closing = Scalar::ZERO;
    let pressed = push(contact.normal, &mut |speed, give| {
        closing = (-speed).max(Scalar::ZERO);
        let bounce = if closing > BOUNCE_FROM_MPS { material.restitution } else { Scalar::ZERO };
        closing.scaled(Scalar::ONE + bounce, give)
    });
    if pressed > Scalar::ZERO {
        push(contact.normal.left(), &mut |speed, give| {
            (-speed / give).within(pressed * material.friction)
        });
    }
    closing
}

/// Collides two moving bodies. `share_a` is b's mass over the sum of both: the share of any change
/// that falls to a. Returns the closing speed.
pub(crate) fn collide(
    a: &mut Body,
    b: &mut Body,
    share_a: Scalar,
    contact: &Contact,
    material: Material,
) -> Scalar {
    let share_b = Scalar::ONE - share_a;
    respond(contact, material, |direction, rule| {
        let (lever_a, lever_b) =
            (a.lever(contact.point, direction), b.lever(contact.point, direction));
        let speed = a.speed_at(&lever_a, direction) - b.speed_at(&lever_b, direction);
        let turning = share_a.wide_mul(lever_a.arm * lever_a.spin_gain)
            + share_b.wide_mul(lever_b.arm * lever_b.spin_gain);
        let impulse = rule(speed, Scalar::ONE + turning.round());
        a.push(&lever_a, direction, impulse * share_a);
        b.push(&lever_b, direction, -impulse * share_b);
        impulse
    })
}

/// Collides a body with something that does not move. Returns the closing speed.
pub(crate) fn collide_fixed(body: &mut Body, contact: &Contact, material: Material) -> Scalar {
    respond(contact, material, |direction, rule| {
        let lever = body.lever(contact.point, direction);
        let impulse =
            rule(body.speed_at(&lever, direction), Scalar::ONE + lever.arm * lever.spin_gain);
        body.push(&lever, direction, impulse);
        impulse
    })
}
