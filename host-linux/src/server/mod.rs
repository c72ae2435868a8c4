//! A relay with a referee for each race room.

mod metrics;

use std::sync::Arc;

use minirace_member::{Event, Member};
use minirace_relay::prometheus::Registry;
use minirace_relay::{Builder, Config, Relay};

use self::metrics::RaceMetrics;
use crate::clock::Clock;
use crate::referee::{House, RoomReferee};

/// What a referee takes in at once, which is several ticks of a full room's packets.
const TURN_EVENTS: usize = 64;

/// A relay whose race rooms are refereed in `house`, with their figures in `/metrics`.
pub(crate) fn builder(config: Config, mut house: House) -> Builder {
    let registry = Registry::new();
    match RaceMetrics::register(&registry) {
        Ok(metrics) => house.make_witnesses.push(Box::new(move |_| Box::new(metrics.witness()))),
        Err(error) => tracing::error!(%error, "races will have no metrics"),
    }
    let (house, clock) = (Arc::new(house), Clock::new());
    Relay::builder(config)
        .metrics(registry)
        .referees(move |member| _ = tokio::spawn(referee(member, house.clone(), clock)))
}

/// Referees one room until it ends.
async fn referee(mut member: impl Member, house: Arc<House>, clock: Clock) {
    let mut referee = loop {
        match member.recv().await {
            Some(Event::Roster(roster)) => break RoomReferee::new(house, clock, &roster),
            Some(_) => {}
            None => return,
        }
    };
    loop {
        while let Some(message) = referee.poll_outgoing() {
            if let Err(error) = member.send(message) {
                tracing::debug!(room = ?referee.roster().room, %error, "a message was not sent");
            }
        }
        tokio::select! {
            event = member.recv() => match event {
                Some(event) => {
                    let waiting = std::iter::from_fn(|| member.try_recv()).take(TURN_EVENTS);
                    referee.handle_all(std::iter::once(event).chain(waiting));
                }
                None => return,
            },
            () = referee.work() => {}
        }
    }
}
