//! What differs from one run to the next. The fault simulator has its own version of this file.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

/// The system's date.
pub(crate) fn since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or(Duration::ZERO)
}

/// A seed that need not be secret.
pub(crate) fn fresh_seed() -> u32 {
    RandomState::new().hash_one(0) as u32
}
