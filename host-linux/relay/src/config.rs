//! A relay's settings.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::time::Duration;

use minirace_link::limits::MAX_TOKEN_BYTES;

use crate::limits::{MAX_GRACE, TIMEOUT};
use crate::{Origin, StartError};

/// A relay's settings. Start from [`Config::default`] or [`Config::any_port`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// The address to listen on; loopback by default.
    pub bind: IpAddr,
    /// The port for frames over TCP; 7777 by default, and 0 for any.
    pub tcp_port: u16,
    /// The port for WebSockets at `/relay-ws`; 7788 by default, and 0 for any.
    pub http_port: u16,
    /// The port for UDP lanes; 7777 by default, and 0 for any.
    pub udp_port: u16,
    /// The silence after which a connection counts as lost: 0.1 s to 1 h, and 15 s by default.
    pub timeout: Duration,
    /// How long a lost member's place is held: up to 24 h, and 30 s by default.
    pub grace: Duration,
    /// The token that every `hello` must carry, if any.
    pub token: Option<String>,
    /// Pages, other than the relay's own, that may open a WebSocket.
    pub allowed_origins: Vec<Origin>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            bind: Ipv4Addr::LOCALHOST.into(),
            tcp_port: 7777,
            http_port: 7788,
            udp_port: 7777,
            timeout: Duration::from_secs(15),
            grace: Duration::from_secs(30),
            token: None,
            allowed_origins: Vec::new(),
        }
    }
}

impl Config {
    /// The defaults, on whichever ports are free.
    pub fn any_port() -> Self {
        Self { tcp_port: 0, http_port: 0, udp_port: 0, ..Self::default() }
    }

    pub(crate) fn validate(&self) -> Result<(), StartError> {
        let token_len = self.token.as_ref().map_or(1, String::len);
        let problem = if !TIMEOUT.contains(&self.timeout) {
            let (least, most) = (TIMEOUT.start(), TIMEOUT.end());
            format!("the timeout is {:?}; it must be from {least:?} to {most:?}", self.timeout)
        } else if self.grace > MAX_GRACE {
            format!("the grace period is {:?}; it must be at most {MAX_GRACE:?}", self.grace)
        } else if !(1..=MAX_TOKEN_BYTES).contains(&token_len) {
            format!("the token has {token_len} bytes; it must have 1 to {MAX_TOKEN_BYTES}")
        } else {
            return Ok(());
        };
        Err(StartError::Setting(problem))
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("bind", &self.bind)
            .field("tcp_port", &self.tcp_port)
            .field("http_port", &self.http_port)
            .field("udp_port", &self.udp_port)
            .field("timeout", &self.timeout)
            .field("grace", &self.grace)
            .field("token", &self.token.as_ref().map(|_| ".."))
            .finish()
    }
}

/// The ports that a relay has bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ports {
    /// Frames over TCP.
    pub tcp: u16,
    /// WebSockets.
    pub http: u16,
    /// UDP lanes.
    pub udp: u16,
}
