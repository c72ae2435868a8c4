//! Pause, seek, step and speed.

use core::time::Duration;

use super::*;
use crate::{Event, Scalar, TickRate};

/// Plays for this many frames of 10 ms, and returns their events.
fn play(playback: &mut Playback<&Vec<u8>>, frames: u32) -> Vec<Event> {
    let mut events = Vec::new();
    for _ in 0..frames {
        playback.handle_elapsed(Duration::from_millis(10));
        while let Some(more) = playback.poll_step() {
            events.extend_from_slice(&more);
        }
    }
    events
}

#[test]
fn seeking_to_any_tick_from_anywhere_equals_playing_to_it() {
    let race = short_race();
    let (mut playback, count) =
        (Playback::new(Replay::new(&race.file).unwrap()), race.worlds.len());
    // Every tick once, in an order that jumps both ways: the stride is a prime above the count.
    for tick in (0..count).map(|index| index * 7919 % count) {
        playback.seek(Tick::new(tick as u32));
        assert_eq!(playback.world(), &race.worlds[tick]);
        assert_eq!(playback.inputs(), &race.inputs[tick], "tick {tick}");
    }
}

#[test]
fn speed_sets_the_ticks_in_a_second_at_either_rate() {
    for rate in [TickRate::Hz60, TickRate::Hz30] {
        let mut setup = setup(CarClass::Kart, 1, 3);
        setup.tick_rate = rate;
        let file = race("field", &setup, DriverStyle::mixed).file;
        for (speed, quarters) in [(0.01, 1), (0.25, 1), (1.0, 4), (16.0, 64), (99.0, 64)] {
            let mut playback = Playback::new(Replay::new(&file).unwrap());
            playback.set_speed(Scalar::from_f64(speed).unwrap());
            play(&mut playback, 100);
            assert_eq!(playback.world().tick().get(), rate.hz() * quarters / 4, "at {speed}");
        }
    }
}

#[test]
fn a_step_pauses_and_stays_inside_the_race() {
    let race = short_race();
    let mut playback = Playback::new(Replay::new(&race.file).unwrap());
    for (ticks, reached) in [(601, 601), (-1, 600), (-1, 599), (i32::MIN, 0)] {
        playback.step(ticks);
        play(&mut playback, 10);
        assert_eq!(playback.world(), &race.worlds[reached]);
    }
    playback.step(i32::MAX);
    assert_eq!(Some(playback.world()), race.worlds.last());
}

#[test]
fn the_end_pauses_and_playing_on_starts_again() {
    let race = short_race();
    let mut playback = Playback::new(Replay::new(&race.file).unwrap());
    playback.set_speed(Scalar::from_int(16));
    assert_eq!(play(&mut playback, 1000).last(), Some(&Event::RaceOver));
    assert!(playback.is_paused());
    playback.set_paused(false);
    assert_eq!(playback.world(), &race.worlds[0]);
}

#[test]
fn slow_motion_moves_in_every_frame_and_a_stall_skips_nothing() {
    let race = short_race();
    let mut playback = Playback::new(Replay::new(&race.file).unwrap());
    playback.seek(Tick::new(60));
    playback.handle_elapsed(Duration::MAX);
    while playback.poll_step().is_some() {}
    assert_eq!(playback.world().tick().get(), 75);
    playback.set_speed(Scalar::lit("0.25"));
    for _ in 0..30 {
        let before = playback.motion(seat(0)).unwrap();
        play(&mut playback, 1);
        let travel = (playback.motion(seat(0)).unwrap().pos - before.pos).length().to_f64();
        let expected = before.vel.length().to_f64() * 0.0025;
        assert!((travel / expected - 1.0).abs() < 0.1, "{travel} m against {expected} m");
    }
}
