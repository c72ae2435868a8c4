//! The client behind a reverse proxy.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;

use crate::Network;
use crate::address::is_within;

/// Where a request comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The socket's own peer.
    Direct,
    /// This client, by the word of trusted proxies.
    Forwarded(IpAddr),
    /// Someone behind the peer, which is not trusted or does not say who.
    Unknown,
}

/// Each proxy appends its own peer to `X-Forwarded-For`, so the list is read from its end, for as
/// long as its writers are trusted. A client can write anything before that.
pub(super) fn source(headers: &HeaderMap, peer: IpAddr, trusted: &[Network]) -> Source {
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let mut source = Source::Direct;
    for hop in hops {
        let writer = if let Source::Forwarded(ip) = source { ip } else { peer };
        match (is_within(trusted, writer).then(|| parse(hop)).flatten(), source) {
            (Some(ip), _) => source = Source::Forwarded(ip),
            (None, Source::Direct) => return Source::Unknown,
            (None, _) => break,
        }
    }
    source
}

fn parse(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse().map(|with_port: SocketAddr| with_port.ip())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(peer: &str, lines: &[&str]) -> Source {
        let name = || "x-forwarded-for".parse().unwrap();
        let headers = lines.iter().map(|line| (name(), line.parse().unwrap())).collect();
        source(&headers, peer.parse().unwrap(), &["10.0.0.0/8".parse().unwrap()])
    }

    #[test]
    fn only_what_trusted_proxies_wrote_is_believed() {
        let client = Source::Forwarded([192, 0, 2, 1].into());
        assert_eq!(of("10.0.0.1", &[]), Source::Direct);
        assert_eq!(of("10.0.0.1", &["192.0.2.1:50000"]), client);
        assert_eq!(of("10.0.0.1", &["10.9.9.9, 192.0.2.1, 10.0.0.2"]), client);
        assert_eq!(of("10.0.0.1", &["nonsense, 192.0.2.9", "192.0.2.1"]), client);
        assert_eq!(of("10.0.0.1", &["192.0.2.1, unknown"]), Source::Unknown);
        assert_eq!(of("192.0.2.1", &["10.0.0.1"]), Source::Unknown);
    }
}
