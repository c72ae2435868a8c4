//! `minirace completions`: a shell's script for completing commands and flags.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use super::Cli;
use super::output::{Failure, Output};

#[derive(Args)]
pub(super) struct Flags {
    /// The shell that will load the script
    shell: Shell,
}

pub(super) fn run(flags: &Flags, output: Output) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut Cli::command(), "minirace", &mut script);
    let script = String::from_utf8(script)?;
    output.print(json!({"script": script}), script.trim_end())
}
