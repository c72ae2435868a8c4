//! A seeded bad network, for testing a game or a port in virtual time or on real sockets.
//!
//! A [`BadLink`] is one direction of one connection. It decides when each packet arrives, if ever;
//! the caller holds the packets until then.
//!
//! ```
//! use core::time::Duration;
//! use minirace_core::net::{Instant, bad_network::{BadLink, Conditions}};
//!
//! let mut conditions = Conditions::default();
//! (conditions.delay, conditions.loss) = (Duration::from_millis(75), 0.25);
//! let mut link = BadLink::new(conditions, 7);
//! let arrived: usize = (0..1000).map(|ms| link.datagram(Instant::from_micros(ms * 1000)).count()).sum();
//! assert!((700..800).contains(&arrived));
//! ```

use core::time::Duration;

use super::Instant;
use super::limits::{MS, SECOND};
use crate::math::Random;

/// Bytes in a TCP segment.
const SEGMENT_BYTES: usize = 1400;
/// How long three later packets take to be sent at 60 a second, which is how TCP notices a loss.
const NOTICE_US: i64 = 50 * MS;
/// TCP's least timeout beyond the round trip, for a segment that is lost again; it then doubles.
const TIMEOUT_US: i64 = 200 * MS;
/// Losses in a row after which a segment gets through regardless.
const MAX_RETRIES: u32 = 8;
/// How much longer a reordered datagram takes: long enough to be overtaken.
const OVERTAKEN_US: i64 = 40 * MS;

/// What one direction of a link does to packets. The default is a perfect link. Shares are from 0
/// to 1, and times over a minute count as a minute.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// Every packet takes this long.
    pub delay: Duration,
    /// Each takes up to this much longer.
    pub jitter: Duration,
    /// Share of packets lost one by one.
    pub loss: f64,
    /// Share of the time spent in bursts, in which every packet is lost.
    pub burst_share: f64,
    /// The mean length of a burst.
    pub burst_length: Duration,
    /// Share of datagrams that arrive twice.
    pub duplicates: f64,
    /// Share of datagrams that are held back until later ones have passed.
    pub reordering: f64,
}

fn micros(duration: Duration) -> i64 {
    duration.as_micros().min(60 * SECOND as u128) as i64
}

/// One direction of a connection.
#[derive(Debug, Clone)]
pub struct BadLink {
    conditions: Conditions,
    random: Random,
    /// The start and the end of the burst that is on or is next.
    burst: Option<(Instant, Instant)>,
    /// When the stream's latest bytes arrive.
    stream_tail: Instant,
}

impl BadLink {
    /// The same seed gives the same fate to the same packets.
    pub fn new(conditions: Conditions, seed: u32) -> Self {
        Self {
            conditions,
            random: Random::stream(seed, 0),
            burst: None,
            stream_tail: Instant::default(),
        }
    }

    /// Changes the weather for packets sent from now on.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        (self.conditions, self.burst) = (conditions, None);
    }

    /// When a datagram sent now arrives: never, once or twice.
    pub fn datagram(&mut self, now: Instant) -> impl Iterator<Item = Instant> + use<> {
        let copies = if self.is_lost(now) {
            0
        } else {
            1 + usize::from(self.happens(self.conditions.duplicates))
        };
        let arrivals = [(); 2].map(|()| {
            let held_us = if self.happens(self.conditions.reordering) { OVERTAKEN_US } else { 0 };
            now.plus(self.flight_us() + held_us)
        });
        arrivals.into_iter().take(copies)
    }

    /// When `bytes` written now to a TCP stream can be read. Nothing is lost or overtaken, but a
    /// lost segment holds up all that follows until it has been sent again. Congestion control is not modelled.
    pub fn stream(&mut self, now: Instant, bytes: usize) -> Instant {
        let round_trip_us = 2 * micros(self.conditions.delay) + micros(self.conditions.jitter);
        for _ in 0..bytes.div_ceil(SEGMENT_BYTES).max(1) {
            let (mut sent, mut retries) = (now, 0);
            self.update_burst(now);
            while retries < MAX_RETRIES
                && (self.is_in_burst(sent) || self.happens(self.conditions.loss))
            {
                let wait_us = if retries == 0 {
                    round_trip_us + NOTICE_US
                } else {
                    (round_trip_us + TIMEOUT_US) << (retries - 1)
                };
                (sent, retries) = (sent.plus(wait_us), retries + 1);
            }
            self.stream_tail = self.stream_tail.max(sent.plus(self.flight_us()));
        }
        self.stream_tail
    }

    fn happens(&mut self, share: f64) -> bool {
        f64::from(self.random.next()) < share * 4_294_967_296.0
    }

    fn up_to(&mut self, limit_us: i64) -> i64 {
        i64::from(self.random.below(limit_us.clamp(0, i64::from(u32::MAX - 1)) as u32 + 1))
    }

    fn flight_us(&mut self) -> i64 {
        micros(self.conditions.delay) + self.up_to(micros(self.conditions.jitter))
    }

    fn is_lost(&mut self, now: Instant) -> bool {
        self.update_burst(now);
        self.is_in_burst(now) || self.happens(self.conditions.loss)
    }

    fn is_in_burst(&self, moment: Instant) -> bool {
        self.burst.is_some_and(|(start, end)| (start..end).contains(&moment))
    }

    /// Draws the next burst once the last is over.
    fn update_burst(&mut self, now: Instant) {
        let (share, length_us) =
            (self.conditions.burst_share.min(1.0), micros(self.conditions.burst_length));
        if share > 0.0 && length_us > 0 && self.burst.is_none_or(|(_, end)| end <= now) {
            let start =
                now.plus(self.up_to((2.0 * length_us as f64 * (1.0 - share) / share) as i64));
            self.burst = Some((start, start.plus(1 + self.up_to(2 * length_us))));
        }
    }
}

/// A machine's clock, which started at some other time than the true one and runs fast or slow.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DriftingClock {
    start: Instant,
    parts_per_million: i32,
}

impl DriftingClock {
    /// A clock that reads `start` at true time zero and gains `parts_per_million`, at most half as much again or less.
    pub fn new(start: Instant, parts_per_million: i32) -> Self {
        Self { start, parts_per_million: parts_per_million.clamp(-500_000, 500_000) }
    }

    fn pace(self) -> u128 {
        (1_000_000 + self.parts_per_million) as u128
    }

    /// What the clock reads at a true time.
    pub fn read(self, true_time: Instant) -> Instant {
        self.start
            + Duration::from_micros(
                (u128::from(true_time.to_micros()) * self.pace() / 1_000_000) as u64,
            )
    }

    /// The first true time at which the clock reads at least `reading`.
    pub fn true_time(self, reading: Instant) -> Instant {
        Instant::from_micros(
            (reading.duration_since(self.start).as_micros() * 1_000_000).div_ceil(self.pace())
                as u64,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sendings() -> impl Iterator<Item = Instant> {
        (0..60_000).map(|tick| Instant::from_micros(tick * 16_667))
    }

    #[test]
    fn datagrams_are_delayed_lost_and_repeated_as_asked() {
        let (delay, jitter) = (Duration::from_millis(75), Duration::from_millis(20));
        let mut link = BadLink::new(
            Conditions { delay, jitter, loss: 0.1, duplicates: 0.05, ..Conditions::default() },
            1,
        );
        let mut copies = [0; 3];
        for now in sendings() {
            let flights: Vec<_> =
                link.datagram(now).map(|arrival| arrival.duration_since(now)).collect();
            assert!(flights.iter().all(|flight| (delay..=delay + jitter).contains(flight)));
            copies[flights.len()] += 1;
        }
        assert!(
            (5700..6300).contains(&copies[0]) && (2500..2900).contains(&copies[2]),
            "{copies:?}"
        );
    }

    #[test]
    fn bursts_lose_their_share_in_long_runs() {
        let conditions = Conditions {
            burst_share: 0.1,
            burst_length: Duration::from_millis(200),
            ..Conditions::default()
        };
        let mut link = BadLink::new(conditions, 2);
        let lost: Vec<bool> = sendings().map(|now| link.datagram(now).count() == 0).collect();
        let (losses, bursts) = (
            lost.iter().filter(|&&lost| lost).count(),
            lost.windows(2).filter(|pair| pair == &[false, true]).count(),
        );
        assert!(
            (5000..7000).contains(&losses) && (10..15).contains(&(losses / bursts)),
            "{losses} in {bursts}"
        );
    }

    #[test]
    fn reordering_lets_later_datagrams_pass() {
        let mut link = BadLink::new(Conditions { reordering: 0.1, ..Conditions::default() }, 3);
        let arrivals: Vec<_> = sendings().flat_map(|now| link.datagram(now)).collect();
        assert!(
            (5000..5800).contains(&arrivals.windows(2).filter(|pair| pair[1] < pair[0]).count())
        );
    }

    #[test]
    fn a_loss_on_a_stream_stalls_what_follows() {
        let delay = Duration::from_millis(75);
        let mut link = BadLink::new(Conditions { delay, loss: 0.05, ..Conditions::default() }, 4);
        let arrivals: Vec<_> = sendings().map(|now| link.stream(now, 40)).collect();
        assert!(arrivals.is_sorted());
        let stalled = sendings()
            .zip(&arrivals)
            .filter(|(now, arrival)| arrival.duration_since(*now) > delay)
            .count();
        assert!(stalled > 8 * 3000, "only {stalled} were held up by about 3,000 losses");
    }

    #[test]
    fn a_drifting_clock_gains_and_converts_back() {
        let clock = DriftingClock::new(Instant::from_micros(5_000_000), 10_000);
        assert_eq!(
            clock.read(Instant::from_micros(100_000_000)),
            Instant::from_micros(106_000_000)
        );
        assert!(
            sendings().skip(400).all(|reading| clock.read(clock.true_time(reading)) >= reading)
        );
    }
}
