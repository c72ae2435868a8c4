//! Multiplayer top-down racing: the tokio library and the command line.

pub mod connection;
