//! A microcontroller, which prints and exits through its debugger or emulator.

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;

pub fn print(text: &str) {
    semihosting::print!("{text}");
}

#[entry]
fn main() -> ! {
    semihosting::process::exit(crate::run(None))
}
