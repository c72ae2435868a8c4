//! The page's engine: the launcher's session and the relay's handshake, for one WebSocket.
//!
//! **Internal to minirace**: any release may change it.
//!
//! The page supplies the socket and the clock, and makes a new [`Engine`] for each connection. What
//! comes out for it is what a game reads on the bridge, and two more: `ticket`, to bring to the next
//! engine, and `redirect`, when its room is on another node.
//!
//! `minirace` builds and embeds this with its `wasm` feature.

mod engine;
#[cfg(target_arch = "wasm32")]
mod exports;
#[cfg(test)]
mod tests;

pub use engine::{Engine, Output};
