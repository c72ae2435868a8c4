//! Lists the page's files for embedding and, with the `wasm` feature, builds its engine.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome {
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "cli") {
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let mut entries = String::new();
        println!("cargo::rerun-if-changed=web/site");
        list(Path::new("web/site"), "", &mut entries)?;
        fs::write(out.join("site.rs"), format!("&[\n{entries}]"))?;
        #[cfg(feature = "wasm")]
        engine::build(&out)?;
    }
    Ok(())
}

fn list(folder: &Path, prefix: &str, entries: &mut String) -> Outcome {
    let mut files = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    files.sort_by_key(fs::DirEntry::file_name);
    for file in files {
        let name = format!("{prefix}{}", file.file_name().to_string_lossy());
        if file.path().is_dir() {
            list(&file.path(), &format!("{name}/"), entries)?;
        } else {
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/web/site/", {name:?})"#);
            writeln!(entries, "({name:?}, include_bytes!({path})),")?;
        }
    }
    Ok(())
}

#[cfg(feature = "wasm")]
mod engine {
    use std::io::Write;
    use std::path::Path;
    use std::process::{Command, exit};
    use std::{env, fs};

    use flate2::Compression;
    use flate2::write::GzEncoder;

    const TARGET: &str = "wasm32-unknown-unknown";
    /// Size matters more than speed. It is given here, since a published crate has no profiles.
    const PROFILE: [&str; 5] =
        ["opt-level='s'", "lto=true", "codegen-units=1", "panic='abort'", "strip=true"];

    /// Writes `engine.wasm.gz` into `out`.
    pub fn build(out: &Path) -> super::Outcome {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--release", "--target", TARGET]);
        cargo.arg("--manifest-path").arg(env::var("DEP_MINIRACE_WASM_MANIFEST")?);
        cargo.arg("--target-dir").arg(out.join("engine"));
        // A build folder that the user has configured is locked by the cargo that waits for this one.
        cargo.env("CARGO_BUILD_BUILD_DIR", out.join("engine"));
        cargo.args(PROFILE.map(|setting| format!("--config=profile.release.{setting}")));
        // These are meant for the host's build.
        for name in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
            cargo.env_remove(name);
        }
        if !cargo.status()?.success() {
            eprintln!("cannot build the page's engine; it needs `rustup target add {TARGET}`");
            exit(1);
        }

        let built = out.join("engine").join(TARGET).join("release/minirace_wasm");
        let sources = fs::read_to_string(built.with_extension("d"))?.replace("\\ ", "\0");
        for source in sources.split_whitespace().skip(1) {
            println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
        }
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(&fs::read(built.with_extension("wasm"))?)?;
        Ok(fs::write(out.join("engine.wasm.gz"), packed.finish()?)?)
    }
}
