//! Joins that wait to hear which node has their room, and draining.

use std::collections::BTreeSet;
use std::sync::Arc;

use minirace_member::LeftReason;
use minirace_member::transport::Fault;
use serde_json::json;

use super::joining::Join;
use super::{Board, Key, LinkId, Output};
use crate::limits::{ASK_TIMEOUT_MS, HELD_FRAME_BYTES, MAX_HELD_BYTES};

/// What the directory says of a room. Nodes are the JSON of their addresses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    /// This node has the lease.
    Me,
    Other(String),
    /// Nobody has it, and this node has no space. Another may have.
    Nobody {
        spare: Option<String>,
    },
}

/// A `join` that waits, and the frames that came after it, which must not overtake it.
pub(super) struct Asking {
    key: Key,
    join: Join,
    since_ms: u64,
    held: Vec<Vec<u8>>,
    held_bytes: usize,
}

impl Board {
    /// The rooms whose owners are wanted.
    pub fn asked_rooms(&self) -> BTreeSet<Arc<str>> {
        self.asking.values().map(|asking| asking.join.room.clone()).collect()
    }

    pub fn room_names(&self) -> BTreeSet<Arc<str>> {
        self.rooms.keys().cloned().collect()
    }

    /// How many more rooms this node would take.
    pub fn spare_rooms(&self) -> usize {
        if self.is_draining { 0 } else { self.max_rooms.saturating_sub(self.rooms.len()) }
    }

    /// Running races that someone is connected to.
    pub fn attended_races(&self) -> usize {
        let is_there = |key| self.sessions.get(&key).is_some_and(|it| it.away_since_ms.is_none());
        let races = self.rooms.values().filter(|room| room.busy);
        races.filter(|room| room.members.iter().any(|seat| is_there(seat.key))).count()
    }

    pub fn held_bytes(&self, link: LinkId) -> usize {
        self.asking.get(&link).map_or(0, |asking| asking.held_bytes)
    }

    pub fn handle_owner(&mut self, now_ms: u64, room: &str, owner: &Owner) {
        self.answer(now_ms, |asking| *asking.join.room == *room, Some(owner));
    }

    /// The directory has answered, or has failed to.
    pub fn handle_directory(&mut self, now_ms: u64, is_up: bool) {
        self.is_directory_up = is_up;
        if !is_up {
            self.answer(now_ms, |_| true, None);
        }
    }

    /// Another node took the room while this one was cut off from the directory.
    pub fn handle_lease_lost(&mut self, room: &str) {
        tracing::warn!(?room, "another node has this room now");
        self.dissolve(room);
    }

    /// From now on no room is made, and rosters tell referees to start no race.
    pub fn drain(&mut self) {
        if !std::mem::replace(&mut self.is_draining, true) {
            self.room_names().iter().for_each(|room| self.announce(room));
        }
    }

    pub(super) fn ask(&mut self, now_ms: u64, link: LinkId, key: Key, join: Join) {
        let asking = Asking { key, join, since_ms: now_ms, held: Vec::new(), held_bytes: 0 };
        self.asking.insert(link, asking);
        self.outputs.push_back(Output::Ask);
    }

    /// Keeps a frame for later if the link's `join` is waiting, and says whether it did.
    pub(super) fn hold(&mut self, now_ms: u64, link: LinkId, frame: &[u8]) -> bool {
        let Some(asking) = self.asking.get_mut(&link) else { return false };
        asking.held_bytes += frame.len() + HELD_FRAME_BYTES;
        if asking.held_bytes <= MAX_HELD_BYTES {
            asking.held.push(frame.to_vec());
        } else {
            let text = "too much was sent before the answer to `join`; wait for the roster";
            self.handle_broken(now_ms, link, &Fault::new("too_fast", text));
        }
        true
    }

    pub(super) fn give_up_asking(&mut self, now_ms: u64) {
        self.answer(now_ms, |asking| now_ms >= asking.since_ms + ASK_TIMEOUT_MS, None);
    }

    fn answer(&mut self, now_ms: u64, is_due: impl Fn(&Asking) -> bool, owner: Option<&Owner>) {
        let due = self.asking.iter().filter(|(_, asking)| is_due(asking)).map(|(&link, _)| link);
        for link in due.collect::<Vec<_>>() {
            let Some(Asking { key, join, held, .. }) = self.asking.remove(&link) else { continue };
            if let Err(fault) = self.settle(now_ms, link, key, join, owner) {
                self.refuse(link, &fault, Some("join"));
            }
            for frame in held {
                self.handle_message(now_ms, link, &frame);
            }
        }
    }

    fn settle(
        &mut self,
        now_ms: u64,
        link: LinkId,
        key: Key,
        join: Join,
        owner: Option<&Owner>,
    ) -> Result<(), Fault> {
        let node = match owner {
            Some(Owner::Me) => return self.enter(now_ms, key, join),
            Some(Owner::Other(node)) => node,
            Some(Owner::Nobody { spare }) => {
                self.ledger.note_unknown_room(now_ms, self.address_of(key));
                spare.as_ref().ok_or_else(|| self.no_space())?
            }
            None => {
                let text = "the server cannot look up rooms at the moment; try again shortly";
                return Err(Fault::new("no_directory", text));
            }
        };
        self.release(key, LeftReason::Leave);
        let room = json!(*join.room);
        self.send(link, format!(r#"{{"type":"redirect","room":{room},"data":{node}}}"#));
        self.tally.redirects += 1;
        self.handle_closed(now_ms, link);
        Ok(())
    }
}
