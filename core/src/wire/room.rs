//! The state of a race room. It always travels whole, so a lost or repeated copy does no harm.

use serde::{Deserialize, Serialize};

use super::Offence;
use crate::bot::DriverStyle;
use crate::car::{CarClass, CarSpec, TickRate};
use crate::math::Checksum;
use crate::track::Track;
use crate::world::{MAX_CARS, RaceSetup, Seat, SetupError, Tick, World};

/// Members of a race room: eight players, and the rest watching.
pub const MAX_MEMBERS: usize = 16;

/// A member of a room, as its referee knows it. The number must stay the same when the member reconnects.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Peer(pub u16);

/// What a room is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// No race has been set up.
    #[default]
    Idle,
    /// A race is set up, and starts when every player is ready.
    Waiting,
    /// The cars are on the grid.
    Countdown,
    /// The race is on.
    Racing,
    /// The results are final.
    Finish,
    /// The room is watching the race again.
    Replay,
    /// The room is over.
    Close,
}

/// Who drives a seat's car.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Occupant {
    /// A member.
    Player(Peer),
    /// One of the referee's bots.
    Bot,
    /// A member who left after the countdown began.
    Gone,
}

/// How the bots of a field work their controls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Drivers {
    /// Each kind in turn.
    #[default]
    Mixed,
    /// All have wheels and pedals.
    Analog,
    /// All have keyboards.
    Keyboard,
}

impl Drivers {
    /// The style of the driver in `seat`.
    pub const fn style(self, seat: Seat) -> DriverStyle {
        match self {
            Self::Mixed => DriverStyle::mixed(seat),
            Self::Analog => DriverStyle::Analog,
            Self::Keyboard => DriverStyle::Keyboard,
        }
    }
}

/// What the host chooses for a race, the track aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Every car is of this kind.
    pub car: CarSpec,
    /// Laps to finish.
    pub laps: u8,
    /// Ticks in a second.
    pub tick_rate: TickRate,
    /// Bots to add, as far as the players leave seats free.
    pub bots: u8,
    /// How they drive.
    pub drivers: Drivers,
    /// The race waits for at least this many ready players.
    pub min_players: u8,
    /// Once that many are ready, the others have this long; then bots take their seats and they
    /// watch. With zero the race waits for every player.
    pub start_window_s: u8,
    /// Draws the grid and the bots of the room's first race; each later race adds one.
    pub seed: u32,
    /// Ends the race at this tick, finished or not.
    pub last_tick: Option<Tick>,
}

impl Settings {
    /// The track's own laps and the largest class that suits it, at 60 Hz, for one player or more.
    pub fn for_track(track: &Track<'_>) -> Self {
        Self {
            car: CarClass::for_track(track).spec(),
            laps: track.laps(),
            tick_rate: TickRate::Hz60,
            bots: 0,
            drivers: Drivers::Mixed,
            min_players: 1,
            start_window_s: 0,
            seed: 0,
            last_tick: None,
        }
    }

    /// The race of `cars` cars with these settings.
    pub fn race_setup(&self, cars: usize) -> Result<RaceSetup, SetupError> {
        let mut setup = RaceSetup::new(self.laps);
        (setup.tick_rate, setup.seed, setup.last_tick) =
            (self.tick_rate, self.seed, self.last_tick);
        (0..cars).try_for_each(|_| setup.add_car(self.car).map(drop))?;
        Ok(setup)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Race {
    pub settings: Settings,
    pub track: Checksum,
    pub track_bytes: u32,
}

/// Present from the countdown until the room waits again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Start {
    /// The green light, in microseconds on the referee's clock.
    pub green_us: u64,
    pub seed: u32,
}

/// A race room, as its referee announces it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    /// Goes up, wrapping, with every change.
    pub(crate) serial: u16,
    pub(crate) phase: Phase,
    /// Goes up, wrapping, with every setup and every countdown; packets of another round are dropped.
    pub(crate) round: u8,
    pub(crate) race: Option<Race>,
    pub(crate) start: Option<Start>,
    /// When the start window shuts, on the referee's clock.
    pub(crate) window_end_us: Option<u64>,
    pub(crate) seats: heapless::Vec<Occupant, MAX_CARS>,
    /// One bit for each seat.
    pub(crate) ready: u8,
    pub(crate) expelled: heapless::Vec<(Peer, Offence), MAX_MEMBERS>,
}

impl Room {
    /// Whether the referee announced this after `other`.
    pub(crate) fn is_newer_than(&self, other: &Self) -> bool {
        self.serial.wrapping_sub(other.serial) as i16 > 0
    }

    /// What the referee is doing.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// The settings, once a race is set up.
    pub fn settings(&self) -> Option<Settings> {
        self.race.map(|race| race.settings)
    }

    /// The hash of the track, once a race is set up.
    pub fn track_hash(&self) -> Option<Checksum> {
        self.race.map(|race| race.track)
    }

    /// The seed of the race that has been started.
    pub fn race_seed(&self) -> Option<u32> {
        self.start.map(|start| start.seed)
    }

    /// The race that has been started. With the track, it gives the first world.
    pub fn race_setup(&self) -> Option<Result<RaceSetup, SetupError>> {
        let settings = Settings { seed: self.start?.seed, ..self.race?.settings };
        Some(settings.race_setup(self.seats.len()))
    }

    /// The seats that are taken.
    pub fn seats(&self) -> impl Iterator<Item = (Seat, Occupant)> + Clone {
        Seat::first(MAX_CARS as u8).zip(self.seats.iter().copied())
    }

    /// A member's seat; `None` for a spectator.
    pub fn seat_of(&self, peer: Peer) -> Option<Seat> {
        self.seats().find(|&(_, occupant)| occupant == Occupant::Player(peer)).map(|(seat, _)| seat)
    }

    /// Whether the player in `seat` is ready for the next race.
    pub fn is_ready(&self, seat: Seat) -> bool {
        self.ready >> seat.index() & 1 == 1
    }

    /// The offence that cost a member its seat, if one did.
    pub fn expulsion(&self, peer: Peer) -> Option<Offence> {
        self.expelled.iter().find(|&&(who, _)| who == peer).map(|&(_, offence)| offence)
    }

    /// The low bits of the track's hash, by which a status names it.
    pub(crate) fn track_tag(&self) -> Option<u16> {
        self.track_hash().map(|hash| hash.to_bits() as u16)
    }

    pub(crate) fn vacate(&mut self, peer: Peer) {
        if let Some(seat) = self.seat_of(peer) {
            self.seats[seat.index()] = Occupant::Gone;
        }
    }

    /// The grid of the race that has been started; `None` if none has.
    pub(crate) fn first_world(&self, track: &Track<'_>) -> Option<Result<World, SetupError>> {
        Some(self.race_setup()?.and_then(|setup| World::new(track, &setup)))
    }
}
