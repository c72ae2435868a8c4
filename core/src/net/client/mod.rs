//! The client: a player that predicts the referee's world, or a spectator that follows it.

mod clock_sync;
mod pace;
mod player;
mod sliding_min;
mod smoothing;
mod spectator;
mod timeline;
mod track_store;

use core::time::Duration;

use self::clock_sync::ClockSync;
use self::player::Player;
use self::spectator::Spectator;
use self::track_store::Fetch;
pub use self::track_store::{TrackBuffer, TrackStore};
use super::events::{Countdown, EventQueue};
use super::limits::MS;
use super::{CarView, Fault, Instant, Peer, Phase, Room, RoomEvent};
use crate::car::Input;
use crate::math::Scalar;
use crate::track::Track;
use crate::wire::{MAX_CLIENT_PACKET_BYTES, Message, Status};
use crate::world::{MAX_CARS, SIMULATION_VERSION, Seat, Tick, World};

/// Time between statuses. In a race they only keep the clocks in step.
const STATUS_EVERY_US: i64 = 100 * MS;
const RACING_STATUS_EVERY_US: i64 = 500 * MS;
/// The fewest steps in a frame with which catching up gains on the race: one predicted, one confirmed, two redone.
const MIN_STEP_CAP: u32 = 4;

/// A client's figures for the race in progress, or the last one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientStats {
    /// The smoothed round trip to the referee.
    pub round_trip: Duration,
    /// How far it runs ahead of the referee; for a spectator, how far behind the newest state it draws.
    pub lead: Duration,
    /// Times that it went back to the confirmed world and stepped forward again.
    pub rollbacks: u32,
    /// Ticks stepped again in those.
    pub redone_ticks: u64,
    /// The furthest that the latest rollback moved a car.
    pub last_correction_m: Scalar,
    /// Times that its confirmed world did not match the referee's checksum.
    pub desyncs: u32,
    /// Keyframes that it took.
    pub keyframes: u32,
    /// Ticks for which it stood still, because too little was confirmed.
    pub paused_ticks: u32,
}

// Both are about 8 KiB, and the core has no heap to put either on.
#[allow(clippy::large_enum_variant)]
enum Role {
    Player(Player),
    Spectator(Spectator),
}

/// What a client is doing in one round.
struct Session {
    round: u8,
    role: Role,
    countdown: Countdown,
    is_finish_told: bool,
}

/// What the parts of a session use of their client.
struct Context<'a> {
    track: Track<'a>,
    sync: &'a ClockSync,
    events: &'a mut EventQueue,
    stats: &'a mut ClientStats,
}

/// One member's side of a race room. Make a new one for each room.
///
/// With a seat it predicts: its own input acts at once, and when a guess about another proves wrong
/// it steps again from the confirmed world. Without one it watches. `S` is where its tracks are.
pub struct Client<S> {
    me: Peer,
    store: S,
    room: Option<Room>,
    fetch: Fetch,
    sync: ClockSync,
    session: Option<Session>,
    fault: Option<Fault>,
    is_ready: bool,
    step_cap: u32,
    status_at: Instant,
    stats: ClientStats,
    events: EventQueue,
}

impl<S: TrackStore> Client<S> {
    /// A client that has just joined a room, whose referee knows it as `me`.
    pub fn new(me: Peer, store: S) -> Self {
        Self {
            me,
            store,
            room: None,
            fetch: Fetch::default(),
            sync: ClockSync::default(),
            session: None,
            fault: None,
            is_ready: false,
            step_cap: u32::MAX,
            status_at: Instant::default(),
            stats: ClientStats::default(),
            events: EventQueue::default(),
        }
    }

    /// Says whether the player wants the next race to start. It counts once the track is here, and
    /// lapses when that race starts.
    pub fn set_ready(&mut self, is_ready: bool) {
        (self.is_ready, self.status_at) = (is_ready, Instant::default());
    }

    /// Limits the steps in one call of [`Self::handle_deadline`], to no fewer than 4. A deeper
    /// rollback then spans frames, while the old prediction goes on being shown.
    pub fn set_step_cap(&mut self, steps: u32) {
        self.step_cap = steps.max(MIN_STEP_CAP);
    }

    /// The room, once the referee has been heard.
    pub fn room(&self) -> Option<&Room> {
        self.room.as_ref()
    }

    /// The phase as this client lives it: its race starts by its own clock, and ends when it has the results.
    pub fn phase(&self) -> Phase {
        match (self.room.as_ref().map_or(Phase::Idle, Room::phase), &self.session) {
            (Phase::Countdown | Phase::Racing | Phase::Finish, Some(session)) => match session {
                Session { is_finish_told: true, .. } => Phase::Finish,
                Session { countdown, .. } if countdown.is_done() => Phase::Racing,
                Session { .. } => Phase::Countdown,
            },
            (phase, _) => phase,
        }
    }

    /// This client's seat; `None` for a spectator.
    pub fn seat(&self) -> Option<Seat> {
        self.room.as_ref()?.seat_of(self.me)
    }

    /// The room's track, once it is here and checked.
    pub fn track(&self) -> Option<Track<'_>> {
        self.store.find(self.room.as_ref()?.track_hash()?)
    }

    /// The newest world known to equal the referee's. A spectator has one only at the finish.
    pub fn confirmed(&self) -> Option<&World> {
        match &self.session.as_ref()?.role {
            Role::Player(player) => Some(player.timeline.confirmed()),
            Role::Spectator(spectator) => spectator.results(),
        }
    }

    /// A player's best guess at the present, before any smoothing.
    pub fn predicted(&self) -> Option<&World> {
        match &self.session.as_ref()?.role {
            Role::Player(player) => Some(player.timeline.predicted()),
            Role::Spectator(_) => None,
        }
    }

    /// The tick that is being shown, and the cars as they should be drawn at `now`, smoothed and
    /// between ticks. `None` when there is no race to show.
    pub fn view(&self, now: Instant) -> Option<(Tick, impl Iterator<Item = CarView> + use<S>)> {
        let (tick, cars): (Tick, heapless::Vec<CarView, MAX_CARS>) =
            match &self.session.as_ref()?.role {
                Role::Player(player) => player.view(now, &self.track()?),
                Role::Spectator(spectator) => spectator.view(now, &self.track()?),
            };
        Some((tick, cars.into_iter()))
    }

    /// Figures for a display or a report.
    pub fn stats(&self) -> ClientStats {
        ClientStats { round_trip: self.sync.round_trip(), ..self.stats }
    }

    /// A packet from the referee. What is malformed, stale or not meant for a client is dropped.
    /// This takes no steps, so it is always quick.
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        let Some((message, tail)) = Message::parse(packet) else { return };
        match message {
            Message::Refused { simulation } => self.report(Fault::SimulationVersion(simulation)),
            Message::Pong { echo_us, referee_us } => self.sync.hear(now, echo_us, referee_us),
            Message::Room(room) => self.hear_room(room),
            Message::TrackPiece { track, offset } => {
                match self.fetch.take_piece(&mut self.store, track, offset, tail) {
                    Ok(false) => {}
                    Ok(true) => self.events.push(RoomEvent::Changed),
                    Err(fault) => self.report(fault),
                }
            }
            Message::Confirm(confirm) => self.in_round(confirm.round, |role, _| {
                if let Role::Player(player) = role {
                    player.hear_confirm(now, &confirm, tail);
                }
            }),
            Message::State { round, tick, back } => self.in_round(round, |role, _| {
                if let Role::Spectator(spectator) = role {
                    spectator.hear_state(now, tick, back, tail);
                }
            }),
            Message::Keyframe { round } => self.in_round(round, |role, context| match role {
                Role::Player(player) => player.hear_keyframe(tail, context),
                Role::Spectator(spectator) => spectator.hear_keyframe(tail, context),
            }),
            Message::Status { .. } | Message::Inputs { .. } | Message::Watching(_) => {}
        }
        self.begin_session(now);
    }

    /// When [`Self::handle_deadline`] and then [`Self::poll_transmit`] are next due; possibly already.
    pub fn next_deadline(&self) -> Instant {
        let Some(session) = self.session.as_ref().filter(|session| !session.is_finish_told) else {
            return self.status_at;
        };
        let (green, frame) = match &session.role {
            Role::Player(player) => (player.green(), player.next_deadline()),
            Role::Spectator(spectator) => (spectator.green(), spectator.next_deadline()),
        };
        session.countdown.next_deadline(green).unwrap_or(frame).min(self.status_at)
    }

    /// Does what is due, with the controls as they are now. It predicts at most one new tick,
    /// unless it is jumping after a stall.
    pub fn handle_deadline(&mut self, now: Instant, input: Input) {
        let (phase, step_cap) = (self.phase(), self.step_cap);
        let is_room_over = self
            .room
            .as_ref()
            .is_some_and(|room| matches!(room.phase, Phase::Finish | Phase::Replay));
        self.in_session(|session, context| {
            let (green, is_over) = match &mut session.role {
                Role::Player(player) => {
                    (player.green(), player.handle_deadline(now, input, step_cap, context))
                }
                Role::Spectator(spectator) => {
                    (spectator.green(), spectator.handle_deadline(now, is_room_over, context))
                }
            };
            session.countdown.call(now, green, context.events);
            if is_over && !session.is_finish_told {
                session.is_finish_told = true;
                context.events.push(RoomEvent::Finish);
            }
        });
        if self.phase() != phase {
            self.events.push(RoomEvent::Changed);
        }
    }

    /// The next packet for the referee, written into `buffer`; all are datagrams. Poll until `None`
    /// after each `handle_*`.
    pub fn poll_transmit<'b>(
        &mut self,
        now: Instant,
        buffer: &'b mut [u8; MAX_CLIENT_PACKET_BYTES],
    ) -> Option<&'b [u8]> {
        let racing = self.session.as_mut().and_then(|session| match &mut session.role {
            Role::Player(player) => player.poll_transmit(session.round, buffer),
            Role::Spectator(spectator) => spectator.poll_transmit(session.round, buffer),
        });
        let length = racing.or_else(|| self.due_status(now)?.write_alone(buffer))?;
        Some(&buffer[..length])
    }

    /// The next thing that happened. Poll until `None` after each `handle_*`.
    pub fn poll_event(&mut self) -> Option<RoomEvent> {
        self.events.pop()
    }

    fn due_status(&mut self, now: Instant) -> Option<Message> {
        if now < self.status_at {
            return None;
        }
        let is_racing = self.session.is_some() && self.phase() == Phase::Racing;
        self.status_at = now.plus(if is_racing { RACING_STATUS_EVERY_US } else { STATUS_EVERY_US });
        let room = self.room.as_ref();
        let status = Status {
            sent_us: now.low_bits(),
            room: room.map(|room| room.serial),
            holding: self.fetch.holding(),
            ready_for: room.filter(|_| self.is_ready).map(|room| room.round.wrapping_add(1)),
        };
        Some(Message::Status { simulation: SIMULATION_VERSION, status })
    }

    fn hear_room(&mut self, room: Room) {
        let old = match self.room.take() {
            Some(old) if room.serial.wrapping_sub(old.serial) as i16 <= 0 => {
                return self.room = Some(old);
            }
            Some(old) => {
                self.is_ready &= room.round == old.round || room.seat_of(self.me).is_none();
                old
            }
            None => Room::default(),
        };
        if room.start != old.start || room.race != old.race || room.phase == Phase::Close {
            (self.session, self.fault) = (None, None);
        }
        self.events.push_changes(&old, &room);
        if let Err(fault) = self.fetch.want(&mut self.store, room.race) {
            self.report(fault);
        }
        (self.room, self.status_at) = (Some(room), Instant::default());
    }

    /// Joins the race once there is one, its track is here and the referee's clock is known.
    fn begin_session(&mut self, now: Instant) {
        let Some(room) = self.room.as_ref().filter(|room| room.phase != Phase::Close) else {
            return;
        };
        if self.session.is_some() || self.fault.is_some() {
            return;
        }
        let Some(green) = room.start.and_then(|start| self.sync.to_local(start.green_us)) else {
            return;
        };
        let world = match self.track().and_then(|track| room.first_world(&track)) {
            Some(Ok(world)) => world,
            Some(Err(error)) => return self.report(Fault::Setup(error)),
            None => return,
        };
        let green_us = room.start.map_or(0, |start| start.green_us);
        let role = match room.seat_of(self.me) {
            Some(seat) => Role::Player(Player::new(now, world, seat, green_us, &self.sync)),
            None => Role::Spectator(Spectator::new(now, world, green)),
        };
        let countdown = if now < green { Countdown::NEW } else { Countdown::DONE };
        self.session = Some(Session { round: room.round, role, countdown, is_finish_told: false });
        self.stats = ClientStats::default();
        self.events.push(RoomEvent::Changed);
    }

    fn in_round(&mut self, round: u8, act: impl FnOnce(&mut Role, &mut Context<'_>)) {
        self.in_session(|session, context| {
            if session.round == round {
                act(&mut session.role, context);
            }
        });
    }

    fn in_session(&mut self, act: impl FnOnce(&mut Session, &mut Context<'_>)) {
        let track =
            self.room.as_ref().and_then(Room::track_hash).and_then(|hash| self.store.find(hash));
        if let (Some(session), Some(track)) = (&mut self.session, track) {
            act(
                session,
                &mut Context {
                    track,
                    sync: &self.sync,
                    events: &mut self.events,
                    stats: &mut self.stats,
                },
            );
        }
    }

    fn report(&mut self, fault: Fault) {
        if self.fault.replace(fault) != Some(fault) {
            self.events.push(RoomEvent::Fault(fault));
        }
    }
}

impl<S> Client<S> {
    /// Damages the confirmed world as faulty hardware might, by the smallest step of one position, so that a test can
    /// see the desync caught and repaired.
    #[doc(hidden)]
    pub fn corrupt_for_test(&mut self) {
        if let Some(Session { role: Role::Player(player), .. }) = &mut self.session {
            player.timeline.corrupt();
        }
    }
}
