//! The entry for sealed datagrams.

use std::sync::Arc;

use minirace_link::limits::MAX_DATAGRAM_BYTES;
use tokio::net::UdpSocket;

use crate::hub::Hub;

pub(crate) async fn serve(hub: Arc<Hub>, socket: Arc<UdpSocket>) {
    // One byte over, so that a packet that is too long is not mistaken for one that fits.
    let mut buffer = [0; MAX_DATAGRAM_BYTES + 1];
    loop {
        match socket.recv_from(&mut buffer).await {
            Ok((len, source)) => {
                hub.call(|board, now_ms| board.handle_datagram(now_ms, source, &mut buffer[..len]));
            }
            // Windows reports one packet's trouble here; the socket itself is sound.
            Err(error) => tracing::debug!(%error, "UDP packet not received"),
        }
    }
}
