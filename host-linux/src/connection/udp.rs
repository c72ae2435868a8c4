//! The socket of the UDP lane.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::UdpSocket;

pub(super) enum Udp {
    /// Read by the connection's task. It is not connected, so that it outlives a change of this
    /// machine's address; the seal tells the relay's packets from others.
    Watched(UdpSocket),
    /// Read only when the user asks, which wakes no task. That is what lets one core run the
    /// clients of hundreds of rooms.
    Polled(std::net::UdpSocket),
}

impl Udp {
    /// Without a socket, datagrams go by the reliable link.
    pub async fn bind(relay: IpAddr, is_polled: bool) -> Option<Self> {
        let local: IpAddr = match relay {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let local = SocketAddr::new(local, 0);
        let bound = async {
            if is_polled {
                let socket = std::net::UdpSocket::bind(local)?;
                return socket.set_nonblocking(true).map(|()| Self::Polled(socket));
            }
            let socket = UdpSocket::bind(local).await?;
            // Sends never wait, and would fail until the runtime has seen the socket ready once.
            socket.writable().await.map(|()| Self::Watched(socket))
        };
        bound.await.inspect_err(|error| tracing::warn!(%error, "no UDP socket")).ok()
    }

    /// Call this once, before the first `send`, with the address that it will be given.
    pub fn aim(&self, to: SocketAddr) {
        if let Self::Polled(socket) = self {
            // If this fails so does every send, and the lane stays down.
            _ = socket.connect(to);
        }
    }

    pub fn send(&self, packet: &[u8], to: SocketAddr) -> io::Result<usize> {
        match self {
            Self::Watched(socket) => socket.try_send_to(packet, to),
            Self::Polled(socket) => socket.send(packet),
        }
    }
}
