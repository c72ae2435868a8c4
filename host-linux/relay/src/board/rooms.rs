//! Leaving and ending rooms, and the roster.

use minirace_member::transport::{Envelope, Fault};
use minirace_member::{Left, LeftReason, SessionId};
use serde_json::{Value, json};

use super::{Board, Entry, Key, Room, Seat};
use crate::limits::MAX_SECRET_BYTES;

impl Board {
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
        session.lane.iter_mut().for_each(|lane| lane.end.leave_room());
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

    pub(super) fn dissolve(&mut self, name: &str) {
        let Some(room) = self.rooms.remove(name) else { return };
        tracing::info!(room = ?name, "room closed");
        self.ledger.return_room(room.maker);
        for seat in room.everyone() {
            self.release(seat.key, LeftReason::Closed);
        }
    }

    pub(super) fn is_in_process(&self, key: Key) -> bool {
        let link = self.sessions.get(&key).and_then(|session| self.links.get(&session.link?));
        link.is_some_and(|link| link.entry == Entry::InProcess)
    }

    pub(super) fn send_roster(&mut self, name: &str, wanted: impl Fn(&Seat) -> bool) {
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
        let mut data = json!({
            "mode": room.mode,
            "capacity": room.capacity,
            "host": id(room.host),
            "referee": room.referee.and_then(|seat| id(seat.key)),
            "referee_member": room.referee.map(|seat| seat.member),
            "members": room.members.iter().filter_map(entry).collect::<Value>(),
        });
        if self.is_draining {
            data["draining"] = true.into();
        }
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
