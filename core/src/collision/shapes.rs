//! The shapes that collide, and what a collision is.

use crate::math::{Scalar, Vec2};

/// An oriented box.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Obb {
    pub centre: Vec2,
    /// Unit vector along its length.
    pub axis: Vec2,
    /// Half its length and half its width.
    pub half: Vec2,
}

impl Obb {
    /// How far the box reaches from its centre along x and y.
    #[inline]
    pub fn extent(&self) -> Vec2 {
        extent(self.half, self.axis)
    }

    #[inline]
    pub fn aabb(&self) -> Aabb {
        Aabb { centre: self.centre, half: self.extent() }
    }
}

/// How far a box reaches along the axes of a frame in which it points along `axis`.
#[inline]
pub(super) fn extent(half: Vec2, axis: Vec2) -> Vec2 {
    let size = axis.abs();
    Vec2::new(half.dot(size), half.dot(Vec2::new(size.y, size.x)))
}

/// An axis-aligned bounding box.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Aabb {
    pub centre: Vec2,
    pub half: Vec2,
}

impl Aabb {
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.centre.x - other.centre.x).abs() <= self.half.x + other.half.x
            && (self.centre.y - other.centre.y).abs() <= self.half.y + other.half.y
    }

    /// The box around every place that this one takes while it moves by `travel`.
    #[inline]
    pub fn swept(&self, travel: Vec2) -> Self {
        let halfway = travel / 2;
        Self { centre: self.centre + halfway, half: self.half + halfway.abs() }
    }
}

/// Where and how deeply a first shape overlaps a second.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Contact {
    /// Unit vector along which the first shape must move to come free.
    pub normal: Vec2,
    pub point: Vec2,
    /// How far it must move; positive.
    pub depth: Scalar,
}
