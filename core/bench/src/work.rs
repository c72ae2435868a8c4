//! How much work a run held, judged from the cars' poses alone, and so alike for every engine.

use std::fmt;

use glam::DVec2;

use crate::driver::Pose;
use crate::scene::{CARS, Scene};

/// Shapes this close are in contact.
const TOUCH_M: f64 = 0.02;

#[derive(Debug, Default)]
pub struct Work {
    ticks: u32,
    car_contacts: u32,
    fixed_contacts: u32,
    speed_sum: f64,
    /// Ticks that a car's centre spent beyond a wall.
    pub escapes: u32,
}

/// Centre, axis, and half the length and width.
type Rectangle = (DVec2, DVec2, DVec2);

fn touch(a: Rectangle, b: Rectangle) -> bool {
    let reach = |(_, axis, half): Rectangle, along: DVec2| {
        half.x * axis.dot(along).abs() + half.y * axis.perp_dot(along).abs()
    };
    [a.1, a.1.perp(), b.1, b.1.perp()]
        .into_iter()
        .all(|along| (a.0 - b.0).dot(along).abs() < reach(a, along) + reach(b, along) + TOUCH_M)
}

impl Work {
    pub fn count(&mut self, scene: &Scene, poses: &[Pose; CARS]) {
        let half = scene.half_car();
        let outline = |pose: &Pose| (pose.pos, pose.axis, half);
        self.ticks += 1;
        for (car, pose) in poses.iter().enumerate() {
            let on_wall = |&[from, to]: &[DVec2; 2]| {
                let half = DVec2::X * from.distance(to) / 2.0;
                touch(outline(pose), (from.midpoint(to), (to - from).normalize(), half))
            };
            let on_obstacle = |&(centre, radius): &(DVec2, f64)| {
                let offset = centre - pose.pos;
                let seen = DVec2::new(pose.axis.dot(offset), pose.axis.perp_dot(offset));
                (seen.abs() - half).max(DVec2::ZERO).length() < radius + TOUCH_M
            };
            let on_road =
                |&(centre, half_width): &(DVec2, f64)| centre.distance(pose.pos) < half_width + 0.5;
            let touching = poses[..car].iter().filter(|other| touch(outline(pose), outline(other)));
            self.car_contacts += touching.count() as u32;
            self.fixed_contacts += u32::from(
                scene.walls.iter().any(on_wall) || scene.obstacles.iter().any(on_obstacle),
            );
            self.escapes += u32::from(!scene.middle.iter().any(on_road));
            self.speed_sum += pose.vel.length();
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ticks = f64::from(self.ticks);
        write!(
            f,
            "a tick has {:.2} contacts between cars and {:.2} with walls and obstacles; {:.1} m/s",
            f64::from(self.car_contacts) / ticks,
            f64::from(self.fixed_contacts) / ticks,
            self.speed_sum / ticks / CARS as f64,
        )
    }
}
