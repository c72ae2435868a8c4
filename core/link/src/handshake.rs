//! The JSON of the handshake.

use core::fmt;

use serde::{Deserialize, Serialize};

use crate::json::{Message, Received, type_of};
use crate::limits::{MAX_HELLO_BYTES, MAX_ID_BYTES, MAX_NAME_BYTES, MAX_TOKEN_BYTES};
use crate::{Error, LaneKey, PROTOCOL_VERSION};

pub(crate) type Id = heapless::String<MAX_ID_BYTES>;

/// What a client says about itself in `hello`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Identity<'a> {
    /// The name that rosters show.
    pub name: &'a str,
    /// The token, for a relay that requires one.
    pub token: Option<&'a str>,
    /// Whether this client referees the race rooms that it makes on a plain relay.
    pub can_referee: bool,
    /// Whether to ask for a UDP lane.
    pub udp: bool,
}

impl<'a> Identity<'a> {
    /// A client with no token and no UDP lane, that cannot referee.
    pub const fn new(name: &'a str) -> Self {
        Self { name, token: None, can_referee: false, udp: false }
    }

    /// Checks the lengths of the name and the token.
    pub fn validate(&self) -> Result<(), Error> {
        if self.name.len() > MAX_NAME_BYTES {
            Err(Error::NameTooLong)
        } else if self.token.is_some_and(|token| token.len() > MAX_TOKEN_BYTES) {
            Err(Error::TokenTooLong)
        } else {
            Ok(())
        }
    }
}

impl fmt::Debug for Identity<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("name", &self.name).finish_non_exhaustive()
    }
}

#[derive(Serialize)]
struct Hello<'a> {
    version: u32,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resume: Option<&'a str>,
    binary: bool,
    confirm: bool,
    referee: bool,
    udp: bool,
}

pub(crate) fn write_hello<'b>(
    identity: &Identity<'_>,
    resume: Option<&str>,
    buffer: &'b mut [u8],
) -> Result<&'b [u8], Error> {
    identity.validate()?;
    let data = Hello {
        version: PROTOCOL_VERSION,
        name: identity.name,
        token: identity.token,
        resume,
        binary: true,
        confirm: true,
        referee: identity.can_referee,
        udp: identity.udp,
    };
    Message { kind: "hello", room: None, data }.write(buffer, MAX_HELLO_BYTES)
}

#[derive(Deserialize)]
pub(crate) struct Welcome<'a> {
    pub session: &'a str,
    pub resume: Id,
    pub resumed: bool,
    pub run: Id,
    pub timeout_ms: u32,
    #[serde(borrow)]
    pub udp: Option<LaneOffer<'a>>,
    #[serde(borrow)]
    pub node: Option<Node<'a>>,
}

/// The ways into one of several relays that share their rooms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Node<'a> {
    /// Its `tcp://` address, if it advertises one.
    pub tcp: Option<&'a str>,
    /// Its `ws://` or `wss://` address, path included, if it advertises one.
    pub ws: Option<&'a str>,
}

/// Where a message leads, if it is the relay's own `redirect`.
pub(crate) fn read_redirect(json: &str) -> Option<Node<'_>> {
    type_of(json).filter(|kind| *kind == "redirect")?;
    Received::parse(json).filter(|message| message.from.is_none()).map(|message| message.data)
}

#[derive(Deserialize)]
pub(crate) struct LaneOffer<'a> {
    pub port: u16,
    pub lane: u32,
    key: &'a str,
}

impl LaneOffer<'_> {
    pub fn key(&self) -> Result<LaneKey, Error> {
        let mut key = [0; 32];
        hex::decode_to_slice(self.key, &mut key).map_err(|_| Error::NotARelay)?;
        Ok(LaneKey(key))
    }
}

#[derive(Deserialize)]
pub(crate) struct Refusal<'a> {
    pub code: &'a str,
    pub message: &'a str,
}

pub(crate) enum Answer<'a> {
    Welcome(Welcome<'a>),
    Refusal(Refusal<'a>),
}

/// Reads the relay's answer to `hello`.
pub(crate) fn read_answer(json: &str) -> Result<Answer<'_>, Error> {
    let answer = match type_of(json) {
        Some("welcome") => Received::parse(json).map(|message| Answer::Welcome(message.data)),
        Some("error") => Received::parse(json).map(|message| Answer::Refusal(message.data)),
        _ => None,
    };
    answer.ok_or(Error::NotARelay)
}
