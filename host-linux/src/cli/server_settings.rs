//! The settings that `relay` and `serve` share.

use std::net::IpAddr;
use std::time::Duration;

use clap::Args;
use minirace_relay::{Config, Origin};

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Server")]
pub(super) struct Flags {
    /// The address to listen on; 0.0.0.0 lets other machines in [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    bind: Option<IpAddr>,
    /// The port for frames over TCP; 0 for any [default: 7777]
    #[arg(long, value_name = "PORT")]
    tcp_port: Option<u16>,
    /// The port for HTTP and WebSocket; 0 for any [default: 7788]
    #[arg(long, value_name = "PORT")]
    http_port: Option<u16>,
    /// The port for the UDP lane; 0 for any [default: 7777]
    #[arg(long, value_name = "PORT")]
    udp_port: Option<u16>,
    /// The silence after which a connection counts as lost [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How long a lost member's place is held [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    grace: Option<Duration>,
    /// A secret that every client must give
    #[arg(long, env = "MINIRACE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Let pages from this origin, such as https://example.org, open a WebSocket; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("it must be a number of seconds, 0 or more")
}

impl Flags {
    pub fn into_config(self) -> Config {
        let mut config = Config::default();
        config.bind = self.bind.unwrap_or(config.bind);
        config.tcp_port = self.tcp_port.unwrap_or(config.tcp_port);
        config.http_port = self.http_port.unwrap_or(config.http_port);
        config.udp_port = self.udp_port.unwrap_or(config.udp_port);
        config.timeout = self.timeout.unwrap_or(config.timeout);
        config.grace = self.grace.unwrap_or(config.grace);
        (config.token, config.allowed_origins) = (self.token, self.allow_origin);
        config
    }
}
