//! How far a race has come, on standard error: a bar on a terminal, and otherwise a line now and then.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use minirace_core::net::Settings;
use minirace_core::{CarStatus, Tick, Track, World};

use super::output::note;

const LINE_EVERY: Duration = Duration::from_secs(5);
const LOOK_EVERY_TICKS: u32 = 15;

pub(super) struct Progress {
    bar: ProgressBar,
    last_tick: Option<Tick>,
    printed: Instant,
}

impl Progress {
    pub fn new(settings: &Settings) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos:>3}%  {msg}");
        let bar = ProgressBar::new(100)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_message("waiting for the green light")
            .with_finish(ProgressFinish::AndClear);
        Self { bar, last_tick: settings.last_tick, printed: Instant::now() }
    }

    /// Call after each step.
    pub fn show(&mut self, world: &World, track: &Track<'_>) {
        let tick = world.tick().get();
        if !tick.is_multiple_of(LOOK_EVERY_TICKS) {
            return;
        }
        // The race lasts until its last car is home.
        let racing = || world.standings().filter(|it| it.car.status() == CarStatus::Racing);
        let (Some(first), Some(last)) = (racing().next(), racing().last()) else { return };
        let race_m = track.length_m().to_f64() * f64::from(world.laps());
        let by_distance = world.progress_mm(track, last.seat) as f64 / 1000.0 / race_m;
        let by_time = self.last_tick.map_or(0.0, |last| f64::from(tick) / f64::from(last.get()));
        let percent = (100.0 * by_distance.max(by_time)).min(100.0) as u64;
        let (seconds, lap) = (tick / world.tick_rate().hz(), first.car.laps().saturating_add(1));
        let message = format!("{seconds} s, lap {lap} of {}", world.laps());
        if !self.bar.is_hidden() {
            self.bar.set_position(percent);
            self.bar.set_message(message);
        } else if self.printed.elapsed() >= LINE_EVERY {
            self.printed = Instant::now();
            note(format_args!("racing: {percent}%, {message}"));
        }
    }
}
