//! QEMU's netduinoplus2, whose PLL never locks and whose flash cannot be written.

use cortex_m_semihosting::debug;
use defmt_semihosting as _;
use minirace_cabinet::simulated;
use stm32f4xx_hal::serial::{Instance, Serial};
use stm32f4xx_hal::{pac, rcc};

/// Its timers count at this rate, and SysTick at 168 MHz, whatever the clocks are set to.
pub const TIMER_HZ: u32 = 1_000_000_000;

pub type Flash = &'static mut simulated::Flash<1536>;

pub fn clocks() -> rcc::Config {
    rcc::Config::hsi()
}

/// Settings last until QEMU ends.
pub fn flash(_: pac::FLASH) -> Flash {
    defmt::unwrap!(cortex_m::singleton!(: simulated::Flash<1536> = Default::default()))
}

/// Its UARTs always have room, and asking one takes the emulator far longer than sending.
#[allow(unsafe_code)]
pub fn send<U: Instance>(_: &mut Serial<U>, byte: u8) -> bool {
    // SAFETY: the caller has the UART to itself, and the second of its registers is the data.
    unsafe { U::PTR.cast::<u32>().cast_mut().add(1).write_volatile(byte.into()) };
    true
}

/// Ends QEMU, so that a test sees the failure.
pub fn give_up() -> ! {
    loop {
        debug::exit(debug::EXIT_FAILURE);
    }
}
