//! The task that does all of a node's business with the directory.
//!
//! One task does it in turn, so the end of a room's lease can never overtake its next beginning.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use tokio::time::{Instant, sleep, timeout_at};

use super::{Directory, Reply, Request};
use crate::board::{Board, Owner};
use crate::hub::Hub;
use crate::limits::{LEASE, RENEW_EVERY, RETRY_EVERY};

pub(crate) struct Keeper {
    directory: Directory,
    /// The JSON of this node's addresses.
    node: String,
    /// The value of its leases: its run, a space, and `node`.
    me: String,
    leased: BTreeSet<Arc<str>>,
    is_up: bool,
}

impl Keeper {
    /// Returns once the directory gives out leases, so that a node that says it is ready is.
    pub async fn start(directory: Directory, run: &str, node: &Value) -> Result<Self, String> {
        let (me, node) = (format!("{run} {node}"), node.to_string());
        let mut keeper = Self { directory, node, me, leased: BTreeSet::new(), is_up: true };
        let deadline = Instant::now() + 2 * LEASE;
        let mut is_told = false;
        loop {
            let reply = keeper.directory.exchange(&keeper.me, &Request::default()).await;
            let directory = &keeper.directory;
            let reply = reply.map_err(|cause| format!("{directory:?}: {cause}"))?;
            if !reply.is_settling || Instant::now() >= deadline {
                tracing::info!(?directory, node = keeper.node, "joined the directory");
                return Ok(keeper);
            }
            if !std::mem::replace(&mut is_told, true) {
                tracing::info!(
                    "the directory is new; other nodes get {LEASE:?} to name their rooms"
                );
            }
            sleep(RETRY_EVERY).await;
        }
    }

    /// Runs until the hub is shut down, and then ends this node's leases.
    pub async fn run(mut self, hub: Arc<Hub>) {
        let mut renew_at = Instant::now();
        loop {
            let is_renewal = !self.is_up || Instant::now() >= renew_at;
            if is_renewal {
                renew_at = Instant::now() + RENEW_EVERY;
            }
            let Some(request) = hub.call(|board, _| self.request(board, is_renewal)) else { break };
            let mut reply = self.directory.exchange(&self.me, &request).await;
            if reply.is_err() && self.is_up {
                // Only the connection may be gone.
                reply = self.directory.exchange(&self.me, &request).await;
            }
            self.report(&reply);
            let is_waiting = hub.call(|board, now_ms| {
                board.handle_directory(now_ms, reply.is_ok());
                reply.map_or(true, |reply| self.apply(board, now_ms, &request, &reply))
            });
            if is_waiting == Some(true) {
                sleep(RETRY_EVERY).await;
            } else {
                _ = timeout_at(renew_at, hub.asked.notified()).await;
            }
        }
        if self.is_up {
            let request = Request { release: self.leased, ..Request::default() };
            _ = self.directory.exchange(&self.me, &request).await;
        }
    }

    fn request(&self, board: &Board, is_renewal: bool) -> Request {
        let (ask, spare_rooms) = (board.asked_rooms(), board.spare_rooms());
        let mut request = Request { ask, spare_rooms, ..Request::default() };
        if is_renewal {
            request.keep = board.room_names();
            request.release = &self.leased - &request.keep;
        }
        request
    }

    fn report(&mut self, reply: &Result<Reply, String>) {
        match (std::mem::replace(&mut self.is_up, reply.is_ok()), reply) {
            (true, Err(error)) => {
                tracing::warn!(error, "the directory is down; rooms go on, and no new one is made");
            }
            (false, Ok(_)) => tracing::info!("the directory is back"),
            _ => {}
        }
    }

    /// Returns whether some room's owner is still not known.
    fn apply(&mut self, board: &mut Board, now_ms: u64, request: &Request, reply: &Reply) -> bool {
        self.leased.retain(|room| !request.release.contains(room));
        reply.lost.iter().for_each(|room| board.handle_lease_lost(room));
        let mut is_waiting = false;
        for (room, lease) in request.ask.iter().zip(&reply.owners) {
            let owner = if *lease == self.me {
                self.leased.insert(room.clone());
                Some(Owner::Me)
            } else if lease.is_empty() {
                (!reply.is_settling).then(|| Owner::Nobody { spare: self.other(&reply.spare) })
            } else {
                self.other(lease).map(Owner::Other)
            };
            match owner {
                Some(owner) => board.handle_owner(now_ms, room, &owner),
                None => is_waiting = true,
            }
        }
        is_waiting
    }

    /// Where a lease's node is. One of this node's earlier runs is nowhere, and its lease will end.
    fn other(&self, lease: &str) -> Option<String> {
        let node: Value = lease.split_once(' ')?.1.parse().ok().filter(Value::is_object)?;
        Some(node.to_string()).filter(|node| *node != self.node)
    }
}
