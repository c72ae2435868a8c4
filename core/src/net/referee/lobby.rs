//! Between races: who sits where, who is ready, and when the countdown begins.

use super::Referee;
use super::round::Round;
use crate::net::limits::{COUNTDOWN_S, SECOND};
use crate::net::{Instant, Occupant, Phase, Room};
use crate::wire::Start;
use crate::world::MAX_CARS;

/// A finished race is kept this long for clients that have not yet confirmed its end.
const RESULTS_WAIT_US: i64 = 5 * SECOND;

impl<B: AsRef<[u8]>> Referee<B> {
    pub(super) fn review(&mut self, now: Instant) {
        self.change_room(now, |_| {});
    }

    /// Makes a change and all that follows from it, and announces the result if it is new.
    pub(super) fn change_room(&mut self, now: Instant, change: impl FnOnce(&mut Room)) {
        let old = self.room.clone();
        change(&mut self.room);
        if matches!(self.room.phase, Phase::Finish | Phase::Replay) && self.is_time_for_another(now)
        {
            (self.room.phase, self.room.start, self.round) = (Phase::Waiting, None, None);
        }
        if matches!(self.room.phase, Phase::Idle | Phase::Waiting) {
            self.seat_members();
        }
        self.mark_ready();
        if self.room.phase == Phase::Waiting && self.is_everyone_ready() {
            self.start(now);
        }
        if self.room != old {
            self.room.serial = old.serial.wrapping_add(1);
            self.members.iter_mut().for_each(|member| member.note_room_change());
            self.events.push_changes(&old, &self.room);
        }
    }

    fn is_time_for_another(&self, now: Instant) -> bool {
        let Some(round) = &self.round else { return true };
        let is_wanted = self.members.iter().any(|member| member.is_ready(&self.room));
        let all_know = !self.members.iter().any(|member| member.is_behind(now, round.world.tick()));
        is_wanted && (all_know || now.since(round.due(round.world.tick())) > RESULTS_WAIT_US)
    }

    fn seat_members(&mut self) {
        let bots = self.room.race.map_or(0, |race| race.settings.bots);
        let players = self.members.iter().map(|member| Occupant::Player(member.peer));
        self.room.seats = players.chain((0..bots).map(|_| Occupant::Bot)).take(MAX_CARS).collect();
    }

    fn mark_ready(&mut self) {
        let ready = self.members.iter().filter(|member| member.is_ready(&self.room));
        self.room.ready = ready
            .filter_map(|member| self.room.seat_of(member.peer))
            .fold(0, |set, seat| set | 1 << seat.index());
    }

    fn is_everyone_ready(&self) -> bool {
        let players = self.members.len().min(MAX_CARS);
        let needed = self
            .room
            .race
            .map_or(1, |race| usize::from(race.settings.min_players).clamp(1, MAX_CARS));
        players >= needed && self.room.ready.count_ones() as usize == players
    }

    fn start(&mut self, now: Instant) {
        let (Some(race), Some(data)) = (self.room.race, &self.track) else { return };
        let green = now.plus(i64::from(COUNTDOWN_S) * SECOND);
        let seed = race.settings.seed.wrapping_add(self.races_started);
        let room = Room {
            phase: Phase::Countdown,
            round: self.room.round.wrapping_add(1),
            start: Some(Start { green_us: green.to_micros(), seed }),
            ready: 0,
            ..self.room.clone()
        };
        // The settings were tried on a full grid when they were set, and a smaller grid is a part of that.
        let Some(Ok(world)) = room.first_world(&data.track()) else { return };
        (self.room, self.round) = (room, Some(Round::new(world, green, seed)));
        self.races_started = self.races_started.wrapping_add(1);
        self.members.iter_mut().for_each(|member| member.begin_round());
    }
}
