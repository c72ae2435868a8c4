//! The task that finds a way to the relay, and finds one again whenever it is lost.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use minirace_link::{Backoff, Client};
use minirace_member::{Event, LeftReason, State};
use tokio::time::{Instant, sleep};

use super::limits::STABLE_AFTER;
use super::shared::Shared;
use super::wire::{Ending, Wire};
use super::{Config, ConnectError};

pub(super) struct Driver {
    config: Config,
    shared: Arc<Shared>,
    backoff: Backoff,
    /// The entry to try first.
    entry: usize,
    /// The reason last reported, which is not repeated for each attempt.
    reported: Option<String>,
}

impl Driver {
    pub fn new(config: Config) -> Result<Self, ConnectError> {
        config.validate()?;
        let backoff = Backoff::new(RandomState::new().hash_one(&config.name) as u32);
        let shared = Arc::new(Shared::new());
        // A damaged ticket opens no place, like one that has lapsed.
        let ticket = config.resume.as_deref().and_then(|ticket| ticket.split_once(' '));
        shared.link().client =
            ticket.and_then(|(resume, run)| Client::resuming(resume, run)).unwrap_or_default();
        Ok(Self { config, shared, backoff, entry: 0, reported: None })
    }

    pub fn shared(&self) -> Arc<Shared> {
        self.shared.clone()
    }

    /// Tries each entry once.
    pub async fn establish(&mut self) -> Result<Wire, ConnectError> {
        let mut causes = Vec::new();
        for _ in 0..self.config.entries.len() {
            let entry = &self.config.entries[self.entry];
            match Wire::open(&self.shared, &self.config, entry).await {
                Ok(wire) => {
                    self.reported = None;
                    return Ok(wire);
                }
                Err(Ending::Fatal(error)) => return Err(error),
                Err(Ending::Lost(cause)) => causes.push(format!("{entry}: {cause}")),
            }
            self.entry = (self.entry + 1) % self.config.entries.len();
        }
        Err(ConnectError::Unreachable(causes.join("; ")))
    }

    pub async fn run(mut self, mut first: Option<Wire>) {
        let failure = loop {
            let wire = match first.take() {
                Some(wire) => Ok(wire),
                None => self.establish().await,
            };
            let reason = match wire {
                Ok(wire) => match self.serve(wire).await {
                    _ if self.shared.outbox.is_closed() => return,
                    Ending::Lost(cause) => format!("lost the connection to the relay: {cause}"),
                    Ending::Fatal(error) => break error,
                },
                Err(error @ ConnectError::Unreachable(_)) => error.to_string(),
                Err(error) => break error,
            };
            if self.reported.as_ref() != Some(&reason) {
                tracing::debug!(?reason, "reconnecting");
                self.reported = Some(reason.clone());
                self.shared.emit(Event::State(State::Reconnecting { reason }));
            }
            sleep(Duration::from_millis(self.backoff.next_wait_ms().into())).await;
            self.shared.events.half_empty().await;
        };
        self.shared.outbox.close();
        if let Some(left) = self.shared.link().place.lose(LeftReason::Closed) {
            self.shared.emit(Event::Left(left));
        }
        self.shared.emit(Event::State(State::Failed { reason: failure.to_string() }));
    }

    async fn serve(&mut self, wire: Wire) -> Ending {
        let opened = Instant::now();
        let ending = wire.run(&self.shared).await;
        if opened.elapsed() >= STABLE_AFTER {
            self.backoff.reset();
        } else {
            // An entry that connects and then drops must not keep the others from being tried.
            self.entry = (self.entry + 1) % self.config.entries.len();
        }
        ending
    }
}

impl Drop for Driver {
    /// However the task ends, even with its runtime, the user sees the end.
    fn drop(&mut self) {
        self.shared.outbox.close();
        self.shared.events.close();
    }
}
