use super::super::geometry::{length, minus, plus, scaled, turn_between, turned};
use super::*;

const STEP_MS: u64 = 10;

fn following(pose: Pose) -> Follower {
    let mut follower = Follower::new();
    follower.handle_pose(at(0), pose, ms(0));
    follower
}

fn pull(follower: &mut Follower, now: Instant, dt: Duration, current: &Pose) -> Pull {
    match follower.advise(now, dt, current) {
        Advice::Pull(pull) => pull,
        other => panic!("{other:?} at {now:?}"),
    }
}

fn assert_near(found: [f64; 3], expected: [f64; 3]) {
    assert!(length(minus(found, expected)) < 1e-9, "{found:?} is not {expected:?}");
}

/// Moves a free body under `pull` for one step.
fn push(body: &mut Pose, pull: &Pull) {
    let dt_s = ms(STEP_MS).as_secs_f64();
    let linear = pull.force(body.pos, 1.0);
    let turning = |arm| minus(pull.force(plus(body.pos, arm, 1.0), 1.0), linear);
    let (at_x, at_y) = (turning([1.0, 0.0, 0.0]), turning([0.0, 1.0, 0.0]));
    body.vel = plus(body.vel, linear, dt_s);
    body.ang_vel = plus(body.ang_vel, [at_y[2], -at_x[2], at_x[1]], dt_s);
    body.pos = plus(body.pos, body.vel, dt_s);
    body.rot = turned(body.rot, scaled(body.ang_vel, dt_s));
}

#[test]
fn the_force_follows_the_law_up_to_its_cap() {
    let force = |target, dt| {
        pull(&mut following(target), at(0), ms(dt), &Pose::default()).force([0.0; 3], 2.0)
    };
    assert_near(force(driving(0.2, 3.0), 10), [2.0 * (3.0 + 5.0 * 0.2) * 15.0, 0.0, 0.0]);
    assert_near(force(driving(0.2, 3.0), 500), [2.0 * (3.0 + 5.0 * 0.2) / 0.5, 0.0, 0.0]);
    assert_near(force(driving(0.2, 3.0), 0), force(driving(0.2, 3.0), 10));
    assert_near(force(driving(40.0, 0.0), 10), [2.0 * 100.0, 0.0, 0.0]);
}

#[test]
fn a_turn_takes_the_short_way_whichever_sign_the_quaternion_has() {
    for (angle, sign, expected) in [(0.1, 1.0, 4.9), (0.1, -1.0, 4.9), (4.0, 1.0, -50.0)] {
        let rot = turned(Pose::default().rot, [0.0, 0.0, angle]).map(|part| part * sign);
        let mut follower = following(Pose { rot, ..Pose::default() });
        let pull = pull(&mut follower, at(0), ms(10), &Pose::default());
        assert_near(pull.force([1.0, 0.0, 0.0], 1.0), [0.0, expected, 0.0]);
        assert_near(pull.force([-1.0, 0.0, 0.0], 1.0), [0.0, -expected, 0.0]);
    }
}

#[test]
fn a_tumbling_body_settles_on_a_parked_target() {
    let target = Pose { rot: turned(Pose::default().rot, [1.0, -2.0, 0.5]), ..driving(8.0, 0.0) };
    let mut follower = following(target);
    let mut body = Pose { vel: [0.0, 9.0, 3.0], ang_vel: [3.0, 0.0, -2.0], ..Pose::default() };
    for step in 0..300 {
        let pull = pull(&mut follower, at(step * STEP_MS), ms(STEP_MS), &body);
        push(&mut body, &pull);
    }
    assert!(length(minus(body.pos, target.pos)) < 0.01, "{body:?}");
    assert!(length(turn_between(body.rot, target.rot)) < 0.01, "{body:?}");
}

#[test]
fn a_late_car_in_a_hard_bend_is_followed_without_running_wide() {
    // 15 m/s² at 30 m/s. With no lead for acceleration the law runs most of a metre wide.
    let circling = |millis: u64| {
        let (sin, cos) = (millis as f64 / 2000.0).sin_cos();
        let (pos, vel) = ([60.0 * cos, 60.0 * sin, 0.0], [-30.0 * sin, 30.0 * cos, 0.0]);
        Pose { pos, vel, ..Pose::default() }
    };
    let (mut follower, mut body) = (Follower::new(), circling(150));
    for now in (150..5000).step_by(STEP_MS as usize) {
        if now % 50 == 0 {
            follower.handle_pose(at(now), circling(now - 150), ms(150));
        }
        assert!(now < 2500 || length(minus(body.pos, circling(now).pos)) < 0.2, "at {now} ms");
        let pull = pull(&mut follower, at(now), ms(STEP_MS), &body);
        push(&mut body, &pull);
    }
}

#[test]
fn extrapolation_ends_and_then_so_does_the_pull() {
    assert_eq!(Follower::new().advise(at(0), ms(10), &Pose::default()), Advice::Coast);
    for (speed_mps, stale_ms) in [(10.0, 1000), (0.0, 3500)] {
        let mut follower = following(driving(0.0, speed_mps));
        assert_near(follower.target(at(100)).unwrap().pos, [0.1 * speed_mps, 0.0, 0.0]);
        assert_near(follower.target(at(900)).unwrap().pos, [0.3 * speed_mps, 0.0, 0.0]);
        pull(&mut follower, at(stale_ms - 1), ms(10), &Pose::default());
        assert_eq!(follower.advise(at(stale_ms), ms(10), &Pose::default()), Advice::Coast);
    }
}

#[test]
fn a_car_that_is_far_off_blown_up_or_stuck_is_respawned() {
    let target = Pose::default();
    let overturned = Pose { rot: [1.0, 0.0, 0.0, 0.0], ..target };
    for (current, after_ms) in [
        (driving(51.0, 0.0), 0),
        (driving(f64::NAN, 0.0), 0),
        (driving(4.0, 0.0), 2000),
        (overturned, 2000),
    ] {
        let mut follower = following(target);
        let is_respawned =
            |&now: &u64| follower.advise(at(now), ms(10), &current) == Advice::Respawn(target);
        assert_eq!((0..3000).find(is_respawned), Some(after_ms), "{current:?}");
        pull(&mut follower, at(after_ms + 1), ms(10), &target);
    }
}
