//! Whatever passes the checks at the door can be stepped. Overflow checks are on in tests.

use std::f64::consts::PI;

use minirace_core::track::TrackDataError;
use minirace_core::{
    Bot, CarClass, CarSpec, DriverStyle, Inputs, RaceSetup, Track, TrackData, World, hash_bytes,
    step,
};

use crate::scene::*;

const ROUNDS: u64 = 4000;
const HASH: std::ops::Range<usize> = 8..16;
const ROAD: &str = r#"{
    "road": {"width": 14, "centerline": [[0, 0], [50, 0], [25, 40]]},
    "obstacles": [{"pos": [9, 1], "r": 1}, {"pos": [15, -3], "size": [2, 1], "rot": 1}],
    "patches": [{"surface": "ice", "pos": [4, 0], "size": [9, 9]}]}"#;
const FIELD: &str =
    r#"{"checkpoints": [[0, 0], [20, 0], [10, 20]], "obstacles": [{"pos": [4, 1], "r": 1}]}"#;

/// Half the cars have bots and half have wild drivers. Says whether the race could start.
fn race(track: &Track<'_>, specs: &[CarSpec], dice: &mut Dice, ticks: u32) -> bool {
    let mut setup = RaceSetup::new(2);
    setup.tick_rate = RATES[dice.below(2)];
    let world = specs.iter().try_for_each(|&spec| setup.add_car(spec).map(drop));
    let Ok(mut world) = world.and_then(|()| World::new(track, &setup)) else { return false };
    let mut bots: Vec<_> =
        world.seats().map(|it| Bot::new(it, DriverStyle::mixed(it), 0)).collect();
    let mut inputs = Inputs::default();
    for tick in 0..ticks {
        for (seat, bot) in world.seats().zip(&mut bots) {
            if seat.index() < specs.len() / 2 {
                inputs[seat] = bot.drive(&world, track);
            } else if tick % 20 == 0 {
                inputs[seat] = dice.input().with_reset(dice.below(12) == 0);
            }
        }
        step(&mut world, track, &inputs);
        let seat = seat(dice.below(specs.len()));
        std::hint::black_box((
            world.progress_mm(track, seat),
            world.telemetry(track, seat, inputs[seat]),
        ));
    }
    assert_eq!(world.standings().count(), specs.len());
    true
}

#[test]
fn a_cut_or_changed_compiled_track_is_refused() {
    let bytes = compile(FIELD).track().bytes().to_vec();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x10;
        assert!(TrackData::new(changed).is_err() && TrackData::new(&bytes[..at]).is_err(), "{at}");
    }
    let newer = [&bytes[..4], &[2], &bytes[5..]].concat();
    assert_eq!(TrackData::new(newer).err(), Some(TrackDataError::Version(2)));
}

#[test]
fn a_damaged_track_with_a_matching_hash_is_refused_or_races_without_a_panic() {
    let (sources, mut raced) = ([ROAD, FIELD].map(compile), 0);
    for seed in 0..ROUNDS {
        let mut dice = Dice(seed);
        let mut bytes = sources[dice.below(2)].track().bytes().to_vec();
        for _ in 0..=dice.below(4) {
            // The header has most of the ways to go wrong.
            let span = if dice.below(3) == 0 { 100 } else { bytes.len() - 4 };
            let at = (HASH.end + dice.below(span - HASH.end)) / 4 * 4;
            let values = [
                0,
                1,
                -1,
                700,
                1 << 16,
                127 << 16,
                15_999 << 16,
                -15_999 << 16,
                i32::MIN,
                i32::MAX,
            ];
            match values.get(dice.below(2 * values.len())) {
                Some(value) => bytes[at..at + 4].copy_from_slice(&value.to_le_bytes()),
                None => bytes[at + dice.below(4)] ^= 1 << dice.below(8),
            }
        }
        let hash = hash_bytes(&bytes[HASH.end..]);
        bytes[HASH].copy_from_slice(&hash.to_bits().to_le_bytes());
        let Ok(data) = TrackData::new(bytes) else { continue };
        let outcome = std::panic::catch_unwind(move || {
            let track = data.track();
            let drawn = (track.road().last(), track.checkpoints().last(), track.walls().last());
            std::hint::black_box((drawn, track.obstacles().last(), track.patches().last()));
            race(&track, &[CarClass::for_track(&track).spec(); 4], &mut dice, 150)
        });
        raced += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(raced > ROUNDS / 5, "{raced}");
}

/// A car with each value at one end of its range.
fn extreme_car(dice: &mut Dice) -> CarSpec {
    let mut either = |low: f64, high: f64| if dice.below(2) == 0 { low } else { high };
    let (mut spec, width) = (CarClass::Gt.spec(), either(0.201, 3.0));
    let (length, grip, top) =
        (either(width, (3.99 * width).min(6.0)), either(2.0, 50.0), either(4.0, 100.0));
    let accel = either(1.0, grip);
    [spec.width_m, spec.length_m, spec.wheelbase_m] =
        [width, length, either(length / 3.99, length)].map(scalar);
    [spec.grip_mps2, spec.accel_mps2, spec.brake_mps2] =
        [grip, accel, either(1.0, grip)].map(scalar);
    [spec.top_speed_mps, spec.power_w_per_kg] = [top, either(1.0, accel * top)].map(scalar);
    [spec.mass_kg, spec.balance, spec.lock_rad] =
        [either(1.0, 5000.0), either(0.8, 1.5), either(0.1, 0.7)].map(scalar);
    [spec.steer_rate_hz, spec.restitution, spec.friction] =
        [either(1.0, 60.0), either(0.0, 1.0), either(0.0, 1.0)].map(scalar);
    spec
}

#[test]
fn cars_at_the_ends_of_every_range_race_without_overflow() {
    let surfaces = [(0.05, 0.0), (2.0, 0.0), (2.0, 5.0)].map(|(grip, drag)| {
        let surface =
            format!(r#"{{"surfaces": {{"asphalt": {{"grip": {grip}, "drag": {drag}}}}},"#);
        [ROAD, r#"{"checkpoints": [[0, 0], [60, 0], [10, 70]]}"#]
            .map(|source| compile(&source.replacen('{', &surface, 1)))
    });
    let mut raced = 0;
    for seed in 0..ROUNDS / 20 {
        let outcome = std::panic::catch_unwind(|| {
            let mut dice = Dice(seed);
            let specs = [(); 4].map(|()| extreme_car(&mut dice));
            let track = surfaces.as_flattened()[dice.below(6)].track();
            race(&track, &[specs, specs].concat(), &mut dice, 600)
        });
        raced += u64::from(outcome.unwrap_or_else(|_| panic!("seed {seed}")));
    }
    assert!(raced > ROUNDS / 40, "{raced}");
}

#[test]
fn cars_placed_anywhere_at_any_speed_step_without_overflow() {
    let (sources, mut dice) = ([ROAD, FIELD].map(compile), Dice(1));
    for round in 0..ROUNDS as usize / 10 {
        let mut scene = Scene::new(
            &sources[round % 2],
            CarClass::ALL[1 + round / 2 % 2],
            4,
            RATES[dice.below(2)],
        );
        let mut bots =
            [0, 1, 2, 3].map(|index| Bot::new(seat(index), DriverStyle::mixed(seat(index)), 0));
        let far = [0.0, 30.0, 30_000.0][dice.below(3)];
        for index in 0..4 {
            let [pos, vel] = [far, 300.0]
                .map(|most| Vector::new(dice.between(-most, most), dice.between(-most, most)));
            scene.put(index, pos, dice.between(-PI, PI), vel, dice.between(-50.0, 50.0));
        }
        for _ in 0..100 {
            scene.step_each(|scene, seat| bots[seat.index()].drive(&scene.world, &scene.track()));
        }
        assert!((0..4).all(|index| scene.pos(index).abs().max_element() <= 16_000.0));
    }
}
