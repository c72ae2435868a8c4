//! One tick, in order: tyres, contacts between cars, travel against walls and obstacles, race rules.

use super::contacts::{self, Mover};
use super::{CarStatus, Event, Events, Inputs, MAX_CARS, Seat, World, placement, progress};
use crate::car::{Controls, drive, eased_wheel};
use crate::math::Scalar;
use crate::track::Track;

/// Advances `world` by one tick. `track` is the one that the world was made for.
pub fn step(world: &mut World, track: &Track<'_>, inputs: &Inputs) -> Events {
    let mut events = Events::default();
    let was_over = world.is_over();
    let rate = world.rules.rate;
    let count = world.cars().len();
    world.tick = world.tick.plus(1);

    let mut movers = [Mover::default(); MAX_CARS];
    for (index, (car, mover)) in world.cars[..count].iter_mut().zip(&mut movers).enumerate() {
        let chassis = world.rules.chassis(index);
        let controls = if car.status == CarStatus::Racing && !was_over {
            let input = inputs[Seat::at(index)];
            car.wheel = eased_wheel(chassis, car.wheel, input);
            Controls::new(car.wheel, input)
        } else {
            car.wheel = Scalar::ZERO;
            Controls::PARKED
        };
        drive(&mut car.motion, chassis, &controls, track.footing(car.surface), rate);
        car.motion.heading = car.motion.heading + rate.turn(car.motion.spin);
        *mover = Mover::new(car, chassis, track, rate);
    }

    contacts::between_cars(&mut movers[..count], &world.rules, &mut events);
    for (index, mover) in movers[..count].iter_mut().enumerate() {
        contacts::travel(mover, Seat::at(index), world.rules.chassis(index), track, &mut events);
    }

    for (index, mover) in movers[..count].iter().enumerate() {
        let from = world.cars[index].motion.pos;
        mover.store(&mut world.cars[index]);
        let is_judged = !was_over && world.cars[index].status == CarStatus::Racing;
        progress::follow(world, track, index, from, mover, is_judged.then_some(&mut events));
    }
    if was_over {
        return events;
    }
    // Only now is every car where it ends the tick, so that a reset can avoid them all.
    for index in 0..count {
        let (seat, car) = (Seat::at(index), &mut world.cars[index]);
        if car.status != CarStatus::Racing {
            continue;
        }
        if inputs[seat].retires() {
            car.status = CarStatus::Retired;
            events.push(Event::Retired(seat));
        } else if placement::tend_reset(world, track, index, inputs[seat].resets()) {
            events.push(Event::Reset(seat));
        }
    }
    if world.is_over() {
        events.push(Event::RaceOver);
    }
    events
}
