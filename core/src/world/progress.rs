//! Following each car round the track: its place, its surface, checkpoints, laps and the finish.

use super::contacts::Mover;
use super::{Car, CarStatus, Event, Events, RaceTime, Seat, World};
use crate::math::{Scalar, Vec2};
use crate::track::Track;

/// Sections that a car's place can move in a tick. A place that is left behind catches up in later ticks.
const MAX_WALK: u32 = 16;
/// After the winner the others have half its time again, within these limits.
const FINISH_TIMEOUT_S: (u32, u32) = (30, 300);

/// What one tick's travel did to a car's progress.
struct Travelled {
    /// How much of the tick had gone when the car passed its next gate, if it did.
    passed_gate: Option<Scalar>,
    /// The way that the car ought to go; not a unit vector on a field.
    onward: Vec2,
}

/// Updates the car at `index`, which has just moved from `from`. Without `events` the car is out
/// of the race, and only its place and surface are kept up.
#[inline]
pub(super) fn follow(
    world: &mut World,
    track: &Track<'_>,
    index: usize,
    from: Vec2,
    mover: &Mover,
    events: Option<&mut Events>,
) {
    let (rate, chassis) = (world.rules.rate, world.rules.chassis(index));
    let car = &mut world.cars[index];
    let to_gate = car.to_gate;
    let travelled = if track.is_field() {
        on_field(car, track, from)
    } else {
        on_road(car, track, from, chassis.half.x)
    };
    car.surface = mover.patch.unwrap_or(car.surface);
    let Some(events) = events else {
        car.to_gate = to_gate;
        car.wrong_way_ticks = 0;
        return;
    };

    if mover.axis.wide_dot(travelled.onward).0 >= 0 {
        car.wrong_way_ticks = 0;
    } else if car.motion.vel.dot(mover.axis) > chassis.crawl() && car.count_wrong_way(rate) {
        events.push(Event::WrongWay(Seat::at(index)));
    }
    if let Some(fraction) = travelled.passed_gate {
        pass_gate(world, track, index, RaceTime::within_step(world.tick, fraction, rate), events);
    }
}

/// Walks the car's place to the section that it is in. While the car is out of bounds its place
/// stays where it left, so no short cut counts.
#[inline]
fn on_road(car: &mut Car, track: &Track<'_>, from: Vec2, margin: Scalar) -> Travelled {
    let pos = car.motion.pos;
    let gate = track.gate(car.gates_passed).section;
    let mut index = track.wrap(car.section.into());
    let mut seen = track.section(index).locate(pos);
    let mut passed_gate = None;
    for _ in 0..MAX_WALK {
        if seen.x.is_negative() {
            index = track.wrap(index + track.section_count() - 1);
            seen = track.section(index).locate(pos);
            continue;
        }
        let next = track.wrap(index + 1);
        let beyond = track.section(next).locate(pos);
        if beyond.x.is_negative() {
            break;
        }
        (index, seen) = (next, beyond);
        if index == gate {
            let before = -track.section(index).locate(from).x;
            passed_gate = Some(crossing_fraction(before, seen.x));
            break;
        }
    }

    let section = track.section(index);
    if seen.y < section.bounds[0] - margin || seen.y > section.bounds[1] + margin {
        car.out_of_bounds_ticks = car.out_of_bounds_ticks.saturating_add(1);
        car.surface = section.verge_surface;
        return Travelled { passed_gate: None, onward: section.direction };
    }
    car.out_of_bounds_ticks = 0;
    car.section = index as u16;
    let is_on_road = seen.y >= section.road[0] && seen.y <= section.road[1];
    car.surface = if is_on_road { section.surface } else { section.verge_surface };
    car.to_gate = road_to_gate(track, index, seen.x, gate);
    Travelled { passed_gate, onward: section.direction }
}

/// The distance from `along` metres into a section to the start of the section `gate`, going forward.
#[inline]
fn road_to_gate(track: &Track<'_>, section: u32, along: Scalar, gate: u32) -> Scalar {
    let spacing = track.header.spacing;
    let ahead = track.sections_between(track.wrap(section + 1), gate) + 1;
    spacing * ahead as i32 - along.min(spacing).max(Scalar::ZERO)
}

fn on_field(car: &mut Car, track: &Track<'_>, from: Vec2) -> Travelled {
    let (pos, header) = (car.motion.pos, track.header);
    let gate = track.gate(car.gates_passed).pos;
    car.surface = header.ground;
    car.to_gate = (gate - pos).length();
    let is_inside = (header.min.x..=header.max.x).contains(&pos.x)
        && (header.min.y..=header.max.y).contains(&pos.y);
    car.out_of_bounds_ticks = if is_inside { 0 } else { car.out_of_bounds_ticks.saturating_add(1) };

    // A fast car can cross a small gate between two ticks, so the whole of its travel is tested.
    let mut passed_gate = None;
    let travel = pos - from;
    if car.to_gate <= header.gate_radius + travel.length_bound() {
        let (seen, length) = ((gate - from).to_frame(travel.normalized()), travel.length());
        let half_chord = header.gate_radius.wide_mul(header.gate_radius) - seen.y.wide_mul(seen.y);
        let (entry, exit) = (seen.x - half_chord.sqrt(), seen.x + half_chord.sqrt());
        if half_chord.0 >= 0 && entry <= length && !exit.is_negative() {
            passed_gate = Some(crossing_fraction(entry, length - entry));
        }
    }
    Travelled { passed_gate, onward: gate - pos }
}

/// How much of a tick had gone when a line was crossed, from the distances before and after it.
fn crossing_fraction(before: Scalar, after: Scalar) -> Scalar {
    if before <= Scalar::ZERO { Scalar::ZERO } else { before / (before + after) }
}

/// Works out the distance to the next gate afresh, after the car or the gate has changed.
pub(super) fn measure_to_gate(car: &mut Car, track: &Track<'_>) {
    let gate = track.gate(car.gates_passed);
    car.to_gate = if track.is_field() {
        (gate.pos - car.motion.pos).length()
    } else {
        let section = track.wrap(car.section.into());
        road_to_gate(track, section, track.section(section).locate(car.motion.pos).x, gate.section)
    };
}

#[inline(never)]
fn pass_gate(
    world: &mut World,
    track: &Track<'_>,
    index: usize,
    now: RaceTime,
    events: &mut Events,
) {
    let (seat, car) = (Seat::at(index), &mut world.cars[index]);
    let gate = car.next_checkpoint(track);
    let ends_lap = gate == 0 && car.gates_passed > 0;
    car.gates_passed = car.gates_passed.saturating_add(1);
    measure_to_gate(car, track);
    if !ends_lap {
        events.push(Event::Checkpoint { seat, index: gate });
        return;
    }

    let time = now.since(car.lap_start);
    car.best_lap = if car.laps == 0 { time } else { car.best_lap.min(time) };
    (car.last_lap, car.lap_start) = (time, now);
    car.laps = car.laps.saturating_add(1);
    events.push(Event::Lap { seat, time });
    if car.laps >= world.rules.laps {
        car.status = CarStatus::Finished;
        events.push(Event::Finished { seat, time: now });
        let hz = world.rules.rate.hz();
        let timeout =
            (world.tick.get() / 2).clamp(FINISH_TIMEOUT_S.0 * hz, FINISH_TIMEOUT_S.1 * hz);
        world.closing_tick.get_or_insert(world.tick.plus(timeout));
    }
}
