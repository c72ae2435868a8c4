//! A client of the relay, which keeps itself connected.
//!
//! A [`Connection`] owns the handshake, the heartbeat, the UDP lane, reconnecting with backoff,
//! falling back between entries, resuming, following its room to another node, and joining it
//! again after the relay was restarted. Its user sends [`Outgoing`] messages and receives [`Event`]s through [`Member`].
//!
//! ```no_run
//! use minirace::connection::{Config, Connection, Event, JoinOptions, Member, Outgoing};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let config = Config::new(vec!["tcp://127.0.0.1:7777".parse()?], "Ada");
//! let mut connection = Connection::connect(config).await?;
//! connection.send(Outgoing::join("0042", &JoinOptions::default()))?;
//! while let Some(event) = connection.recv().await {
//!     if let Event::Roster(roster) = event {
//!         println!("{} in the room", roster.members.len());
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod config;
mod dial;
mod driver;
mod entry;
mod limits;
mod place;
mod round_trip;
mod shared;
mod udp;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use minirace_member::transport::Fault;
pub use minirace_member::{
    Bytes, Delivery, ErrorReport, Event, JoinOptions, Left, LeftReason, Member, MemberId, Message,
    Mode, Outgoing, Peer, Roster, RosterEntry, RosterReferee, SendError, SessionId, State,
};
use tokio_util::task::AbortOnDropHandle;

pub use self::config::{Config, ConnectError};
use self::driver::Driver;
pub use self::entry::Entry;
use self::limits::CLOSE_TIMEOUT;
use self::shared::Shared;
pub use self::shared::Traffic;

/// A connection to a relay, kept up by a task on the current tokio runtime.
///
/// Messages in flight when a connection drops are lost, in both directions, except that a `join` or
/// `leave` is repeated until it is answered. What is sent between a `join` and its roster is lost if
/// the room is on another node. Dropping this looks to the room like a crash, and the
/// place is held for the grace period; [`close`](Self::close) leaves at once.
pub struct Connection {
    shared: Arc<Shared>,
    task: AbortOnDropHandle<()>,
}

impl Connection {
    /// Tries each entry once, and returns when one has welcomed the client. From then on it
    /// reconnects by itself. The first event is [`State::Connected`].
    pub async fn connect(config: Config) -> Result<Self, ConnectError> {
        let mut driver = Driver::new(config)?;
        let wire = driver.establish().await?;
        let shared = driver.shared();
        Ok(Self { shared, task: AbortOnDropHandle::new(tokio::spawn(driver.run(Some(wire)))) })
    }

    /// Returns at once, and keeps trying until the relay answers or refuses. The events tell how
    /// that goes. Only bad settings are an error here.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn spawn(config: Config) -> Result<Self, ConnectError> {
        let driver = Driver::new(config)?;
        let shared = driver.shared();
        Ok(Self { shared, task: AbortOnDropHandle::new(tokio::spawn(driver.run(None))) })
    }

    /// The bytes sent and received so far, over all connections.
    pub fn traffic(&self) -> Traffic {
        self.shared.traffic()
    }

    /// The round trip to the relay: the median of the last five samples, which are taken two
    /// seconds apart on the reliable link. `None` while offline, and until the first answer.
    pub fn round_trip(&self) -> Option<Duration> {
        self.shared.link().round_trip.get()
    }

    /// A secret for [`Config::resume`], which changes with each [`State::Connected`].
    pub fn ticket(&self) -> Option<String> {
        self.shared.link().client.ticket().map(|(resume, run)| format!("{resume} {run}"))
    }

    /// With [`Config::polls_udp`], gives `take` each payload that has come by UDP.
    #[cfg(feature = "cli")]
    pub(crate) fn poll_udp(&self, mut take: impl FnMut(&[u8])) {
        let Some((socket, _)) = self.shared.link().udp.clone() else { return };
        let udp::Udp::Polled(socket) = &*socket else { return };
        let mut buffer = [0; minirace_link::limits::MAX_DATAGRAM_BYTES + 1];
        while let Ok(len) = socket.recv(&mut buffer) {
            if let Some((_, payload)) = self.shared.open_datagram(&mut buffer[..len]) {
                take(payload);
            }
        }
    }

    /// Sends what is queued, leaves the room and disconnects, taking at most two seconds.
    pub async fn close(self) {
        if self.shared.close() {
            // After the timeout the task is aborted, which is all that is left to do.
            _ = tokio::time::timeout(CLOSE_TIMEOUT, self.task).await;
        }
    }
}

impl Member for Connection {
    fn send(&self, message: Outgoing) -> Result<(), SendError> {
        self.shared.send(message)
    }

    async fn recv(&mut self) -> Option<Event> {
        self.shared.events.pop().await
    }

    fn try_recv(&mut self) -> Option<Event> {
        self.shared.events.try_pop()
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("traffic", &self.traffic()).finish_non_exhaustive()
    }
}
