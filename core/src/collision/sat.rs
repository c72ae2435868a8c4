//! Box against box, by the separating axis theorem.

use super::clip::press_on_face;
use super::shapes::extent;
use super::{Contact, Obb};
use crate::math::{Scalar, Vec2};

/// The face of one box that another overlaps least.
struct Face {
    /// Outward, toward the other box.
    normal: Vec2,
    /// From the box's centre.
    distance: Scalar,
    half_length: Scalar,
    depth: Scalar,
}

/// Tries the two axes of `owner`. `turn` is either box's axis in the frame of the other.
#[inline]
fn shallowest_face(owner: &Obb, other: &Obb, turn: Vec2) -> Option<Face> {
    let offset = (other.centre - owner.centre).to_frame(owner.axis);
    let overlap = owner.half + extent(other.half, turn) - offset.abs();
    if overlap.x <= Scalar::ZERO || overlap.y <= Scalar::ZERO {
        return None;
    }
    let (axis, side, distance, half_length, depth) = if overlap.x < overlap.y {
        (owner.axis, offset.x, owner.half.x, owner.half.y, overlap.x)
    } else {
        (owner.axis.left(), offset.y, owner.half.y, owner.half.x, overlap.y)
    };
    let normal = if side.is_negative() { -axis } else { axis };
    Some(Face { normal, distance, half_length, depth })
}

/// Where `other` presses on a face of `owner`.
fn contact_point(owner: &Obb, face: &Face, other: &Obb) -> Vec2 {
    let middle = owner.centre + face.normal * face.distance;
    let tangent = -face.normal.left();
    let seen = Obb {
        centre: (other.centre - middle).to_frame(tangent),
        axis: other.axis.to_frame(tangent),
        half: other.half,
    };
    // Rounding can clip away a contact of corner on corner.
    let along = press_on_face(&seen, face.half_length)
        .map_or(seen.centre.x.within(face.half_length), |p| p.along);
    middle + tangent * along
}

pub(crate) fn box_box(a: &Obb, b: &Obb) -> Option<Contact> {
    let turn = b.axis.to_frame(a.axis);
    let face_a = shallowest_face(a, b, turn)?;
    let face_b = shallowest_face(b, a, turn)?;
    Some(if face_a.depth < face_b.depth {
        Contact { normal: -face_a.normal, point: contact_point(a, &face_a, b), depth: face_a.depth }
    } else {
        Contact { normal: face_b.normal, point: contact_point(b, &face_b, a), depth: face_b.depth }
    })
}
