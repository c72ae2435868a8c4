//! The bytes between a referee and its clients, which `docs/wire.md` specifies.
//!
//! A packet is one [`Message`] in postcard's encoding, followed for some by a tail.

mod bits;
mod input_runs;
mod messages;
mod room;
mod states;

#[cfg(test)]
mod tests;

pub(crate) use bits::{BitReader, BitWriter};
pub(crate) use input_runs::{RunReader, write_run};
pub(crate) use messages::{Ack, Confirm, Holding, Message, Slack, Status};
pub use room::{Occupant, Peer, Phase, Room, Settings};
pub(crate) use room::{Race, Start};
pub use states::Hud;
pub(crate) use states::{CarState, State};

/// Room for any packet of a referee. Only a piece of a track, on the reliable link, needs it all.
pub const MAX_PACKET_BYTES: usize = 4608;
/// Room for any packet of a client.
pub const MAX_CLIENT_PACKET_BYTES: usize = 128;
/// The largest packet sent as a datagram: 1,200 bytes, less room for the link's seal.
pub(crate) const MAX_DATAGRAM_BYTES: usize = 1150;
/// Bytes of a track in one packet, before compression.
pub(crate) const TRACK_PIECE_BYTES: usize = 4096;
