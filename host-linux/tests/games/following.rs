//! The node-and-spring car follows poses that crossed a bad network, in virtual time.

use std::time::Duration;

use minirace_core::net::Instant;
use minirace_core::net::bad_network::{BadLink, Conditions, DriftingClock};
use minirace_core::roam::{Pose, PoseReceiver, PoseSender};
use minirace_core::{Bot, CarClass, DriverStyle, Inputs, RaceSetup, World, step};
use serde_json::{Value, json};

use crate::lua;

const FRAME: Duration = Duration::from_micros(16_667);
/// The height of the soft car's centre.
const RIDE_HEIGHT_M: f64 = 0.3;

fn frame_time(frame: usize) -> Instant {
    Instant::default() + FRAME * frame as u32
}

/// A GT car's pose in each frame of a lap at racing speed, from the grid.
fn recorded_lap(track: &str) -> Vec<Pose> {
    let compiled = minirace_tracks::built_in(track).unwrap();
    let (track, mut setup) = (compiled.track(), RaceSetup::new(1));
    let seat = setup.add_car(CarClass::Gt.spec()).unwrap();
    let mut world = World::new(&track, &setup).unwrap();
    let (mut bot, mut lap) = (Bot::new(seat, DriverStyle::Analog, 0), Vec::new());
    while !world.is_over() {
        let motion = world.cars()[0].motion();
        let (sin, cos) = (motion.heading.to_radians() / 2.0).sin_cos();
        lap.push(Pose {
            pos: [motion.pos.x.to_f64(), motion.pos.y.to_f64(), RIDE_HEIGHT_M],
            rot: [0.0, 0.0, sin, cos],
            vel: [motion.vel.x.to_f64(), motion.vel.y.to_f64(), 0.0],
            ang_vel: [0.0, 0.0, motion.spin.to_f64()],
        });
        let mut inputs = Inputs::default();
        inputs[seat] = bot.drive(&world, &track);
        step(&mut world, &track, &inputs);
    }
    assert!(world.cars()[0].finish_time().is_some());
    lap
}

/// Where the Lua car is in each frame, if it has been spawned, and how often it has been respawned.
/// The poses go 150 ms one way, up to 20 ms more, and a tenth are lost; the two clocks disagree.
fn follow(poses: &[Pose], walls: &Value) -> Vec<(Vec<f64>, u64)> {
    let mut conditions = Conditions::default();
    (conditions.delay, conditions.jitter) = (Duration::from_millis(150), Duration::from_millis(20));
    conditions.loss = 0.1;
    let clock = DriftingClock::new(Instant::from_micros(86_400_000_000), 100);
    let (mut link, mut sender, mut flights) =
        (BadLink::new(conditions, 1), PoseSender::new(), vec![]);
    for (frame, &pose) in poses.iter().enumerate() {
        let now = frame_time(frame);
        sender.handle_pose(clock.read(now), pose).unwrap();
        if let Some(mut update) = sender.poll_transmit(clock.read(now)) {
            update.time = Instant::from_micros(update.time.to_micros() / 1000 * 1000);
            flights.extend(link.datagram(now).map(|arrival| (arrival, update)));
        }
    }
    flights.sort_by_key(|&(arrival, _)| arrival);

    let (mut receiver, mut flights) = (PoseReceiver::new(), flights.into_iter().peekable());
    let frames = (0..poses.len()).map(frame_time).map(|now| {
        let mut heard = Vec::new();
        while let Some((arrival, update)) = flights.next_if(|&(arrival, _)| arrival <= now) {
            if let Some((pose, age)) = receiver.handle_update(arrival, &update, conditions.delay) {
                heard.push(lua::pose(pose, age + now.duration_since(arrival)));
            }
        }
        let now_s = now.to_micros() as f64 / 1e6;
        json!({"now_s": now_s, "dt_s": FRAME.as_secs_f64(), "poses": heard, "walls": walls})
    });
    let answers = lua::answers("tests/follow.lua", &frames.collect::<Vec<_>>());
    answers
        .iter()
        .map(|car| (lua::numbers(&car["pos"]), car["respawns"].as_u64().unwrap()))
        .collect()
}

fn length(parts: impl Iterator<Item = f64>) -> f64 {
    parts.map(|part| part * part).sum::<f64>().sqrt()
}

#[test]
fn a_soft_car_follows_a_recorded_lap_within_half_a_metre() {
    for track in ["oval", "figure8", "city"] {
        let lap = recorded_lap(track);
        let followed = follow(&lap, &json!([]));
        let spawned = followed.iter().zip(&lap).filter(|((pos, _), _)| !pos.is_empty());
        let mut errors_m: Vec<f64> = spawned
            .map(|((pos, _), truth)| length(pos.iter().zip(truth.pos).map(|(a, b)| a - b)))
            .collect();
        errors_m.sort_by(f64::total_cmp);
        let (p95_m, worst_m) = (errors_m[errors_m.len() * 95 / 100], errors_m[errors_m.len() - 1]);
        let top_mps = lap.iter().map(|pose| length(pose.vel.into_iter())).fold(0.0, f64::max);
        println!("{track}: p95 {p95_m:.2} m, worst {worst_m:.2} m, at up to {top_mps:.0} m/s");
        assert!(lap.len() - errors_m.len() < 20, "{track}: the car was spawned late");
        assert_eq!(followed[lap.len() - 1].1, 0, "{track}: the car was respawned");
        assert!(p95_m < 0.5, "{track}: p95 {p95_m} m");
    }
}

#[test]
fn a_soft_car_is_stopped_by_a_wall_that_its_target_passes_through() {
    const SPEED_MPS: f64 = 15.0;
    const WALL_M: f64 = 30.0;
    const NOSE_M: f64 = 2.0;
    let drive = |frame| Pose {
        pos: [SPEED_MPS * FRAME.as_secs_f64() * f64::from(frame), 0.0, RIDE_HEIGHT_M],
        vel: [SPEED_MPS, 0.0, 0.0],
        ..Pose::default()
    };
    let poses: Vec<Pose> = (0..300).map(drive).collect();
    let followed = follow(&poses, &json!([{"pos": [WALL_M, 0, 0], "normal": [-1, 0, 0]}]));
    let respawn = followed.iter().position(|&(_, respawns)| respawns > 0).expect("no respawn");
    let furthest_m =
        followed[..respawn].iter().filter_map(|(pos, _)| pos.first()).fold(0.0, |a, &b| b.max(a));
    assert!((furthest_m + NOSE_M - WALL_M).abs() < 0.5, "it got to {furthest_m} m");
    assert!(followed[respawn - 1].0[0] > WALL_M - NOSE_M - 0.5, "it is not against the wall");
    assert!(poses[respawn].pos[0] > WALL_M + 25.0, "it was respawned too soon");
}
