//! Imports and compiles tracks for minirace.

mod error;
mod import;
mod layout;
mod limits;

pub use error::TrackError;
