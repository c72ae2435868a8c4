//! All that differs between a real board and QEMU's.

#[cfg_attr(feature = "qemu", path = "qemu.rs")]
#[cfg_attr(not(feature = "qemu"), path = "hardware.rs")]
mod chosen;

pub use chosen::{Flash, TIMER_HZ, clocks, flash, give_up, send};

pub const CORE_HZ: u32 = 168_000_000;
