//! Finding contacts between shapes, and answering them with impulses.
//!
//! Tests take shapes that are already known to be near each other, within a few hundred metres;
//! [`Aabb`] is what tells the caller so.

mod circle;
mod clip;
mod impulse;
mod sat;
mod shapes;
mod wall;

#[cfg(test)]
mod tests;

pub(crate) use circle::box_circle;
pub(crate) use impulse::{Body, MAX_SPEED_MPS, MAX_SPIN_RADPS, Material, collide, collide_fixed};
pub(crate) use sat::{box_box, boxes_touch};
pub(crate) use shapes::{Aabb, Contact, Obb};
pub(crate) use wall::{Segment, box_wall};

use crate::math::Scalar;

/// Overlap left in place, so that cars at rest against each other do not jitter.
pub(crate) const SLOP_M: Scalar = Scalar::lit("0.005");
