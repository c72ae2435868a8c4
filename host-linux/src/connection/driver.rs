//! The task that finds a way to the relay, and finds one again whenever it is lost.

use std::sync::Arc;
use std::time::Duration;

use minirace_link::{Backoff, Client};
use minirace_member::{Event, LeftReason, State};
use tokio::time::{Instant, sleep};

use super::dial::Trust;
use super::limits::{NODE_TRIES, PROMPT_REDIRECTS, STABLE_AFTER};
use super::shared::Shared;
use super::wire::{Ending, Wire};
use super::{Config, ConnectError, Entry};
use crate::ambient::fresh_seed;

pub(super) struct Driver {
    config: Config,
    trust: Trust,
    shared: Arc<Shared>,
    backoff: Backoff,
    /// The entry to try first.
    entry: usize,
    /// The node of several that has the client's room, and how often in a row it has failed.
    node: Option<(Entry, u32)>,
    /// Redirects since a connection last lasted.
    redirects: u32,
    /// The reason last reported, which is not repeated for each attempt.
    reported: Option<String>,
}

impl Driver {
    pub fn new(config: Config) -> Result<Self, ConnectError> {
        config.validate()?;
        let trust = Trust::load(config.ca_file.as_deref())?;
        let backoff = Backoff::new(fresh_seed());
        let shared = Arc::new(Shared::new());
        // A damaged ticket opens no place, like one that has lapsed.
        let ticket = config.resume.as_deref().and_then(|ticket| ticket.split_once(' '));
        shared.link().client =
            ticket.and_then(|(resume, run)| Client::resuming(resume, run)).unwrap_or_default();
        Ok(Self {
            config,
            trust,
            shared,
            backoff,
            entry: 0,
            node: None,
            redirects: 0,
            reported: None,
        })
    }

    pub fn shared(&self) -> Arc<Shared> {
        self.shared.clone()
    }

    /// Tries the node that has the room, or else each entry once.
    pub async fn establish(&mut self) -> Result<Wire, ConnectError> {
        let mut causes = Vec::new();
        let is_wanted = self.shared.link().place.is_wanted();
        if let Some((node, failures)) = self.node.take().filter(|_| is_wanted) {
            // Another node's welcome ends the place. So the last try comes when some entry has just
            // answered, which shows that the fault is not in this machine's own network.
            let is_last_try = failures + 1 >= NODE_TRIES && self.reaches_an_entry().await;
            if let Some(wire) = self.open(&node, &mut causes).await? {
                return Ok(wire);
            }
            if !is_last_try {
                self.node = Some((node, failures + 1));
                return Err(ConnectError::Unreachable(causes.concat()));
            }
        }
        for _ in 0..self.config.entries.len() {
            let entry = self.config.entries[self.entry].clone();
            if let Some(wire) = self.open(&entry, &mut causes).await? {
                return Ok(wire);
            }
            self.entry = (self.entry + 1) % self.config.entries.len();
        }
        Err(ConnectError::Unreachable(causes.join("; ")))
    }

    /// `None` if it may work another time, with the reason added to `causes`.
    async fn open(
        &mut self,
        entry: &Entry,
        causes: &mut Vec<String>,
    ) -> Result<Option<Wire>, ConnectError> {
        match Wire::open(&self.shared, &self.config, &self.trust, entry).await {
            Ok(wire) => {
                (self.reported, self.node) = (None, wire.node.clone().map(|node| (node, 0)));
                return Ok(Some(wire));
            }
            Err(Ending::Fatal(error)) => return Err(error),
            Err(Ending::Lost(cause)) => causes.push(format!("{entry}: {cause}")),
            Err(Ending::Redirected(_)) => {}
        }
        Ok(None)
    }

    /// Greets as a stranger, which costs no place. A proxy may accept a socket that leads nowhere.
    async fn reaches_an_entry(&self) -> bool {
        for entry in &self.config.entries {
            let greeted = Wire::open(&Shared::new(), &self.config, &self.trust, entry).await;
            if !matches!(greeted, Err(Ending::Lost(_))) {
                return true;
            }
        }
        false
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
                    Ending::Redirected(node) => {
                        (self.node, self.redirects) = (Some((node, 0)), self.redirects + 1);
                        if self.redirects <= PROMPT_REDIRECTS {
                            continue;
                        }
                        "the relays keep sending this client on to each other".to_owned()
                    }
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
            self.redirects = 0;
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
