//! One lap as a trail of poses. It is in no world, so it touches nothing, and it outlives the
//! version of the simulation that drove it.

use core::fmt;

use super::head::MAX_LABEL_BYTES;
use super::playback::between;
use super::{Mismatch, Replay};
use crate::car::{Motion, TickRate};
use crate::collision::MAX_SPEED_MPS;
use crate::math::{Angle, Checksum, Hasher, Scalar, Vec2, hash_bytes};
use crate::track::{MAX_COORDINATE_M, Track};
use crate::world::{RaceTime, Seat, World};

const MAGIC: &[u8; 4] = b"MRGH";
const FORMAT_VERSION: u32 = 1;
/// The magic, the version, the track's hash, the tick rate, the car's size and the driver's name.
const HEAD_BYTES: usize = 28 + MAX_LABEL_BYTES;
const POSE_BYTES: usize = 16;
/// The lap's start and its time.
const TAIL_BYTES: usize = 8;
/// An hour, which is 3.5 MB.
const MAX_LAP: RaceTime = RaceTime::from_bits(3600 * RaceTime::PER_SECOND);

/// Why there is no ghost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum GhostError {
    /// The bytes do not start as a ghost does.
    NotAGhost,
    /// The format has this version, which this library does not read.
    Version(u32),
    /// The bytes are cut short or changed.
    Damaged,
    /// That car did not complete that lap, or took over an hour.
    NoSuchLap,
    /// The replay does not verify.
    Mismatch(Mismatch),
}

impl fmt::Display for GhostError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAGhost => write!(f, "this is not a ghost"),
            Self::Version(found) => {
                write!(f, "the ghost has format version {found}; it needs a newer minirace")
            }
            Self::Damaged => write!(f, "the ghost is cut short or damaged; copy it again"),
            Self::NoSuchLap => {
                write!(f, "that car did not complete that lap within an hour; choose another")
            }
            Self::Mismatch(mismatch) => write!(f, "the replay does not verify: {mismatch}"),
        }
    }
}

impl core::error::Error for GhostError {}

/// A ghost as a driver sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct GhostView {
    /// Where it was at this time of its lap. It waits at the line once its lap is done.
    pub motion: Motion,
    /// How much later than the ghost the driver has come this far; negative when ahead.
    pub gap_ms: i32,
}

/// The bytes of a ghost, checked once and read in place.
#[derive(Clone)]
pub struct Ghost<B> {
    bytes: B,
}

/// The little-endian word with this index.
fn word(bytes: &[u8], index: usize) -> u32 {
    bytes.as_chunks().0.get(index).copied().map_or(0, u32::from_le_bytes)
}

fn point(bytes: &[u8], index: usize) -> Vec2 {
    let [x, y] = [index, index + 1].map(|index| Scalar::from_bits(word(bytes, index) as i32));
    Vec2::new(x, y)
}

/// Millimetres from the start of the lap that follows `laps_done`.
fn into_lap_mm(world: &World, track: &Track<'_>, seat: Seat, laps_done: u8) -> i32 {
    let done_mm = (i64::from(laps_done) * i64::from(track.length_m().to_bits()) * 1000) >> 16;
    (world.progress_mm(track, seat) - done_mm).clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

impl<B: AsRef<[u8]>> Replay<B> {
    /// Verifies the race, and writes lap `lap` (from 1) of the car in `seat` as a [`Ghost`]. After
    /// an error, what was appended is of no use.
    pub fn write_ghost(
        &self,
        seat: Seat,
        lap: u8,
        append: &mut impl FnMut(&[u8]),
    ) -> Result<(), GhostError> {
        let laps_done = lap.checked_sub(1).ok_or(GhostError::NoSuchLap)?;
        self.grid().car(seat).ok_or(GhostError::NoSuchLap)?;
        let (mut hasher, mut length) = (Hasher::new(), 0);
        let mut put = |words: &[u32]| {
            for &word in words {
                append(&word.to_le_bytes());
                hasher.word(word);
                length += 4;
            }
        };
        put(&self.ghost_head(seat));

        let (track, per_tick) = (self.track(), RaceTime::PER_SECOND / self.setup().tick_rate.hz());
        // The lap starts within a tick, so its trail starts with the tick before.
        let (mut earlier, mut start, mut time) = (None::<[u32; 4]>, None, None);
        let mut furthest_mm = i32::MIN;
        let visit = |world: &World, _: &[_]| {
            let car = &world.cars()[seat.index()];
            let (Motion { pos, heading, .. }, now) = (car.motion, world.tick().get() * per_tick);
            let mm = into_lap_mm(world, &track, seat, laps_done);
            let pose = |mm| [pos.x.to_bits(), pos.y.to_bits(), heading.to_bits() as i32, mm];
            if car.laps < laps_done {
                earlier = Some(pose(mm.min(0)).map(|value| value as u32));
            } else if time.is_none() {
                let began = car.lap_start.to_bits();
                let (first, _) = *start.get_or_insert_with(|| {
                    let first = now - earlier.map_or(0, |_| per_tick);
                    earlier.into_iter().for_each(|words| put(&words));
                    furthest_mm = earlier.map_or(i32::MIN, |words| words[3] as i32);
                    (first, began.saturating_sub(first))
                });
                if now - first <= MAX_LAP.to_bits() {
                    furthest_mm = furthest_mm.max(mm);
                    put(&pose(furthest_mm).map(|value| value as u32));
                    time = (car.laps == lap).then_some(car.last_lap);
                }
            }
        };
        self.verify_with(visit).map_err(GhostError::Mismatch)?;
        let ((_, offset), time) = start.zip(time).ok_or(GhostError::NoSuchLap)?;
        put(&[offset, time.to_bits()]);
        hasher.word(length);
        append(&hasher.finish().to_bits().to_le_bytes());
        Ok(())
    }

    fn ghost_head(&self, seat: Seat) -> [u32; HEAD_BYTES / 4] {
        let (hash, size) = (self.track().hash().to_bits(), self.grid().car_size_m(seat));
        let numbers = [
            u32::from_le_bytes(*MAGIC),
            FORMAT_VERSION,
            hash as u32,
            (hash >> 32) as u32,
            self.setup().tick_rate.hz(),
            size.x.to_bits() as u32,
            size.y.to_bits() as u32,
        ];
        let mut name = [0; MAX_LABEL_BYTES];
        let driver = self.labels().drivers[seat.index()];
        name.iter_mut().zip(driver.bytes()).for_each(|(slot, byte)| *slot = byte);
        core::array::from_fn(|index| {
            numbers.get(index).copied().unwrap_or_else(|| word(&name, index - numbers.len()))
        })
    }
}

impl<B: AsRef<[u8]>> Ghost<B> {
    /// Checks the hash and the range of every value.
    pub fn new(bytes: B) -> Result<Self, GhostError> {
        let file = bytes.as_ref();
        if !file.starts_with(MAGIC) {
            return Err(GhostError::NotAGhost);
        }
        let (hashed, hash) = file.split_last_chunk().ok_or(GhostError::Damaged)?;
        if word(file, 1) != FORMAT_VERSION {
            return Err(GhostError::Version(word(file, 1)));
        }
        let trail_bytes = hashed.len().saturating_sub(HEAD_BYTES + TAIL_BYTES);
        let is_whole = trail_bytes >= 2 * POSE_BYTES
            && trail_bytes.is_multiple_of(POSE_BYTES)
            && hash_bytes(hashed).to_bits() == u64::from_le_bytes(*hash);
        let ghost = Self { bytes };
        if is_whole && ghost.is_in_range() { Ok(ghost) } else { Err(GhostError::Damaged) }
    }

    fn is_in_range(&self) -> bool {
        let is_inside = |pose: &[u8; POSE_BYTES]| {
            let pos = point(pose, 0);
            pos.within(MAX_COORDINATE_M) == pos
        };
        TickRate::from_hz(self.hz()).is_some()
            && self.lap_time() <= MAX_LAP
            && self.start() <= self.per_tick()
            && self.poses().len() as u64 <= u64::from(MAX_LAP.to_bits() / self.per_tick()) + 1
            && self.poses().iter().all(is_inside)
    }

    /// All of the file.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The hash of the track that it drove.
    pub fn track_hash(&self) -> Checksum {
        let [low, high] = [2, 3].map(|index| u64::from(word(self.bytes(), index)));
        Checksum::from_bits(high << 32 | low)
    }

    /// Its length and width.
    pub fn size_m(&self) -> Vec2 {
        point(self.bytes(), 5)
    }

    /// Who drove it: a user's text, which may be empty.
    pub fn driver(&self) -> &str {
        let name = &self.bytes()[HEAD_BYTES - MAX_LABEL_BYTES..HEAD_BYTES];
        core::str::from_utf8(name).unwrap_or_default().trim_end_matches('\0')
    }

    /// The time of its lap.
    pub fn lap_time(&self) -> RaceTime {
        RaceTime::from_bits(word(&self.bytes()[self.tail_at()..], 1))
    }

    /// How long after the first pose the lap began.
    fn start(&self) -> u32 {
        word(&self.bytes()[self.tail_at()..], 0)
    }

    fn tail_at(&self) -> usize {
        self.bytes().len() - size_of::<Checksum>() - TAIL_BYTES
    }

    fn hz(&self) -> u32 {
        word(self.bytes(), 4)
    }

    fn per_tick(&self) -> u32 {
        RaceTime::PER_SECOND / self.hz()
    }

    /// At least two.
    fn poses(&self) -> &[[u8; POSE_BYTES]] {
        self.bytes()[HEAD_BYTES..self.tail_at()].as_chunks().0
    }

    /// The ghost against the car in `seat`, whose laps it starts with. `None` on another track,
    /// or if the race has no such car.
    pub fn against(&self, world: &World, track: &Track<'_>, seat: Seat) -> Option<GhostView> {
        let car = world.car(seat).filter(|_| track.hash() == self.track_hash())?;
        let (elapsed, ghost_took) = if car.finish_time().is_some() {
            (car.last_lap, self.lap_time().to_bits())
        } else {
            let now = RaceTime::within_step(world.tick(), Scalar::ONE, world.tick_rate());
            (now.since(car.lap_start), self.time_to(into_lap_mm(world, track, seat, car.laps)))
        };
        let gap = i64::from(elapsed.to_bits()) - i64::from(ghost_took);
        let gap_ms = (gap * 1000 / i64::from(RaceTime::PER_SECOND)) as i32;
        Some(GhostView { motion: self.motion_at(elapsed), gap_ms })
    }

    fn motion_at(&self, elapsed: RaceTime) -> Motion {
        let (poses, per_tick) = (self.poses(), self.per_tick());
        let time = self.start() + elapsed.min(self.lap_time()).to_bits();
        let index = ((time / per_tick) as usize).min(poses.len() - 2);
        let share = ((time - index as u32 * per_tick).min(per_tick) << 16) / per_tick;
        let [from, to] = [&poses[index], &poses[index + 1]].map(|pose| Motion {
            pos: point(pose, 0),
            heading: Angle::from_bits(word(pose, 2)),
            ..Motion::default()
        });
        // No car drives this far in a tick, so it was reset.
        let travel = to.pos - from.pos;
        if !travel.is_within(MAX_SPEED_MPS * 2 / self.hz() as i32) {
            return from;
        }
        let hz = if elapsed < self.lap_time() { self.hz() } else { 0 };
        let vel = travel * Scalar::from_int(hz as i16);
        Motion { vel, ..between(from, to, Scalar::from_bits(share as i32)) }
    }

    /// When in its lap the ghost first came this far.
    fn time_to(&self, into_lap_mm: i32) -> u32 {
        let (poses, per_tick) = (self.poses(), i64::from(self.per_tick()));
        let far = |pose: &[u8; POSE_BYTES]| i64::from(word(pose, 3) as i32);
        let goal = i64::from(into_lap_mm);
        let after = poses.partition_point(|pose| far(pose) < goal).clamp(1, poses.len() - 1);
        let (from, to) = (far(&poses[after - 1]), far(&poses[after]));
        let part = ((goal - from) * per_tick / (to - from).max(1)).clamp(0, per_tick);
        let time = (after as i64 - 1) * per_tick + part - i64::from(self.start());
        time.clamp(0, self.lap_time().to_bits().into()) as u32
    }
}
