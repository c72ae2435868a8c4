//! Where a box presses on a flat face.

use super::Obb;
use crate::math::{Scalar, Vec2};

/// The part of a box that is behind a face.
pub(super) struct Pressure {
    /// The centre of pressure, along the face from its middle.
    pub along: Scalar,
    /// The greatest depth within the face's length.
    pub depth: Scalar,
}

/// Clips `body`, given in the face's frame, to the face: the stretch of the x axis within
/// `half_length` of the origin, with free space above it.
///
/// One point stands for the whole contact. It slides from the deepest corner to the middle of the
/// edge as the edge lies flatter, so a square hit gives no spin and a resting car does not rock.
pub(super) fn press_on_face(body: &Obb, half_length: Scalar) -> Option<Pressure> {
    let upward = |v: Vec2| if v.y.is_negative() { -v } else { v };
    let long = upward(body.axis * body.half.x);
    let short = upward(body.axis.left() * body.half.y);
    let lowest = body.centre - long - short;

    // Two edges rise from the lowest corner, one to each side.
    let use_long = if lowest.x.abs() <= half_length {
        body.axis.y.abs() <= body.axis.x.abs()
    } else {
        (long.x < short.x) != lowest.x.is_negative()
    };
    let edge = if use_long { long + long } else { short + short };

    let clipped = |end: Vec2| {
        let x = end.x.within(half_length);
        let run = x - lowest.x;
        if x == end.x {
            Some(end)
        } else if run.abs() <= edge.x.abs() && run.wide_mul(edge.x).0 >= 0 && edge.x != Scalar::ZERO
        {
            Some(Vec2::new(x, lowest.y + edge.y.scaled(run, edge.x)))
        } else {
            None
        }
    };
    let near = clipped(lowest).filter(|near| near.y.is_negative())?;
    let along = match clipped(lowest + edge) {
        Some(far) if far.y.is_negative() => near.x + (far.x - near.x).scaled(far.y, far.y + near.y),
        _ => near.x,
    };
    Some(Pressure { along, depth: -near.y })
}
