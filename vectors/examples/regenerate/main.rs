//! Writes the vectors in `v1` from the simulation as it is now.
//!
//! `cargo run -p minirace-vectors --example regenerate` may add vectors, and refuses to alter one
//! that is released. With `-- --release-all` it then marks them all as released.

mod chaos;
mod contacts;
mod folder;
mod maths;
mod races;
mod rules;
mod scene;
mod tyres;
mod wire;

use std::path::Path;
use std::process::ExitCode;

use self::folder::Files;

/// The lines with which every vector opens.
fn heading(about: &str) -> String {
    format!("minirace-vector 1\n# {about}\nsimulation {}\n", minirace_core::SIMULATION_VERSION)
}

fn generate() -> Files {
    let mut files = Files::new();
    for add in
        [maths::add, tyres::add, contacts::add, chaos::add, rules::add, races::add, wire::add]
    {
        add(&mut files);
    }
    files
}

fn v1() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("v1")
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [] => folder::replace(&v1(), &generate()),
        [flag] if flag == "--release-all" => {
            let files = generate();
            folder::replace(&v1(), &files).and_then(|()| folder::release(&v1(), &files))
        }
        _ => Err(std::io::Error::other("the only flag is --release-all")),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
