//! The two ways in which a wish becomes an input.

use super::{Mind, Scene};
use crate::car::{Controls, Input, drive, eased_wheel};
use crate::math::Scalar;

/// The most that a hand and a foot wander in a tick, as a share of full travel. Each also drifts
/// back by an eighth, which keeps the tremor to about 2% of lock.
const HAND_TREMOR: Scalar = Scalar::lit("0.015");
const FOOT_TREMOR: Scalar = Scalar::lit("0.01");

/// Decisions a second on a keyboard, which makes the shortest tap 67 ms.
const DECISIONS_HZ: u32 = 15;
/// Decisions between seeing and acting: 200 ms.
const REACTION: usize = 3;
/// How far a keyboard driver misjudges the steering that it needs.
const MISJUDGEMENT: Scalar = Scalar::lit("0.08");
/// The wish for a pedal beyond which its key is pressed.
const THROTTLE_KEY_FROM: Scalar = Scalar::lit("0.3");
const BRAKE_KEY_FROM: Scalar = Scalar::lit("-0.5");

/// A wheel and pedals.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Hands {
    hand: Scalar,
    foot: Scalar,
}

impl Hands {
    pub fn drive(&mut self, mind: &mut Mind, scene: &Scene<'_>) -> Input {
        let wish = mind.decide(scene);
        self.hand += mind.random.spread(HAND_TREMOR) - self.hand / 8;
        self.foot += mind.random.spread(FOOT_TREMOR) - self.foot / 8;
        // A pedal on the floor does not tremble.
        let pedal =
            if wish.pedal.abs() < Scalar::ONE { wish.pedal + self.foot } else { wish.pedal };
        Input::from_scalars(wish.steer + self.hand, pedal, -pedal).with_reset(wish.reset)
    }
}

/// Keys. Like a person, the bot knows how its car will answer the keys that it has already decided
/// on, so the delay costs it only when something surprises it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Fingers {
    /// The keys now down, then those decided on.
    keys: [Input; REACTION + 1],
    ticks_left: u32,
}

impl Fingers {
    pub fn drive(&mut self, mind: &mut Mind, mut scene: Scene<'_>) -> Input {
        if self.ticks_left == 0 {
            scene.ticks = scene.world.tick_rate().hz() / DECISIONS_HZ;
            self.ticks_left = scene.ticks;
            self.keys.rotate_left(1);
            let wheel = self.anticipate(&mut scene);
            self.keys[REACTION] = choose_keys(mind, &scene, wheel);
        }
        self.ticks_left -= 1;
        self.keys[0]
    }

    /// Moves the scene on to when a new decision would act, and returns the wheel's position then.
    fn anticipate(&self, scene: &mut Scene<'_>) -> Scalar {
        let (rate, footing) = (scene.world.tick_rate(), scene.track.footing(scene.car.surface));
        let mut wheel = scene.car.wheel;
        for &keys in &self.keys[..REACTION] {
            for _ in 0..scene.ticks {
                wheel = eased_wheel(scene.chassis, wheel, keys);
                drive(&mut scene.motion, scene.chassis, &Controls::new(wheel, keys), footing, rate);
                scene.motion.pos += rate.travel(scene.motion.vel);
            }
        }
        scene.delay_s = Scalar::ONE * REACTION as i32 / DECISIONS_HZ as i32;
        wheel
    }
}

/// Picks the steering key that leaves the wheel nearest to the wish.
fn choose_keys(mind: &mut Mind, scene: &Scene<'_>, wheel: Scalar) -> Input {
    let wish = mind.decide(scene);
    let wanted = wish.steer + mind.random.spread(MISJUDGEMENT);
    let miss = |&steer: &i8| {
        let after = (0..scene.ticks)
            .fold(wheel, |wheel, _| eased_wheel(scene.chassis, wheel, Input::new(steer, 0, 0)));
        (after - wanted).abs()
    };
    let steer =
        [0, Input::FULL_STEER, -Input::FULL_STEER].into_iter().min_by_key(miss).unwrap_or(0);
    let pedal = |is_down: bool| if is_down { Input::FULL_PEDAL } else { 0 };
    Input::new(steer, pedal(wish.pedal > THROTTLE_KEY_FROM), pedal(wish.pedal < BRAKE_KEY_FROM))
        .with_reset(wish.reset)
}
