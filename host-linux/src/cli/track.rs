//! `minirace track`: checking, drawing and compiling a track.

use std::path::PathBuf;

use clap::Subcommand;
use minirace_core::CarClass;
use serde_json::json;

use super::output::{Failure, Output, printable, write_file};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Read a track, and print its length, checkpoints and hash
    Check {
        /// A track file (JSON, CSV, GeoJSON or compiled), or oval, figure8 or city
        file: PathBuf,
    },
    /// Draw a track
    Plot {
        /// A track file, or a built-in track's name
        file: PathBuf,
        /// The picture to write
        #[arg(short, long, value_name = "SVG")]
        output: PathBuf,
    },
    /// Write a track in the form that the core reads in place, for a cabinet's flash or a C program
    Compile {
        /// A track file, or a built-in track's name
        file: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
}

pub(super) fn run(command: &Command, output: Output) -> Result<(), Failure> {
    let (Command::Check { file } | Command::Plot { file, .. } | Command::Compile { file, .. }) =
        command;
    let data = minirace_tracks::open(file)?;
    let track = data.track();
    let file_name = file.file_name().unwrap_or_default().to_string_lossy();
    match command {
        Command::Check { .. } => {}
        Command::Plot { output, .. } => {
            write_file(output, minirace_charts::plot_track(&track, &file_name).as_bytes(), file)?;
        }
        Command::Compile { output, .. } => write_file(output, track.bytes(), file)?,
    }

    let length_m = (track.length_m().to_f64() * 1000.0).round() / 1000.0;
    let (checkpoints, obstacles) = (track.checkpoints().len(), track.obstacles().len());
    let (hash, bytes) = (track.hash().to_string(), track.bytes().len());
    let (laps, car) = (track.laps(), CarClass::for_track(&track).name());
    let name = if track.name().is_empty() { &file_name } else { track.name() };
    let text = format!(
        "{}\n  length       {length_m:.1} m\n  checkpoints  {checkpoints}\n  obstacles    {obstacles}\n  \
         laps         {laps}\n  car          {car}\n  compiled     {bytes} bytes\n  hash         {hash}",
        printable(name)
    );
    let json = json!({
        "name": track.name(),
        "length_m": length_m,
        "checkpoints": checkpoints,
        "obstacles": obstacles,
        "laps": laps,
        "car": car,
        "bytes": bytes,
        "hash": hash,
    });
    output.print(json, text)
}
