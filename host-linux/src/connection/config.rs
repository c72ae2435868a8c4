//! A connection's settings, and why it may not come about.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

use minirace_link::{Identity, PROTOCOL_VERSION};

use super::Entry;
use super::limits::MAX_REFUSAL_CHARS;
use crate::text::printable;

/// A connection's settings.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// Ways to the same relay, best first.
    pub entries: Vec<Entry>,
    /// The name that rosters show; at most 64 bytes.
    pub name: String,
    /// The token, for a relay that requires one.
    pub token: Option<String>,
    /// A PEM file of certificate authorities to trust for `wss://`, beside the public ones.
    pub ca_file: Option<PathBuf>,
    /// Whether this client referees the race rooms that it makes on a plain relay; off by default.
    #[doc(hidden)]
    pub can_referee: bool,
    /// Whether datagrams go by UDP where that works; on by default.
    pub udp: bool,
    /// Where to send UDP instead of to the relay's own address and port, such as to a proxy.
    pub udp_address: Option<SocketAddr>,
    /// An earlier connection's [`ticket`](super::Connection::ticket), whose place to take back. If
    /// that works, the first [`State::Connected`](super::State) says `resumed` and a roster follows.
    /// A launcher that so finds itself a room's referee closes the room, whose race is lost.
    pub resume: Option<String>,
    /// Whether datagrams wait in the socket for `poll_udp`, and are not events.
    pub(crate) polls_udp: bool,
}

impl Config {
    /// The defaults, with these entries and this name.
    pub fn new(entries: Vec<Entry>, name: impl Into<String>) -> Self {
        let name = name.into();
        Self {
            entries,
            name,
            token: None,
            ca_file: None,
            can_referee: false,
            udp: true,
            udp_address: None,
            resume: None,
            polls_udp: false,
        }
    }

    pub(super) fn identity(&self) -> Identity<'_> {
        let mut identity = Identity::new(&self.name);
        identity.token = self.token.as_deref();
        identity.can_referee = self.can_referee;
        identity.udp = self.udp;
        identity
    }

    pub(crate) fn validate(&self) -> Result<(), ConnectError> {
        if self.entries.is_empty() {
            let text = "no relay is named; give an entry such as tcp://HOST:7777";
            return Err(ConnectError::Setting(text.to_owned()));
        }
        self.identity().validate().map_err(|error| ConnectError::Setting(error.to_string()))
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("entries", &self.entries)
            .field("name", &self.name)
            .field("token", &self.token.as_ref().map(|_| ".."))
            .field("ca_file", &self.ca_file)
            .field("can_referee", &self.can_referee)
            .field("udp", &self.udp)
            .field("udp_address", &self.udp_address)
            .finish_non_exhaustive()
    }
}

/// Why there is no connection. Each message says what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// An entry or another setting is wrong.
    #[error("{0}")]
    Setting(String),
    /// No entry led to a relay that would take the client now; this lists each with its cause.
    #[error(
        "cannot reach the relay ({0}); check the address and port, and that `minirace serve` or \
         `minirace relay` is running there"
    )]
    Unreachable(String),
    /// The relay refused the client, and would again.
    #[error("the relay refused the connection: {message}; {}", advice(code))]
    #[non_exhaustive]
    Refused {
        /// The relay's code, such as `bad_version` or `bad_token`.
        code: String,
        /// The relay's explanation, safe to print.
        message: String,
    },
}

impl ConnectError {
    pub(super) fn refused(code: &str, message: &str) -> Self {
        Self::Refused { code: excerpt(code), message: excerpt(message) }
    }
}

/// As much of the relay's text as is shown.
pub(super) fn excerpt(text: &str) -> String {
    printable(text).chars().take(MAX_REFUSAL_CHARS).collect()
}

fn advice(code: &str) -> String {
    match code {
        "bad_version" => format!(
            "this program speaks version {PROTOCOL_VERSION}, so update whichever of the two is older"
        ),
        "bad_token" => "ask the relay's operator for the token, and connect with it".to_owned(),
        "replaced" => "stop the other client before starting this one again".to_owned(),
        _ => "check that this program and the relay are both up to date".to_owned(),
    }
}
