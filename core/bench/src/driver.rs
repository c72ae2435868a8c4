//! One driver for every engine. It keeps the cars in a pack, and weaves them into each other and the walls.

use glam::DVec2;

use crate::scene::{CARS, GRIP_MPS2, Scene, TICK_S};

const MEAN_SPEED_MPS: f64 = 27.5;
const SPEED_SPREAD_MPS: f64 = 2.5;
/// Points of the middle line, which are about 3 m apart: to steer for, and to scan for a bend.
const AIM_AHEAD: usize = 4;
const SCAN_AHEAD: usize = 12;
/// A car this many points behind the middle of the pack hurries all that it may. It sets how often
/// cars touch: three or four pairs at any moment.
const PACK_POINTS: f64 = 20.0;
/// From a car's side to the wall at the end of a weave; negative, so that it scrapes now and then.
const CLEARANCE_M: f64 = -0.2;

#[derive(Debug, Clone, Copy)]
pub struct Pose {
    pub pos: DVec2,
    /// Unit vector along the car.
    pub axis: DVec2,
    pub vel: DVec2,
    pub spin: f64,
}

/// What a driver wants.
#[derive(Debug, Clone, Copy)]
pub struct Wish {
    pub speed_mps: f64,
    pub spin_radps: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Drivers {
    tick: u32,
    /// Each car's nearest point of the middle line, counting on from lap to lap.
    places: [usize; CARS],
}

fn middle(scene: &Scene, place: usize) -> (DVec2, f64) {
    scene.middle[place % scene.middle.len()]
}

fn direction(scene: &Scene, place: usize) -> DVec2 {
    (middle(scene, place + 1).0 - middle(scene, place).0).normalize()
}

impl Drivers {
    /// A rolling start, two abreast.
    pub fn new() -> Self {
        Self { tick: 0, places: std::array::from_fn(|car| 1 + car / 2 * 2) }
    }

    pub fn start(&self, scene: &Scene) -> [Pose; CARS] {
        std::array::from_fn(|car| {
            let (place, side) = (self.places[car], if car % 2 == 0 { 2.0 } else { -2.0 });
            let axis = direction(scene, place);
            let pos = middle(scene, place).0 + axis.perp() * side;
            Pose { pos, axis, vel: axis * MEAN_SPEED_MPS, spin: 0.0 }
        })
    }

    pub fn wishes(&mut self, scene: &Scene, poses: &[Pose; CARS]) -> [Wish; CARS] {
        self.tick += 1;
        for (place, pose) in self.places.iter_mut().zip(poses) {
            let distance = |place: usize| middle(scene, place).0.distance(pose.pos);
            while distance(*place + 1) < distance(*place) {
                *place += 1;
            }
        }
        let pack = self.places.iter().sum::<usize>() as f64 / CARS as f64;
        std::array::from_fn(|car| {
            let (pose, place) = (poses[car], self.places[car]);
            let wave = |rate: f64| {
                (f64::from(self.tick) * TICK_S * (rate + 0.05 * car as f64) + 2.4 * car as f64)
                    .sin()
            };
            let (centre, half_width) = middle(scene, place + AIM_AHEAD);
            let lane = wave(0.4) * (half_width - scene.half_car().y - CLEARANCE_M);
            let to_aim = centre + direction(scene, place + AIM_AHEAD).perp() * lane - pose.pos;
            let haste = ((pack - place as f64) / PACK_POINTS + wave(0.7)).clamp(-1.0, 1.0);
            let speed_mps =
                (MEAN_SPEED_MPS + SPEED_SPREAD_MPS * haste).min(bend_speed(scene, place));
            let bend = 2.0 * pose.axis.angle_to(to_aim) / to_aim.length();
            Wish { speed_mps, spin_radps: (bend * speed_mps).clamp(-2.0, 2.0) }
        })
    }
}

/// The speed that the tightest bend ahead allows.
fn bend_speed(scene: &Scene, place: usize) -> f64 {
    let bend = |at: usize| {
        direction(scene, at).angle_to(direction(scene, at + 2)).abs()
            / middle(scene, at).0.distance(middle(scene, at + 2).0)
    };
    (0.7 * GRIP_MPS2 / (place..place + SCAN_AHEAD).map(bend).fold(1e-6, f64::max)).sqrt()
}

#[cfg(feature = "rivals")]
impl Wish {
    /// A car's next velocity and spin in an engine that has no tyres. It grips as ours does.
    pub fn without_tyres(self, pose: &Pose) -> (DVec2, f64) {
        let limit = GRIP_MPS2 * TICK_S;
        let along = (self.speed_mps - pose.vel.dot(pose.axis)).clamp(-limit / 2.0, limit / 2.0);
        let across = pose.axis.perp_dot(pose.vel).clamp(-limit, limit);
        let turning = (self.spin_radps - pose.spin).clamp(-limit, limit);
        (pose.vel + pose.axis * along - pose.axis.perp() * across, pose.spin + turning)
    }
}
