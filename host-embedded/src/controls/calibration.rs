//! From raw positions to a race's input.

use minirace_core::Input;
use serde::{Deserialize, Serialize};

use super::Axes;

/// A control that moves less than this was not moved, or is not connected.
const MIN_TRAVEL: u16 = 0x0800;
/// The last part of each travel already counts as full, since no potentiometer repeats exactly.
const END_ZONE_PERCENT: i32 = 2;

/// The raw positions of each control's ends. Any may run either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Calibration {
    pub centre: u16,
    pub left: u16,
    pub right: u16,
    pub throttle_up: u16,
    pub throttle_down: u16,
    pub brake_up: u16,
    pub brake_down: u16,
}

impl Default for Calibration {
    fn default() -> Self {
        let Axes { wheel: centre, throttle: throttle_up, brake: brake_up } = Axes::default();
        let full = u16::MAX;
        Self {
            centre,
            left: 0,
            right: full,
            throttle_up,
            throttle_down: full,
            brake_up,
            brake_down: full,
        }
    }
}

impl Calibration {
    pub fn is_usable(&self) -> bool {
        let travels = [
            (self.centre, self.left),
            (self.centre, self.right),
            (self.throttle_up, self.throttle_down),
            (self.brake_up, self.brake_down),
        ];
        travels.iter().all(|(from, to)| from.abs_diff(*to) >= MIN_TRAVEL)
            && (self.left < self.centre) != (self.right < self.centre)
    }

    pub fn input(&self, axes: Axes, dead_zone_percent: u8) -> Input {
        // The input rises from nothing at the dead zone's edge, with no jump.
        let along = |raw: u16, from: u16, to: u16, full: i32| {
            let travel = i32::from(from.abs_diff(to));
            let moved = (i32::from(raw) - i32::from(from)) * if to < from { -1 } else { 1 };
            let dead = travel * i32::from(dead_zone_percent) / 100;
            let live = (travel * (100 - END_ZONE_PERCENT) / 100 - dead).max(1);
            ((moved - dead).clamp(0, live) * full + live / 2) / live
        };
        let turned = |lock| along(axes.wheel, self.centre, lock, Input::FULL_STEER.into());
        let pedal = |raw, up, down| along(raw, up, down, Input::FULL_PEDAL.into()) as u8;
        Input::new(
            (turned(self.left) - turned(self.right)) as i8,
            pedal(axes.throttle, self.throttle_up, self.throttle_down),
            pedal(axes.brake, self.brake_up, self.brake_down),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A wheel that is wired backwards and off centre, and a brake that falls when pressed.
    const WORN: Calibration = Calibration {
        centre: 30_000,
        left: 50_000,
        right: 20_000,
        throttle_up: 10_000,
        throttle_down: 40_000,
        brake_up: 60_000,
        brake_down: 35_000,
    };

    fn input(wheel: u16, throttle: u16, brake: u16) -> Input {
        WORN.input(Axes { wheel, throttle, brake }, 5)
    }

    #[test]
    fn controls_reach_their_ends_whichever_way_they_run() {
        assert_eq!(input(49_700, 39_500, 60_000), Input::new(127, 63, 0));
        assert_eq!(input(0, 0, 0), Input::new(-127, 0, 63));
        assert_eq!(input(40_300, 10_000, 65_535), Input::new(64, 0, 0));
    }

    #[test]
    fn the_dead_zone_hides_a_tremor_and_leaves_no_step() {
        assert_eq!(input(30_990, 11_400, 58_800), Input::default());
        assert_eq!(input(29_510, 9_000, 61_000), Input::default());
        let steers: Vec<i8> = (0..=u16::MAX).map(|wheel| input(wheel, 0, 0).steer()).collect();
        assert!(steers.windows(2).all(|pair| (0..=1).contains(&(pair[1] - pair[0]))));
    }

    #[test]
    fn a_control_that_did_not_move_is_refused() {
        assert!(WORN.is_usable() && Calibration::default().is_usable());
        assert!(!Calibration { brake_down: 59_000, ..WORN }.is_usable());
        assert!(!Calibration { right: 45_000, ..WORN }.is_usable());
    }
}
