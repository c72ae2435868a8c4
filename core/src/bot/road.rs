//! Following the racing line, and braking for the bends ahead.

use super::{Aim, Scene, traffic};
use crate::math::{Scalar, Vec2};
use crate::track::Track;

/// Sections that a car can be past its remembered place by the time a decision acts.
const MAX_WALK: u32 = 32;
/// Sections scanned for a bend to brake for.
const MAX_SCAN: u32 = 256;

/// A position as a section, and metres along and to the left of it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub section: u32,
    pub seen: Vec2,
}

impl Place {
    /// The place of `pos`, which is in `section` or a little beyond it.
    pub fn of(track: &Track<'_>, section: u32, pos: Vec2) -> Self {
        let is_past = |ahead: &u32| track.section(section + ahead).is_reached_by(pos);
        let section = track.wrap(section + (1..=MAX_WALK).take_while(is_past).count() as u32);
        Self { section, seen: track.section(section).locate(pos) }
    }
}

pub(super) fn aim(scene: &Scene<'_>, nerve: Scalar, shift: &mut Scalar) -> Aim {
    let (track, spacing) = (scene.track, scene.track.header.spacing);
    let place = Place::of(track, scene.car.section.into(), scene.motion.pos);
    let ahead = (place.seen.x.clamp(Scalar::ZERO, spacing) + scene.look_ahead()).to_bits();
    let index = place.section + (ahead / spacing.to_bits()) as u32;
    let share = Scalar::from_bits(ahead % spacing.to_bits()) / spacing;
    let (near, far) = (track.section(index), track.section(index + 1));

    let advice = traffic::advise(scene, place, &near);
    // A car's width in about two thirds of a second.
    let ease = scene.world.tick_rate().per_tick(scene.chassis.half.y * 3) * scene.ticks as i32;
    *shift += (advice.offset - near.line - *shift).within(ease);
    let [from, to] = [near, far].map(|section| {
        section.across((section.line + *shift).clamp(section.lane[0], section.lane[1]))
    });
    Aim {
        point: from + (to - from) * share,
        speed: bend_speed(scene, place, nerve).min(advice.speed),
    }
}

/// The greatest speed from which the car can still slow for every bend ahead.
fn bend_speed(scene: &Scene<'_>, place: Place, nerve: Scalar) -> Scalar {
    let (spacing, braking) = (scene.track.header.spacing, scene.braking());
    let cornering = scene.grip() * nerve;
    let fastest = scene.speed().max(Scalar::ZERO) + scene.chassis.crawl() * 2;
    let mut limit = fastest.wide_mul(fastest);
    for ahead in 0..MAX_SCAN {
        let shed = braking.wide_mul(
            (spacing * ahead as i32 - place.seen.x.clamp(Scalar::ZERO, spacing)).max(Scalar::ZERO),
        );
        if shed >= limit {
            break;
        }
        limit =
            limit.min(cornering.wide_mul(scene.track.section(place.section + ahead).radius) + shed);
    }
    limit.sqrt()
}
