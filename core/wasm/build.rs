//! Tells the crate that embeds this one where to build it from.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=manifest={}", env!("CARGO_MANIFEST_PATH"));
}
