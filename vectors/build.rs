//! Lists the files of `v1` for the library to embed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=v1");
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("v1");
    let files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = files.collect::<std::io::Result<_>>()?;
    files.sort();

    let mut list = String::from("&[\n");
    for text in files.iter().filter(|file| file.extension().is_some_and(|it| it == "txt")) {
        let name = text.file_stem().unwrap_or_default();
        let track = text.with_extension("track");
        let track =
            if track.exists() { format!("include_bytes!({track:?})") } else { "&[]".into() };
        writeln!(
            list,
            "Vector {{ name: {name:?}, text: include_str!({text:?}), track: {track} }},"
        )?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("vectors.rs"), list + "]")?)
}
