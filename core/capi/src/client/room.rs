//! A client's place in a race room, which outlasts its connections.

use core::mem::take;

use heapless::Vec;
use minirace_core::Input;
use minirace_core::net::{Client, Instant, MAX_CLIENT_PACKET_BYTES, Peer, TrackBuffer};
use minirace_link::limits::{MAX_JOIN_BYTES, MAX_MEMBERS};
use minirace_link::{Continuity, Incoming, LeftReason, MemberId, Notice, Roster, unescape};

use super::connection::Connection;
use super::event::{MrEvent, MrEventKind};
use super::view::MrMember;
use crate::memory::c_text;

/// Keeps up with a race at 60 Hz from a game that draws as few as 20 frames a second.
const MAX_TICKS_IN_AN_UPDATE: usize = 4;
const LEAVE: &[u8] = br#"{"type":"leave"}"#;

/// cbindgen:ignore
pub(super) type Session = heapless::String<64>;

pub(super) fn millis(time: Instant) -> u64 {
    time.to_micros() / 1000
}

/// What the latest roster said.
pub(super) struct Place {
    pub referee: (Session, MemberId),
    pub members: Vec<(Session, MrMember), MAX_MEMBERS>,
}

pub(crate) struct Room {
    pub race: Client<TrackBuffer<&'static mut [u8]>>,
    /// The `join` of the room that the caller wants to be in.
    join: Option<Vec<u8, MAX_JOIN_BYTES>>,
    pub(super) place: Option<Place>,
    /// `leave`s that the relay has not answered. Until it has, it speaks of rooms given up.
    unanswered_leaves: u32,
    /// A `ready` travels by a quicker way than a `setup`, and would start the race that is being
    /// replaced, so it waits for the answers.
    pub(super) unanswered_setups: u32,
    pub(super) ready_owed: Option<bool>,
    /// A reset is kept until a tick has seen it.
    is_reset_owed: bool,
    has_changed: bool,
}

impl Room {
    pub(super) fn new(track: &'static mut [u8]) -> Self {
        Self {
            race: Client::new(Peer(0), TrackBuffer::new(track)),
            join: None,
            place: None,
            unanswered_leaves: 0,
            unanswered_setups: 0,
            ready_owed: None,
            is_reset_owed: false,
            has_changed: false,
        }
    }

    pub(super) fn join(&mut self, now: Instant, join: &[u8], connection: &mut Connection) {
        self.leave(now, connection);
        self.join = Vec::from_slice(join).ok();
        if connection.link.is_online() {
            connection.send(millis(now), &[join]);
        }
    }

    pub(super) fn leave(&mut self, now: Instant, connection: &mut Connection) {
        if self.join.is_some() {
            self.end(LeftReason::Leave, connection);
            self.unanswered_leaves = self.unanswered_leaves.saturating_add(1);
            if connection.link.is_online() {
                connection.send(millis(now), &[LEAVE]);
            }
        }
    }

    fn end(&mut self, reason: LeftReason, connection: &mut Connection) {
        (self.join, self.place, self.ready_owed) = (None, None, None);
        self.race.reset(Peer(0));
        connection.notes.push(MrEvent::worded(MrEventKind::Left, reason.as_str(), "".chars()));
    }

    pub(super) fn handle(
        &mut self,
        now: Instant,
        incoming: Incoming<'_>,
        connection: &mut Connection,
    ) {
        match incoming {
            Incoming::Welcome { continuity, .. } => {
                self.handle_welcome(now, continuity, connection)
            }
            Incoming::Binary { from, payload, .. } => self.handle_packet(now, from, payload),
            Incoming::Json(json) => match Notice::parse(json) {
                Some(notice) => self.handle_notice(now, notice, connection),
                // In a race room only the referee can send an event.
                None if json.starts_with(r#"{"type":"event""#) && json.contains(r#""E_SETUP""#) => {
                    self.unanswered_setups = self.unanswered_setups.saturating_sub(1);
                }
                None => {}
            },
            _ => {}
        }
    }

    fn handle_welcome(
        &mut self,
        now: Instant,
        continuity: Continuity,
        connection: &mut Connection,
    ) {
        self.unanswered_setups = 0;
        if take(&mut self.unanswered_leaves) > 0 && continuity == Continuity::Resumed {
            self.unanswered_leaves = 1;
            connection.send(millis(now), &[LEAVE]);
        }
        match continuity {
            Continuity::Resumed => {}
            Continuity::Lapsed if self.place.is_some() => self.end(LeftReason::Timeout, connection),
            Continuity::Elsewhere if self.place.is_some() => {
                self.end(LeftReason::Closed, connection)
            }
            Continuity::First
            | Continuity::Lapsed
            | Continuity::Restarted
            | Continuity::Elsewhere => {
                self.place = None;
                self.race.reset(Peer(0));
            }
        }
        if let (Some(join), None) = (&self.join, &self.place) {
            connection.send(millis(now), &[join]);
        }
    }

    fn handle_notice(&mut self, now: Instant, notice: Notice<'_>, connection: &mut Connection) {
        match notice {
            Notice::Left(LeftReason::Leave) | Notice::Error { about: Some("leave"), .. } => {
                self.unanswered_leaves = self.unanswered_leaves.saturating_sub(1);
            }
            _ if self.unanswered_leaves > 0 => {}
            Notice::Roster(roster) => self.handle_roster(&roster, connection),
            Notice::Left(reason) => self.end(reason, connection),
            Notice::Error { code, message, about, from_referee, .. } => {
                connection.notes.push(MrEvent::worded(MrEventKind::Error, code, unescape(message)));
                match about {
                    _ if code == "replaced" && !from_referee => {
                        connection.give_up(millis(now), "another connection took this one's place");
                    }
                    Some("join") if !from_referee => self.end(LeftReason::Closed, connection),
                    // The only JSON that the relay can fail to read is the caller's own setup.
                    Some("setup") | None => {
                        self.unanswered_setups = self.unanswered_setups.saturating_sub(1);
                    }
                    Some(_) => {}
                }
            }
            _ => {}
        }
    }

    fn handle_roster(&mut self, roster: &Roster<'_>, connection: &mut Connection) {
        let Some((session, member)) = roster.referee else { return };
        let referee = (session.try_into().unwrap_or_default(), member);
        if self.place.is_none() {
            self.race.reset(Peer(roster.you.get()));
            connection.notes.push(MrEvent::new(MrEventKind::Joined, 0));
        }
        if self.place.as_ref().is_none_or(|place| place.referee != referee) {
            self.unanswered_setups = 0;
        }
        let members = roster.members().iter().map(|entry| {
            let member = MrMember {
                number: entry.member.get(),
                seat: crate::MR_NO_SEAT,
                is_you: entry.member == roster.you,
                is_host: entry.member == roster.host,
                is_connected: entry.connected,
                is_ready: false,
                name: c_text(entry.name()),
            };
            (entry.session.try_into().unwrap_or_default(), member)
        });
        (self.place, self.has_changed) =
            (Some(Place { referee, members: members.collect() }), true);
    }

    pub(super) fn handle_packet(&mut self, now: Instant, from: MemberId, packet: &[u8]) {
        if self.place.as_ref().is_some_and(|place| place.referee.1 == from) {
            self.race.handle_packet(now, packet);
        }
    }

    pub(super) fn next_deadline(&self) -> Option<Instant> {
        self.place.as_ref().map(|_| self.race.next_deadline())
    }

    pub(super) fn handle_deadline(
        &mut self,
        now: Instant,
        input: Input,
        connection: &mut Connection,
    ) {
        self.is_reset_owed |= input.resets();
        let tick = |race: &Client<_>| race.predicted().map(|world| world.tick());
        let controls = Input::new(input.steer(), input.throttle(), input.brake());
        for _ in 0..MAX_TICKS_IN_AN_UPDATE {
            if self.next_deadline().is_none_or(|due| now < due) {
                break;
            }
            let before = tick(&self.race);
            self.race.handle_deadline(now, controls.with_reset(self.is_reset_owed));
            self.is_reset_owed &= before.is_some() && tick(&self.race) == before;
            self.flush(now, connection);
        }
    }

    /// Hands the race's packets to the connection.
    pub(super) fn flush(&mut self, now: Instant, connection: &mut Connection) {
        let Some(place) = &self.place else { return };
        if let Some(is_ready) = self.ready_owed.take_if(|_| self.unanswered_setups == 0) {
            self.race.set_ready(is_ready);
        }
        let mut buffer = [0; MAX_CLIENT_PACKET_BYTES];
        while let Some(packet) = self.race.poll_transmit(now, &mut buffer) {
            connection.send_datagram(millis(now), place.referee.1, packet);
        }
    }

    pub(super) fn poll_event(&mut self) -> Option<MrEvent> {
        if take(&mut self.has_changed) {
            return Some(MrEvent::new(MrEventKind::Changed, 0));
        }
        core::iter::from_fn(|| self.race.poll_event()).find_map(MrEvent::of_room)
    }
}
