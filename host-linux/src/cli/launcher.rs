//! `minirace launcher`: the bridge, and the relay's client behind it.

use std::net::{IpAddr, SocketAddr};

use clap::Args;
use serde_json::json;

use super::output::{Failure, Output};
use super::stop_signal;
use crate::bridge::{Bridge, DEFAULT_ADDRESS};
use crate::connection::{Config, Entry};

#[derive(Args)]
pub(super) struct Flags {
    /// The relay: tcp://HOST:PORT, ws://HOST:PORT or wss://HOST. Repeat it for ways to fall back on
    #[arg(long, value_name = "URL", required = true, value_delimiter = ',')]
    relay: Vec<Entry>,
    /// The player's name, as others see it
    #[arg(long, default_value = "Player")]
    name: String,
    /// The relay's token, if it requires one
    #[arg(long, env = "MINIRACE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Keep all traffic on the reliable link
    #[arg(long)]
    no_udp: bool,
    /// The address that the bridge listens on. Whoever reaches it plays as this player
    #[arg(long, value_name = "ADDRESS", default_value_t = DEFAULT_ADDRESS.ip())]
    bind: IpAddr,
    /// The port that the game connects to; 0 for any
    #[arg(long, value_name = "PORT", default_value_t = DEFAULT_ADDRESS.port())]
    bridge_port: u16,
}

pub(super) async fn run(flags: Flags, output: Output) -> Result<(), Failure> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let mut config = Config::new(flags.relay, flags.name);
    (config.token, config.udp) = (flags.token, !flags.no_udp);
    let bridge = tokio::select! {
        bridge = Bridge::start(config, SocketAddr::new(flags.bind, flags.bridge_port)) => bridge?,
        () = &mut stop => return Ok(()),
    };
    let address = bridge.address();
    let text = format!("The bridge is on {address}; start the game. Ctrl-C stops it.");
    output.print(json!({"bridge": address.port()}), text)?;
    Ok(bridge.run_until(stop).await?)
}
