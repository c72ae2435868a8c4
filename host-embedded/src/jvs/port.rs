//! A JVS master on a UART, with the transceiver's direction and the sense line.

use embedded_hal::digital::{InputPin, OutputPin};
use embedded_io::{Read, ReadReady, Write};
use minirace_core::net::Instant;

use super::{MAX_REQUEST_BYTES, Master};
use crate::board::receive;
use crate::controls::{Controls, Lamps, Reading};

/// Controls on a JVS I/O board.
#[derive(Debug)]
pub struct JvsControls<U, D, S> {
    master: Master,
    pub(crate) uart: U,
    pub(crate) direction: D,
    pub(crate) sense: S,
}

impl<U: Read + ReadReady + Write, D: OutputPin, S: InputPin> JvsControls<U, D, S> {
    /// `uart` buffers what it receives, and its `flush` returns when the last stop bit has left.
    /// `direction` is high to drive the bus. `sense` is low once every board has an address.
    pub fn new(uart: U, direction: D, sense: S) -> Self {
        Self { master: Master::default(), uart, direction, sense }
    }
}

impl<U: Read + ReadReady + Write, D: OutputPin, S: InputPin> Controls for JvsControls<U, D, S> {
    fn poll(&mut self, now: Instant, lamps: Lamps) -> Option<Reading> {
        let mut reading = None;
        receive(&mut self.uart, |bytes| {
            // One request has one answer, so there is at most one reading.
            for &byte in bytes {
                reading = self.master.handle_byte(now, byte).or(reading);
            }
        });
        let (is_sense_low, buffer) =
            (self.sense.is_low().unwrap_or(true), &mut [0; MAX_REQUEST_BYTES]);
        if let Some(request) = self.master.poll_transmit(now, is_sense_low, lamps, buffer) {
            // A request that could not be sent gets no answer, and is tried again.
            let _ = self.direction.set_high();
            let _ = self.uart.write_all(request).and_then(|()| self.uart.flush());
            let _ = self.direction.set_low();
        }
        reading
    }
}
