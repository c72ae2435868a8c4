//! Measuring the round trip to the relay.

use std::collections::VecDeque;
use std::time::Duration;

use minirace_member::Bytes;

use super::limits::{ROUND_TRIP_INTERVAL_MS, ROUND_TRIP_SAMPLES};

/// The samples of one connection. Each `ping` carries the time at which it was sent.
#[derive(Default)]
pub(super) struct RoundTrip {
    next_ms: u64,
    samples: VecDeque<Duration>,
}

impl RoundTrip {
    pub fn next_deadline_ms(&self) -> u64 {
        self.next_ms
    }

    /// The `ping` to send, if one is due. `now` counts from any fixed moment.
    pub fn poll_ping(&mut self, now: Duration) -> Option<Bytes> {
        let now_ms = now.as_millis() as u64;
        (now_ms >= self.next_ms).then(|| {
            self.next_ms = now_ms + ROUND_TRIP_INTERVAL_MS;
            format!(r#"{{"type":"ping","data":{{"us":{}}}}}"#, now.as_micros()).into()
        })
    }

    pub fn handle_frame(&mut self, now: Duration, frame: &[u8]) {
        let digits = frame.strip_prefix(br#"{"type":"pong","data":{"us":"#);
        let sent_us =
            digits.and_then(|d| str::from_utf8(d.strip_suffix(b"}}")?).ok()?.parse().ok());
        if let Some(sample) = sent_us.and_then(|us| now.checked_sub(Duration::from_micros(us))) {
            self.samples.truncate(ROUND_TRIP_SAMPLES - 1);
            self.samples.push_front(sample);
        }
    }

    /// The median, which one `ping` that waited behind a large frame does not move.
    pub fn get(&self) -> Option<Duration> {
        let mut sorted = Vec::from(self.samples.clone());
        sorted.sort();
        sorted.get(sorted.len().saturating_sub(1) / 2).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spike_is_ignored_and_a_lasting_change_is_followed() {
        let (mut trip, mut seen_ms) = (RoundTrip::default(), Vec::new());
        assert_eq!(trip.get(), None);
        for delay_ms in [40, 900, 40, 40, 40, 40, 90, 90, 90] {
            let sent = Duration::from_millis(trip.next_deadline_ms());
            let pong = str::from_utf8(&trip.poll_ping(sent).unwrap()).unwrap().replace("pi", "po");
            assert_eq!(trip.poll_ping(sent), None);
            trip.handle_frame(sent + Duration::from_millis(delay_ms), pong.as_bytes());
            seen_ms.push(trip.get().unwrap().as_millis());
        }
        assert_eq!(seen_ms, [40, 40, 40, 40, 40, 40, 40, 40, 90]);
    }
}
