//! What the referee knows of one member, and what it owes it.

use super::conduct::Conduct;
use super::download::Download;
use crate::car::Input;
use crate::net::limits::{CONFIRMS_HZ, HISTORY_TICKS, MS, SECOND, STATE_EVERY_TICKS};
use crate::net::{Instant, Offence, Peer, Room};
use crate::wire::{Ack, Holding, Status, Wish};
use crate::world::{Seat, Tick, World};

/// Nothing is streamed to a member that has been silent for this long.
const SILENT_US: i64 = 2 * SECOND;
/// The least time between keyframes to one member.
const KEYFRAME_EVERY_US: i64 = 100 * MS;
/// A status that was sent this much before the last one heard has been overtaken. An even earlier
/// one comes from a clock that has started again.
const OVERTAKEN_US: i32 = SECOND as i32;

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

#[derive(Debug)]
pub(super) struct Member {
    pub peer: Peer,
    pub ready_for: Option<u8>,
    pub wish: Wish,
    pub conduct: Conduct,
    /// Whether it has had a seat in this round.
    pub has_sat: bool,
    /// When its latest packet came.
    pub packet_at: Instant,
    /// The time in its newest status.
    status_us: Option<u32>,
    /// It has another simulation version.
    is_refused: bool,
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
    pub fn new(now: Instant, peer: Peer) -> Self {
        Self {
            peer,
            ready_for: None,
            wish: Wish::AnySeat,
            conduct: Conduct::new(now),
            has_sat: false,
            packet_at: now,
            status_us: None,
            is_refused: false,
            holding: None,
            download: None,
            held: None,
            acked: Tick::START,
            heard_at: None,
            keyframe_at: None,
            owed: Owed::default(),
        }
    }

    pub fn begin_round(&mut self, has_seat: bool) {
        (self.ready_for, self.held, self.acked, self.heard_at) = (None, None, Tick::START, None);
        (self.owed.keyframe, self.owed.update, self.has_sat) = (false, false, has_seat);
    }

    /// A race is set up, which ends `round`. A thin client is not asked again whether it is ready.
    pub fn note_new_race(&mut self, round: u8, is_new_track: bool) {
        let stays = self.holding.is_none() && self.ready_for == Some(round.wrapping_add(1));
        self.ready_for = stays.then_some(round.wrapping_add(2));
        self.download.take_if(|_| is_new_track);
    }

    pub fn is_ready(&self, room: &Room) -> bool {
        let has_track =
            |holding| room.track_tag().is_none_or(|track| holding == Holding::Whole { track });
        self.ready_for == Some(room.round.wrapping_add(1)) && self.holding.is_none_or(has_track)
    }

    /// One who cannot race gets no seat, so that it holds nobody up.
    pub fn wants_seat(&self, room: &Room) -> bool {
        let lacks_track =
            room.track_tag().is_some_and(|track| self.holding == Some(Holding::Unable { track }));
        self.wish != Wish::Watch && !self.is_refused && !lacks_track && !self.conduct.is_barred()
    }

    pub fn asked_seat(&self) -> Option<Seat> {
        match self.wish {
            Wish::Seat(index) => Seat::new(index.into()),
            Wish::AnySeat | Wish::Watch => None,
        }
    }

    pub fn is_silent(&self, now: Instant) -> bool {
        now.since(self.packet_at) >= SILENT_US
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
        (self.owed.refusal, self.is_refused, self.ready_for) = (true, true, None);
    }

    pub fn note_room_change(&mut self) {
        self.owed.room = self.holding.is_some() && !self.is_refused;
    }

    /// Says whether the status is news.
    pub fn hear_status(&mut self, now: Instant, status: &Status, room: &Room) -> bool {
        self.owed.pong = Some((status.sent_us, now));
        let age_us = self.status_us.map(|newest| newest.wrapping_sub(status.sent_us) as i32);
        if age_us.is_some_and(|age_us| (0..OVERTAKEN_US).contains(&age_us)) {
            return false;
        }
        self.owed.room |= status.room != Some(room.serial);
        (self.status_us, self.is_refused) = (Some(status.sent_us), false);
        (self.ready_for, self.wish) = (status.ready_for, status.wish);
        self.holding = Some(status.holding);
        if let Holding::Part { track, bytes } = status.holding
            && room.track_tag() == Some(track)
        {
            self.download = Some(Download::after_status(self.download, now, bytes));
        }
        true
    }

    pub fn hear_ack(&mut self, now: Instant, ack: Ack, world_tick: Tick) -> Result<(), Offence> {
        if ack.tick > world_tick {
            return Err(Offence::Window);
        }
        self.heard_at = Some(now);
        if ack.wants_keyframe {
            self.owe_keyframe(now);
        } else {
            self.acked = ack.tick;
        }
        Ok(())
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
