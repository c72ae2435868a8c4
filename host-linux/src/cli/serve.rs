//! `minirace relay` and `minirace serve`.

use std::net::{IpAddr, SocketAddr};

use clap::Args;
use minirace_relay::{Builder, Ports, Relay};
use serde_json::json;

use super::output::{Failure, Output};
use super::{server_settings, stop_signal};
use crate::referee::House;
use crate::server;

#[derive(Args)]
pub(super) struct Flags {
    #[command(flatten)]
    settings: server_settings::Flags,
}

pub(super) async fn relay(flags: server_settings::Flags, output: Output) -> Result<(), Failure> {
    let config = flags.into_config();
    run(config.bind, Relay::builder(config), output).await
}

pub(super) async fn serve(flags: Flags, output: Output) -> Result<(), Failure> {
    let config = flags.settings.into_config();
    run(config.bind, server::builder(config, House::default()), output).await
}

async fn run(bind: IpAddr, builder: Builder, output: Output) -> Result<(), Failure> {
    let stop = stop_signal()?;
    let relay = builder.start().await?;
    let Ports { tcp, http, udp, .. } = relay.ports();
    let at = |port| SocketAddr::new(bind, port);
    let text = format!(
        "Listening on tcp://{} and ws://{}/relay-ws, with UDP on port {udp}. Ctrl-C stops it.",
        at(tcp),
        at(http)
    );
    output.print(json!({"tcp": tcp, "http": http, "udp": udp}), text)?;
    stop.await;
    relay.shutdown().await;
    Ok(())
}
