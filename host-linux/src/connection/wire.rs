//! One connection, from `hello` until it is lost.

use std::convert::Infallible;
use std::fmt::Display;
use std::future::pending;
use std::io;
use std::sync::Arc;

use futures_util::{SinkExt, StreamExt};
use minirace_link::limits::{MAX_DATAGRAM_BYTES, MAX_HELLO_BYTES};
use minirace_link::{Continuity, Error, Incoming};
use minirace_member::transport::Fault;
use minirace_member::{Bytes, Delivery, Event, State};
use tokio::time::{sleep_until, timeout, timeout_at};

use super::config::excerpt;
use super::dial::{Drain, Socket, Source, Trust, dial};
use super::limits::DIAL_TIMEOUT;
use super::shared::{Shared, frame_bytes};
use super::udp::Udp;
use super::{Config, ConnectError, Entry};

/// Why a connection ended, or did not begin.
pub(super) enum Ending {
    Lost(String),
    /// The room that was asked for is on this other node.
    Redirected(Entry),
    /// Trying again would not help.
    Fatal(ConnectError),
}

fn lost(cause: impl Display) -> Ending {
    Ending::Lost(excerpt(&cause.to_string()))
}

/// A connection that the relay has welcomed.
pub(super) struct Wire {
    socket: Socket,
    udp: Option<Arc<Udp>>,
    entry: Entry,
    /// The way back to this very relay, if it is one of several.
    pub node: Option<Entry>,
}

impl Wire {
    pub async fn open(
        shared: &Shared,
        config: &Config,
        trust: &Trust,
        entry: &Entry,
    ) -> Result<Self, Ending> {
        let dialled = timeout(DIAL_TIMEOUT, dial(entry, trust)).await;
        let mut socket = dialled.map_err(|_| lost("no answer in time"))?.map_err(lost)?;
        let udp_address = config.udp_address.unwrap_or(socket.peer);
        let bind = Udp::bind(udp_address.ip(), config.polls_udp);
        let udp = if config.udp { bind.await.map(Arc::new) } else { None };
        let answer = greet(shared, config, &mut socket, udp.is_some()).await?;

        // One lock from the welcome on, so that nothing is sent ahead of the requests.
        let mut link = shared.link();
        link.traffic.reliable_received_bytes += frame_bytes(&answer);
        match link.client.handle_frame(shared.now_ms(), &answer).map_err(lost)? {
            Incoming::Welcome { session, continuity, udp_port, node, .. } => {
                let mut to = udp_address;
                to.set_port(config.udp_address.map(|to| to.port()).or(udp_port).unwrap_or(0));
                udp.iter().for_each(|socket| socket.aim(to));
                link.udp = udp.clone().map(|socket| (socket, to));
                let (left, requests) = link.place.welcome(continuity);
                for frame in requests {
                    // Those that do not fit are repeated on the next connection.
                    _ = shared.queue(&mut link, frame, Delivery::Reliable);
                }
                let session = session.to_owned().into();
                let resumed = continuity == Continuity::Resumed;
                shared.emit(Event::State(State::Connected { session, resumed }));
                if let Some(left) = left {
                    shared.emit(Event::Left(left));
                }
                let node = node.and_then(|node| entry.follow(node));
                Ok(Self { socket, udp, entry: entry.clone(), node })
            }
            Incoming::Refused {
                code: "relay_full" | "timeout" | "too_many_guesses",
                message,
                ..
            } => Err(lost(message)),
            Incoming::Refused { code, message, .. } => {
                Err(Ending::Fatal(ConnectError::refused(code, message)))
            }
            _ => Err(lost(Error::NotARelay)),
        }
    }

    pub async fn run(self, shared: &Shared) -> Ending {
        let Socket { mut source, drain, .. } = self.socket;
        let mut udp_up = false;
        let ending = tokio::select! {
            // Reading comes first, so that the relay's last words are not missed.
            biased;
            Err(ending) = read(shared, &self.entry, &mut source, self.udp.as_deref(), &mut udp_up) => ending,
            Err(error) = write(shared, drain) => lost(error),
        };
        let mut link = shared.link();
        link.client.disconnect();
        (link.udp, link.round_trip) = Default::default();
        shared.outbox.clear();
        if udp_up {
            shared.emit(Event::Udp { up: false });
        }
        ending
    }
}

/// Sends `hello` and returns the frame that answers it.
async fn greet(
    shared: &Shared,
    config: &Config,
    socket: &mut Socket,
    udp: bool,
) -> Result<Bytes, Ending> {
    let mut identity = config.identity();
    identity.udp = udp;
    let (hello, deadline_ms) = {
        let mut link = shared.link();
        let mut buffer = [0; MAX_HELLO_BYTES];
        let hello = link.client.connect(shared.now_ms(), &identity, &mut buffer).map_err(lost)?;
        link.traffic.reliable_sent_bytes += frame_bytes(hello);
        (Bytes::copy_from_slice(hello), link.client.next_deadline_ms().unwrap_or(0))
    };
    let exchange = async {
        socket.drain.send(hello).await.map_err(lost)?;
        socket.source.next().await.ok_or_else(|| lost(Error::NotARelay))?.map_err(lost)
    };
    timeout_at(shared.instant(deadline_ms), exchange).await.map_err(|_| lost(Error::NotARelay))?
}

/// Returns `Ok` once the user has closed the connection and everything is written.
async fn write(shared: &Shared, mut drain: Drain) -> io::Result<()> {
    while let Some(first) = shared.outbox.pop().await {
        let mut next = Some(first);
        while let Some(frame) = next {
            shared.link().traffic.reliable_sent_bytes += frame_bytes(&frame);
            drain.feed(frame).await?;
            next = shared.outbox.try_pop();
        }
        drain.flush().await?;
    }
    drain.close().await
}

async fn read(
    shared: &Shared,
    entry: &Entry,
    source: &mut Source,
    udp: Option<&Udp>,
    udp_up: &mut bool,
) -> Result<Infallible, Ending> {
    // One byte over, so that a packet that is too long is not mistaken for one that fits.
    let mut buffer = [0; MAX_DATAGRAM_BYTES + 1];
    loop {
        let deadline_ms = keep_alive(shared, udp_up)?;
        let frame = async {
            shared.events.half_empty().await;
            source.next().await
        };
        let packet = async {
            match udp {
                Some(Udp::Watched(socket)) => socket.recv_from(&mut buffer).await,
                Some(Udp::Polled(_)) | None => pending().await,
            }
        };
        tokio::select! {
            frame = frame => {
                let frame = frame.ok_or_else(|| lost("the relay closed it"))?.map_err(lost)?;
                handle_frame(shared, entry, &frame)?;
            }
            packet = packet => {
                // Windows reports one packet's trouble here; the socket itself is sound.
                if let Ok((len, _)) = packet
                    && let Some((from, payload)) = shared.open_datagram(&mut buffer[..len])
                {
                    let payload = Bytes::copy_from_slice(payload);
                    shared.emit(Event::Binary { from, delivery: Delivery::Droppable, payload });
                }
            }
            () = sleep_until(shared.instant(deadline_ms)) => {}
        }
    }
}

/// Sends the pings and probes that are due, reports the lane, and returns the next deadline.
fn keep_alive(shared: &Shared, udp_up: &mut bool) -> Result<u64, Ending> {
    let mut link = shared.link();
    let now_ms = shared.now_ms();
    let heartbeat = link.client.poll_ping(now_ms).map_err(lost)?.map(Bytes::from_static);
    if let Some(ping) = link.round_trip.poll_ping(shared.now()).or(heartbeat) {
        // Behind a full queue a ping would add nothing.
        _ = shared.queue(&mut link, ping, Delivery::Reliable);
    }
    if let Some(probe) = link.client.lane().and_then(|lane| lane.poll_probe(now_ms)) {
        link.send_udp(&probe);
    }
    let up = link.client.lane().is_some_and(|lane| lane.is_up(now_ms));
    if std::mem::replace(udp_up, up) != up {
        shared.emit(Event::Udp { up });
    }
    Ok(link.client.next_deadline_ms().unwrap_or(now_ms).min(link.round_trip.next_deadline_ms()))
}

fn handle_frame(shared: &Shared, entry: &Entry, frame: &[u8]) -> Result<(), Ending> {
    let mut event = Event::parse(frame);
    let mut link = shared.link();
    link.traffic.reliable_received_bytes += frame_bytes(frame);
    if let Incoming::Redirect(node) =
        link.client.handle_frame(shared.now_ms(), frame).map_err(lost)?
    {
        if let Some(entry) = entry.follow(node) {
            return Err(Ending::Redirected(entry));
        }
        // The `join` is over, or the next connection would only be sent the same way.
        let text = "the room is on a node that has no address as secure as this connection's";
        event = Event::parse(Fault::new("no_route", text).to_json(Some("join")).as_bytes());
    }
    link.round_trip.handle_frame(shared.now(), frame);
    let Some(event) = event else { return Ok(()) };
    if let Event::Error(error) = &event
        && error.from.is_none()
    {
        // These end the connection, and are not about anything that the user sent.
        match error.code.as_str() {
            "timeout" | "too_slow" | "relay_full" => return Err(lost(&error.message)),
            "replaced" => {
                return Err(Ending::Fatal(ConnectError::refused(&error.code, &error.message)));
            }
            _ => {}
        }
    }
    let left = link.place.observe(&event);
    shared.emit(event);
    if let Some(left) = left {
        shared.emit(Event::Left(left));
    }
    Ok(())
}
