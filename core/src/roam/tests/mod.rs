mod exchange;
mod following;

use core::time::Duration;

use super::*;
use crate::net::Instant;

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn at(millis: u64) -> Instant {
    Instant::from_micros(millis * 1000)
}

/// A car on the x axis, driving along it.
fn driving(x_m: f64, speed_mps: f64) -> Pose {
    Pose { pos: [x_m, 0.0, 0.0], vel: [speed_mps, 0.0, 0.0], ..Pose::default() }
}
