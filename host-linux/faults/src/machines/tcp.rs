//! `tokio::net::TcpStream`, and a listener for it.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll, Wake, ready};

use bytes::{Buf, Bytes};
use minirace_core::net::Instant;
use minirace_core::net::bad_network::{BadLink, Conditions};
use real_tokio::io::{AsyncRead, AsyncWrite, ReadBuf, ReadHalf, WriteHalf};
use real_tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::{Alarm, Host, IS_POWER_CUT, Outage, Process, now, time, with_alarm};
use crate::dice;

/// What may be on its way or unread before a writer has to wait.
const WINDOW_BYTES: usize = 32 << 10;

enum Segment {
    Data(Bytes),
    Fin,
    Reset,
}

/// One direction of a connection.
struct Pipe {
    /// The path that it crosses, and the outage that stops it; `None` within one machine.
    way: Option<(Host, Outage)>,
    link: BadLink,
    segments: VecDeque<(Instant, Segment)>,
    bytes: usize,
    /// The reader has gone, and its machine answers data with a reset.
    is_refused: bool,
    /// Nothing more gets through.
    is_broken: bool,
    reader: Option<Arc<Alarm>>,
    writer: Option<Arc<Alarm>>,
}

/// From the client, and to it.
type Pipes = Mutex<[Pipe; 2]>;

thread_local! {
    /// By port. No two machines use the same.
    static LISTENERS: RefCell<BTreeMap<u16, (Host, UnboundedSender<TcpStream>)>> =
        const { RefCell::new(BTreeMap::new()) };
    /// Those that cross a path, by their clients.
    static CONNECTIONS: RefCell<Vec<(Host, Weak<Pipes>)>> = const { RefCell::new(Vec::new()) };
}

impl Pipe {
    fn new(way: Option<(Host, Outage)>) -> Self {
        let conditions =
            way.map_or(Conditions::default(), |(host, _)| host.path(|it| it.conditions));
        let (link, segments) = (BadLink::new(conditions, dice::bits() as u32), VecDeque::new());
        let (is_refused, is_broken) = (false, false);
        Self { way, link, segments, bytes: 0, is_refused, is_broken, reader: None, writer: None }
    }

    /// When bytes that are sent now arrive. After an outage they wait for a retransmission.
    fn arrival(&mut self, len: usize) -> Instant {
        let end = self.way.map(|(host, outage)| host.path(|path| path.ends[outage as usize]));
        let resent = end.filter(|&end| end > now()).map(|end| end + dice::millis(0..=400));
        self.link.stream(resent.unwrap_or(now()), len)
    }

    fn send(&mut self, len: usize, segment: Segment) {
        self.bytes += len;
        if !self.is_broken {
            let at = self.arrival(len);
            self.deliver(at, segment);
        }
    }

    fn deliver(&mut self, at: Instant, segment: Segment) {
        self.segments.push_back((at, segment));
        self.reader.iter().for_each(|reader| reader.ring_by(at));
    }

    /// Loses what is on its way, from some byte on.
    fn sever(&mut self) {
        let arrived = self.segments.partition_point(|&(at, _)| at <= now());
        self.segments.truncate(arrived + 1);
        if let Some((_, Segment::Data(bytes))) = self.segments.get_mut(arrived) {
            bytes.truncate(1 + dice::index(bytes.len()));
        }
        self.is_broken = true;
    }
}

pub struct TcpStream {
    pipes: Arc<Pipes>,
    /// The index of the pipe that this end writes to.
    end: usize,
    peer: SocketAddr,
}

pub trait HasPort {
    fn port(&self) -> Option<u16>;
}

impl HasPort for (&str, u16) {
    fn port(&self) -> Option<u16> {
        Some(self.1)
    }
}

impl HasPort for &String {
    fn port(&self) -> Option<u16> {
        self.rsplit_once(':')?.1.parse().ok()
    }
}

fn lock(pipes: &Pipes) -> MutexGuard<'_, [Pipe; 2]> {
    pipes.lock().unwrap_or_else(PoisonError::into_inner)
}

impl TcpStream {
    pub async fn connect(address: impl HasPort) -> io::Result<Self> {
        let (client, port) = (Process::current().host, address.port().unwrap_or(0));
        let listener = || LISTENERS.with_borrow(|listeners| listeners.get(&port).cloned());
        let is_far = listener().is_none_or(|(host, _)| host != client);
        let mut pipes =
            [Outage::Up, Outage::Down].map(|it| Pipe::new(is_far.then_some((client, it))));
        for pipe in &mut pipes {
            time::until(pipe.arrival(1)).await;
        }
        let (server, backlog) = listener().ok_or(ErrorKind::ConnectionRefused)?;
        let pipes = Arc::new(Mutex::new(pipes));
        CONNECTIONS.with_borrow_mut(|connections| {
            connections.retain(|(_, pipes)| pipes.strong_count() > 0);
            connections.extend((server != client).then(|| (client, Arc::downgrade(&pipes))));
        });
        _ = backlog.send(Self { pipes: pipes.clone(), end: 1, peer: (client.ip(), 0).into() });
        Ok(Self { pipes, end: 0, peer: (server.ip(), port).into() })
    }

    pub fn set_nodelay(&self, _: bool) -> io::Result<()> {
        Ok(())
    }

    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        Ok(self.peer)
    }

    pub fn into_split(self) -> (ReadHalf<Self>, WriteHalf<Self>) {
        real_tokio::io::split(self)
    }
}

impl AsyncRead for TcpStream {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let pipe = &mut lock(&self.pipes)[1 - self.end];
        let segment = ready!(with_alarm(|alarm| {
            pipe.reader = Some(alarm.clone());
            match pipe.segments.front_mut() {
                Some((at, segment)) if *at <= now() => return Poll::Ready(segment),
                Some((at, _)) => alarm.ring_by(*at),
                None => {}
            }
            Poll::Pending
        }));
        match segment {
            Segment::Data(bytes) => {
                let len = bytes.len().min(buffer.remaining());
                buffer.put_slice(&bytes[..len]);
                bytes.advance(len);
                if bytes.is_empty() {
                    pipe.segments.pop_front();
                }
                pipe.bytes -= len;
                pipe.writer.take().into_iter().for_each(Wake::wake);
            }
            Segment::Fin => {}
            Segment::Reset => return Poll::Ready(Err(ErrorKind::ConnectionReset.into())),
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for TcpStream {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let pipes = &mut *lock(&self.pipes);
        let len = bytes.len().min(WINDOW_BYTES - pipes[self.end].bytes);
        if std::mem::take(&mut pipes[self.end].is_refused) {
            pipes[1 - self.end].send(0, Segment::Reset);
        }
        if len == 0 {
            pipes[self.end].writer = Some(with_alarm(Arc::clone));
            return Poll::Pending;
        }
        pipes[self.end].send(len, Segment::Data(Bytes::copy_from_slice(&bytes[..len])));
        Poll::Ready(Ok(len))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        lock(&self.pipes)[self.end].send(0, Segment::Fin);
        Poll::Ready(Ok(()))
    }
}

impl Drop for TcpStream {
    fn drop(&mut self) {
        let pipes = &mut *lock(&self.pipes);
        if IS_POWER_CUT.get() && pipes[self.end].way.is_some() {
            pipes[self.end].sever();
        } else {
            pipes[self.end].send(0, Segment::Fin);
            pipes[1 - self.end].is_refused = true;
        }
    }
}

pub struct TcpListener {
    port: u16,
    backlog: UnboundedReceiver<TcpStream>,
}

impl TcpListener {
    pub fn bind(port: u16) -> Self {
        let (sender, backlog) = unbounded_channel();
        LISTENERS.with_borrow_mut(|it| it.insert(port, (Process::current().host, sender)));
        Self { port, backlog }
    }

    pub async fn accept(&mut self) -> TcpStream {
        self.backlog.recv().await.expect("the table of listeners holds the sender")
    }
}

impl Drop for TcpListener {
    fn drop(&mut self) {
        LISTENERS.with_borrow_mut(|listeners| listeners.remove(&self.port));
    }
}

pub(super) fn break_connections(client: Host) {
    CONNECTIONS.with_borrow(|connections| {
        let own = connections.iter().filter(|(host, _)| *host == client);
        for pipes in own.filter_map(|(_, pipes)| pipes.upgrade()) {
            for pipe in &mut *lock(&pipes) {
                pipe.sever();
                if !dice::one_in(3) {
                    let at = pipe.arrival(0);
                    pipe.deliver(at, Segment::Reset);
                }
            }
        }
    });
}

pub(super) fn reset() {
    LISTENERS.take();
    CONNECTIONS.take();
}
