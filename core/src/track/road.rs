//! Positions along and across a road.

use super::{Level, Section, Track};
use crate::math::{Scalar, Vec2};

/// A point further than this from a section is simply "far"; the limit keeps sums in range.
const FAR_M: Scalar = Scalar::from_int(512);

impl Section {
    /// `point` as seen from the start of this section: x along the road, y to its left.
    #[inline]
    pub fn locate(&self, point: Vec2) -> Vec2 {
        (point - self.start).within(FAR_M).to_frame(self.direction)
    }

    /// The point at `offset` to the left of this section's start.
    pub fn across(&self, offset: Scalar) -> Vec2 {
        self.start + self.direction.left() * offset
    }
}

impl Track<'_> {
    #[inline]
    pub(crate) fn section_count(&self) -> u32 {
        self.sections.len() as u32
    }

    /// The section `index`, which may have run past the start line once or many times.
    #[inline(always)]
    pub(crate) fn section(&self, index: u32) -> Section {
        Section::parse(&self.sections[self.wrap(index) as usize])
    }

    #[inline(always)]
    pub(crate) fn wrap(&self, index: u32) -> u32 {
        if index < self.section_count() { index } else { index % self.section_count() }
    }

    /// How many sections lie between the starts of `from` and `to`, going forward.
    #[inline]
    pub(crate) fn sections_between(&self, from: u32, to: u32) -> u32 {
        if to >= from { to - from } else { to + self.section_count() - from }
    }

    #[inline]
    pub(crate) fn level_at(&self, section: u32) -> Level {
        if self.is_field() { Level::BOTH } else { self.section(section).level }
    }

    /// The section that starts nearest to `point`, by looking at them all.
    pub(crate) fn nearest_section(&self, point: Vec2) -> u32 {
        let distance = |&index: &u32| {
            let offset = self.section(index).start - point;
            offset.wide_dot(offset)
        };
        (0..self.section_count()).min_by_key(distance).unwrap_or(0)
    }
}
