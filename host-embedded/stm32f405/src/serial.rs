//! UARTs with a buffer each way, which their interrupts fill and empty.

use core::cell::RefCell;
use core::convert::Infallible;

use cortex_m::interrupt::{Mutex, free};
use cortex_m::peripheral::NVIC;
use embedded_hal_nb::serial::{Read, Write};
use heapless::Deque;
use stm32f4xx_hal::gpio::PushPull;
use stm32f4xx_hal::pac::{Interrupt, USART1, interrupt};
use stm32f4xx_hal::prelude::*;
use stm32f4xx_hal::rcc::Rcc;
use stm32f4xx_hal::serial::{Event, Instance, Serial};

use crate::platform;

/// Bytes moved with interrupts off: few enough that a UART at 2 Mbit/s does not overrun.
const CHUNK_BYTES: usize = 16;

pub type Link = &'static Uart<USART1, 1024, 1024>;

pub static LINK: Uart<USART1, 1024, 1024> = Uart::new(Interrupt::USART1);
/// A request is at most 32 bytes, and a board's name 100.
#[cfg(not(feature = "pins"))]
pub static JVS: Uart<stm32f4xx_hal::pac::USART2, 256, 32> = Uart::new(Interrupt::USART2);

#[interrupt]
fn USART1() {
    LINK.serve();
}

#[cfg(not(feature = "pins"))]
#[interrupt]
fn USART2() {
    JVS.serve();
}

struct State<U: Instance, const IN: usize, const OUT: usize> {
    serial: Option<Serial<U>>,
    received: Deque<u8, IN>,
    unsent: Deque<u8, OUT>,
}

pub struct Uart<U: Instance, const IN: usize, const OUT: usize> {
    state: Mutex<RefCell<State<U, IN, OUT>>>,
    interrupt: Interrupt,
}

impl<U: Instance, const IN: usize, const OUT: usize> Uart<U, IN, OUT> {
    const fn new(interrupt: Interrupt) -> Self {
        let state = State { serial: None, received: Deque::new(), unsent: Deque::new() };
        Self { state: Mutex::new(RefCell::new(state)), interrupt }
    }

    /// Eight data bits, no parity and one stop bit.
    pub fn open(
        &self,
        usart: U,
        pins: (impl Into<U::Tx<PushPull>>, impl Into<U::Rx<PushPull>>),
        baud: u32,
        rcc: &mut Rcc,
    ) -> &Self {
        let mut serial = defmt::unwrap!(Serial::new(usart, pins, baud.bps(), rcc).ok());
        serial.listen(Event::RxNotEmpty);
        self.with(|state| state.serial = Some(serial));
        // SAFETY: no critical section here relies on this interrupt being masked.
        #[allow(unsafe_code)]
        unsafe {
            NVIC::unmask(self.interrupt);
        }
        self
    }

    fn with<T>(&self, act: impl FnOnce(&mut State<U, IN, OUT>) -> T) -> T {
        free(|lock| act(&mut self.state.borrow(lock).borrow_mut()))
    }

    fn serve(&self) {
        self.with(|State { serial, received, unsent }| {
            let Some(serial) = serial else { return };
            // A byte that is damaged or has no room is like noise. Reading it clears the error.
            if let Ok(byte) = Read::read(serial) {
                let _ = received.push_back(byte);
            }
            while unsent.front().is_some_and(|&byte| platform::send(serial, byte)) {
                unsent.pop_front();
            }
            if unsent.is_empty() {
                serial.unlisten(Event::TxEmpty);
            } else {
                serial.listen(Event::TxEmpty);
            }
        });
    }
}

impl<U: Instance, const IN: usize, const OUT: usize> embedded_io::ErrorType for &Uart<U, IN, OUT> {
    type Error = Infallible;
}

impl<U: Instance, const IN: usize, const OUT: usize> embedded_io::ReadReady for &Uart<U, IN, OUT> {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(self.with(|state| !state.received.is_empty()))
    }
}

impl<U: Instance, const IN: usize, const OUT: usize> embedded_io::Read for &Uart<U, IN, OUT> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        loop {
            let slots = buffer.iter_mut().take(CHUNK_BYTES);
            let count = self.with(|state| {
                slots.map_while(|slot| state.received.pop_front().map(|byte| *slot = byte)).count()
            });
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
        }
    }
}

impl<U: Instance, const IN: usize, const OUT: usize> embedded_io::Write for &Uart<U, IN, OUT> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        loop {
            let chunk = bytes.iter().take(CHUNK_BYTES);
            let count = self.with(|state| {
                chunk.take_while(|&&byte| state.unsent.push_back(byte).is_ok()).count()
            });
            NVIC::pend(self.interrupt);
            if count > 0 || bytes.is_empty() {
                return Ok(count);
            }
        }
    }

    /// Waits for the last stop bit.
    fn flush(&mut self) -> Result<(), Infallible> {
        let is_done = |State { serial, unsent, .. }: &mut State<U, IN, OUT>| {
            unsent.is_empty() && serial.as_mut().is_none_or(|serial| Write::flush(serial).is_ok())
        };
        while !self.with(is_done) {}
        Ok(())
    }
}
