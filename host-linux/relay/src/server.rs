//! Starting and stopping a relay.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::board::Board;
use crate::directory::{Keeper, advertised};
use crate::gate::Gate;
use crate::http::{Certificate, Site};
use crate::hub::Hub;
use crate::limits::{LAST_RESULTS, TICK};
use crate::listen::{accept, bind_tcp, bind_udp};
use crate::{Builder, Config, Ports, Referee, Stats, monitor, tcp, udp, websocket};

/// Why a relay did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting is out of range, or names a file that cannot be used.
    #[error("{0}")]
    Setting(String),
    /// A port could not be bound.
    #[error("cannot listen for {entry} on {address}: {cause}; {}", advice(cause))]
    #[non_exhaustive]
    Bind {
        /// `TCP`, `HTTP` or `UDP`.
        entry: &'static str,
        /// What was asked for.
        address: SocketAddr,
        /// What the system answered.
        cause: io::Error,
    },
    /// The directory did not answer.
    #[error("cannot use the directory at {0}; check that it runs, and its address and password")]
    Directory(String),
    /// The system has no randomness for secrets.
    #[error("the system gives no random numbers for secrets: {0}")]
    Random(String),
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::AddrInUse => "stop the program that has the port, or choose another",
        io::ErrorKind::AddrNotAvailable => "bind an address that this machine has",
        _ => "choose another port or address",
    }
}

/// A running relay. Dropping it stops it; [`shutdown`](Self::shutdown) also waits for that.
pub struct Relay {
    hub: Arc<Hub>,
    gate: Arc<Gate>,
    ports: Ports,
    listeners: Tasks,
    sockets: Tasks,
}

impl Relay {
    /// Starts a plain relay, where whoever makes a race room referees it.
    pub async fn start(config: Config) -> Result<Self, StartError> {
        Self::builder(config).start().await
    }

    /// Starts a relay that calls `hook` with the [`Referee`] of each new race room.
    ///
    /// The hook runs on one of the relay's tasks and must not block: spawn a task for the referee.
    pub async fn start_with_referees(
        config: Config,
        hook: impl Fn(Referee) + Send + Sync + 'static,
    ) -> Result<Self, StartError> {
        Self::builder(config).referees(hook).start().await
    }

    /// Prepares a relay with referees, routes or metrics of the caller's own.
    pub fn builder(config: Config) -> Builder {
        Builder::new(config)
    }

    /// The ports that it has bound.
    pub fn ports(&self) -> Ports {
        self.ports
    }

    /// Its figures at this moment.
    pub fn stats(&self) -> Stats {
        Stats { sockets: self.gate.open(), ..self.hub.stats() }
    }

    /// Makes no more rooms, tells referees to start no more races, and fails `/health`, all for
    /// good. Returns when no race has a player, or after `deadline`; then [`shutdown`](Self::shutdown).
    pub async fn drain(&self, deadline: Duration) {
        self.hub.call(|board, _| board.drain());
        self.hub.asked.notify_one();
        let races = || self.hub.call(|board, _| board.attended_races()).unwrap_or(0);
        tracing::info!(races = races(), ?deadline, "draining");
        let finished = async {
            // A referee may start a countdown before it hears, and a race may have just finished.
            let mut is_raced = self.hub.stats().rooms > 0;
            while std::mem::take(&mut is_raced) {
                while races() > 0 {
                    sleep(TICK).await;
                }
                sleep(LAST_RESULTS).await;
                is_raced = races() > 0;
            }
        };
        if timeout(deadline, finished).await.is_err() && races() > 0 {
            tracing::warn!(races = races(), "the deadline has come, and races are cut short");
        }
    }

    /// Closes every socket and ends every task, after which the same ports can be bound again.
    ///
    /// Members get no `left`: they see their connection drop, and come back if a relay does.
    /// Referees' events end, and a node's leases are given back.
    pub async fn shutdown(self) {
        let trackers = [self.listeners.tracker.clone(), self.sockets.tracker.clone()];
        drop(self);
        for tracker in trackers {
            tracker.close();
            tracker.wait().await;
        }
    }

    pub(crate) async fn launch(builder: Builder) -> Result<Self, StartError> {
        let Builder { config, hook, routes, metrics } = builder;
        config.validate()?;
        let certificate = config.tls.clone().map(Certificate::load).transpose();
        let certificate = certificate.map_err(StartError::Setting)?;
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| StartError::Random(error.to_string()))?;

        let address = |port| SocketAddr::new(config.bind, port);
        let failed =
            |entry, port| move |cause| StartError::Bind { entry, address: address(port), cause };
        let Config { tcp_port, http_port, udp_port, .. } = config;
        let (frames, tcp) = bind_tcp(address(tcp_port)).map_err(failed("TCP", tcp_port))?;
        let (web, http) = bind_tcp(address(http_port)).map_err(failed("HTTP", http_port))?;
        let (lanes, udp) = bind_udp(address(udp_port)).await.map_err(failed("UDP", udp_port))?;
        let ports = Ports { tcp, http, udp };

        let mut board = Board::new(&config, udp, hook.is_some(), seed);
        let mut keeper = None;
        if let Some(directory) = config.directory.clone() {
            let node = advertised(&config, ports).map_err(StartError::Setting)?;
            let started = Keeper::start(directory, board.run(), &node).await;
            (keeper, board.node) = (Some(started.map_err(StartError::Directory)?), Some(node));
        }
        let (hub, gate) = (Hub::new(board, lanes.clone(), hook), Gate::new(&config));
        let (listeners, sockets) = (Tasks::default(), Tasks::default());
        if let Some(keeper) = keeper {
            // It is not cancelled, as it has leases to give back.
            listeners.tracker.spawn(keeper.run(hub.clone()));
        }
        if let Some(certificate) = certificate.clone() {
            listeners.spawn(certificate.watch());
        }
        listeners.spawn(udp::serve(hub.clone(), lanes));
        listeners.spawn(tick(hub.clone(), config.max_buffer_bytes));

        let (tcp_hub, stop) = (hub.clone(), sockets.stop.clone());
        let serve = move |socket, _, pass| tcp::serve(tcp_hub.clone(), socket, pass, stop.clone());
        listeners.spawn(accept(frames, gate.clone(), sockets.clone(), tcp::refusal, serve));

        let router = websocket::router(hub.clone(), sockets.clone())
            .merge(monitor::router(hub.clone(), gate.clone(), metrics))
            .merge(routes);
        let site = Arc::new(Site { config, certificate, router, stop: sockets.stop.clone() });
        let refuser = site.clone();
        let refusal = move |why| refuser.refusal(why);
        let serve = move |socket, peer, pass| site.clone().serve(socket, peer, pass);
        listeners.spawn(accept(web, gate.clone(), sockets.clone(), refusal, serve));
        Ok(Self { hub, gate, ports, listeners, sockets })
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.listeners.stop.cancel();
        self.sockets.stop.cancel();
        self.hub.shut_down();
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relay").field("ports", &self.ports).finish_non_exhaustive()
    }
}

/// Tasks that are counted, and stopped together.
#[derive(Clone, Default)]
pub(crate) struct Tasks {
    tracker: TaskTracker,
    stop: CancellationToken,
}

/// A place among [`Tasks`] for a task that another crate spawns.
pub(crate) struct Adopted {
    counted: TaskTrackerToken,
    stop: CancellationToken,
}

impl Tasks {
    pub fn adopt(&self) -> Adopted {
        Adopted { counted: self.tracker.token(), stop: self.stop.clone() }
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.stop.clone().run_until_cancelled_owned(task));
    }
}

impl Adopted {
    pub async fn run(self, task: impl Future<Output = ()>) {
        self.stop.run_until_cancelled(task).await;
        drop(self.counted);
    }
}

async fn tick(hub: Arc<Hub>, max_buffer_bytes: usize) {
    while hub.call(Board::handle_tick).is_some() {
        sleep(TICK).await;
        hub.limit_memory(max_buffer_bytes);
    }
}
