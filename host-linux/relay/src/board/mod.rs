//! The switchboard: every session and room, as a state machine with no I/O.
//!
//! `handle_*` takes frames, datagrams and the time in, and `poll_output` hands the results out.

mod dispatch;
mod forward;
mod handshake;
mod kind;
mod liveness;
mod rooms;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use minirace_link::{LaneId, RelayLane};
use minirace_member::transport::Fault;
use minirace_member::{Delivery, MemberId, Mode, SessionId};

use crate::{Config, Stats};

/// One connection, or one in-process referee. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LinkId(u64);

/// One client across its resumes, which its session id is not. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key(u64);

/// How a link reaches the relay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    Tcp,
    WebSocket,
    InProcess,
}

/// What the board wants done, in this order.
#[derive(Debug)]
pub(crate) enum Output {
    Frame {
        link: LinkId,
        payload: Bytes,
        delivery: Delivery,
    },
    /// A ping of the WebSocket protocol.
    Ping(LinkId),
    /// Close the link after what was sent to it. The board has already forgotten it.
    Close(LinkId),
    Datagram {
        to: SocketAddr,
        sealed: Vec<u8>,
    },
    /// A new race room needs a referee at the other end of this new link.
    Referee {
        link: LinkId,
        session: SessionId,
        room: Arc<str>,
    },
}

struct Link {
    entry: Entry,
    /// `None` until `hello`.
    key: Option<Key>,
    heard_ms: u64,
    pinged_ms: u64,
}

type Secret = [u8; 16];

struct Session {
    id: SessionId,
    name: String,
    binary: bool,
    can_referee: bool,
    secret: Secret,
    /// The secret that it resumed with, honoured until it shows that it got the new one.
    old_secret: Option<Secret>,
    link: Option<LinkId>,
    /// When its link was lost or found silent; the grace period runs from here.
    away_since_ms: Option<u64>,
    room: Option<Arc<str>>,
    lane: Option<Lane>,
}

struct Lane {
    id: LaneId,
    end: RelayLane,
    address: Option<SocketAddr>,
}

#[derive(Clone, Copy)]
struct Seat {
    key: Key,
    member: MemberId,
}

struct Room {
    mode: Mode,
    capacity: usize,
    password: Option<String>,
    /// In the order of joining.
    members: Vec<Seat>,
    host: Key,
    /// Also in `members`, unless it is in-process.
    referee: Option<Seat>,
    last_member: MemberId,
    /// Its referee says that a race is running.
    busy: bool,
}

impl Room {
    /// The members and the referee, once each.
    fn everyone(&self) -> impl Iterator<Item = Seat> + '_ {
        let outside = self.referee.filter(|referee| !self.has_member(referee.key));
        self.members.iter().copied().chain(outside)
    }

    fn has_member(&self, key: Key) -> bool {
        self.members.iter().any(|seat| seat.key == key)
    }

    fn is_referee(&self, key: Key) -> bool {
        self.referee.is_some_and(|referee| referee.key == key)
    }
}

pub(crate) struct Board {
    timeout_ms: u64,
    grace_ms: u64,
    token: Option<String>,
    udp_port: u16,
    in_process_referees: bool,

    random: ChaCha20Rng,
    /// Names this run of the relay, so that session ids differ across restarts.
    run: String,
    serial: u64,

    // Ordered where they are walked, so that a seed reproduces a run.
    links: BTreeMap<LinkId, Link>,
    sessions: BTreeMap<Key, Session>,
    rooms: HashMap<Arc<str>, Room>,
    lanes: HashMap<LaneId, Key>,

    /// Drained after every call, so it never holds more than one call's results.
    outputs: VecDeque<Output>,
    counters: Stats,
}

impl Board {
    /// `seed` must be secret: every key and resume secret comes from it.
    pub fn new(config: &Config, udp_port: u16, in_process_referees: bool, seed: [u8; 32]) -> Self {
        let mut random = ChaCha20Rng::from_seed(seed);
        Self {
            timeout_ms: config.timeout.as_millis() as u64,
            grace_ms: config.grace.as_millis() as u64,
            token: config.token.clone(),
            udp_port,
            in_process_referees,
            run: format!("{:012x}", random.next_u64() >> 16),
            random,
            serial: 0,
            links: BTreeMap::new(),
            sessions: BTreeMap::new(),
            rooms: HashMap::new(),
            lanes: HashMap::new(),
            outputs: VecDeque::new(),
            counters: Stats::default(),
        }
    }

    pub fn open(&mut self, now_ms: u64, entry: Entry) -> LinkId {
        let link = LinkId(self.next_serial());
        self.links.insert(link, Link { entry, key: None, heard_ms: now_ms, pinged_ms: now_ms });
        link
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    pub fn count_shed(&mut self, count: u64) {
        self.counters.shed += count;
    }

    pub fn stats(&self) -> Stats {
        let (sessions, rooms, lanes) = (self.sessions.len(), self.rooms.len(), self.lanes.len());
        let busy_rooms = self.rooms.values().filter(|room| room.busy).count();
        Stats { sessions, rooms, busy_rooms, lanes, ..self.counters }
    }

    fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn random_bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.random.fill_bytes(&mut bytes);
        bytes
    }

    /// The room that a session is in.
    fn room_of(&self, key: Key) -> Result<(&Arc<str>, &Room), Fault> {
        let name = self.sessions.get(&key).and_then(|session| session.room.as_ref());
        name.and_then(|name| self.rooms.get_key_value(name))
            .ok_or_else(|| Fault::new("not_in_room", "you are in no room; send `join` first"))
    }

    fn send(&mut self, link: LinkId, json: String) {
        let (payload, delivery) = (json.into(), Delivery::Reliable);
        self.outputs.push_back(Output::Frame { link, payload, delivery });
    }

    /// Sends to a session, unless it has no link at the moment.
    fn tell(&mut self, key: Key, json: String) {
        if let Some(link) = self.sessions.get(&key).and_then(|session| session.link) {
            self.send(link, json);
        }
    }

    fn refuse(&mut self, link: LinkId, fault: &Fault, about: Option<&str>) {
        tracing::debug!(?link, code = fault.code, reason = ?fault.message, ?about, "refused");
        self.counters.errors += 1;
        self.send(link, fault.to_json(about));
    }
}
