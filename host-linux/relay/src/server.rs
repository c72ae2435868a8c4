//! Starting and stopping a relay.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tokio_util::task::task_tracker::TaskTrackerToken;

use crate::board::Board;
use crate::http::Site;
use crate::hub::Hub;
use crate::limits::{ACCEPT_PAUSE, MAX_CONNECTIONS, TICK};
use crate::{Builder, Config, Ports, Referee, Stats, monitor, tcp, udp, websocket};

/// Why a relay did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting is out of range.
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
        Stats { sockets: self.sockets.tracker.len(), ..self.hub.stats() }
    }

    /// Closes every socket and ends every task, after which the same ports can be bound again.
    ///
    /// Members get no `left`: they see their connection drop, and come back if a relay does.
    /// Referees' events end.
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
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|error| StartError::Random(error.to_string()))?;

        let address = |port| SocketAddr::new(config.bind, port);
        let failed =
            |entry, port| move |cause| StartError::Bind { entry, address: address(port), cause };
        let Config { tcp_port, http_port, udp_port, .. } = config;
        let (frames, tcp) = listen(address(tcp_port)).await.map_err(failed("TCP", tcp_port))?;
        let (web, http) = listen(address(http_port)).await.map_err(failed("HTTP", http_port))?;
        let (lanes, udp) = bind_udp(address(udp_port)).await.map_err(failed("UDP", udp_port))?;

        let hub = Hub::new(Board::new(&config, udp, hook.is_some(), seed), lanes.clone(), hook);
        let (listeners, sockets) = (Tasks::default(), Tasks::default());
        let router = websocket::router(hub.clone(), sockets.clone())
            .merge(monitor::router(metrics))
            .merge(routes);
        let site = Arc::new(Site { config, router, stop: sockets.stop.clone() });
        let tcp_hub = hub.clone();
        listeners
            .spawn(accept(frames, sockets.clone(), move |s, _| tcp::serve(tcp_hub.clone(), s)));
        listeners.spawn(accept(web, sockets.clone(), move |s, peer| site.clone().serve(s, peer)));
        listeners.spawn(udp::serve(hub.clone(), lanes));
        listeners.spawn(tick(hub.clone()));
        Ok(Self { hub, ports: Ports { tcp, http, udp }, listeners, sockets })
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

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tracker.spawn(self.stop.clone().run_until_cancelled_owned(task));
    }
}

impl Adopted {
    pub async fn run(self, task: impl Future<Output = ()>) {
        self.stop.run_until_cancelled(task).await;
        drop(self.counted);
    }
}

async fn listen(address: SocketAddr) -> io::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind(address).await?;
    let port = listener.local_addr()?.port();
    Ok((listener, port))
}

async fn bind_udp(address: SocketAddr) -> io::Result<(Arc<UdpSocket>, u16)> {
    let socket = UdpSocket::bind(address).await?;
    // Sends never wait, and would fail until the runtime has seen the socket ready once.
    socket.writable().await?;
    let port = socket.local_addr()?.port();
    Ok((Arc::new(socket), port))
}

async fn accept<F>(
    listener: TcpListener,
    sockets: Tasks,
    serve: impl Fn(TcpStream, SocketAddr) -> F,
) where
    F: Future<Output = ()> + Send + 'static,
{
    loop {
        match listener.accept().await {
            Ok((_, peer)) if sockets.tracker.len() >= MAX_CONNECTIONS => {
                tracing::debug!(%peer, "connection refused: {MAX_CONNECTIONS} are open");
            }
            Ok((socket, peer)) => match socket.set_nodelay(true) {
                Ok(()) => sockets.spawn(serve(socket, peer)),
                Err(error) => tracing::debug!(%peer, %error, "connection lost at once"),
            },
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

async fn tick(hub: Arc<Hub>) {
    while hub.call(Board::handle_tick).is_some() {
        sleep(TICK).await;
    }
}
