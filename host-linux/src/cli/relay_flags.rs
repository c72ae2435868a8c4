//! The flags that say how to reach a relay.

use std::path::PathBuf;

use clap::Args;

use crate::connection::{Config, Entry};

#[derive(Args)]
pub(super) struct RelayFlags {
    /// The relay: tcp://HOST:PORT, ws://HOST:PORT or wss://HOST. Repeat it for ways to fall back on
    #[arg(long, value_name = "URL", required = true, value_delimiter = ',')]
    relay: Vec<Entry>,
    /// The relay's token, if it requires one
    #[arg(long, env = "MINIRACE_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Also trust the certificate authorities in this PEM file for wss://
    #[arg(long, value_name = "FILE", env = "MINIRACE_CA_FILE")]
    ca_file: Option<PathBuf>,
    /// Keep all traffic on the reliable link
    #[arg(long)]
    no_udp: bool,
}

impl RelayFlags {
    /// The settings of a client with this name.
    pub fn into_config(self, name: String) -> Config {
        let mut config = Config::new(self.relay, name);
        (config.token, config.ca_file, config.udp) = (self.token, self.ca_file, !self.no_udp);
        config
    }
}
