//! A real STM32F405.

use defmt_rtt as _;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};
use stm32f4xx_hal::flash::{Error, FlashExt, UnlockedFlash};
use stm32f4xx_hal::serial::{Instance, Serial};
use stm32f4xx_hal::{pac, prelude::*, rcc};

use super::CORE_HZ;

/// Change this to the board's own.
const CRYSTAL_HZ: u32 = 8_000_000;
/// TIM2 counts at twice the rate of its bus.
pub const TIMER_HZ: u32 = CORE_HZ / 2;

/// The settings have sectors 1 and 2, which `memory.x` leaves free.
const FIRST_SECTOR: usize = 1;
const SECTOR_BYTES: usize = 16 << 10;
const START: usize = FIRST_SECTOR * SECTOR_BYTES;

pub fn clocks() -> rcc::Config {
    rcc::Config::hse(CRYSTAL_HZ.Hz())
        .sysclk(CORE_HZ.Hz())
        .pclk1((CORE_HZ / 4).Hz())
        .pclk2((CORE_HZ / 2).Hz())
}

/// Starts to send `byte` if the UART has room for it, and says whether it had.
pub fn send<U: Instance>(serial: &mut Serial<U>, byte: u8) -> bool {
    embedded_hal_nb::serial::Write::write(serial, byte).is_ok()
}

/// A reset lets go of the motor's pins.
pub fn give_up() -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}

/// The HAL's own `NorFlash` takes every sector to have 128 KiB, so it cannot use the small ones.
pub struct Flash(pac::FLASH);

pub fn flash(registers: pac::FLASH) -> Flash {
    Flash(registers)
}

impl Flash {
    fn change(
        &mut self,
        act: impl FnOnce(&mut UnlockedFlash<'_>) -> Result<(), Error>,
    ) -> Result<(), NorFlashErrorKind> {
        // An error's flag stays set until a one is written to it.
        self.0.sr().modify(|_, w| {
            w.pgserr().clear().pgperr().clear().pgaerr().clear().wrperr().clear().operr().clear()
        });
        let outcome = act(&mut self.0.unlocked());
        // The data cache may still hold what was there before.
        self.0.acr().modify(|_, w| w.dcen().clear_bit());
        self.0.acr().modify(|_, w| w.dcrst().set_bit());
        self.0.acr().modify(|_, w| w.dcrst().clear_bit());
        self.0.acr().modify(|_, w| w.dcen().set_bit());
        outcome.map_err(|_| NorFlashErrorKind::Other)
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&FlashExt::read(&self.0)[START + offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        2 * SECTOR_BYTES
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = SECTOR_BYTES;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        let mut sectors = from as usize / SECTOR_BYTES..to as usize / SECTOR_BYTES;
        self.change(|flash| sectors.try_for_each(|index| flash.erase((FIRST_SECTOR + index) as u8)))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        self.change(|flash| flash.program(START + offset as usize, bytes.iter()))
    }
}
