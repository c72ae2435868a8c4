//! The cabinet's part in a room: its client, and whether the launcher and the referee are heard.

use minirace_core::net::{Client, Fault, Instant, Peer, Phase, Room, RoomEvent};
use minirace_core::{Bot, DriverStyle, Input, Seat, Tick, Track, World};

use super::Tracks;
use crate::link::{Place, SILENCE};

/// The most steps in a frame. A rollback at 300 ms fits in one, and a pile-up of eight cars still
/// leaves a Cortex-M4 at 168 MHz time to spare.
const STEP_CAP: u32 = 24;

/// What the cabinet wants of the room's next race.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    /// It is busy or out of order, and is not to be waited for.
    Nothing,
    /// A player may yet come while the start window is open.
    Seat,
    Race,
}

pub(super) struct Linkage<'t> {
    pub client: Client<Tracks<'t>>,
    place: Option<Place>,
    launcher_lost_at: Instant,
    referee_lost_at: Instant,
    /// What the client was last told.
    wish: Option<Wish>,
    /// Drives a car whose credit has been returned, so that the others' race can end.
    stand_in: Option<Bot>,
}

impl<'t> Linkage<'t> {
    #[inline(always)]
    pub fn new(tracks: Tracks<'t>) -> Self {
        Self {
            client: Client::new(Peer(0), tracks),
            place: None,
            launcher_lost_at: Instant::default(),
            referee_lost_at: Instant::default(),
            wish: None,
            stand_in: None,
        }
    }

    pub fn hear_place(&mut self, now: Instant, place: Option<Place>) {
        self.launcher_lost_at = now + SILENCE;
        let visit = |place: Option<Place>| place.map(|place| (place.visit, place.peer, place.seat));
        if visit(place) != visit(self.place) {
            log!(info, "in a room: {=bool}", place.is_some());
            self.client.reset(place.map_or(Peer(0), |place| place.peer));
            self.client.set_step_cap(STEP_CAP);
            self.client.set_seat(place.and_then(|place| Seat::new(place.seat?.into())));
            (self.wish, self.referee_lost_at) = (None, now);
        }
        self.place = place;
    }

    pub fn hear_packet(&mut self, now: Instant, stamp: u8, packet: &[u8]) {
        if self.place.is_some_and(|place| place.stamp() == stamp) {
            (self.launcher_lost_at, self.referee_lost_at) = (now + SILENCE, now + SILENCE);
            self.client.handle_packet(now, packet);
        }
    }

    pub fn has_launcher(&self, now: Instant) -> bool {
        now < self.launcher_lost_at
    }

    /// The stamp for the client's packets, if they have anywhere to go.
    pub fn stamp(&self) -> Option<u8> {
        self.place.filter(|place| place.is_connected).map(|place| place.stamp())
    }

    /// The room, while its referee is being heard.
    pub fn live_room(&self, now: Instant) -> Option<&Room> {
        self.client.room().filter(|room| now < self.referee_lost_at && room.phase() != Phase::Close)
    }

    /// The seed of the race that the room is running, which tells it from the next.
    pub fn running(&self, now: Instant) -> Option<u32> {
        let is_running = |room: &&Room| matches!(room.phase(), Phase::Countdown | Phase::Racing);
        self.live_room(now).filter(is_running)?.race_seed()
    }

    pub fn fault(&self) -> Option<Fault> {
        self.client.fault().filter(|_| self.stamp().is_some())
    }

    /// The predicted world of a race that this cabinet has a car in.
    pub fn driven(&self) -> Option<(&World, Track<'_>, Seat)> {
        Some((self.client.predicted()?, self.client.track()?, self.client.seat()?))
    }

    pub fn predicted_tick(&self) -> Option<Tick> {
        self.client.predicted().map(World::tick)
    }

    pub fn wish_for(&mut self, wish: Wish) {
        if self.wish.replace(wish) != Some(wish) {
            self.client.set_watching(wish == Wish::Nothing);
            self.client.set_ready(wish == Wish::Race);
        }
    }

    /// Does what is due, and says whether anything was. `input` is `None` with no player.
    pub fn run(&mut self, now: Instant, input: Option<Input>) -> bool {
        if now < self.client.next_deadline() {
            return false;
        }
        let (before, mut stand_in) = (self.stand_in.take(), None);
        let input = input.or_else(|| {
            let (world, track, seat) = self.driven()?;
            let bot = before.unwrap_or_else(|| Bot::new(seat, DriverStyle::Analog, 0));
            Some(stand_in.insert(bot).drive(world, &track))
        });
        self.stand_in = stand_in;
        self.client.handle_deadline(now, input.unwrap_or_default());
        true
    }

    pub fn poll_event(&mut self) -> Option<RoomEvent> {
        let event = self.client.poll_event()?;
        // A client forgets that it is ready when it is given a car, even in a race that is not the one paid for.
        self.wish.take_if(|_| event == RoomEvent::Changed);
        Some(event)
    }
}
