//! The changing part of a world: as bytes, and as a checksum.

use core::fmt;

use serde::{Deserialize, Serialize};

use super::{Car, MAX_CARS, Tick, World, in_range};
use crate::car::Motion;
use crate::math::{Checksum, Hasher, Random, Scalar};
use crate::track::Track;

/// Room for any keyframe. One of eight cars in mid-race takes about 400 bytes.
pub const MAX_KEYFRAME_BYTES: usize = 640;

/// Why bytes are not a keyframe of this race.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyframeError {
    /// The bytes are cut short, too long or not in the format.
    Malformed,
    /// A value is outside its range, or the number of cars is wrong.
    Range,
    /// The world does not match the checksum that came with it.
    Checksum,
}

impl fmt::Display for KeyframeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "the keyframe is cut short or not in the format",
            Self::Range => "the keyframe holds a value that this race cannot have",
            Self::Checksum => "the keyframe does not match its checksum",
        })
    }
}

impl core::error::Error for KeyframeError {}

#[derive(Serialize, Deserialize)]
struct Keyframe {
    tick: Tick,
    closing_tick: Option<Tick>,
    random: Random,
    cars: heapless::Vec<Car, MAX_CARS>,
    checksum: Checksum,
}

impl Car {
    /// Every field, as the checksum takes them. Naming them all makes a new one a compile error here.
    fn words(&self) -> [u32; 16] {
        let Self {
            motion: Motion { pos, vel, heading, spin },
            wheel,
            section,
            surface,
            status,
            gates_passed,
            to_gate,
            laps,
            lap_start,
            last_lap,
            best_lap,
            resets,
            collisions,
            wrong_way_ticks,
            out_of_bounds_ticks,
            ghost_ticks,
        } = *self;
        let bits = |value: Scalar| value.to_bits() as u32;
        [
            bits(pos.x),
            bits(pos.y),
            bits(vel.x),
            bits(vel.y),
            heading.to_bits(),
            bits(spin),
            bits(wheel),
            u32::from(section) | u32::from(surface) << 16 | (status as u32) << 24,
            gates_passed,
            bits(to_gate),
            laps.into(),
            lap_start.to_bits(),
            last_lap.to_bits(),
            best_lap.to_bits(),
            u32::from(resets) | u32::from(collisions) << 16,
            u32::from_le_bytes([wrong_way_ticks, out_of_bounds_ticks, ghost_ticks, 0]),
        ]
    }

    fn is_in_range(&self, track: &Track<'_>) -> bool {
        in_range(self.motion) == self.motion
            && self.wheel.within(Scalar::ONE) == self.wheel
            && u32::from(self.section) < track.section_count().max(1)
            && u32::from(self.surface) < track.header.surfaces
            && !self.to_gate.is_negative()
    }
}

impl World {
    /// A hash of everything that changes during a race.
    pub fn checksum(&self) -> Checksum {
        let mut hasher = Hasher::new();
        hasher.word(self.tick.get());
        hasher.word(self.closing_tick.map_or(0, Tick::get));
        hasher.word(self.random.state());
        for car in self.cars() {
            for word in car.words() {
                hasher.word(word);
            }
        }
        hasher.finish()
    }

    /// Writes everything that changes during a race, exactly, and returns the bytes.
    pub fn write_keyframe<'b>(&self, buffer: &'b mut [u8; MAX_KEYFRAME_BYTES]) -> &'b [u8] {
        let keyframe = Keyframe {
            tick: self.tick,
            closing_tick: self.closing_tick,
            random: self.random,
            cars: self.cars().iter().copied().collect(),
            checksum: self.checksum(),
        };
        // The buffer holds the longest form of every field.
        postcard::to_slice(&keyframe, buffer).map_or(&[], |bytes| bytes)
    }

    /// Becomes the world that wrote `keyframe`, which must be of the same race. On an error nothing changes.
    pub fn read_keyframe(
        &mut self,
        track: &Track<'_>,
        keyframe: &[u8],
    ) -> Result<(), KeyframeError> {
        let Ok((Keyframe { tick, closing_tick, random, cars, checksum }, [])) =
            postcard::take_from_bytes(keyframe)
        else {
            return Err(KeyframeError::Malformed);
        };
        if cars.len() != self.cars().len()
            || tick > Tick::LAST
            || !cars.iter().all(|car| car.is_in_range(track))
        {
            return Err(KeyframeError::Range);
        }
        let mut world = Self { tick, closing_tick, random, ..*self };
        world.cars[..cars.len()].copy_from_slice(&cars);
        if world.checksum() != checksum {
            return Err(KeyframeError::Checksum);
        }
        *self = world;
        Ok(())
    }
}
