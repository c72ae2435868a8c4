//! Moving the cars through a tick without letting anything pass through anything.
//!
//! A tick's travel is tested at samples less than half a car's width apart, so an overlap is
//! always found while it is still shallow and the way out is the way in. At racing speed and
//! 60 Hz that is usually one sample. Overlap is removed by shortening the travel, never by
//! changing a velocity, so it adds no energy.

use super::{Car, Events, Hit, Rules, Seat};
use crate::car::{Chassis, TickRate};
use crate::collision::{
    Aabb, Body, Contact, Material, Obb, SLOP_M, box_box, box_wall, collide, collide_fixed,
};
use crate::math::{Scalar, Vec2};
use crate::track::{Item, Level, MAX_COORDINATE_M, Track, is_near};

/// Rounds over all pairs in a tick. Another is needed only after a hard hit, which may shove one
/// car into a third.
const MAX_ROUNDS: usize = 4;
/// Limit on each component of a tick's travel, shoves included: twice that of the fastest car at 30 Hz.
const MAX_TRAVEL_M: Scalar = Scalar::from_int(9);

/// A car during the contacts of one tick.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mover {
    /// At the start of the tick until [`travel`] moves it; already turned to its final heading.
    body: Body,
    pub axis: Vec2,
    half: Vec2,
    extent: Vec2,
    travel: Vec2,
    /// Around the whole of its travel.
    sweep: Aabb,
    level: Level,
    is_ghost: bool,
    impacts: u16,
    /// The surface of the patch on which it ends the tick.
    pub patch: Option<u8>,
}

impl Default for Mover {
    fn default() -> Self {
        Self {
            body: Body::default(),
            axis: Vec2::ZERO,
            half: Vec2::ZERO,
            extent: Vec2::ZERO,
            travel: Vec2::ZERO,
            sweep: Aabb::default(),
            level: Level(0),
            is_ghost: false,
            impacts: 0,
            patch: None,
        }
    }
}

impl Mover {
    #[inline]
    pub fn new(car: &Car, chassis: &Chassis, track: &Track<'_>, rate: TickRate) -> Self {
        let motion = &car.motion;
        let outline =
            Obb { centre: motion.pos, axis: motion.heading.direction(), half: chassis.half };
        let (bounds, travel) = (outline.aabb(), rate.travel(motion.vel));
        Self {
            body: Body {
                centre: motion.pos,
                vel: motion.vel,
                spin: motion.spin,
                inv_inertia: chassis.inv_inertia,
            },
            axis: outline.axis,
            half: chassis.half,
            extent: bounds.half,
            travel,
            sweep: bounds.swept(travel),
            level: track.level_at(car.section.into()),
            is_ghost: car.is_ghost(),
            impacts: 0,
            patch: None,
        }
    }

    #[inline]
    pub fn store(&self, car: &mut Car) {
        (car.motion.pos, car.motion.vel, car.motion.spin) =
            (self.body.centre, self.body.vel, self.body.spin);
        car.collisions = car.collisions.saturating_add(self.impacts);
    }

    #[inline]
    fn outline_at(&self, centre: Vec2) -> Obb {
        Obb { centre, axis: self.axis, half: self.half }
    }

    fn shove(&mut self, by: Vec2) {
        self.travel = (self.travel + by).within(MAX_TRAVEL_M);
        self.sweep = Aabb { centre: self.body.centre, half: self.extent }.swept(self.travel);
    }
}

/// Into how many samples `travel` divides so that none is longer than `stride`.
#[inline]
fn sample_count(travel: Vec2, stride: Scalar) -> i32 {
    let length = travel.length_bound();
    if length < stride { 1 } else { length.to_bits() / stride.to_bits() + 1 }
}

/// Resolves every pair of cars, in the order of their seats.
pub(super) fn between_cars(movers: &mut [Mover], rules: &Rules, events: &mut Events) {
    for _ in 0..MAX_ROUNDS {
        let mut was_hard = false;
        for second in 1..movers.len() {
            let (earlier, later) = movers.split_at_mut(second);
            let b = &mut later[0];
            for (first, a) in earlier.iter_mut().enumerate() {
                if a.sweep.overlaps(&b.sweep)
                    && !a.is_ghost
                    && !b.is_ghost
                    && a.level.meets(b.level)
                {
                    was_hard |= resolve_pair([a, b], [first, second], rules, events);
                }
            }
        }
        if !was_hard {
            return;
        }
    }
}

/// Says whether the pair had to be moved apart by more than a sample's length.
#[inline(never)]
fn resolve_pair(
    [a, b]: [&mut Mover; 2],
    seats: [usize; 2],
    rules: &Rules,
    events: &mut Events,
) -> bool {
    // In b's frame of reference, where only a moves.
    let relative = a.travel - b.travel;
    let stride = a.half.y.min(b.half.y) / 2;
    let samples = sample_count(relative, stride);
    let fixed = b.outline_at(b.body.centre);
    let first_touch = (1..=samples).find_map(|sample| {
        let gone = if sample == samples {
            relative
        } else {
            Vec2::new(relative.x * sample, relative.y * sample) / samples
        };
        box_box(&a.outline_at(a.body.centre + gone), &fixed).map(|contact| (contact, gone))
    });
    let Some((contact, gone)) = first_touch else { return false };

    let [chassis_a, chassis_b] = seats.map(|seat| rules.chassis(seat));
    let share_a = if chassis_a.mass == chassis_b.mass {
        Scalar::ONE / 2
    } else {
        chassis_b.mass / (chassis_a.mass + chassis_b.mass)
    };
    let material = Material {
        restitution: (chassis_a.restitution + chassis_b.restitution) / 2,
        friction: (chassis_a.friction + chassis_b.friction) / 2,
    };
    a.body.centre += gone;
    let closing = collide(&mut a.body, &mut b.body, share_a, &contact, material);
    a.body.centre -= gone;
    if closing > chassis_a.crawl().min(chassis_b.crawl()) {
        a.impacts += 1;
        b.impacts += 1;
        events.push_collision(
            Seat::at(seats[0]),
            Hit::Car(Seat::at(seats[1])),
            contact.point,
            closing,
        );
    }

    let overlap = contact.depth - (relative - gone).dot(contact.normal) - SLOP_M;
    if overlap > Scalar::ZERO {
        let for_a = overlap * share_a;
        a.shove(contact.normal * for_a);
        b.shove(contact.normal * (for_a - overlap));
    }
    overlap > stride
}

/// The hardest impact of one car's travel.
struct Impact {
    hit: Hit,
    point: Vec2,
    speed: Scalar,
}

/// Moves one car along its travel, sliding along the walls and obstacles that it meets.
#[inline]
pub(super) fn travel(
    mover: &mut Mover,
    seat: Seat,
    chassis: &Chassis,
    track: &Track<'_>,
    events: &mut Events,
) {
    let samples = sample_count(mover.travel, mover.half.y - mover.half.y / 8);
    let mut stride = if samples == 1 { mover.travel } else { mover.travel / samples };
    let mut hardest = Impact { hit: Hit::Wall, point: Vec2::ZERO, speed: Scalar::ZERO };
    for _ in 0..samples {
        let from = mover.body.centre;
        mover.body.centre = (from + stride).within(MAX_COORDINATE_M);
        mover.patch = None;
        let leaf = track.leaf_at(mover.body.centre);
        let mut is_by_wall = false;
        for item in leaf.items(track) {
            let outline = mover.outline_at(mover.body.centre);
            let bounds = Aabb { centre: outline.centre, half: mover.extent };
            let found = match item {
                Item::Wall(wall, level) => {
                    if !wall.is_within(outline.centre, mover.half.x + mover.half.y / 2)
                        || !is_near(&wall, &bounds)
                        || !level.meets(mover.level)
                    {
                        continue;
                    }
                    is_by_wall = true;
                    box_wall(&outline, &wall).map(|contact| (contact, Hit::Wall))
                }
                Item::Obstacle(figure) => {
                    figure.contact(&outline, &bounds).map(|contact| (contact, Hit::Obstacle))
                }
                Item::Patch(figure) => {
                    mover.patch =
                        figure.contains(outline.centre).then_some(figure.surface).or(mover.patch);
                    continue;
                }
            };
            if let Some((contact, hit)) = found {
                let speed = meet_fixed(mover, &mut stride, &contact, chassis);
                if speed > hardest.speed {
                    hardest = Impact { hit, point: contact.point, speed };
                }
            }
        }
        // A car wedged between two things can be pushed by one through the other. Its centre never is.
        if (is_by_wall || mover.body.centre != from + stride)
            && crosses_wall(mover, from, leaf.items(track))
        {
            mover.body.centre = from;
        }
    }
    if hardest.speed > chassis.crawl() {
        mover.impacts += 1;
        events.push_collision(seat, hardest.hit, hardest.point, hardest.speed);
    }
}

fn crosses_wall(mover: &Mover, from: Vec2, mut items: impl Iterator<Item = Item>) -> bool {
    let path =
        Aabb { centre: from, half: Vec2::new(SLOP_M, SLOP_M) }.swept(mover.body.centre - from);
    items.any(|item| match item {
        Item::Wall(wall, level) => {
            is_near(&wall, &path)
                && level.meets(mover.level)
                && wall.is_crossed(from, mover.body.centre)
        }
        Item::Obstacle(_) | Item::Patch(_) => false,
    })
}

/// Bounces off something fixed, moves out of it and turns the rest of the travel along it.
/// Returns the closing speed.
#[inline(never)]
fn meet_fixed(
    mover: &mut Mover,
    stride: &mut Vec2,
    contact: &Contact,
    chassis: &Chassis,
) -> Scalar {
    let closing = collide_fixed(&mut mover.body, contact, chassis.material());
    // No further than half its length at once, so that the quadtree's leaf still covers where it ends.
    let push = (contact.depth - SLOP_M).clamp(Scalar::ZERO, mover.half.x);
    mover.body.centre = (mover.body.centre + contact.normal * push).within(MAX_COORDINATE_M);
    *stride -= contact.normal * stride.dot(contact.normal).min(Scalar::ZERO);
    closing
}
