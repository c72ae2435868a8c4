//! Switches that chatter, made into single presses.

use core::time::Duration;

use minirace_core::net::Instant;

/// Longer than a microswitch bounces, and well under a coin mechanism's shortest pulse, 20 ms.
const SETTLE: Duration = Duration::from_millis(7);

/// Up to eight switches, one for each bit.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Debouncer {
    /// `None` before the first sample. What is down at power-on is stuck or held, not pressed.
    settled: Option<u8>,
    last: u8,
    changed_at: [Instant; 8],
}

impl Debouncer {
    /// Takes a sample, and gives the switches that have just gone down.
    pub fn sample(&mut self, now: Instant, down: u8) -> u8 {
        let before = *self.settled.get_or_insert(down);
        let mut settled = before;
        if down != before || down != self.last {
            for (index, changed_at) in self.changed_at.iter_mut().enumerate() {
                let bit = 1 << index;
                if (down ^ self.last) & bit != 0 {
                    *changed_at = now;
                } else if now >= *changed_at + SETTLE {
                    settled = settled & !bit | down & bit;
                }
            }
        }
        (self.settled, self.last) = (Some(settled), down);
        settled & !before
    }

    pub fn down(&self) -> u8 {
        self.settled.unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One character is one millisecond.
    fn presses(wave: &str) -> usize {
        let mut debouncer = Debouncer::default();
        let is_press = |&(ms, level): &(u64, u8)| {
            debouncer.sample(Instant::from_micros(ms * 1000), u8::from(level == b'#')) == 1
        };
        (0..).zip(wave.bytes()).filter(is_press).count()
    }

    #[test]
    fn a_bouncing_switch_is_pressed_once() {
        assert_eq!(presses("__#_##_#_############_#_##__#___________"), 1);
        assert_eq!(presses("__##########__________##########___"), 2);
    }

    #[test]
    fn spikes_and_a_switch_held_at_power_on_are_not_presses() {
        assert_eq!(presses("_____#________###__________######___"), 0);
        assert_eq!(presses("########################____"), 0);
    }
}
