//! Deterministic racing.
#![cfg_attr(not(test), no_std)]

mod bot;
mod car;
mod collision;
mod math;
pub mod track;
mod world;

pub use bot::{Bot, DriverStyle};
pub use car::{CarClass, CarSpec, Input, Motion, TickRate};
pub use math::{Angle, Checksum, Scalar, Vec2, hash_bytes};
pub use track::{Track, TrackData};
pub use world::{
    Car, CarStatus, Event, Events, Hit, Inputs, KeyframeError, MAX_CARS, MAX_KEYFRAME_BYTES,
    RaceSetup, RaceTime, SIMULATION_VERSION, Seat, SetupError, Standing, Tick, World, step,
};
