//! Staying connected to the relay: the handshake, the heartbeat, the UDP lane and trying again.

use core::fmt::Display;

use heapless::{Deque, String, Vec};
use minirace_core::net::MAX_CLIENT_PACKET_BYTES;
use minirace_link::limits::{
    MAX_HELLO_BYTES, MAX_NAME_BYTES, MAX_TOKEN_BYTES, SEAL_OVERHEAD_BYTES,
};
use minirace_link::{
    Backoff, Binary, Client, Delivery, Identity, Incoming, MemberId, Node, unescape,
};

use super::event::{MrEvent, MrEventKind, Notes};
use super::outbox::{MAX_BACKLOG_BYTES, Outbox};
use crate::status::worded;

const SEALED_BYTES: usize = MAX_CLIENT_PACKET_BYTES + SEAL_OVERHEAD_BYTES;
/// Datagrams that wait for the caller. Beyond that the oldest is dropped.
const MAX_DATAGRAMS: usize = 8;
/// The longest host name, with its scheme and port.
const MAX_ADDRESS_BYTES: usize = 272;
/// Tries at one relay of several before going back to the caller's own address.
const MAX_NODE_TRIES: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Waiting {
        until_ms: u64,
    },
    /// `hello` is queued, and the caller has yet to be told to connect.
    Calling,
    Open,
    /// Trying again would not help.
    Failed,
}

pub(super) struct Connection {
    pub link: Client,
    pub stage: Stage,
    pub outbox: Outbox,
    pub datagrams: Deque<Vec<u8, SEALED_BYTES>, MAX_DATAGRAMS>,
    pub notes: Notes,
    /// As of the last deadline.
    pub is_udp_up: bool,
    name: String<MAX_NAME_BYTES>,
    token: Option<String<MAX_TOKEN_BYTES>>,
    has_udp: bool,
    backoff: Backoff,
    /// Where the room is, among several relays; empty for the caller's own address.
    node: String<MAX_ADDRESS_BYTES>,
    node_tries: u8,
    /// Kept apart from the notes, which can overflow.
    disconnect: Option<MrEvent>,
}

impl Connection {
    /// `identity` has been validated.
    pub fn new(identity: &Identity<'_>, seed: u32, outbox: &'static mut [u8]) -> Self {
        Self {
            link: Client::new(),
            stage: Stage::Waiting { until_ms: 0 },
            outbox: Outbox::new(outbox),
            datagrams: Deque::new(),
            notes: Notes::default(),
            is_udp_up: false,
            name: identity.name.try_into().unwrap_or_default(),
            token: identity.token.and_then(|token| token.try_into().ok()),
            has_udp: identity.udp,
            backoff: Backoff::new(seed),
            node: String::new(),
            node_tries: 0,
            disconnect: None,
        }
    }

    pub fn next_deadline_ms(&self) -> Option<u64> {
        match self.stage {
            Stage::Waiting { until_ms } => Some(until_ms),
            Stage::Calling | Stage::Open | Stage::Failed => self.link.next_deadline_ms(),
        }
    }

    pub fn handle_deadline(&mut self, now_ms: u64) {
        if matches!(self.stage, Stage::Waiting { until_ms } if now_ms >= until_ms) {
            self.call(now_ms);
        }
        match self.link.poll_ping(now_ms) {
            Ok(Some(ping)) => self.send(now_ms, &[ping]),
            Ok(None) => {}
            Err(error) => self.hang_up(now_ms, error),
        }
        if let Some(probe) = self.link.lane().and_then(|lane| lane.poll_probe(now_ms)) {
            self.queue_datagram(&probe);
        }
        self.is_udp_up = self.link.lane().is_some_and(|lane| lane.is_up(now_ms));
    }

    fn call(&mut self, now_ms: u64) {
        if self.node_tries == MAX_NODE_TRIES {
            self.go_to(None);
        }
        self.node_tries += 1;
        let (mut identity, mut buffer) = (Identity::new(&self.name), [0; MAX_HELLO_BYTES]);
        (identity.token, identity.udp) = (self.token.as_deref(), self.has_udp);
        self.stage = Stage::Calling;
        match self.link.connect(now_ms, &identity, &mut buffer) {
            Ok(hello) => self.send(now_ms, &[hello]),
            Err(error) => self.give_up(now_ms, error),
        }
    }

    fn go_to(&mut self, node: Option<Node<'_>>) {
        let address = node.and_then(|node| node.tcp?.try_into().ok());
        (self.node, self.node_tries) = (address.unwrap_or_default(), 0);
    }

    /// Ends the connection, if there is one, and tries again after a wait.
    pub fn hang_up(&mut self, now_ms: u64, cause: impl Display) {
        if matches!(self.stage, Stage::Calling | Stage::Open) {
            let until_ms = now_ms + u64::from(self.backoff.next_wait_ms());
            self.stage = Stage::Waiting { until_ms };
            self.link.disconnect();
            self.outbox.clear();
            self.datagrams.clear();
            let event = MrEvent::new(MrEventKind::Disconnect, 0);
            self.disconnect = Some(MrEvent { text: worded(cause), ..event });
        }
    }

    pub fn give_up(&mut self, now_ms: u64, cause: impl Display) {
        self.hang_up(now_ms, cause);
        self.stage = Stage::Failed;
    }

    /// Deals with a frame that is about the connection, and gives back any that the room must see.
    pub fn handle_frame<'f>(&mut self, now_ms: u64, frame: &'f [u8]) -> Option<Incoming<'f>> {
        let incoming = self.link.handle_frame(now_ms, frame);
        match incoming {
            Ok(Incoming::Welcome { udp_port, node, .. }) => {
                self.go_to(node);
                self.notes.push(MrEvent::new(MrEventKind::Online, udp_port.unwrap_or(0).into()));
            }
            Ok(Incoming::Redirect(node)) if node.tcp.is_some() => {
                self.go_to(Some(node));
                self.hang_up(now_ms, "the room is on another relay");
            }
            Ok(Incoming::Redirect(_)) => {
                self.give_up(now_ms, "the room is on another relay, which has no TCP address");
            }
            Ok(Incoming::Refused { code, message, .. }) => {
                self.notes.push(MrEvent::worded(MrEventKind::Error, code, unescape(message)));
                self.hang_up(now_ms, format_args!("the relay refused this client: {code}"));
                if matches!(code, "bad_version" | "bad_token") {
                    self.stage = Stage::Failed;
                }
            }
            // Not at the welcome, so that two relays that redirect to each other are asked ever less often.
            Ok(_) => self.backoff.reset(),
            Err(error) => self.hang_up(now_ms, error),
        }
        incoming.ok()
    }

    /// Sends a frame that must not be lost. If it does not fit, a new connection will repeat it.
    pub fn send(&mut self, now_ms: u64, parts: &[&[u8]]) {
        if !self.outbox.push(parts) {
            self.hang_up(now_ms, "the socket has stopped taking bytes");
        }
    }

    pub fn send_datagram(&mut self, now_ms: u64, to: MemberId, payload: &[u8]) {
        let (peer, mut buffer) = (to.into(), [0; SEALED_BYTES]);
        if let Some(lane) = self.link.lane().filter(|lane| lane.is_up(now_ms)) {
            if let Ok(sealed) = lane.seal(now_ms, peer, payload, &mut buffer) {
                self.queue_datagram(sealed);
            }
        } else if self.link.is_online() && self.outbox.waiting().len() < MAX_BACKLOG_BYTES {
            let header = Binary { delivery: Delivery::Droppable, peer, payload }.header();
            self.outbox.push(&[&header, payload]);
            self.link.note_sent(now_ms);
        }
    }

    fn queue_datagram(&mut self, sealed: &[u8]) {
        if self.datagrams.is_full() {
            self.datagrams.pop_front();
        }
        // There is room now, and nothing that a client seals is longer.
        let _ = self.datagrams.push_back(Vec::from_slice(sealed).unwrap_or_default());
    }

    /// Notes come first, so that none of an old connection's follows the order to make a new one.
    pub fn poll_event(&mut self) -> Option<MrEvent> {
        self.notes.pop().or_else(|| self.disconnect.take()).or_else(|| {
            (self.stage == Stage::Calling).then(|| {
                self.stage = Stage::Open;
                MrEvent::worded(MrEventKind::Connect, "", self.node.chars())
            })
        })
    }
}
