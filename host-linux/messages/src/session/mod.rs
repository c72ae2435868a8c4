//! One game's standing with the relay: the lobby, a race room or a free room.

mod outbox;
mod probe;
mod racing;
mod roaming;
mod tracks;
mod watching;

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use minirace_core::World;
use minirace_core::net::Instant;
use minirace_member::transport::{Envelope, Fault};
use minirace_member::{
    Delivery, Event, Left, LeftReason, Mode, Outgoing, Roster, SendError, SessionId, State,
};

use self::outbox::Outbox;
use self::racing::Racing;
use self::roaming::Roaming;
use self::watching::Watching;
use crate::{Status, Update};

/// What a game may send behind a `join` that has not been answered.
const MAX_WAITING_MESSAGES: usize = 256;
const MAX_WAITING_BYTES: usize = 4 << 20;

enum Activity {
    Racing(Box<Racing>),
    Roaming(Box<Roaming>),
}

struct Place {
    roster: Roster,
    activity: Activity,
}

/// Stands between one game and its connection to the relay.
///
/// After each `handle_*`, poll [`poll_outgoing`](Self::poll_outgoing) and
/// [`poll_update`](Self::poll_update) until they give `None`. Times are since 1970, on a clock
/// that never jumps, because poses carry them as their `ts`.
pub struct Session {
    /// Why there is no connection to the relay, while there is none.
    offline: Option<String>,
    id: Option<SessionId>,
    place: Option<Place>,
    /// The connection is new, and the relay has yet to say whether the place still stands.
    is_place_in_doubt: bool,
    /// The room of a `join` that has not been answered. Until it is, nobody knows what the game's
    /// next messages mean, so they wait.
    joining: Option<String>,
    waiting: VecDeque<(String, Vec<u8>)>,
    told: Option<Status>,
    watching: Watching,
    out: Outbox,
}

impl Default for Session {
    fn default() -> Self {
        Self::new()
    }
}

impl Session {
    /// A session whose connection has not come up yet.
    pub fn new() -> Self {
        Self {
            offline: Some("connecting to the relay".to_owned()),
            id: None,
            place: None,
            is_place_in_doubt: false,
            joining: None,
            waiting: VecDeque::new(),
            told: None,
            watching: Watching::default(),
            out: Outbox::default(),
        }
    }

    /// A game has connected, or has missed updates: tells it all that still holds, `status` first.
    pub fn greet(&mut self, now: Instant) {
        self.told = Some(self.status());
        self.out.tell(Update::Status(self.status()));
        self.watching.greet(now);
        let Some(Place { roster, activity }) = &mut self.place else { return };
        self.out.tell(Update::Roster(roster.clone()));
        match activity {
            Activity::Racing(racing) => racing.greet(now, roster, &mut self.out),
            Activity::Roaming(roaming) => roaming.greet(now, roster, &mut self.out),
        }
    }

    /// The game has gone, so its car coasts and its vehicle's pose is no longer sent.
    pub fn handle_game_gone(&mut self) {
        match self.place.as_mut().map(|place| &mut place.activity) {
            Some(Activity::Racing(racing)) => racing.handle_game_gone(),
            Some(Activity::Roaming(roaming)) => roaming.fall_silent(),
            None => {}
        }
    }

    /// Whether the game is in a room, or has asked for one.
    pub fn has_room(&self) -> bool {
        self.place.is_some() || self.joining.is_some()
    }

    /// The seed of the room's race, and its newest confirmed world.
    #[doc(hidden)]
    pub fn confirmed(&self) -> Option<(u32, &World)> {
        match &self.place.as_ref()?.activity {
            Activity::Racing(racing) => racing.confirmed(),
            Activity::Roaming(_) => None,
        }
    }

    /// The latest round trip to the relay, from which the ages of poses are worked out.
    pub fn set_round_trip(&mut self, round_trip: Duration) {
        if let Some(Place { activity: Activity::Roaming(roaming), .. }) = &mut self.place {
            roaming.set_round_trip(round_trip);
        }
    }

    /// The payload of one frame from the game. What is wrong with it comes back as an error.
    pub fn handle_game(&mut self, now: Instant, frame: &[u8]) {
        let (outcome, about) = match Envelope::parse(frame) {
            Ok(message) if self.joining.is_some() => {
                (self.hold(&message, frame), Some(message.kind))
            }
            Ok(message) => (self.obey(now, &message, frame), Some(message.kind)),
            Err(fault) => (Err(fault), None),
        };
        if let Err(fault) = outcome {
            self.out.refuse(&fault, about.as_deref());
        }
    }

    fn hold(&mut self, message: &Envelope<'_>, frame: &[u8]) -> Result<(), Fault> {
        // Only the newest of a stream matters.
        if matches!(message.kind.as_str(), "pose" | "input") {
            self.waiting.retain(|(kind, _)| *kind != message.kind);
        }
        let bytes: usize = self.waiting.iter().map(|(_, frame)| frame.len()).sum();
        if self.waiting.len() < MAX_WAITING_MESSAGES && bytes + frame.len() <= MAX_WAITING_BYTES {
            self.waiting.push_back((message.kind.clone(), frame.to_vec()));
        } else if message.delivery == Delivery::Reliable {
            let text = "too much was sent before the relay answered `join`; wait for the roster";
            return Err(Fault::new("busy", text));
        }
        Ok(())
    }

    fn obey(&mut self, now: Instant, message: &Envelope<'_>, frame: &[u8]) -> Result<(), Fault> {
        let json = String::from_utf8_lossy(frame);
        let roster = self.place.as_ref().map(|place| &place.roster);
        match message.kind.as_str() {
            "hello" | "ping" => {
                let text =
                    "the launcher greets the relay and keeps the link alive; a game does neither";
                return Err(Fault::new("reserved_type", text));
            }
            "join" => self.joining = Some(message.room.clone().unwrap_or_default()),
            kind if Watching::takes(kind) && roster.is_none_or(|it| it.mode == Mode::Race) => {
                let setup = self.watching.handle_game(now, message, roster, &mut self.out)?;
                setup.iter().for_each(|setup| self.handle_game(now, setup.to_json().as_bytes()));
                return Ok(());
            }
            _ => {}
        }
        let is_taken = match &mut self.place {
            Some(Place { roster, activity: Activity::Racing(racing) }) => {
                racing.handle_game(message, &json, roster, &mut self.out)?
            }
            Some(Place { activity: Activity::Roaming(roaming), .. }) => {
                roaming.handle_game(now, message, &mut self.out)?
            }
            None => false,
        };
        if !is_taken {
            self.out.send(Outgoing::Json(json.into_owned()));
        }
        Ok(())
    }

    /// An event of the connection to the relay.
    pub fn handle_relay(&mut self, now: Instant, event: Event) {
        match event {
            Event::State(state) => self.handle_state(state),
            Event::Roster(roster) => self.handle_roster(roster),
            Event::Left(left) => self.handle_left(left),
            Event::Error(error) => {
                if error.from.is_none() && error.about.as_deref() == Some("join") {
                    self.joining = None;
                }
                if let Some(racing) = self.racing() {
                    racing.handle_error(&error);
                }
                self.out.tell(Update::Error(error));
            }
            Event::Message(message) => {
                let is_taken = match &mut self.place {
                    Some(Place { roster, activity: Activity::Racing(racing) }) => {
                        self.watching.handle_message(now, &message, roster, &mut self.out)
                            || racing.handle_message(&message, &mut self.out)
                    }
                    Some(Place { roster, activity: Activity::Roaming(roaming) }) => {
                        roaming.handle_message(now, &message, roster, &mut self.out)
                    }
                    None => false,
                };
                if !is_taken {
                    self.out.tell(Update::Message(message));
                }
            }
            Event::Binary { from, delivery, payload } => {
                if let Some(Place { roster, activity: Activity::Racing(racing) }) = &mut self.place
                    && roster.referee.as_ref().is_some_and(|referee| referee.member == from)
                {
                    racing.handle_packet(now, delivery, payload);
                    racing.flush(now, roster, &mut self.out);
                }
            }
            _ => {}
        }
        while self.joining.is_none()
            && let Some((_, frame)) = self.waiting.pop_front()
        {
            self.handle_game(now, &frame);
        }
    }

    fn handle_state(&mut self, state: State) {
        match state {
            State::Connected { session, resumed, .. } => {
                (self.offline, self.id) = (None, Some(session));
                self.is_place_in_doubt = self.place.is_some() || resumed;
                // A room that is joined again on a restarted relay shares only its name with the old.
                if let Some(place) = self.place.as_mut().filter(|_| !resumed) {
                    place.activity.start_again(&place.roster);
                }
                self.racing().into_iter().for_each(Racing::forget_setups);
            }
            State::Reconnecting { reason, .. } => self.offline = Some(reason),
            State::Failed { reason, .. } => {
                self.out.refuse(&Fault::new("refused", reason), None);
                (self.offline, self.id) = (None, None);
                if let Some(place) = &self.place {
                    self.handle_left(Left::new(&place.roster.room, LeftReason::Closed));
                }
                return;
            }
            _ => {}
        }
        if !self.is_place_in_doubt || self.offline.is_some() {
            self.tell_status();
        }
    }

    fn handle_roster(&mut self, roster: Roster) {
        self.joining.take_if(|room| *room == roster.room);
        self.is_place_in_doubt = false;
        let stayed = self.place.take().filter(|place| {
            let old = &place.roster;
            (&old.room, old.mode) == (&roster.room, roster.mode)
        });
        let activity = match stayed {
            Some(Place { roster: old, mut activity }) => {
                activity.handle_roster(&old, &roster);
                activity
            }
            None => Activity::new(&roster),
        };
        self.out.tell(Update::Roster(roster.clone()));
        self.place = Some(Place { roster, activity });
        self.tell_status();
        if let Some(Place { roster, activity: Activity::Racing(racing) }) = &mut self.place {
            racing.describe(roster, &mut self.out);
        }
    }

    fn handle_left(&mut self, left: Left) {
        (self.place, self.is_place_in_doubt) = (None, false);
        self.out.tell(Update::Left(left));
        let lobby = Status::Lobby { session: self.id.clone() };
        self.told = Some(lobby.clone());
        self.out.tell(Update::Status(lobby));
        self.tell_status();
    }

    /// The connection did not take a message that [`poll_outgoing`](Self::poll_outgoing) gave.
    pub fn handle_unsent(&mut self, now: Instant, message: &Outgoing, error: &SendError) {
        let Outgoing::Json(json) = message else { return };
        let envelope = Envelope::parse(json.as_bytes()).ok();
        if envelope.as_ref().is_some_and(|message| message.delivery == Delivery::Droppable) {
            return;
        }
        let fault = match error {
            SendError::Invalid(fault) => fault.clone(),
            SendError::Full => Fault::new("busy", error.to_string()),
            _ => Fault::new("offline", error.to_string()),
        };
        // It is handled as the relay's refusal would be, so that nothing goes on waiting for an answer.
        let report = fault.to_json(envelope.as_ref().map(|message| message.kind.as_str()));
        if let Some(event) = Event::parse(report.as_bytes()) {
            self.handle_relay(now, event);
        }
    }

    /// When [`handle_deadline`](Self::handle_deadline) is next due, if at all; possibly already.
    pub fn next_deadline(&self) -> Option<Instant> {
        let room = self.place.as_ref().and_then(|place| match &place.activity {
            Activity::Racing(racing) => Some(racing.next_deadline()),
            Activity::Roaming(roaming) => roaming.next_deadline(),
        });
        room.into_iter().chain(self.watching.next_deadline()).min()
    }

    /// Does what is due.
    pub fn handle_deadline(&mut self, now: Instant) {
        self.watching.handle_deadline(now);
        let Some(Place { roster, activity }) = &mut self.place else { return };
        match activity {
            Activity::Racing(racing) => racing.handle_deadline(now, roster, &mut self.out),
            Activity::Roaming(roaming) => roaming.flush(now, &mut self.out),
        }
    }

    /// The next message for the relay.
    pub fn poll_outgoing(&mut self) -> Option<Outgoing> {
        self.out.for_relay.pop_front()
    }

    /// The next message for the game.
    pub fn poll_update(&mut self) -> Option<Update> {
        let driving = match &self.place {
            Some(Place { activity: Activity::Racing(racing), .. }) => racing.driving(),
            _ => None,
        };
        self.watching.poll(&mut self.out.for_game, driving)
    }

    fn racing(&mut self) -> Option<&mut Racing> {
        match &mut self.place.as_mut()?.activity {
            Activity::Racing(racing) => Some(racing),
            Activity::Roaming(_) => None,
        }
    }

    fn status(&self) -> Status {
        let session = self.id.clone();
        match (&self.offline, &self.place) {
            (Some(reason), _) => Status::Reconnecting { reason: reason.clone() },
            (None, Some(place)) => Status::Room { room: place.roster.room.clone(), session },
            (None, None) => Status::Lobby { session },
        }
    }

    fn tell_status(&mut self) {
        let status = self.status();
        let is_still_offline = matches!(
            (&self.told, &status),
            (Some(Status::Reconnecting { .. }), Status::Reconnecting { .. })
        );
        if !is_still_offline && self.told.as_ref() != Some(&status) {
            self.told = Some(status.clone());
            self.out.tell(Update::Status(status));
        }
    }
}

impl Activity {
    fn new(roster: &Roster) -> Self {
        match roster.mode {
            Mode::Race => Self::Racing(Box::new(Racing::new(roster.you))),
            _ => Self::Roaming(Box::default()),
        }
    }

    fn start_again(&mut self, roster: &Roster) {
        match self {
            Self::Racing(_) => *self = Self::new(roster),
            Self::Roaming(roaming) => roaming.forget_others(),
        }
    }

    fn handle_roster(&mut self, old: &Roster, new: &Roster) {
        match self {
            Self::Racing(_) if old.you != new.you => *self = Self::new(new),
            Self::Racing(racing) if old.referee != new.referee => racing.forget_setups(),
            Self::Racing(_) => {}
            Self::Roaming(roaming) => roaming.handle_roster(new),
        }
    }
}
