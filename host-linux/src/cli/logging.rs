//! Logs, on standard error.

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Output")]
pub(super) struct Flags {
    /// How much to log: off, error, warn, info or debug [default: info for servers and the launcher, else warn]
    #[arg(long, global = true, env = "MINIRACE_LOG", value_name = "LEVEL")]
    log: Option<LevelFilter>,
    /// The form of each line of the log
    #[arg(long, global = true, env = "MINIRACE_LOG_FORMAT", value_name = "FORM")]
    #[arg(default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Flags {
    pub fn start(&self, is_service: bool) {
        let level =
            self.log.unwrap_or(if is_service { LevelFilter::INFO } else { LevelFilter::WARN });
        // Other crates' debug lines quote whole messages, which may hold secrets.
        let filter = Targets::new()
            .with_target("minirace", level)
            .with_default(level.min(LevelFilter::WARN));
        let layer = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        let layer = layer.with_target(false).log_internal_errors(false);
        let logger = tracing_subscriber::registry().with(filter);
        match self.log_format {
            Format::Text => logger.with(layer).init(),
            Format::Json => logger.with(layer.json().flatten_event(true)).init(),
        }
    }
}
