//! One room's clients.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::OptionFuture;
use minirace_core::net::{Client, Instant, MAX_CLIENT_PACKET_BYTES, Phase, RoomEvent};
use minirace_member::{Member, Outgoing};
use minirace_messages::CompiledTrack;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Load;
use crate::cli::player::{self, Place, Player};
use crate::connection::Connection;

/// Opens a room after `delay`, and with churn one after another, until the load stops or one fails.
pub(super) async fn keep_open(load: Arc<Load>, index: u32, delay: Duration) {
    load.stop.run_until_cancelled(sleep(delay)).await;
    for turn in (index..).take_while(|_| !load.stop.is_cancelled()) {
        let name = format!("{}-{index}-{turn}", load.prefix);
        // From a half to one and a half times the mean, so that rooms do not all end together.
        let life = load.churn.map(|mean| mean.mul_f64(0.5 + f64::from(turn * 37 % 100) / 100.0));
        let is_dropped = load.churn.is_some() && turn % 2 == 1;
        if let Err(reason) = race(&load, &name, life, is_dropped).await {
            return load.tally.fail(reason);
        }
    }
}

async fn race(
    load: &Arc<Load>,
    name: &str,
    life: Option<Duration>,
    is_dropped: bool,
) -> Result<(), String> {
    let (end, mut clients) = (load.stop.child_token(), JoinSet::new());
    let opened = async {
        for seat in 0..load.script.cars {
            let connect = Connection::connect(load.config.clone());
            let mut connection = connect.await.map_err(|error| error.to_string())?;
            let place = player::join(&mut connection, name).await?;
            if seat == 0 {
                let setup = Outgoing::Json(load.script.setup.clone());
                connection.send(setup).map_err(|error| error.to_string())?;
            }
            clients.spawn(drive(load.clone(), connection, place, end.clone(), is_dropped));
        }
        tokio::select! {
            Some(()) = OptionFuture::from(life.map(sleep)) => Ok(()),
            Some(ended) = clients.join_next() => ended.unwrap_or_else(|error| Err(error.to_string())),
        }
    };
    let outcome = end.run_until_cancelled(opened).await.unwrap_or(Ok(()));
    end.cancel();
    while clients.join_next().await.is_some() {}
    outcome
}

async fn drive(
    load: Arc<Load>,
    mut connection: Connection,
    place: Place,
    end: CancellationToken,
    is_dropped: bool,
) -> Result<(), String> {
    let mut client = Box::new(Client::new(place.me, &load.script.track[..]));
    client.set_ready(true);
    let mut replayer = Replayer { load: &load, client, is_racing: false, confirmed: 0 };
    let playing = player::play(&mut connection, &place, load.clock, &mut replayer);
    let failure = end.run_until_cancelled(playing).await;
    drop(replayer);
    if !is_dropped || load.stop.is_cancelled() {
        connection.close().await;
    }
    failure.map_or(Ok(()), Err)
}

/// A whole predicting client, whose inputs come from the script.
struct Replayer<'a> {
    load: &'a Load,
    client: Box<Client<&'a [CompiledTrack]>>,
    is_racing: bool,
    confirmed: u32,
}

impl Replayer<'_> {
    fn set_racing(&mut self, is_racing: bool) {
        let tally = &self.load.tally;
        match (std::mem::replace(&mut self.is_racing, is_racing), is_racing) {
            (false, true) => {
                tally.racing_clients.fetch_add(1, Relaxed);
                tally.races.fetch_add(1, Relaxed);
            }
            (true, false) => _ = tally.racing_clients.fetch_sub(1, Relaxed),
            _ => {}
        }
    }
}

impl Drop for Replayer<'_> {
    fn drop(&mut self) {
        self.set_racing(false);
    }
}

impl Player for Replayer<'_> {
    fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        self.load.tally.packets_down.fetch_add(1, Relaxed);
        self.client.handle_packet(now, packet);
    }

    fn next_deadline(&self) -> Instant {
        self.client.next_deadline()
    }

    fn handle_deadline(&mut self, now: Instant) {
        let (script, tally) = (&self.load.script, &self.load.tally);
        let driving = self.client.predicted().zip(self.client.seat());
        let input = driving.map(|(world, seat)| script.input(world, seat));
        self.client.handle_deadline(now, input.unwrap_or_default());
        while let Some(event) = self.client.poll_event() {
            match event {
                RoomEvent::Tick(tick) => {
                    let before = std::mem::replace(&mut self.confirmed, tick.get());
                    tally
                        .confirmed_ticks
                        .fetch_add(tick.get().saturating_sub(before).into(), Relaxed);
                }
                RoomEvent::Desync(_) => _ = tally.desyncs.fetch_add(1, Relaxed),
                RoomEvent::Finish => self.client.set_ready(true),
                _ => {}
            }
        }
        self.set_racing(self.client.phase() == Phase::Racing);
    }

    fn poll_transmit<'b>(
        &mut self,
        now: Instant,
        buffer: &'b mut [u8; MAX_CLIENT_PACKET_BYTES],
    ) -> Option<&'b [u8]> {
        let packet = self.client.poll_transmit(now, buffer)?;
        self.load.tally.packets_up.fetch_add(1, Relaxed);
        Some(packet)
    }
}
