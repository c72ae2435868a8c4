//! Edits by someone who makes every seal and checksum right again.

use super::*;
use crate::{Checksum, MAX_KEYFRAME_BYTES, RaceTime, Scalar};

/// Writes the race again with `edit` applied to its entries, and verifies it.
fn forge<'a>(race: &'a Replay<&[u8]>, edit: impl FnOnce(&mut Vec<Entry<'a>>)) -> Mismatch {
    let (mut entries, mut file) = (race.entries().collect(), Vec::new());
    edit(&mut entries);
    let append = &mut |bytes: &[u8]| file.extend_from_slice(bytes);
    let mut writer = Writer::new(&race.track(), race.setup(), &race.labels(), append);
    entries.iter().for_each(|entry| writer.write(entry, append));
    let forged = Replay::new(file).unwrap();
    assert!(forged.is_complete());
    forged.verify().unwrap_err()
}

#[test]
fn a_changed_input_is_named_at_its_own_tick_with_the_field_that_it_led_astray() {
    let race = short_race();
    let mismatch = forge(&Replay::new(&race.file[..]).unwrap(), |entries| {
        // The grid's keyframe is entry 0.
        let Entry::Tick { inputs, .. } = &mut entries[30] else { panic!() };
        inputs[seat(2)] = Input::new(0, 0, 63);
    });
    assert_eq!(mismatch.tick.get(), 30);
    assert!(matches!(mismatch.cause, Cause::Step(Some((tick, _))) if tick.get() == 600));
    assert_eq!(mismatch.field(), Some("pos_x"));
}

#[test]
fn a_car_moved_in_a_keyframe_is_named() {
    let (race, buffer) = (short_race(), &mut [0; MAX_KEYFRAME_BYTES]);
    let mut world = race.worlds[600];
    world.nudge(seat(1), Scalar::from_bits(1));
    let replay = Replay::new(&race.file[..]).unwrap();
    let mismatch =
        forge(&replay, |entries| entries[601] = Entry::Keyframe(world.write_keyframe(buffer)));
    let x = world.cars()[1].motion().pos.x.to_bits();
    let expected = format!(
        "tick 600: the keyframe does not follow from the inputs: car 1002 pos_x is stored as {x} and comes to {}",
        x - 1
    );
    assert_eq!(mismatch.to_string(), expected);
}

#[test]
fn every_part_of_the_results_is_checked() {
    let race = short_race();
    let (replay, world) = (Replay::new(&race.file[..]).unwrap(), race.worlds.last().unwrap());
    let claim = |checksum, standings: &[Placing]| {
        let results = Entry::Results(Results::new(checksum, standings).unwrap());
        forge(&replay, |entries| *entries.last_mut().unwrap() = results).cause
    };
    let truth = Results::of(world);
    type Edit = fn(&mut Vec<Placing>);
    let edits: [(u8, &str, Edit); 7] = [
        (1, "car", |all| all.swap(0, 1)),
        (2, "laps", |all| all[1].laps += 1),
        (3, "finished", |all| all[2].finished ^= true),
        (1, "time_s", |all| {
            all[0].time = all[0].time.map(|t| RaceTime::from_bits(t.to_bits() - 1))
        }),
        (2, "resets", |all| all[1].resets += 1),
        (3, "car", |all| all.truncate(2)),
        (4, "car", |all| all.push(all[0])),
    ];
    for (rank, field, edit) in edits {
        let mut standings = truth.standings().to_vec();
        edit(&mut standings);
        assert_eq!(claim(truth.checksum(), &standings), Cause::Standing { rank, field });
    }
    assert_eq!(claim(Checksum::from_bits(1), truth.standings()), Cause::Checksum);
}

#[test]
fn a_race_cannot_be_declared_over_while_the_forger_leads() {
    let race = short_race();
    let mismatch = forge(&Replay::new(&race.file[..]).unwrap(), |entries| {
        entries.truncate(301);
        entries.push(Entry::Results(Results::of(&race.worlds[300])));
    });
    assert_eq!((mismatch.tick.get(), mismatch.cause), (300, Cause::NotOver));
}

#[test]
fn a_keyframe_so_long_that_the_writer_cuts_it_still_fails() {
    let (race, long) = (short_race(), [1; 3 * MAX_KEYFRAME_BYTES]);
    let replay = Replay::new(&race.file[..]).unwrap();
    let mismatch = forge(&replay, |entries| entries[601] = Entry::Keyframe(&long));
    assert_eq!(mismatch.tick.get(), 600);
}
