//! The client's side of the handshake, the heartbeat and resuming.

use crate::handshake::{self, Answer, Id, Identity, Node, Welcome};
use crate::json::type_of;
use crate::limits::{HANDSHAKE_TIMEOUT_MS, MIN_PING_INTERVAL_MS, PINGS_PER_TIMEOUT};
use crate::{Binary, ClientLane, Delivery, Error, LaneId, MemberId, Peer};

const PING: &[u8] = br#"{"type":"ping"}"#;
const PONG: &str = r#"{"type":"pong"}"#;

/// How a new session relates to the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Continuity {
    /// There was none before it.
    First,
    /// It took the old session's place in its room; a roster follows.
    Resumed,
    /// The relay holds no place for the old session: it had none, or has lost it.
    Lapsed,
    /// The relay was restarted, or is another one. Join the room again.
    Restarted,
    /// This is one node of several, and not the run that had the old session. A room that the
    /// session was in is gone with its node.
    Elsewhere,
}

/// What a frame from the relay turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Incoming<'a> {
    /// The handshake is done.
    #[non_exhaustive]
    Welcome {
        /// The new session's id.
        session: &'a str,
        /// What became of the session before it.
        continuity: Continuity,
        /// Where on the relay's host to send the datagrams of [`Client::lane`].
        udp_port: Option<u16>,
        /// The relay's own address, if it is one of several. Only there can the session resume.
        node: Option<Node<'a>>,
    },
    /// The room of the oldest unanswered `join` is on another relay, and this one closes the
    /// connection. Connect there and repeat the `join`.
    Redirect(Node<'a>),
    /// The relay refused the handshake, and closes the connection.
    #[non_exhaustive]
    Refused {
        /// The error's code, such as `bad_version` or `bad_token`.
        code: &'a str,
        /// The relay's explanation, with any JSON escapes still in it.
        message: &'a str,
    },
    /// The answer to the client's own heartbeat; there is nothing to do.
    Heartbeat,
    /// Any other JSON message.
    Json(&'a str),
    /// Another member's binary payload.
    Binary {
        /// The sender.
        from: MemberId,
        /// How it was sent.
        delivery: Delivery,
        /// The bytes.
        payload: &'a [u8],
    },
}

/// One client's standing with a relay, across any number of connections.
///
/// It deals in payloads: on a byte stream they go in frames, on a WebSocket in messages. For each
/// connection, send what [`connect`](Self::connect) returns, pass what arrives to
/// [`handle_frame`](Self::handle_frame), and call [`poll_ping`](Self::poll_ping) by
/// [`next_deadline_ms`](Self::next_deadline_ms).
#[derive(Default)]
pub struct Client {
    phase: Phase,
    previous: Option<Previous>,
    lane: Option<ClientLane>,
}

#[derive(Default)]
enum Phase {
    #[default]
    Offline,
    Greeting {
        deadline_ms: u64,
    },
    Online(Heartbeat),
}

/// What the last `welcome` left for the next `hello`.
struct Previous {
    resume: Id,
    run: Id,
}

struct Heartbeat {
    timeout_ms: u64,
    heard_ms: u64,
    sent_ms: u64,
    pinged_ms: u64,
    /// A resumed session speaks at once, which retires its old secret.
    confirm: bool,
}

impl Heartbeat {
    /// A ping is due when either direction has been idle, but never twice in one interval.
    fn ping_ms(&self) -> u64 {
        if self.confirm {
            return 0;
        }
        let interval_ms = (self.timeout_ms / PINGS_PER_TIMEOUT).max(MIN_PING_INTERVAL_MS);
        self.heard_ms.min(self.sent_ms).max(self.pinged_ms).saturating_add(interval_ms)
    }

    fn dead_ms(&self) -> u64 {
        self.heard_ms.saturating_add(self.timeout_ms)
    }
}

impl Client {
    /// A client that has never connected.
    pub fn new() -> Self {
        Self::default()
    }

    /// A client that goes on from another's [`ticket`](Self::ticket), as after a page is reloaded.
    /// `None` if no relay could have given that ticket.
    pub fn resuming(resume: &str, run: &str) -> Option<Self> {
        let previous = Previous { resume: resume.try_into().ok()?, run: run.try_into().ok()? };
        Some(Self { previous: Some(previous), ..Self::default() })
    }

    /// The `resume` secret and the `run` of the last `welcome`.
    pub fn ticket(&self) -> Option<(&str, &str)> {
        self.previous.as_ref().map(|previous| (previous.resume.as_str(), previous.run.as_str()))
    }

    /// Begins the handshake on a new connection, and returns the `hello` to send. It resumes the
    /// last session, if there was one.
    pub fn connect<'b>(
        &mut self,
        now_ms: u64,
        identity: &Identity<'_>,
        buffer: &'b mut [u8],
    ) -> Result<&'b [u8], Error> {
        let resume = self.previous.as_ref().map(|previous| previous.resume.as_str());
        let hello = handshake::write_hello(identity, resume, buffer)?;
        self.phase = Phase::Greeting { deadline_ms: now_ms.saturating_add(HANDSHAKE_TIMEOUT_MS) };
        self.lane = None;
        Ok(hello)
    }

    /// Notes that the connection is gone. The lane goes with it.
    pub fn disconnect(&mut self) {
        self.phase = Phase::Offline;
        self.lane = None;
    }

    /// Whether the relay has welcomed the present connection.
    pub fn is_online(&self) -> bool {
        matches!(self.phase, Phase::Online(_))
    }

    /// The UDP lane, if one was asked for and granted.
    pub fn lane(&mut self) -> Option<&mut ClientLane> {
        self.lane.as_mut()
    }

    /// Takes in the payload of a frame. After an error, close the connection.
    pub fn handle_frame<'f>(
        &mut self,
        now_ms: u64,
        frame: &'f [u8],
    ) -> Result<Incoming<'f>, Error> {
        let json = || core::str::from_utf8(frame).map_err(|_| Error::NotARelay);
        match &mut self.phase {
            Phase::Offline => Err(Error::NotARelay),
            Phase::Greeting { .. } => match handshake::read_answer(json()?)? {
                Answer::Welcome(welcome) => self.welcome(now_ms, welcome),
                Answer::Refusal(refusal) => {
                    self.disconnect();
                    Ok(Incoming::Refused { code: refusal.code, message: refusal.message })
                }
            },
            Phase::Online(heartbeat) => {
                heartbeat.heard_ms = now_ms;
                if !Binary::is_binary(frame) {
                    let json = json()?;
                    if let (Some("left"), Some(lane)) = (type_of(json), &mut self.lane) {
                        lane.leave_room();
                    }
                    return Ok(if json == PONG {
                        Incoming::Heartbeat
                    } else {
                        handshake::read_redirect(json)
                            .map_or(Incoming::Json(json), Incoming::Redirect)
                    });
                }
                let Binary { delivery, peer, payload } = Binary::parse(frame)?;
                match peer {
                    Peer::Member(from) => Ok(Incoming::Binary { from, delivery, payload }),
                    Peer::Others => Err(Error::BadBinary),
                }
            }
        }
    }

    /// Notes that the caller sent a frame of its own, which saves a ping.
    pub fn note_sent(&mut self, now_ms: u64) {
        if let Phase::Online(heartbeat) = &mut self.phase {
            heartbeat.sent_ms = now_ms;
        }
    }

    /// The `ping` to send now, if one is due.
    ///
    /// # Errors
    /// [`Error::TimedOut`] when the connection is dead: close it and connect again.
    pub fn poll_ping(&mut self, now_ms: u64) -> Result<Option<&'static [u8]>, Error> {
        match &mut self.phase {
            Phase::Greeting { deadline_ms } if now_ms >= *deadline_ms => {}
            Phase::Online(heartbeat) if now_ms >= heartbeat.dead_ms() => {}
            Phase::Online(heartbeat) if now_ms >= heartbeat.ping_ms() => {
                (heartbeat.pinged_ms, heartbeat.sent_ms) = (now_ms, now_ms);
                heartbeat.confirm = false;
                return Ok(Some(PING));
            }
            Phase::Offline | Phase::Greeting { .. } | Phase::Online(_) => return Ok(None),
        }
        self.disconnect();
        Err(Error::TimedOut)
    }

    /// When next to call [`poll_ping`](Self::poll_ping) and the lane's
    /// [`poll_probe`](ClientLane::poll_probe); possibly in the past, and `None` when offline.
    pub fn next_deadline_ms(&self) -> Option<u64> {
        let link_ms = match &self.phase {
            Phase::Offline => return None,
            Phase::Greeting { deadline_ms } => *deadline_ms,
            Phase::Online(heartbeat) => heartbeat.ping_ms().min(heartbeat.dead_ms()),
        };
        Some(self.lane.as_ref().map_or(link_ms, |lane| link_ms.min(lane.next_deadline_ms())))
    }

    fn welcome<'f>(&mut self, now_ms: u64, welcome: Welcome<'f>) -> Result<Incoming<'f>, Error> {
        if let Some(offer) = &welcome.udp {
            self.lane = Some(ClientLane::new(now_ms, LaneId::new(offer.lane), offer.key()?));
        }
        let continuity = match &self.previous {
            None => Continuity::First,
            Some(_) if welcome.resumed => Continuity::Resumed,
            Some(previous) if previous.run == welcome.run => Continuity::Lapsed,
            Some(_) if welcome.node.is_some() => Continuity::Elsewhere,
            Some(_) => Continuity::Restarted,
        };
        self.previous = Some(Previous { resume: welcome.resume, run: welcome.run });
        self.phase = Phase::Online(Heartbeat {
            timeout_ms: welcome.timeout_ms.into(),
            heard_ms: now_ms,
            sent_ms: now_ms,
            pinged_ms: now_ms,
            confirm: welcome.resumed,
        });
        let udp_port = welcome.udp.map(|offer| offer.port);
        Ok(Incoming::Welcome { session: welcome.session, continuity, udp_port, node: welcome.node })
    }
}
