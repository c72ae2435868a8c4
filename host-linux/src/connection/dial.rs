//! Opening an entry, as a stream and a sink of payloads.

use std::future::ready;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;

use futures_util::{Sink, SinkExt, Stream, StreamExt};
use minirace_link::limits::MAX_FRAME_BYTES;
use minirace_link::{Binary, Error};
use minirace_member::Bytes;
use minirace_member::transport::FrameCodec;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_util::codec::{FramedRead, FramedWrite};

use super::Entry;
use super::entry::Scheme;
use super::limits::{OUTBOX_BYTES, SOCKET_BUFFER_BYTES};

pub(super) type Source = Pin<Box<dyn Stream<Item = io::Result<Bytes>> + Send>>;
pub(super) type Drain = Pin<Box<dyn Sink<Bytes, Error = io::Error> + Send>>;

/// An open entry, before `hello`.
pub(super) struct Socket {
    pub source: Source,
    pub drain: Drain,
    pub peer: SocketAddr,
}

pub(super) async fn dial(entry: &Entry) -> io::Result<Socket> {
    let stream = TcpStream::connect((entry.host.as_str(), entry.port)).await?;
    stream.set_nodelay(true)?;
    let peer = stream.peer_addr()?;
    let (source, drain) = match entry.scheme {
        Scheme::Tcp => frames(stream),
        Scheme::WebSocket => websocket(entry, stream).await?,
        Scheme::SecureWebSocket => {
            let name = ServerName::try_from(entry.host.clone()).map_err(io::Error::other)?;
            websocket(entry, tls()?.connect(name, stream).await?).await?
        }
    };
    Ok(Socket { source, drain, peer })
}

fn frames(stream: TcpStream) -> (Source, Drain) {
    let (reader, writer) = stream.into_split();
    let source = FramedRead::with_capacity(reader, FrameCodec::default(), SOCKET_BUFFER_BYTES)
        .map(|frame| frame?.map_err(|_| io::Error::other(Error::NotARelay)));
    (Box::pin(source), Box::pin(FramedWrite::new(writer, FrameCodec::default())))
}

async fn websocket<S>(entry: &Entry, stream: S) -> io::Result<(Source, Drain)>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let config = WebSocketConfig::default()
        .read_buffer_size(SOCKET_BUFFER_BYTES)
        .write_buffer_size(SOCKET_BUFFER_BYTES)
        .max_write_buffer_size(OUTBOX_BYTES)
        .max_message_size(Some(MAX_FRAME_BYTES))
        .max_frame_size(Some(MAX_FRAME_BYTES));
    let (socket, _) =
        tokio_tungstenite::client_async_with_config(entry.to_string(), stream, Some(config))
            .await
            .map_err(io::Error::other)?;
    let (sink, messages) = socket.split();
    let source = messages.filter_map(|message| {
        ready(match message {
            Ok(message @ (Message::Text(_) | Message::Binary(_))) => Some(Ok(message.into_data())),
            Ok(_) => None,
            Err(error) => Some(Err(io::Error::other(error))),
        })
    });
    let drain = sink.sink_map_err(io::Error::other).with(|frame: Bytes| {
        ready(if Binary::is_binary(&frame) {
            Ok(Message::Binary(frame))
        } else {
            tungstenite::Utf8Bytes::try_from(frame).map(Message::Text).map_err(io::Error::other)
        })
    });
    Ok((Box::pin(source), Box::pin(drain)))
}

/// Names its provider, so that it neither needs nor sets the process's default.
#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is far lighter to build")]
fn tls() -> io::Result<TlsConnector> {
    let roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
    let config = ClientConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}
