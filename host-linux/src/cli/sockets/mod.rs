//! A race of bot clients on real sockets: a server on loopback, and a bad path to it for each client.

mod path;

use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use minirace_core::net::{MAX_CLIENT_PACKET_BYTES, Peer, Phase};
use minirace_member::{Bytes, Event, Member, Mode, Outgoing, Roster, State};
use minirace_testbed::{BotClient, Collector, Drivers, Options, Outcome};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use self::path::Path;
use super::output::Failure;
use crate::clock::Clock;
use crate::connection::{Config, Connection};
use crate::referee::{House, Referee, Witness};
use crate::server;

/// For every client to connect, fetch the track and be ready.
const START_LIMIT: Duration = Duration::from_secs(120);
/// For every client to confirm the last tick, after the finish.
const RESULTS_LIMIT: Duration = Duration::from_secs(30);

/// What carries the race's packets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Carrier {
    Udp,
    Tcp,
    WebSocket,
}

/// What the referee's witness, the clients and their paths all add to.
struct Measures {
    collector: Collector,
    on_tick: Box<dyn FnMut(&Referee) + Send>,
    finished: Option<Instant>,
}

#[derive(Clone)]
struct Shared {
    measures: Arc<Mutex<Measures>>,
    stage: watch::Sender<Stage>,
}

enum Stage {
    Gathering,
    Racing,
    Over(Box<Outcome>),
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Measures> {
        self.measures.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Witness for Shared {
    fn observe(&mut self, referee: &Referee, _: &Roster) {
        let mut measures = self.lock();
        if measures.collector.note_referee(referee) {
            (measures.on_tick)(referee);
        }
        match referee.room().phase() {
            Phase::Countdown => _ = self.stage.send_replace(Stage::Racing),
            Phase::Finish => {
                let is_late = measures.finished.get_or_insert_with(Instant::now).elapsed();
                let Some(outcome) = measures.collector.outcome(referee) else { return };
                let all_have_it = outcome.clients.iter().all(|client| client.checksum.is_some());
                if all_have_it || is_late > RESULTS_LIMIT {
                    // Dropping the callback takes its progress bar off the screen.
                    measures.on_tick = Box::new(|_| {});
                    self.stage.send_replace(Stage::Over(Box::new(outcome)));
                }
            }
            _ => {}
        }
    }
}

/// Runs a whole race in real time. `on_tick` is called after each of the referee's steps.
pub(super) async fn race(
    options: &Options,
    carrier: Carrier,
    on_tick: impl FnMut(&Referee) + Send + 'static,
) -> Result<Outcome, Failure> {
    let (stage, mut stages) = watch::channel(Stage::Gathering);
    let measures =
        Measures { collector: Collector::default(), on_tick: Box::new(on_tick), finished: None };
    let shared = Shared { measures: Arc::new(Mutex::new(measures)), stage };

    let mut house = House::default();
    house.opening = Some((options.settings, options.track.clone()));
    let witness = shared.clone();
    house.make_witnesses.push(Box::new(move |_| Box::new(witness.clone())));
    let relay = server::builder(minirace_relay::Config::any_port(), house).start().await?;
    let (scheme, port) = match carrier {
        Carrier::Udp | Carrier::Tcp => ("tcp", relay.ports().tcp),
        Carrier::WebSocket => ("ws", relay.ports().http),
    };

    let (clock, mut clients) = (Clock::new(), JoinSet::new());
    for index in 0..options.cars as u32 {
        let (me, counted) = (Arc::new(OnceLock::new()), shared.clone());
        let sender = me.clone();
        let count = move |is_udp, direction, bytes| {
            if let Some(&peer) = sender.get().filter(|_| is_udp == (carrier == Carrier::Udp)) {
                counted.lock().collector.note_packet(peer, direction, bytes);
            }
        };
        let seed = options.settings.seed.wrapping_mul(64).wrapping_add(8 * index);
        let path = Path::open(&options.network, seed, (port, relay.ports().udp), count).await?;
        let entry = format!("{scheme}://{}:{}", Ipv4Addr::LOCALHOST, path.tcp_port).parse()?;
        let mut config = Config::new(vec![entry], format!("Bot {}", index + 1));
        (config.udp, config.udp_address) = (carrier == Carrier::Udp, Some(path.udp_address));
        let driver = Driver { clock, drivers: options.drivers, me, shared: shared.clone() };
        let connection = Connection::spawn(config)?;
        clients.spawn(async move {
            let _path = path;
            driver.run(connection).await
        });
    }

    let mut never_started = std::pin::pin!(sleep(START_LIMIT));
    loop {
        let is_gathering = match &*stages.borrow_and_update() {
            Stage::Over(outcome) => return Ok(Outcome::clone(outcome)),
            stage => matches!(stage, Stage::Gathering),
        };
        tokio::select! {
            _ = stages.changed() => {}
            Some(ended) = clients.join_next() => {
                return Err(Failure::Check(format!("a client dropped out: {}", ended?)));
            }
            () = &mut never_started, if is_gathering => {
                return Err(Failure::Check(format!(
                    "the clients were not all ready after {} s; lower the loss or the round trip",
                    START_LIMIT.as_secs()
                )));
            }
        }
    }
}

/// One bot client's loop.
struct Driver {
    clock: Clock,
    drivers: Drivers,
    me: Arc<OnceLock<Peer>>,
    shared: Shared,
}

impl Driver {
    /// Races for as long as it is left to, and returns only with the reason that it cannot.
    async fn run(self, mut connection: Connection) -> String {
        let Self { clock, .. } = self;
        let mut racing: Option<(BotClient, Peer, minirace_member::Peer)> = None;
        if let Err(error) = connection.send(Outgoing::join("race", &Mode::Race.into())) {
            return error.to_string();
        }
        loop {
            let deadline = racing.as_ref().map(|(bot, ..)| bot.next_deadline());
            let event = tokio::select! {
                event = connection.recv() => Some(event),
                () = clock.sleep_until(deadline) => None,
            };
            match (event, &mut racing) {
                (None, Some((bot, me, _))) => {
                    bot.handle_deadline(clock.now());
                    self.shared.lock().collector.note_client(*me, bot.client());
                }
                (Some(Some(Event::Binary { payload, .. })), Some((bot, ..))) => {
                    bot.handle_packet(clock.now(), &payload);
                }
                (Some(Some(Event::Roster(Roster { you, referee: Some(referee), .. }))), None) => {
                    let me = *self.me.get_or_init(|| Peer(you.get()));
                    racing = Some((BotClient::new(me, self.drivers), me, referee.member.into()));
                }
                (Some(Some(Event::Error(error))), _) => return error.message,
                (Some(Some(Event::State(State::Failed { reason }))), _) => return reason,
                (Some(None | Some(Event::Left(_))), _) => return "it lost its place".to_owned(),
                _ => {}
            }
            let Some((bot, _, to)) = &mut racing else { continue };
            let mut buffer = [0; MAX_CLIENT_PACKET_BYTES];
            while let Some(packet) = bot.poll_transmit(clock.now(), &mut buffer) {
                // What cannot be sent is one more lost packet.
                let payload = Bytes::copy_from_slice(packet);
                _ = connection.send(Outgoing::Datagram { to: *to, payload });
            }
        }
    }
}
