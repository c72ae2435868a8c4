//! What the referee knows of one member, and what it owes it.

use crate::car::Input;
use crate::net::limits::{HISTORY_TICKS, MS, SECOND, STATE_EVERY_TICKS};
use crate::net::{Instant, Peer, Room};
use crate::wire::{Ack, Holding, Status, TRACK_PIECE_BYTES};
use crate::world::{Tick, World};

/// Nothing is streamed to a member that has been silent for this long.
const SILENT_US: i64 = 2 * SECOND;
/// The least time between keyframes to one member.
const KEYFRAME_EVERY_US: i64 = 100 * MS;
/// Confirmations a second. A packet's header outweighs its inputs, so one for every tick would double the bytes.
const CONFIRMS_HZ: u32 = 30;
/// Bytes of a track that may be on their way at once.
const TRACK_WINDOW_BYTES: u32 = 32 * TRACK_PIECE_BYTES as u32;
/// With no progress for this long, the link was broken and the pieces on it are sent again.
const TRACK_STALL_US: i64 = 5 * SECOND;

/// What is waiting to be sent to a member.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Owed {
    pub keyframe: bool,
    /// A confirmation for a player, a state for a spectator.
    pub update: bool,
    /// The time in its status, and when that came.
    pub pong: Option<(u32, Instant)>,
    pub room: bool,
    pub refusal: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Download {
    received: u32,
    pub sent: u32,
    progress_at: Instant,
}

impl Download {
    pub fn may_send(&self, total: u32) -> bool {
        self.sent < total && self.sent - self.received < TRACK_WINDOW_BYTES
    }
}

#[derive(Debug)]
pub(super) struct Member {
    pub peer: Peer,
    pub ready_for: Option<u8>,
    /// `None` for a thin client, which needs no track.
    holding: Option<Holding>,
    pub download: Option<Download>,
    /// A thin client's input, and whether it has asked for a reset since the last tick.
    held: Option<(Input, bool)>,
    /// It has everything up to this tick.
    pub acked: Tick,
    /// When it last acknowledged anything in this round.
    heard_at: Option<Instant>,
    keyframe_at: Option<Instant>,
    pub owed: Owed,
}

impl Member {
    pub fn new(peer: Peer) -> Self {
        Self {
            peer,
            ready_for: None,
            holding: None,
            download: None,
            held: None,
            acked: Tick::START,
            heard_at: None,
            keyframe_at: None,
            owed: Owed::default(),
        }
    }

    pub fn begin_round(&mut self) {
        (self.ready_for, self.held, self.acked, self.heard_at) = (None, None, Tick::START, None);
        (self.owed.keyframe, self.owed.update) = (false, false);
    }

    pub fn is_ready(&self, room: &Room) -> bool {
        let has_track = |holding| {
            room.race
                .is_none_or(|race| holding == Holding::Whole { track: race.track.to_bits() as u16 })
        };
        self.ready_for == Some(room.round.wrapping_add(1)) && self.holding.is_none_or(has_track)
    }

    pub fn hold(&mut self, input: Input) {
        self.held = Some((input, input.resets() || self.held.is_some_and(|(_, resets)| resets)));
    }

    /// A thin client's input for the next tick; `None` for a client with a core.
    pub fn take_held(&mut self) -> Option<Input> {
        if self.holding.is_some() {
            return None;
        }
        let (input, resets) = self.held.get_or_insert_default();
        Some(input.with_reset(core::mem::take(resets) || input.resets()))
    }

    pub fn refuse(&mut self) {
        (self.owed.refusal, self.ready_for) = (true, None);
    }

    pub fn note_room_change(&mut self) {
        self.owed.room = self.holding.is_some();
    }

    pub fn hear_status(&mut self, now: Instant, status: &Status, room: &Room) {
        self.owed.pong = Some((status.sent_us, now));
        self.owed.room |= status.room != Some(room.serial);
        self.ready_for = status.ready_for;
        let earlier = self.holding.replace(status.holding);
        self.download = match (status.holding, room.race) {
            (Holding::Part { track, bytes }, Some(race))
                if track == race.track.to_bits() as u16 =>
            {
                let is_same_track =
                    matches!(earlier, Some(Holding::Part { track: before, .. }) if before == track);
                Some(match self.download.filter(|_| is_same_track) {
                    Some(old) if bytes > old.received => {
                        Download { received: bytes, sent: old.sent.max(bytes), progress_at: now }
                    }
                    Some(old) if now.since(old.progress_at) < TRACK_STALL_US => old,
                    _ => Download { received: bytes, sent: bytes, progress_at: now },
                })
            }
            _ => None,
        };
    }

    pub fn hear_ack(&mut self, now: Instant, ack: Ack, world_tick: Tick) {
        self.heard_at = Some(now);
        if !ack.wants_keyframe {
            self.acked = ack.tick.min(world_tick);
        } else {
            self.owe_keyframe(now);
        }
    }

    fn owe_keyframe(&mut self, now: Instant) {
        if self.keyframe_at.is_none_or(|last| now.since(last) >= KEYFRAME_EVERY_US) {
            (self.owed.keyframe, self.keyframe_at) = (true, Some(now));
        }
    }

    /// Whether it is listening and has not yet acknowledged `tick`.
    pub fn is_behind(&self, now: Instant, tick: Tick) -> bool {
        self.acked < tick && self.heard_at.is_some_and(|heard| now.since(heard) < SILENT_US)
    }

    /// Decides what the member is owed at this tick; once the race is over, it is owed the end until it has it.
    pub fn note_tick(&mut self, now: Instant, world: &World, room: &Room) {
        let tick = world.tick();
        if !self.is_behind(now, tick) {
            return;
        }
        if room.seat_of(self.peer).is_none() {
            self.owed.update |= !world.is_over() && tick.get().is_multiple_of(STATE_EVERY_TICKS);
        } else if tick.since(self.acked) > HISTORY_TICKS {
            self.owe_keyframe(now);
        } else {
            self.owed.update |=
                world.is_over() || tick.get().is_multiple_of(world.tick_rate().hz() / CONFIRMS_HZ);
        }
    }
}
