//! `minirace relay` and `minirace serve`.

use std::net::{IpAddr, SocketAddr};

use clap::Args;
use minirace_relay::{Builder, Ports, Relay};
use serde_json::json;

use super::output::{Failure, Output, note};
use super::recording::{self, DataFlags};
use super::{server_settings, stop_signal};
use crate::page::{self, Players};
use crate::referee::House;
use crate::server;

const NO_ENGINE: &str = "note: this build has no WebAssembly engine, so a browser on another machine \
    steers a round trip late. To add it, run `rustup target add wasm32-unknown-unknown` and build \
    with `--features wasm`.";

#[derive(Args)]
pub(super) struct Flags {
    #[command(flatten)]
    settings: server_settings::Flags,
    #[command(flatten)]
    pub data: DataFlags,
}

pub(super) async fn relay(flags: server_settings::Flags, output: Output) -> Result<(), Failure> {
    let config = flags.into_config();
    let bind = config.bind;
    run(Relay::builder(config), output, |ports| listening(bind, ports)).await
}

pub(super) async fn serve(flags: Flags, output: Output) -> Result<(), Failure> {
    let announce = |bind, ports: Ports| {
        let url = page::address_for_this_machine(SocketAddr::new(bind, ports.http));
        format!("The page is at {url}\n{}", listening(bind, ports))
    };
    with_page(flags, House::default(), None, output, announce).await
}

/// Runs the relay with referees and the page. `room` is where the page's players meet by default.
pub(super) async fn with_page(
    flags: Flags,
    mut house: House,
    room: Option<&str>,
    output: Output,
    announce: impl FnOnce(IpAddr, Ports) -> String,
) -> Result<(), Failure> {
    let config = flags.settings.into_config();
    let (bind, players) = (config.bind, Players::new(config.bind));
    if !page::HAS_ENGINE && !bind.is_loopback() {
        note(NO_ENGINE);
    }
    let archive = flags.data.open()?;
    house.archive.clone_from(&archive);
    let builder = server::builder(config, house).routes(players.clone().routes(room));
    let started = |ports: Ports| {
        players.set_tcp_port(ports.tcp);
        announce(bind, ports)
    };
    let outcome = run(builder, output, started).await;
    recording::finish(archive).await;
    outcome
}

fn listening(bind: IpAddr, Ports { tcp, http, udp, .. }: Ports) -> String {
    let [tcp, http] = [tcp, http].map(|port| SocketAddr::new(bind, port));
    format!(
        "Listening on tcp://{tcp} and ws://{http}/relay-ws, with UDP on port {udp}. Ctrl-C stops it."
    )
}

/// `started` is called once the ports are bound, and gives the text to print.
async fn run(
    builder: Builder,
    output: Output,
    started: impl FnOnce(Ports) -> String,
) -> Result<(), Failure> {
    let stop = stop_signal()?;
    let relay = builder.start().await?;
    let Ports { tcp, http, udp, .. } = relay.ports();
    output.print(json!({"tcp": tcp, "http": http, "udp": udp}), started(relay.ports()))?;
    stop.await;
    relay.shutdown().await;
    Ok(())
}
