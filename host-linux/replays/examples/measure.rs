//! Measures the size of eight-car replays, and how fast they verify on one core and on all.
//!
//! `cargo run --release -p minirace-replays --example measure -- [TRACK]...`

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use minirace_core::net::{Drivers, Settings};
use minirace_core::replay::{Labels, Replay};
use minirace_core::{Bot, Inputs, MAX_CARS, Tick, Track, World, step};
use minirace_replays::{Recording, on_every_core};

const MINUTES: u32 = 3;
const RUNS: usize = 21;
const BATCH: usize = 64;

fn record(track: &Track<'_>, drivers: Drivers) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut settings = Settings::for_track(track);
    (settings.laps, settings.last_tick) = (200, Some(Tick::new(MINUTES * 3600)));
    let setup = settings.race_setup(MAX_CARS)?;
    let mut world = World::new(track, &setup)?;
    let mut recording = Recording::new(track, &setup, &Labels::default())?;
    let mut bots: Vec<_> =
        world.seats().map(|it| (it, Bot::new(it, drivers.style(it), 0))).collect();
    while !world.is_over() {
        let mut inputs = Inputs::default();
        bots.iter_mut().for_each(|(seat, bot)| inputs[*seat] = bot.drive(&world, track));
        step(&mut world, track, &inputs);
        recording.record(&world, &inputs);
    }
    Ok(recording.take().unwrap_or_default().replay)
}

/// Opening the file and checking its track count too.
fn verify(file: &[u8]) {
    assert!(Replay::new(black_box(file)).is_ok_and(|replay| replay.verify().is_ok()));
}

fn median_s(runs: usize, work: impl Fn()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    let mut times: Vec<_> = (0..runs).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[runs / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("{:<24} {:<9} {:>11} {:>15}", "track", "drivers", "kB a minute", "times real time");
    let mut file = Vec::new();
    for name in ["oval", "city"].map(String::from).into_iter().chain(std::env::args().skip(1)) {
        let data = minirace_tracks::open(Path::new(&name))?;
        for drivers in [Drivers::Keyboard, Drivers::Mixed, Drivers::Analog] {
            file = record(&data.track(), drivers)?;
            let kb = (file.len() - data.track().bytes().len()) as f64 / 1000.0 / f64::from(MINUTES);
            let pace = f64::from(60 * MINUTES) / median_s(RUNS, || verify(&file));
            let name = Path::new(&name).file_name().unwrap_or_default().to_string_lossy();
            println!("{name:<24} {:<9} {kb:>11.1} {pace:>15.0}", format!("{drivers:?}"));
        }
    }
    let batch = [&file[..]; BATCH];
    let one_s = median_s(3, || batch.iter().for_each(|file| verify(file)));
    let all_s = median_s(3, || _ = on_every_core(&batch, |file| verify(file)));
    let cores = std::thread::available_parallelism()?;
    println!("{BATCH} of the last: {one_s:.2} s on one core, and {all_s:.2} s on {cores}");
    Ok(())
}
