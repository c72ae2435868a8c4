//! Entering and leaving rooms, and the roster.

use std::sync::Arc;

use minirace_member::transport::{Envelope, Fault};
use minirace_member::{Left, LeftReason, MemberId, Mode, SessionId};
use serde_json::{Value, json};

use super::handshake::admits;
use super::{Board, Entry, Key, Output, Room, Seat};
use crate::limits::{CAPACITY, DEFAULT_CAPACITY, MAX_SECRET_BYTES};

struct Join {
    room: Arc<str>,
    mode: Option<Mode>,
    capacity: usize,
    password: Option<String>,
}

impl Join {
    fn parse(message: &Envelope<'_>) -> Result<Self, Fault> {
        let room = message.room.as_deref().filter(|room| !room.is_empty());
        let room = room.ok_or_else(|| Fault::new("bad_field", "`join` needs a `room`"))?;
        let data = message.data()?;
        let range = format!("a whole number from {} to {}", CAPACITY.start(), CAPACITY.end());
        let capacity = data.get("capacity", &range)?.unwrap_or(DEFAULT_CAPACITY);
        if !CAPACITY.contains(&capacity) {
            return Err(Fault::new("bad_field", format!("`capacity` must be {range}")));
        }
        Ok(Self {
            room: room.into(),
            mode: data.get("mode", r#""free" or "race""#)?,
            capacity,
            password: data.text("password", MAX_SECRET_BYTES)?.filter(|text| !text.is_empty()),
        })
    }
}

impl Room {
    fn admit(&self, join: &Join) -> Result<(), Fault> {
        if !admits(self.password.as_deref(), join.password.as_deref()) {
            Err(Fault::new("bad_password", "the room's password is missing or wrong"))
        } else if join.mode.is_some_and(|mode| mode != self.mode) {
            let text =
                format!("the room's mode is {}; ask for that, or for none", json!(self.mode));
            Err(Fault::new("wrong_mode", text))
        } else if self.members.len() >= self.capacity {
            Err(Fault::new("room_full", format!("the room is full: it holds {}", self.capacity)))
        } else {
            Ok(())
        }
    }

    /// Numbers count up and wrap, so one returns only after some 65,000 other joins.
    fn seat(&mut self, key: Key) -> Seat {
        loop {
            self.last_member = MemberId::new(self.last_member.get() + 1).unwrap_or(MemberId::MIN);
            if self.everyone().all(|seat| seat.member != self.last_member) {
                let seat = Seat { key, member: self.last_member };
                self.members.push(seat);
                return seat;
            }
        }
    }
}

impl Board {
    pub(super) fn join(
        &mut self,
        now_ms: u64,
        key: Key,
        message: &Envelope<'_>,
    ) -> Result<(), Fault> {
        let join = Join::parse(message)?;
        let Some(session) = self.sessions.get(&key) else { return Ok(()) };
        if session.room.as_ref() == Some(&join.room) {
            self.send_roster(&join.room, |seat| seat.key == key);
            return Ok(());
        }
        if self.is_in_process(key) {
            return Err(Fault::new("not_allowed", "the server's referee cannot change rooms"));
        }
        let mode = join.mode.unwrap_or(Mode::Free);
        match self.rooms.get(&join.room) {
            Some(room) => room.admit(&join)?,
            None if mode == Mode::Race && !self.in_process_referees && !session.can_referee => {
                let text = "this relay has no referees and you cannot referee: make the race room \
                            from a launcher, or use `minirace serve`";
                return Err(Fault::new("no_referee", text));
            }
            None => {}
        }
        self.release(key, LeftReason::Leave);

        let Join { room: name, capacity, password, .. } = join;
        if let Some(room) = self.rooms.get_mut(&name) {
            room.seat(key);
        } else {
            let (members, last_member) = (Vec::new(), MemberId::MIN);
            let mut room = Room {
                mode,
                capacity,
                password,
                members,
                host: key,
                referee: None,
                last_member,
                busy: false,
            };
            let maker = room.seat(key);
            room.referee = (mode == Mode::Race).then(|| {
                if self.in_process_referees { self.summon_referee(now_ms, &name) } else { maker }
            });
            tracing::info!(room = ?name, ?mode, "room opened");
            self.rooms.insert(name.clone(), room);
        }
        if let Some(session) = self.sessions.get_mut(&key) {
            session.room = Some(name.clone());
        }
        self.announce(&name);
        Ok(())
    }

    pub(super) fn kick(&mut self, key: Key, message: &Envelope<'_>) -> Result<(), Fault> {
        let (_, room) = self.room_of(key)?;
        if room.host != key {
            return Err(Fault::new("not_host", "only the host may kick"));
        }
        let target = message.data()?.text("session", MAX_SECRET_BYTES)?.map(SessionId::from);
        let target = target.ok_or_else(|| Fault::new("bad_field", "`kick` needs a `session`"))?;
        let target = self.find(room, &target)?.key;
        if target == key || room.is_referee(target) {
            let text = "neither the host nor the referee can be kicked; use `leave` or `close`";
            return Err(Fault::new("not_allowed", text));
        }
        self.release(target, LeftReason::Kicked);
        Ok(())
    }

    pub(super) fn close(&mut self, key: Key) -> Result<(), Fault> {
        let (name, room) = self.room_of(key)?;
        if room.host != key && !room.is_referee(key) {
            return Err(Fault::new("not_host", "only the host or the referee may close the room"));
        }
        self.dissolve(&name.clone());
        Ok(())
    }

    pub(super) fn set_busy(&mut self, key: Key, message: &Envelope<'_>) -> Result<(), Fault> {
        let busy = message.data()?.flag("busy")?;
        let name = self.room_of(key)?.0.clone();
        if let Some(room) = self.rooms.get_mut(&name) {
            room.busy = busy;
        }
        Ok(())
    }

    /// The one way out of a room, for leave, timeout, kick and close alike.
    pub(super) fn release(&mut self, key: Key, reason: LeftReason) {
        let Some(session) = self.sessions.get_mut(&key) else { return };
        let Some(name) = session.room.take() else { return };
        tracing::debug!(session = %session.id, room = ?name, ?reason, "left");
        let is_away = session.away_since_ms.is_some();
        self.tell(key, Left::new(&name, reason).json);
        // Only a client that is there has any use for a session outside a room.
        if is_away || self.is_in_process(key) {
            self.detach(key);
            self.sessions.remove(&key);
        }
        *match reason {
            LeftReason::Leave => &mut self.counters.left,
            LeftReason::Timeout => &mut self.counters.timed_out,
            LeftReason::Kicked => &mut self.counters.kicked,
            _ => &mut self.counters.closed,
        } += 1;

        // A room that is being dissolved is already out of the table.
        let Some(room) = self.rooms.get_mut(&name) else { return };
        room.members.retain(|seat| seat.key != key);
        let is_there = |seat: &&Seat| {
            self.sessions.get(&seat.key).is_some_and(|session| session.away_since_ms.is_none())
        };
        match room.members.iter().find(is_there).or(room.members.first()) {
            Some(heir) if !room.is_referee(key) => {
                if room.host == key {
                    room.host = heir.key;
                }
                self.announce(&name);
            }
            _ => self.dissolve(&name),
        }
    }

    /// Sends everyone in a room its roster.
    pub(super) fn announce(&mut self, name: &str) {
        self.send_roster(name, |_| true);
    }

    /// Whoever in `room` has this session id.
    pub(super) fn find(&self, room: &Room, id: &SessionId) -> Result<Seat, Fault> {
        let has_id = |seat: &Seat| self.sessions.get(&seat.key).is_some_and(|s| s.id == *id);
        room.everyone().find(has_id).ok_or_else(|| {
            Fault::new("no_such_member", format!("session {:?} is not in your room", id.as_str()))
        })
    }

    fn dissolve(&mut self, name: &str) {
        let Some(room) = self.rooms.remove(name) else { return };
        tracing::info!(room = ?name, "room closed");
        for seat in room.everyone() {
            self.release(seat.key, LeftReason::Closed);
        }
    }

    fn is_in_process(&self, key: Key) -> bool {
        let link = self.sessions.get(&key).and_then(|session| self.links.get(&session.link?));
        link.is_some_and(|link| link.entry == Entry::InProcess)
    }

    fn summon_referee(&mut self, now_ms: u64, room: &Arc<str>) -> Seat {
        let link = self.open(now_ms, Entry::InProcess);
        let key = Key(self.next_serial());
        let mut session = self.new_session(link, String::new());
        (session.binary, session.room) = (true, Some(room.clone()));
        let output = Output::Referee { link, session: session.id.clone(), room: room.clone() };
        self.outputs.push_back(output);
        self.attach(now_ms, link, key, session);
        Seat { key, member: MemberId::MIN }
    }

    fn send_roster(&mut self, name: &str, wanted: impl Fn(&Seat) -> bool) {
        let Some(room) = self.rooms.get(name) else { return };
        let id = |key: Key| self.sessions.get(&key).map(|session| &session.id);
        let entry = |seat: &Seat| {
            let session = self.sessions.get(&seat.key)?;
            Some(json!({
                "session": session.id,
                "name": session.name,
                "member": seat.member,
                "connected": session.away_since_ms.is_none(),
                "binary": session.binary,
            }))
        };
        let data = json!({
            "mode": room.mode,
            "capacity": room.capacity,
            "host": id(room.host),
            "referee": room.referee.and_then(|seat| id(seat.key)),
            "referee_member": room.referee.map(|seat| seat.member),
            "members": room.members.iter().filter_map(entry).collect::<Value>(),
        });
        let (name, data) = (json!(name), data.to_string());
        let letter = |seat: Seat| {
            let to = json!(id(seat.key));
            (seat.key, format!(r#"{{"type":"roster","room":{name},"to":{to},"data":{data}}}"#))
        };
        for (key, json) in room.everyone().filter(wanted).map(letter).collect::<Vec<_>>() {
            self.tell(key, json);
        }
    }
}
