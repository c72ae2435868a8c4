//! Laps cut from a replay, and raced against.

use super::*;
use crate::Event;

fn cut(race: &Race, index: usize, lap: u8) -> Option<Vec<u8>> {
    let (replay, mut bytes) = (Replay::new(&race.file).unwrap(), Vec::new());
    let (track, driver) = (replay.track(), replay.labels().drivers[index]);
    let append = &mut |more: &[u8]| bytes.extend_from_slice(more);
    let mut recorder =
        GhostRecorder::new(replay.grid(), &track, (seat(index), lap - 1), driver, append);
    race.worlds.iter().find_map(|world| recorder.record(world, &track, append)).map(|_| bytes)
}

#[test]
fn a_car_racing_its_own_ghost_is_on_top_of_it_with_no_gap() {
    let on_road = race("oval", &setup(CarClass::Gt, 2, 2), DriverStyle::mixed);
    for (name, race) in [("field", short_race()), ("oval", on_road)] {
        let data = track(name);
        for lap in [1, 2] {
            let ghost = Ghost::new(cut(&race, 1, lap).unwrap()).unwrap();
            assert_eq!(ghost.driver(), "Zoë <b>");
            assert_eq!(ghost.size_m(), race.worlds[0].car_size_m(seat(1)));
            let mut gaps = Vec::new();
            for world in race.worlds.iter().filter(|world| world.cars()[1].laps() == lap - 1) {
                let view = ghost.against(world, &data.track(), seat(1)).unwrap();
                assert_eq!(view.motion.pos, world.cars()[1].motion().pos);
                assert_eq!(view.motion.heading, world.cars()[1].motion().heading);
                gaps.push(view.gap_ms);
            }
            assert!(gaps.iter().all(|gap| gap.abs() <= 1), "{name}, lap {lap}: {gaps:?}");
        }
    }
}

#[test]
fn the_gap_grows_to_the_difference_of_the_lap_times() {
    let data = track("oval");
    let [quick, slow] = [CarClass::Gt, CarClass::Kart]
        .map(|class| race("oval", &setup(class, 1, 1), |_| DriverStyle::Analog));
    for (driver, other) in [(&slow, &quick), (&quick, &slow)] {
        let ghost = Ghost::new(cut(other, 0, 1).unwrap()).unwrap();
        let own = driver.worlds.last().unwrap().cars()[0].last_lap().unwrap();
        let expected = (own.to_seconds() - ghost.lap_time().to_seconds()) * 1000.0;
        assert!(expected.abs() > 1000.0);
        for (world, within_ms) in driver.worlds.iter().rev().zip([1.0, 30.0]) {
            let gap = ghost.against(world, &data.track(), seat(0)).unwrap().gap_ms;
            assert!((f64::from(gap) - expected).abs() <= within_ms, "{gap} against {expected}");
        }
    }
}

#[test]
fn every_completed_lap_has_a_ghost_with_its_time_and_no_other_does() {
    let (race, mut laps) = (short_race(), Vec::new());
    let note_laps = |world: &World, events: &[Event]| {
        for event in events {
            if let Event::Lap { seat, time } = *event {
                laps.push((seat.index(), world.cars()[seat.index()].laps(), time));
            }
        }
    };
    Replay::new(&race.file).unwrap().verify_with(note_laps).unwrap();
    assert_eq!(laps.len(), 6);
    for (index, lap, time) in laps {
        assert_eq!(Ghost::new(cut(&race, index, lap).unwrap()).unwrap().lap_time(), time);
    }
    for (index, lap) in [(0, 3), (0, 255), (3, 1)] {
        assert_eq!(cut(&race, index, lap), None);
    }
}

#[test]
fn a_ghost_is_not_shown_on_another_track() {
    let (race, oval) = (short_race(), track("oval"));
    let world = World::new(&oval.track(), &setup(CarClass::Gt, 1, 1)).unwrap();
    let ghost = Ghost::new(cut(&race, 0, 1).unwrap()).unwrap();
    assert_eq!(ghost.against(&world, &oval.track(), seat(0)), None);
}

#[test]
fn a_cut_or_changed_ghost_is_refused_and_a_forged_one_does_no_harm() {
    let (race, data) = (short_race(), track("field"));
    let bytes = cut(&race, 0, 2).unwrap();
    let hashed = bytes.len() - 8;
    for at in (0..300).chain(hashed - 50..bytes.len()) {
        assert!(Ghost::new(&bytes[..at]).is_err());
        for value in [0, 0x3e, 0x7f, 0x80, 0xff].into_iter().filter(|&value| value != bytes[at]) {
            let mut changed = bytes.clone();
            changed[at] = value;
            assert!(Ghost::new(&changed).is_err());
            let hash = crate::hash_bytes(&changed[..hashed]).to_bits().to_le_bytes();
            changed[hashed..].copy_from_slice(&hash);
            if let Ok(ghost) = Ghost::new(&changed) {
                for world in race.worlds[..12].iter().chain(race.worlds.last()) {
                    ghost.against(world, &data.track(), seat(0));
                }
            }
        }
    }
}
