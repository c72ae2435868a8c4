//! A client that referees the race rooms that it makes on a plain relay.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use minirace_core::net::Instant;
use minirace_member::transport::Envelope;
use minirace_member::{Delivery, Event, Member, Outgoing, Peer, Roster, SendError, State};

use super::{House, RoomReferee};
use crate::clock::Clock;
use crate::connection::Connection;

/// Enough for the results to reach a player at 300 ms, even if several packets are lost.
const RESULTS_TIME: Duration = Duration::from_secs(1);

/// A connection whose user is a player, with a referee behind it whenever the roster says so.
///
/// The relay forwards nothing from a member to itself, so what the two say to each other is looped
/// back here. To the player the referee looks like any other.
pub(crate) struct Hosting {
    pub connection: Connection,
    house: Arc<House>,
    clock: Clock,
    referee: Option<RoomReferee>,
    /// Whether its place was taken over from another program, by a ticket; `None` until it connects.
    is_heir: Option<bool>,
    /// From the referee to the player; `recv` empties this before it lets the referee work again.
    looped: VecDeque<Event>,
}

impl Hosting {
    pub fn new(connection: Connection, house: Arc<House>, clock: Clock) -> Self {
        Self { connection, house, clock, referee: None, is_heir: None, looped: VecDeque::new() }
    }

    /// A room ends with its referee, so until then the player's leaving would cost others their results.
    pub fn needed_until(&self) -> Option<Instant> {
        let referee = self.referee.as_ref().filter(|it| it.roster().members.len() > 1)?;
        Some(referee.finished_at? + RESULTS_TIME).filter(|&until| until > self.clock.now())
    }

    /// Sends a message of the player's.
    pub fn send(&mut self, message: Outgoing) -> Result<(), SendError> {
        let Some(referee) = &mut self.referee else { return self.connection.send(message) };
        match loop_back(&message, referee.roster()) {
            Some(event) => referee.handle(&event),
            None => return self.connection.send(message),
        }
        self.flush();
        Ok(())
    }

    /// The player's next event, or `None` once there will be no more. Cancelling loses nothing.
    pub async fn recv(&mut self) -> Option<Event> {
        loop {
            if let Some(event) = self.looped.pop_front() {
                return Some(event);
            }
            let work = OptionFuture::from(self.referee.as_mut().map(RoomReferee::work));
            tokio::select! {
                event = self.connection.recv() => return event.inspect(|event| self.handle(event)),
                Some(()) = work => self.flush(),
            }
        }
    }

    fn handle(&mut self, event: &Event) {
        match event {
            Event::Roster(roster) => {
                let is_mine = roster.referee.as_ref().is_some_and(|it| it.member == roster.you);
                self.is_heir = self.is_heir.map(|is_heir| is_heir && is_mine);
                self.referee.take_if(|referee| !is_mine || referee.roster().room != roster.room);
                if is_mine && self.is_heir == Some(true) {
                    // The race went with the last program, and its clients would ignore a referee
                    // that starts afresh. If this is lost, another roster follows the next welcome.
                    _ = self.connection.send(Outgoing::close());
                } else if is_mine && self.referee.is_none() {
                    self.referee = Some(RoomReferee::new(self.house.clone(), self.clock, roster));
                }
            }
            Event::Left(_) | Event::State(State::Connected { resumed: false, .. }) => {
                (self.referee, self.is_heir) = (None, Some(false));
            }
            Event::State(State::Connected { .. }) => _ = self.is_heir.get_or_insert(true),
            _ => {}
        }
        if let Some(referee) = &mut self.referee {
            referee.handle(event);
        }
        self.flush();
    }

    fn flush(&mut self) {
        let Some(referee) = &mut self.referee else { return };
        while let Some(message) = referee.poll_outgoing() {
            match loop_back(&message, referee.roster()) {
                Some(event) => self.looped.push_back(event),
                // A referee never waits, and its clients ask again for what they lack.
                None => _ = self.connection.send(message),
            }
        }
    }
}

/// What the relay would have delivered, if `message` is from the referee's member to itself.
fn loop_back(message: &Outgoing, roster: &Roster) -> Option<Event> {
    let me = roster.referee.as_ref()?;
    let binary = |to: &Peer, delivery, payload: &minirace_member::Bytes| {
        let event = || Event::Binary { from: me.member, delivery, payload: payload.clone() };
        (*to == Peer::Member(me.member)).then(event)
    };
    match message {
        Outgoing::Datagram { to, payload } => binary(to, Delivery::Droppable, payload),
        Outgoing::Reliable { to, payload } => binary(to, Delivery::Reliable, payload),
        Outgoing::Json(json) => {
            let envelope = Envelope::parse(json.as_bytes()).ok()?;
            envelope.to.as_ref().filter(|&to| *to == me.session)?;
            Event::parse(envelope.stamp(&me.session, &roster.room).ok()?.as_bytes())
        }
        _ => None,
    }
}
