//! The entry for length-prefixed frames over TCP.

use std::future::ready;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, stream};
use minirace_link::Error;
use minirace_member::transport::FrameCodec;
use tokio::net::TcpStream;
use tokio_util::codec::{FramedRead, FramedWrite};

use crate::board::Entry;
use crate::hub::{Hub, Outbound};
use crate::limits::SOCKET_BUFFER_BYTES;
use crate::pump::{self, Inbound};

pub(crate) async fn serve(hub: Arc<Hub>, mut socket: TcpStream) {
    let (reader, writer) = socket.split();
    let frames = FramedRead::with_capacity(reader, FrameCodec::default(), SOCKET_BUFFER_BYTES);
    let source = frames.filter_map(|item| {
        ready(item.ok().map(|frame| match frame {
            Ok(frame) => Inbound::Frame(frame),
            // The stream is still in step, so this is refused like any other bad message.
            Err(Error::EmptyFrame) => Inbound::Frame(Bytes::new()),
            Err(error) => Inbound::Broken(error.into()),
        }))
    });
    let sink = FramedWrite::new(writer, FrameCodec::default()).with_flat_map(|outbound| {
        stream::iter(match outbound {
            Outbound::Frame(frame) => Some(io::Result::Ok(frame)),
            Outbound::Ping => None,
        })
    });
    pump::run(&hub, Entry::Tcp, source, sink).await;
}
