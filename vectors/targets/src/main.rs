//! Runs every vector and prints a line for each. Given a replay's file, it verifies that instead.
//!
//! Each kind of target has a module that says how it starts, prints and exits.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg_attr(target_os = "none", path = "bare.rs")]
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
#[cfg_attr(not(any(target_os = "none", target_family = "wasm")), path = "hosted.rs")]
mod target;

use core::fmt::{self, Write};

use minirace_core::replay::Replay;

struct Console;

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        target::print(text);
        Ok(())
    }
}

/// The exit code: 0 if all is well, and otherwise 1.
fn run(replay: Option<&[u8]>) -> i32 {
    let passed = match replay {
        Some(bytes) => verify(bytes),
        None => minirace_vectors::report(minirace_vectors::all(), &mut Console),
    };
    (passed != Ok(true)).into()
}

// Its large frame must not be on the stack while the vectors run.
#[inline(never)]
fn verify(bytes: &[u8]) -> Result<bool, fmt::Error> {
    match Replay::new(bytes).map(|replay| replay.verify()) {
        Ok(Ok(world)) => writeln!(Console, "verified {}", world.checksum()).map(|()| true),
        Ok(Err(mismatch)) => writeln!(Console, "FAILED {mismatch}").map(|()| false),
        Err(error) => writeln!(Console, "FAILED {error}").map(|()| false),
    }
}

#[cfg(not(target_os = "none"))]
fn main() {
    target::exit(run(target::replay().as_deref()));
}
