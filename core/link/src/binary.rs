//! Member numbers, and the binary frames that are addressed by them.

use core::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::Error;
use crate::limits::BINARY_HEADER_BYTES;

// JSON never begins with a control character, so one byte tells the two apart.
const RELIABLE_TAG: u8 = 1;
const DROPPABLE_TAG: u8 = 2;

const OTHERS: u16 = 0xffff;
/// The peer of a lane's own probes.
pub(crate) const PROBE: u16 = 0xfffe;

/// A member's number in its room. It stays the same when the member resumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct MemberId(u16);

impl MemberId {
    /// The lowest number.
    pub const MIN: Self = Self(0);

    /// The member with this number; `None` for the two highest, which the wire format keeps.
    pub const fn new(number: u16) -> Option<Self> {
        if number < PROBE { Some(Self(number)) } else { None }
    }

    /// The number itself.
    pub const fn get(self) -> u16 {
        self.0
    }
}

impl fmt::Display for MemberId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> Deserialize<'de> for MemberId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(u16::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("a member number is at most 65533"))
    }
}

/// On the way to the relay, whom a payload is for; on the way from it, who sent it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// One member. A payload that a member addresses to itself is dropped.
    Member(MemberId),
    /// Everyone in the room but the sender, the referee included.
    Others,
}

impl Peer {
    pub(crate) fn to_wire(self) -> u16 {
        match self {
            Self::Member(member) => member.0,
            Self::Others => OTHERS,
        }
    }

    /// `None` for [`PROBE`].
    pub(crate) fn from_wire(number: u16) -> Option<Self> {
        if number == OTHERS { Some(Self::Others) } else { MemberId::new(number).map(Self::Member) }
    }
}

impl From<MemberId> for Peer {
    fn from(member: MemberId) -> Self {
        Self::Member(member)
    }
}

/// What is promised about a payload's arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Once and in order, for as long as both members' connections last.
    Reliable,
    /// At most once, in any order.
    Droppable,
}

/// A binary frame: opaque bytes for, or from, other members of the room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binary<'a> {
    /// Reliable, or a datagram that travels on the reliable link.
    pub delivery: Delivery,
    /// The recipient or the sender.
    pub peer: Peer,
    /// The bytes, which may be none.
    pub payload: &'a [u8],
}

impl<'a> Binary<'a> {
    /// Whether a frame's payload is binary and not JSON.
    pub fn is_binary(frame: &[u8]) -> bool {
        matches!(frame, [RELIABLE_TAG | DROPPABLE_TAG, ..])
    }

    /// Reads the payload of a frame.
    pub fn parse(frame: &'a [u8]) -> Result<Self, Error> {
        let (&[tag, low, high], payload) = frame.split_first_chunk().ok_or(Error::BadBinary)?;
        let delivery = match tag {
            RELIABLE_TAG => Delivery::Reliable,
            DROPPABLE_TAG => Delivery::Droppable,
            _ => return Err(Error::BadBinary),
        };
        let peer = Peer::from_wire(u16::from_le_bytes([low, high])).ok_or(Error::BadBinary)?;
        Ok(Self { delivery, peer, payload })
    }

    /// The bytes that go before [`payload`](Self::payload) in the frame.
    pub fn header(&self) -> [u8; BINARY_HEADER_BYTES] {
        let [low, high] = self.peer.to_wire().to_le_bytes();
        match self.delivery {
            Delivery::Reliable => [RELIABLE_TAG, low, high],
            Delivery::Droppable => [DROPPABLE_TAG, low, high],
        }
    }
}
