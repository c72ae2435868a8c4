//! A target with an operating system.

pub use std::process::exit;

pub fn print(text: &str) {
    print!("{text}");
}

/// The file that the first argument names.
pub fn replay() -> Option<Vec<u8>> {
    std::env::args().nth(1).map(|file| {
        std::fs::read(&file).unwrap_or_else(|error| {
            eprintln!("error: {file}: {error}");
            exit(2)
        })
    })
}
