//! One race, from its countdown on: the true world and the inputs around its tick.

use heapless::{HistoryBuf, Vec};

use super::member::Member;
use super::seat_feed::SeatFeed;
use crate::bot::{Bot, DriverStyle};
use crate::car::Input;
use crate::net::events::{Countdown, EventQueue};
use crate::net::limits::{
    HISTORY_TICKS, KEPT_STATES, MAX_PREDICTION_TICKS, MS, REPEATED_INPUTS, STATE_EVERY_TICKS,
};
use crate::net::{Instant, Occupant, Room};
use crate::track::Track;
use crate::wire::{BitReader, RunReader, Slack, State};
use crate::world::{CarStatus, Inputs, MAX_CARS, Seat, Tick, World, step};

/// Holds the history and everything that players may send ahead.
const RING_TICKS: usize = 256;
const _: () = assert!(RING_TICKS as u32 > HISTORY_TICKS + MAX_PREDICTION_TICKS);

pub(super) struct Round {
    pub world: World,
    green: Instant,
    countdown: Countdown,
    inputs: [Inputs; RING_TICKS],
    /// The low bits of each tick's checksum.
    checksums: [u32; RING_TICKS],
    pub feeds: [SeatFeed; MAX_CARS],
    bots: [Bot; MAX_CARS],
    /// Kept only while someone watches.
    pub states: HistoryBuf<State, KEPT_STATES>,
}

fn slot(tick: Tick) -> usize {
    tick.get() as usize % RING_TICKS
}

impl Round {
    pub fn new(world: World, green: Instant, seed: u32) -> Self {
        Self {
            world,
            green,
            countdown: Countdown::NEW,
            inputs: [Inputs::default(); RING_TICKS],
            checksums: [0; RING_TICKS],
            feeds: [SeatFeed::default(); MAX_CARS],
            bots: core::array::from_fn(|index| {
                Bot::new(Seat::at(index), DriverStyle::mixed(Seat::at(index)), seed)
            }),
            states: HistoryBuf::new(),
        }
    }

    pub fn due(&self, tick: Tick) -> Instant {
        self.green.at_tick(tick, self.world.tick_rate())
    }

    pub fn next_deadline(&self) -> Instant {
        self.countdown
            .next_deadline(self.green)
            .unwrap_or_else(|| self.due(self.world.tick().plus(1)))
    }

    /// Says whether the light is green.
    pub fn count_down(&mut self, now: Instant, events: &mut EventQueue) -> bool {
        self.countdown.call(now, self.green, events);
        self.countdown.is_done()
    }

    pub fn input(&self, tick: Tick, seat: Seat) -> Input {
        self.inputs[slot(tick)][seat]
    }

    pub fn latest_inputs(&self) -> Inputs {
        self.inputs[slot(self.world.tick())]
    }

    pub fn checksum(&self, tick: Tick) -> u32 {
        self.checksums[slot(tick)]
    }

    /// Takes a player's run of `count` inputs up to `newest`. An input, once settled, never changes.
    pub fn take_inputs(&mut self, now: Instant, seat: Seat, newest: Tick, count: u32, run: &[u8]) {
        let (tick, rate, mut feed) =
            (self.world.tick(), self.world.tick_rate(), self.feeds[seat.index()]);
        let is_news = newest > feed.newest.0 && newest <= tick.plus(MAX_PREDICTION_TICKS);
        if !is_news
            || !(1..=REPEATED_INPUTS.min(newest.get())).contains(&count)
            || self.world.is_over()
        {
            return;
        }
        let (mut bits, mut reader) = (BitReader::new(run), RunReader::default());
        let inputs: Option<Vec<Input, { REPEATED_INPUTS as usize }>> =
            (0..count).map(|_| reader.next(&mut bits)).collect();
        let Some(inputs) = inputs else { return };

        let awaited = feed.newest.0.plus(1);
        let early_ms =
            (self.due(awaited).since(now) / MS).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        feed.note_slack(Slack { tick: awaited, early_ms });
        let first = newest.minus(count - 1);
        while feed.settled < newest {
            feed.settled = feed.settled.plus(1);
            self.inputs[slot(feed.settled)][seat] = if feed.settled >= first {
                inputs[feed.settled.since(first) as usize].without_retire()
            } else {
                feed.stats.late_inputs += 1;
                feed.stand_in(feed.settled, rate)
            };
        }
        (feed.newest, feed.heard_at) = ((newest, inputs[inputs.len() - 1].without_retire()), tick);
        self.feeds[seat.index()] = feed;
    }

    /// Settles the next tick's inputs, whatever has come, and steps.
    pub fn advance(
        &mut self,
        track: &Track<'_>,
        room: &Room,
        members: &mut [Member],
        events: &mut EventQueue,
    ) {
        let (tick, rate) = (self.world.tick().plus(1), self.world.tick_rate());
        for ((seat, occupant), car) in room.seats().zip(self.world.cars()) {
            let feed = &mut self.feeds[seat.index()];
            let is_racing = u32::from(car.status() == CarStatus::Racing);
            feed.stats.inputs += is_racing;
            if feed.settled >= tick {
                continue;
            }
            feed.settled = tick;
            self.inputs[slot(tick)][seat] = match occupant {
                Occupant::Bot => self.bots[seat.index()].drive(&self.world, track),
                Occupant::Gone => Input::RETIRE,
                Occupant::Player(peer) => members
                    .iter_mut()
                    .find(|member| member.peer == peer)
                    .and_then(Member::take_held)
                    .unwrap_or_else(|| {
                        feed.stats.late_inputs += is_racing;
                        feed.stand_in(tick, rate)
                    }),
            };
        }
        events.push_step(tick, &step(&mut self.world, track, &self.inputs[slot(tick)]));
        self.checksums[slot(tick)] = self.world.checksum().to_bits() as u32;
        if tick.get().is_multiple_of(STATE_EVERY_TICKS)
            && members.iter().any(|member| room.seat_of(member.peer).is_none())
        {
            self.states.write(State::of(&self.world, track));
        }
    }
}
