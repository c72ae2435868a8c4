//! Races recorded in memory, then cut, changed, forged, watched and raced against.

mod damage;
mod forgery;
mod ghosts;
mod watching;

use super::block::{self, Block};
use super::*;
use crate::math::Random;
use crate::track::TrackData;
use crate::{Bot, CarClass, DriverStyle, Input, Inputs, RaceSetup, Seat, Tick, World, step};

/// A small field, so that a test can change every byte of its replay.
const FIELD: &[u8] = br#"{"checkpoints": [[0, 0], [40, 0], [40, 30]]}"#;

struct Race {
    file: Vec<u8>,
    /// By tick.
    worlds: Vec<World>,
    inputs: Vec<Inputs>,
}

fn track(name: &str) -> TrackData<Vec<u8>> {
    let compiled = match name {
        "field" => minirace_tracks::compile(FIELD, name),
        _ => minirace_tracks::built_in(name),
    };
    TrackData::new(compiled.unwrap().track().bytes().to_vec()).unwrap()
}

fn seat(index: usize) -> Seat {
    Seat::new(index).unwrap()
}

fn setup(class: CarClass, cars: usize, laps: u8) -> RaceSetup {
    let mut setup = RaceSetup::new(laps);
    (0..cars).for_each(|_| _ = setup.add_car(class.spec()).unwrap());
    setup
}

fn race(track_name: &str, setup: &RaceSetup, style: fn(Seat) -> DriverStyle) -> Race {
    let data = track(track_name);
    let (track, mut file) = (data.track(), Vec::new());
    let append = &mut |bytes: &[u8]| file.extend_from_slice(bytes);
    let mut labels = Labels { track: track_name, started_unix_s: 1 << 33, ..Labels::default() };
    labels.drivers[1] = "Zoë <b>";
    let mut recorder = Recorder::new(&track, setup, &labels, append).unwrap();
    let mut world = World::new(&track, setup).unwrap();
    let mut bots: Vec<_> = world.seats().map(|seat| Bot::new(seat, style(seat), 1)).collect();
    let (mut worlds, mut all_inputs) = (vec![world], vec![Inputs::default()]);
    while !world.is_over() {
        let mut inputs = Inputs::default();
        for (seat, bot) in world.seats().zip(&mut bots) {
            inputs[seat] = bot.drive(&world, &track);
        }
        step(&mut world, &track, &inputs);
        recorder.record(&world, &inputs, append);
        worlds.push(world);
        all_inputs.push(inputs);
    }
    assert!(recorder.is_done());
    Race { file, worlds, inputs: all_inputs }
}

/// Three karts over two laps of the field: some 20 s.
fn short_race() -> Race {
    let race = race("field", &setup(CarClass::Kart, 3, 2), DriverStyle::mixed);
    assert!(race.worlds.len() > 700);
    race
}

#[test]
fn a_recorded_race_opens_with_its_settings_names_and_inputs() {
    let race = short_race();
    let replay = Replay::new(&race.file).unwrap();
    assert_eq!(replay.ending(), Ending::Complete);
    assert_eq!(replay.setup(), &setup(CarClass::Kart, 3, 2));
    assert_eq!(replay.track().hash(), track("field").track().hash());
    let labels = replay.labels();
    assert_eq!((labels.track, labels.drivers[1]), ("field", "Zoë <b>"));
    assert_eq!(labels.started_unix_s, 1 << 33);
    let inputs = replay.entries().filter_map(|entry| match entry {
        Entry::Tick { inputs, .. } => Some(inputs),
        _ => None,
    });
    assert!(inputs.eq(race.inputs[1..].iter().copied()));
    assert_eq!(replay.verify().as_ref(), Ok(race.worlds.last().unwrap()));
}

#[test]
fn eight_cars_take_under_40_kb_a_minute_even_when_every_wheel_trembles() {
    for (name, class) in [("city", CarClass::Gt), ("field", CarClass::Rc)] {
        let mut setup = setup(class, 8, 50);
        setup.last_tick = Some(Tick::new(3600));
        let race = race(name, &setup, |_| DriverStyle::Analog);
        let bytes = race.file.len() - track(name).track().bytes().len();
        assert!(bytes < 40_000, "{bytes} bytes on {name}");
    }
}

#[test]
fn any_inputs_come_back_from_a_block() {
    let mut random = Random::new(5);
    for round in 0..400 {
        let mut block = Block::new();
        block.ticks = 1 + round % block::MAX_TICKS;
        let mut input = Input::default();
        for (index, tick) in (0..8).flat_map(|index| (0..60).map(move |tick| (index, tick))) {
            if random.below(1 + round as u32 % 7 * 4) == 0 {
                let fields = [255, 64, 64, 4].map(|range| random.below(range) as i32);
                input =
                    Input::from_fields([fields[0] - 127, fields[1], fields[2], fields[3]]).unwrap();
            }
            block.inputs[tick][seat(index)] = input;
        }
        let mut read = Block::new();
        read.decode(8, block.encode(8, &mut [0; block::MAX_BYTES])).unwrap();
        assert_eq!(read.inputs[..read.ticks], block.inputs[..block.ticks], "round {round}");
    }
}

#[test]
fn a_block_has_the_bytes_that_the_docs_give() {
    let mut block = Block::new();
    block.ticks = 4;
    block.checks[..4].copy_from_slice(&[0xa1, 0xa2, 0xa3, 0xa4]);
    for (tick, steer) in [1, 2, 1, 1].into_iter().enumerate() {
        block.inputs[tick][seat(0)] = Input::new(steer, 63, 0);
    }
    // 000 011 011 010 1 · 111 010 00111111 1 · 111 1 · 111 1 · 0000
    let expected = [4, 0xa1, 0xa2, 0xa3, 0xa4, 0x0d, 0xaf, 0x47, 0xff, 0xf0];
    assert_eq!(block.encode(1, &mut [0; block::MAX_BYTES]), expected);
}

#[test]
fn the_longest_names_are_cut_between_letters() {
    let (data, name, mut file) = (track("oval"), "€".repeat(500), Vec::new());
    let labels = Labels { track: &name, drivers: [&name; 8], started_unix_s: u64::MAX };
    let append = &mut |bytes: &[u8]| file.extend_from_slice(bytes);
    Recorder::new(&data.track(), &setup(CarClass::Gt, 8, 1), &labels, append).unwrap();
    assert_eq!(Replay::new(&file).unwrap().labels().drivers, ["€".repeat(42).as_str(); 8]);
}

#[test]
fn a_missed_tick_ends_the_replay_as_incomplete() {
    let (race, data, mut file) = (short_race(), track("field"), Vec::new());
    let append = &mut |bytes: &[u8]| file.extend_from_slice(bytes);
    let setup = setup(CarClass::Kart, 3, 2);
    let mut recorder = Recorder::new(&data.track(), &setup, &Labels::default(), append).unwrap();
    for tick in (0..=70).chain(70..=75).chain(77..race.worlds.len()) {
        recorder.record(&race.worlds[tick], &race.inputs[tick], append);
    }
    let replay = Replay::new(&file).unwrap();
    assert_eq!((replay.ending(), replay.verify()), (Ending::Cut, Ok(race.worlds[75])));
}
