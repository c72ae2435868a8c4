//! Computer drivers. They see a world and give ordinary inputs, exactly as a player does.
//!
//! Bots are no part of the simulation: their inputs are recorded and sent like anyone's, so they
//! can improve without a new simulation version.

mod controls;
mod field;
mod hands;
mod manners;
mod recovery;
mod road;
mod traffic;

use self::controls::Wish;
use self::hands::{Fingers, Hands};
use self::manners::Manners;
use self::recovery::Recovery;
use crate::car::{Chassis, Input, Motion};
use crate::math::{Random, Scalar, Vec2};
use crate::track::Track;
use crate::world::{Car, CarStatus, Seat, Tick, World};

/// The share of its tyres' grip with which a bot plans to take bends, and how much bots differ.
const NERVE: Scalar = Scalar::lit("0.92");
const NERVE_SPREAD: Scalar = Scalar::lit("0.04");

/// How a bot works its controls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriverStyle {
    /// A wheel and pedals: continuous values, with a little tremor.
    Analog,
    /// Keys: full lock or nothing, 200 ms after seeing the need.
    Keyboard,
}

impl DriverStyle {
    /// The style of `seat` in a mixed field: each in turn.
    pub const fn mixed(seat: Seat) -> Self {
        if seat.index().is_multiple_of(2) { Self::Analog } else { Self::Keyboard }
    }
}

#[derive(Debug, Clone, Copy)]
enum Limbs {
    Analog(Hands),
    Keyboard(Fingers),
}

/// A driver for one car in one race.
#[derive(Debug, Clone)]
pub struct Bot {
    mind: Mind,
    limbs: Limbs,
    latest: Option<(Tick, Input)>,
}

/// What decides where to go.
#[derive(Debug, Clone)]
struct Mind {
    seat: Seat,
    random: Random,
    nerve: Scalar,
    /// How far to the left of the racing line it keeps, to pass or give room.
    shift: Scalar,
    recovery: Recovery,
    manners: Manners,
}

/// What a bot decides from.
struct Scene<'a> {
    world: &'a World,
    track: &'a Track<'a>,
    seat: Seat,
    car: &'a Car,
    chassis: &'a Chassis,
    /// Its own car's motion when the decision will act, `delay_s` after the world.
    motion: Motion,
    delay_s: Scalar,
    /// Ticks until the next decision.
    ticks: u32,
    /// It waits behind a standing car, where it would otherwise nudge.
    is_patient: bool,
}

/// A point to steer through and a speed not to exceed.
struct Aim {
    point: Vec2,
    speed: Scalar,
}

impl Bot {
    /// A driver for the car in `seat`. The same seed gives the same driver.
    pub fn new(seat: Seat, style: DriverStyle, seed: u32) -> Self {
        let mut random = Random::stream(seed, seat.car_id());
        let nerve = NERVE + random.spread(NERVE_SPREAD);
        let limbs = match style {
            DriverStyle::Analog => Limbs::Analog(Hands::default()),
            DriverStyle::Keyboard => Limbs::Keyboard(Fingers::default()),
        };
        Self {
            mind: Mind {
                seat,
                random,
                nerve,
                shift: Scalar::ZERO,
                recovery: Recovery::default(),
                manners: Manners::new(seat, seed),
            },
            limbs,
            latest: None,
        }
    }

    /// The input for the step after `world`. Asking again at the same tick gives the same answer.
    pub fn drive(&mut self, world: &World, track: &Track<'_>) -> Input {
        if let Some((_, input)) = self.latest.filter(|&(tick, _)| tick == world.tick()) {
            return input;
        }
        let seat = self.mind.seat;
        let Some(car) = world.car(seat).filter(|car| car.status() == CarStatus::Racing) else {
            return Input::default();
        };
        let chassis = world.chassis(seat);
        let scene = Scene {
            world,
            track,
            seat,
            car,
            chassis,
            motion: car.motion,
            delay_s: Scalar::ZERO,
            ticks: 1,
            is_patient: self.mind.manners.is_patient,
        };
        let input = match &mut self.limbs {
            Limbs::Analog(hands) => hands.drive(&mut self.mind, &scene),
            Limbs::Keyboard(fingers) => fingers.drive(&mut self.mind, scene),
        };
        self.latest = Some((world.tick(), input));
        input
    }
}

impl Mind {
    fn decide(&mut self, scene: &Scene<'_>) -> Wish {
        let pace = self.manners.pace;
        // A bend's speed goes with the square root of the grip that is used.
        let nerve = self.nerve * pace * pace;
        let mut aim = if scene.track.is_field() {
            field::aim(scene, nerve)
        } else {
            road::aim(scene, nerve, &mut self.shift)
        };
        if pace < Scalar::ONE {
            aim.speed = aim.speed.min(scene.chassis.top_speed * pace * pace);
        }
        let wish = controls::toward(scene, &aim);
        if scene.is_patient {
            return manners::without_reversing(wish, scene);
        }
        self.recovery.amend(wish, scene, &mut self.random)
    }
}

impl Scene<'_> {
    fn speed(&self) -> Scalar {
        self.motion.vel.dot(self.motion.heading.direction())
    }

    /// Sideways acceleration at the limit on asphalt.
    fn grip(&self) -> Scalar {
        self.chassis.grip_mps2(self.world.tick_rate())
    }

    /// The share of that which the surface under the car gives.
    fn footing(&self) -> Scalar {
        self.track.footing(self.car.surface).0
    }

    /// Twice the deceleration to plan on, which leaves some grip to steer with.
    fn braking(&self) -> Scalar {
        self.grip() * self.footing() * self.chassis.brake_share * 8 / 5
    }

    /// How far ahead to steer for: a fifth of a second and more for a larger car, which turns in more slowly.
    fn look_ahead(&self) -> Scalar {
        let seconds = (Scalar::ONE * 2 + self.chassis.half.x) / 10;
        (self.speed() * seconds).max(self.chassis.half.x * 3)
    }
}
