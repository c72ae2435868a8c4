//! The tyres' state in a form for displays and force feedback.

use super::Chassis;
use super::tyres::{Axle, FRONT_STIFFNESS, REAR_STIFFNESS, Tyres};
use crate::math::Scalar;

/// A slide is complete when the slip angle is this far past the one that gives full grip.
const FULL_SLIDE_RAD: Scalar = Scalar::lit("0.25");

/// What a car's tyres are doing, from [`World::telemetry`](crate::World::telemetry).
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Telemetry {
    /// Speed along the way that the car points; negative in reverse.
    pub speed_mps: Scalar,
    /// The front wheels' angle to the body, positive to the left.
    pub steering_rad: Scalar,
    /// The road's push on the front tyres, positive to the left; 1 is their limit on asphalt when
    /// coasting. A force-feedback wheel pulls the opposite way.
    pub front_side_force: Scalar,
    /// The most that `front_side_force` can now be, given the surface and the pedals.
    pub front_grip: Scalar,
    /// How much the front axle slides: 0 while it grips, 1 in a full slide.
    pub front_slide: Scalar,
    /// The same for the rear axle.
    pub rear_slide: Scalar,
}

impl Tyres {
    pub fn telemetry(&self, chassis: &Chassis) -> Telemetry {
        let slide = |axle: &Axle, stiffness: i32| {
            if axle.force.abs() < axle.limit {
                return Scalar::ZERO;
            }
            let excess = axle.slip.abs() * self.inv_speed - Scalar::ONE / stiffness;
            excess.clamp(Scalar::ZERO, FULL_SLIDE_RAD) / FULL_SLIDE_RAD
        };
        Telemetry {
            speed_mps: self.speed,
            // Within 2% of the arctangent.
            steering_rad: self.steer - self.steer * self.steer * self.steer / 4,
            front_side_force: self.front.force / chassis.grip_step,
            front_grip: self.front.limit / chassis.grip_step,
            front_slide: slide(&self.front, FRONT_STIFFNESS),
            rear_slide: slide(&self.rear, REAR_STIFFNESS),
        }
    }
}
