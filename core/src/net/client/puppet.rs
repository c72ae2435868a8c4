//! A player with no world, for loading a server.

use heapless::HistoryBuf;

use super::clock_sync::ClockSync;
use super::pace::Pace;
use super::status::Desk;
use crate::car::Input;
use crate::net::limits::{MAX_PREDICTION_TICKS, REPEATED_INPUTS};
use crate::net::{Instant, Peer, Phase, Room};
use crate::wire::{Ack, BitWriter, Confirm, Holding, MAX_CLIENT_PACKET_BYTES, Message, write_run};
use crate::world::{SIMULATION_VERSION, Seat, Tick};

/// Sends what a [`Client`](super::Client) sends, at the same times, but takes no step. It is always
/// ready, claims to have the track, and acknowledges every confirmation unread.
#[derive(Debug)]
pub struct Puppet {
    me: Peer,
    room: Option<Room>,
    sync: ClockSync,
    desk: Desk,
    part: Option<Part>,
}

/// Its part in one race.
#[derive(Debug)]
struct Part {
    seat: Seat,
    pace: Pace,
    /// Its inputs for consecutive ticks up to `newest`.
    sent: HistoryBuf<Input, { REPEATED_INPUTS as usize }>,
    newest: Tick,
    confirmed: Tick,
    owes_packet: bool,
}

impl Puppet {
    /// One that has just joined a room, whose referee knows it as `me`.
    pub fn new(me: Peer) -> Self {
        let mut desk = Desk::default();
        desk.is_ready = true;
        Self { me, room: None, sync: ClockSync::default(), desk, part: None }
    }

    /// Whether it has a seat in a race that the referee is stepping.
    pub fn is_racing(&self) -> bool {
        self.part.is_some() && self.phase() == Phase::Racing
    }

    /// The newest tick of its race that the referee has confirmed.
    pub fn confirmed(&self) -> Option<Tick> {
        self.part.as_ref().map(|part| part.confirmed)
    }

    /// A packet from the referee.
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        match Message::parse(packet) {
            Ok((Message::Pong { echo_us, referee_us }, _)) => {
                self.sync.hear(now, echo_us, referee_us);
            }
            Ok((Message::Room(room), _)) => self.hear_room(room),
            Ok((Message::Confirm(Confirm { round, after, count, slack, .. }), _)) => {
                if let Some((part, slack)) =
                    self.confirm(round, after.plus(count.into())).zip(slack)
                {
                    part.pace.hear_slack(now, slack);
                }
            }
            // A keyframe begins with its tick.
            Ok((Message::Keyframe { round }, keyframe)) => {
                _ = postcard::from_bytes(keyframe).map(|tick| self.confirm(round, tick));
            }
            _ => {}
        }
        if self.part.is_none() {
            self.part = self.begin(now);
        }
    }

    /// When [`Self::handle_deadline`] and then [`Self::poll_transmit`] are next due.
    pub fn next_deadline(&self) -> Instant {
        let status = self.desk.next_deadline();
        let part = self.part.as_ref().filter(|_| self.phase() != Phase::Finish);
        part.map_or(status, |part| part.pace.next_deadline().min(status))
    }

    /// Plays the next tick if it is due, with what `input` gives for that tick and seat.
    pub fn handle_deadline(&mut self, now: Instant, input: impl FnOnce(Tick, Seat) -> Input) {
        let is_over = self.phase() == Phase::Finish;
        let Some(part) = self.part.as_mut().filter(|_| !is_over) else { return };
        let Some(tick) = part.pace.advance(now, &self.sync) else { return };
        part.owes_packet = true;
        if tick > part.newest && tick <= part.confirmed.plus(MAX_PREDICTION_TICKS) {
            if tick > part.newest.plus(1) {
                part.sent.clear();
            }
            part.sent.write(input(tick, part.seat));
            part.newest = tick;
        }
    }

    /// The next datagram for the referee, written into `buffer`. Poll until `None`.
    pub fn poll_transmit<'b>(
        &mut self,
        now: Instant,
        buffer: &'b mut [u8; MAX_CLIENT_PACKET_BYTES],
    ) -> Option<&'b [u8]> {
        let round = self.room.as_ref().map(|room| room.round);
        let inputs = self.part.as_mut().zip(round).and_then(|(it, round)| it.write(round, buffer));
        let length = inputs.or_else(|| {
            let track = self.room.as_ref().and_then(Room::track_tag);
            let holding = track.map_or(Holding::Nothing, |track| Holding::Whole { track });
            let is_racing = self.is_racing();
            let status = self.desk.poll(now, is_racing, self.room.as_ref(), holding, None)?;
            Message::Status { simulation: SIMULATION_VERSION, status }.write_alone(buffer)
        })?;
        Some(&buffer[..length])
    }

    fn phase(&self) -> Phase {
        self.room.as_ref().map_or(Phase::Idle, Room::phase)
    }

    /// Notes that the referee has reached `tick`, if that is of this race.
    fn confirm(&mut self, round: u8, tick: Tick) -> Option<&mut Part> {
        let room = self.room.as_ref().filter(|room| room.round == round)?;
        let part = self.part.as_mut()?;
        part.confirmed = part.confirmed.max(tick);
        part.owes_packet |= room.phase() == Phase::Finish;
        Some(part)
    }

    fn hear_room(&mut self, room: Room) {
        if self.room.as_ref().is_some_and(|old| !room.is_newer_than(old)) {
            return;
        }
        let part = |room: &Room| (room.round, room.start, room.seat_of(self.me));
        if self.room.as_ref().map(part) != Some(part(&room)) {
            self.part = None;
        }
        self.room = Some(room);
        self.desk.hurry();
    }

    fn begin(&self, now: Instant) -> Option<Part> {
        let room = self.room.as_ref()?;
        let green_us = room.start?.green_us;
        self.sync.to_local(green_us)?;
        Some(Part {
            seat: room.seat_of(self.me)?,
            pace: Pace::new(now, room.settings()?.tick_rate, green_us, &self.sync),
            sent: HistoryBuf::new(),
            newest: Tick::START,
            confirmed: Tick::START,
            owes_packet: false,
        })
    }
}

impl Part {
    /// Every input that is not confirmed yet.
    fn write(&mut self, round: u8, buffer: &mut [u8]) -> Option<usize> {
        if !core::mem::take(&mut self.owes_packet) {
            return None;
        }
        let count = (self.newest.since(self.confirmed).max(1) as usize).min(self.sent.len());
        let ack = Ack { round, tick: self.confirmed, wants_keyframe: false };
        Message::Inputs { ack, newest: self.newest, count: count as u8 }.write(buffer, |tail| {
            let mut bits = BitWriter::new(tail);
            write_run(&mut bits, self.sent.oldest_ordered().skip(self.sent.len() - count).copied());
            bits.finish()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::limits::MS;
    use crate::net::{MAX_PACKET_BYTES, Referee, Settings};
    use crate::track::TrackData;

    #[test]
    fn it_drives_race_after_race_on_time_and_rides_out_an_outage() {
        let compiled = minirace_tracks::built_in("oval").unwrap();
        let data = TrackData::new(compiled.track().bytes()).unwrap();
        let mut settings = Settings::for_track(&data.track());
        settings.last_tick = Some(Tick::new(600));
        let (mut now, me) = (Instant::from_micros(1_000_000), Peer(1));
        let (mut referee, mut puppet) = (Referee::new(), Puppet::new(me));
        referee.handle_join(now, me).unwrap();
        referee.set_race(now, settings, data).unwrap();
        let input = |tick: Tick| Input::new((tick.get() % 9) as i8, Input::FULL_PEDAL, 0);

        let (mut up, mut down) = ([0; MAX_CLIENT_PACKET_BYTES], [0; MAX_PACKET_BYTES]);
        for ms in 0..40_000 {
            now = now.plus(MS);
            let is_cut = (18_000..21_000).contains(&ms);
            puppet.handle_deadline(now, |tick, _| input(tick));
            while let Some(packet) = puppet.poll_transmit(now, &mut up).filter(|_| !is_cut) {
                referee.handle_packet(now, me, packet);
            }
            referee.handle_deadline(now);
            while let Some(transmit) = referee.poll_transmit(&mut down).filter(|_| !is_cut) {
                puppet.handle_packet(now, transmit.packet);
            }
            if ms == 10_000 || ms == 24_000 || ms == 35_000 {
                let tick = referee.world().unwrap().tick();
                assert!(puppet.is_racing() && tick.since(puppet.confirmed().unwrap()) <= 2);
                assert_eq!(referee.inputs().unwrap()[Seat::at(0)], input(tick), "at {ms} ms");
                assert_eq!(referee.seat_stats(Seat::at(0)).late_inputs > 0, ms == 24_000);
            }
        }
        assert!(referee.counters().offences().all(|(_, count)| count == 0));
    }
}
