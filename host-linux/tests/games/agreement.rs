//! The follower in Lua gives the same advice as the one in Rust.

use std::time::Duration;

use minirace_core::hash_bytes;
use minirace_core::net::Instant;
use minirace_core::roam::{Advice, Follower, Pose};
use serde_json::json;

use crate::lua;

struct Dice(u64);

impl Dice {
    /// From 0 to 1.
    fn share(&mut self) -> f64 {
        self.0 += 1;
        f64::from(hash_bytes(&self.0.to_le_bytes()).to_bits() as u32) / f64::from(u32::MAX)
    }

    /// From zero to `most_us`, and mostly short.
    fn time(&mut self, most_us: f64) -> Duration {
        Duration::from_micros((self.share().powi(8) * most_us) as u64)
    }

    fn near<const N: usize>(&mut self, centre: [f64; N], reach: f64) -> [f64; N] {
        centre.map(|part| part + (self.share() * 2.0 - 1.0) * reach)
    }

    fn pose_near(&mut self, centre: Pose, reach: f64) -> Pose {
        let rot = self.near(centre.rot, reach);
        let length = rot.iter().map(|part| part * part).sum::<f64>().sqrt();
        Pose {
            pos: self.near(centre.pos, reach),
            rot: rot.map(|part| part / length),
            vel: self.near(centre.vel, reach),
            ang_vel: self.near(centre.ang_vel, reach),
        }
    }
}

#[test]
fn both_followers_give_the_same_advice_in_every_situation() {
    let (mut dice, mut follower, mut now) = (Dice(0), Follower::new(), Instant::default());
    let (mut steps, mut expected) = (Vec::new(), Vec::new());
    for step in 0..6000 {
        // Spells of parked and wild poses, of silence, and of a copy that is close, astray or far off.
        let reach = [0.04, 1.0, 20.0][step / 50 % 3];
        let stray = [0.0, 0.1, 0.7, 6.0, 60.0][step / 40 % 5];
        let is_silent = step / 70 % 4 == 0;
        let dt = dice.time(600e3);
        now = now + dt;
        let heard = (!is_silent && dice.share() < 0.7)
            .then(|| (dice.pose_near(Pose::default(), reach), dice.time(1.5e6)));
        if let Some((pose, age)) = heard {
            follower.handle_pose(now, pose, age);
        }
        let current = dice.pose_near(follower.target(now).unwrap_or_default(), stray);
        let (node, mass) = (dice.near(current.pos, 2.0), dice.share() * 10.0);
        steps.push(json!({
            "now_s": now.to_micros() as f64 / 1e6, "dt_s": dt.as_secs_f64(),
            "pose": heard.map(|(pose, age)| lua::pose(pose, age)),
            "current": lua::pose(current, Duration::ZERO), "node": node, "mass": mass,
        }));
        expected.push(match follower.advise(now, dt, &current) {
            Advice::Pull(pull) => json!(["pull", pull.force(node, mass)]),
            Advice::Coast => json!(["coast", []]),
            Advice::Respawn(at) => json!(["respawn", [at.pos, at.rot, at.vel, at.ang_vel]]),
        });
    }
    for advice in ["pull", "coast", "respawn"] {
        assert!(expected.iter().filter(|given| given[0] == advice).count() > 300, "few {advice}");
    }
    for (step, (lua, rust)) in
        lua::answers("tests/advise.lua", &steps).iter().zip(&expected).enumerate()
    {
        let (found, wanted) = (lua::numbers(lua), lua::numbers(rust));
        let is_close = found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-6);
        let agrees = lua[0] == rust[0] && found.len() == wanted.len() && is_close;
        assert!(agrees, "step {step}: Lua says {lua} and Rust {rust}");
    }
}
