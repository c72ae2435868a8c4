//! Gives the linker the memory of each emulated board.

use std::path::PathBuf;
use std::{env, fs};

/// Only the RAM is meant to be tight. The stack starts at its top, and faults on leaving it.
const MICROBIT: &str =
    "MEMORY { FLASH : ORIGIN = 0, LENGTH = 2M  RAM : ORIGIN = 0x20000000, LENGTH = 16K }";
const MPS2: &str =
    "MEMORY { FLASH : ORIGIN = 0, LENGTH = 4M  RAM : ORIGIN = 0x20000000, LENGTH = 64K }";
const VIRT: &str = r#"MEMORY { RAM : ORIGIN = 0x80000000, LENGTH = 16M }
    REGION_ALIAS("REGION_TEXT", RAM); REGION_ALIAS("REGION_RODATA", RAM);
    REGION_ALIAS("REGION_DATA", RAM); REGION_ALIAS("REGION_BSS", RAM);
    REGION_ALIAS("REGION_HEAP", RAM); REGION_ALIAS("REGION_STACK", RAM);"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let memory = match env::var("TARGET")?.as_str() {
        "thumbv6m-none-eabi" => MICROBIT,
        "thumbv7em-none-eabihf" => MPS2,
        "riscv32imac-unknown-none-elf" => {
            println!("cargo::rustc-link-arg=-Tmemory.x");
            VIRT
        }
        _ => return Ok(()),
    };
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("memory.x"), memory)?;
    println!("cargo::rustc-link-search={}\ncargo::rustc-link-arg=-Tlink.x", out.display());
    Ok(())
}
