//! Where a vehicle is and how it moves.

use core::fmt;
use core::time::Duration;

use crate::net::Instant;

/// Room for a world that has its origin at the centre of the Earth.
const MAX_POS_M: f64 = 1e8;
/// In m/s or rad/s. Far above any vehicle, so only a physics blow-up reaches it.
const MAX_RATE: f64 = 1e5;
/// A quaternion's squared length is in this range. That admits one written with a single decimal.
const UNIT: core::ops::RangeInclusive<f64> = 0.9..=1.1;
/// In m/s or rad/s. A car of springs trembles a little when parked.
const RESTING_RATE: f64 = 0.05;

/// A vehicle's place and motion, all in the world's frame, with z up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    /// Metres.
    pub pos: [f64; 3],
    /// A unit quaternion: x, y, z, w.
    pub rot: [f64; 4],
    /// Metres a second.
    pub vel: [f64; 3],
    /// Radians a second about each axis, by the right-hand rule.
    pub ang_vel: [f64; 3],
}

impl Default for Pose {
    /// At rest at the origin, not turned.
    fn default() -> Self {
        Self { pos: [0.0; 3], rot: [0.0, 0.0, 0.0, 1.0], vel: [0.0; 3], ang_vel: [0.0; 3] }
    }
}

impl Pose {
    /// Names the first thing that is wrong with the pose.
    pub fn check(&self) -> Result<(), PoseError> {
        for (field, values, limit) in [
            ("pos", &self.pos[..], MAX_POS_M),
            ("rot", &self.rot[..], f64::MAX),
            ("vel", &self.vel[..], MAX_RATE),
            ("ang_vel", &self.ang_vel[..], MAX_RATE),
        ] {
            if values.iter().any(|value| !value.is_finite()) {
                return Err(PoseError::NotFinite { field });
            }
            if values.iter().any(|value| value.abs() > limit) {
                return Err(PoseError::OutOfRange { field, limit });
            }
        }
        let squared_length: f64 = self.rot.iter().map(|part| part * part).sum();
        if UNIT.contains(&squared_length) { Ok(()) } else { Err(PoseError::NotUnit) }
    }

    /// Whether the pose stays true as time passes.
    pub(super) fn is_at_rest(&self) -> bool {
        self.vel.iter().chain(&self.ang_vel).all(|rate| rate.abs() < RESTING_RATE)
    }
}

/// What is wrong with a [`Pose`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum PoseError {
    /// A number is infinite or NaN.
    NotFinite {
        /// `pos`, `rot`, `vel` or `ang_vel`.
        field: &'static str,
    },
    /// A number is too large.
    OutOfRange {
        /// `pos`, `vel` or `ang_vel`.
        field: &'static str,
        /// The most that it may be, either way.
        limit: f64,
    },
    /// `rot` does not have a length of 1.
    NotUnit,
}

impl fmt::Display for PoseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFinite { field } => {
                write!(f, "`{field}` has a number that is infinite or NaN; send finite numbers")
            }
            Self::OutOfRange { field, limit } => write!(
                f,
                "`{field}` has a number beyond ±{limit}; the units are metres, radians and seconds"
            ),
            Self::NotUnit => f.write_str(
                "`rot` is not a unit quaternion; send x, y, z, w with a length of 1, such as [0, 0, 0, 1]",
            ),
        }
    }
}

impl core::error::Error for PoseError {}

/// A pose on its way between machines. Values are absolute, and one that is left out has not changed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PoseUpdate {
    /// When it was sent, on the sender's clock. Whole milliseconds are fine enough.
    pub time: Instant,
    /// How old the pose was by then. It is zero unless a moving pose is being repeated.
    pub age: Duration,
    /// See [`Pose::pos`].
    pub pos: Option<[f64; 3]>,
    /// See [`Pose::rot`].
    pub rot: Option<[f64; 4]>,
    /// See [`Pose::vel`].
    pub vel: Option<[f64; 3]>,
    /// See [`Pose::ang_vel`].
    pub ang_vel: Option<[f64; 3]>,
}

impl PoseUpdate {
    /// The whole pose, with what is left out taken from `earlier`. `None` if neither has some field.
    pub fn merged(&self, earlier: Option<&Pose>) -> Option<Pose> {
        Some(Pose {
            pos: self.pos.or(earlier.map(|pose| pose.pos))?,
            rot: self.rot.or(earlier.map(|pose| pose.rot))?,
            vel: self.vel.or(earlier.map(|pose| pose.vel))?,
            ang_vel: self.ang_vel.or(earlier.map(|pose| pose.ang_vel))?,
        })
    }
}
