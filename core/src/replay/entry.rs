//! What a replay holds after its track.

use heapless::Vec;
use serde::{Deserialize, Serialize};

use crate::math::Checksum;
use crate::world::{Inputs, MAX_CARS, RaceTime, Standing, World};

/// One item of a replay, as it is stored. Only the inputs are taken on trust.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry<'a> {
    /// The next tick.
    Tick {
        /// The inputs of its step.
        inputs: Inputs,
        /// The low byte of the world's checksum after it.
        check: u8,
    },
    /// The world after the latest tick, as [`World::write_keyframe`] gives it.
    Keyframe(&'a [u8]),
    /// The last entry of a complete replay.
    Results(Results),
}

impl Entry<'_> {
    /// The tick in which `inputs` led to `world`.
    pub fn tick(world: &World, inputs: &Inputs) -> Self {
        Self::Tick { inputs: *inputs, check: check_of(world) }
    }
}

pub(super) fn check_of(world: &World) -> u8 {
    world.checksum().to_bits() as u8
}

/// What a replay claims for one car.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placing {
    /// The car's id.
    pub car: u32,
    /// Laps completed.
    pub laps: u32,
    /// Whether it did them all.
    pub finished: bool,
    /// Its race time, if it finished.
    pub time: Option<RaceTime>,
    /// How often it was put back on the track.
    pub resets: u32,
}

impl From<Standing> for Placing {
    fn from(Standing { seat, car, .. }: Standing) -> Self {
        Self {
            car: seat.car_id(),
            laps: car.laps().into(),
            finished: car.finish_time().is_some(),
            time: car.finish_time(),
            resets: car.resets().into(),
        }
    }
}

/// How a replay claims that its race ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Results {
    checksum: Checksum,
    standings: Vec<Placing, MAX_CARS>,
}

impl Results {
    /// The checksum, the count, and four numbers and two flags for each car.
    pub(super) const MAX_BYTES: usize = 9 + MAX_CARS * 22;

    /// The results in a race's last world.
    pub fn of(world: &World) -> Self {
        Self {
            checksum: world.checksum(),
            standings: world.standings().map(Placing::from).collect(),
        }
    }

    /// Results as they are claimed; `None` with more than [`MAX_CARS`] standings.
    pub fn new(checksum: Checksum, standings: &[Placing]) -> Option<Self> {
        Some(Self { checksum, standings: Vec::from_slice(standings).ok()? })
    }

    pub(super) fn parse(payload: &[u8]) -> Option<Self> {
        let (results, rest) = postcard::take_from_bytes(payload).ok()?;
        rest.is_empty().then_some(results)
    }

    /// The checksum of the last world.
    pub fn checksum(&self) -> Checksum {
        self.checksum
    }

    /// Best first.
    pub fn standings(&self) -> &[Placing] {
        &self.standings
    }
}
