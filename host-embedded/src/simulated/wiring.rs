//! A UART, pins and a watchdog that only remember what was done to them.

use core::convert::Infallible;
use core::time::Duration;

use embedded_hal::{digital, pwm};
use embedded_io::{ErrorType, Read, ReadReady, Write};
use heapless::Deque;

/// Has `N` bytes of buffer each way, and counts the bytes that did not fit.
#[derive(Debug, Default)]
pub struct Uart<const N: usize> {
    received: Deque<u8, N>,
    pub written: Deque<u8, N>,
    pub overruns: usize,
}

impl<const N: usize> Uart<N> {
    pub fn receive(&mut self, bytes: &[u8]) {
        self.overruns +=
            bytes.iter().filter(|&&byte| self.received.push_back(byte).is_err()).count();
    }
}

impl<const N: usize> ErrorType for Uart<N> {
    type Error = Infallible;
}

impl<const N: usize> Read for Uart<N> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        Ok(buffer
            .iter_mut()
            .map_while(|slot| self.received.pop_front().map(|byte| *slot = byte))
            .count())
    }
}

impl<const N: usize> ReadReady for Uart<N> {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.received.is_empty())
    }
}

impl<const N: usize> Write for Uart<N> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.overruns +=
            bytes.iter().filter(|&&byte| self.written.push_back(byte).is_err()).count();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// An input, an output or a PWM channel.
#[derive(Debug, Default)]
pub struct Pin {
    pub is_high: bool,
}

impl digital::ErrorType for Pin {
    type Error = Infallible;
}

impl digital::InputPin for Pin {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.is_high)
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(!self.is_high)
    }
}

impl digital::OutputPin for Pin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.is_high = false;
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.is_high = true;
        Ok(())
    }
}

impl pwm::ErrorType for Pin {
    type Error = Infallible;
}

impl pwm::SetDutyCycle for Pin {
    fn max_duty_cycle(&self) -> u16 {
        u16::MAX
    }

    fn set_duty_cycle(&mut self, duty: u16) -> Result<(), Infallible> {
        self.is_high = duty > 0;
        Ok(())
    }
}

/// The timeout that it was last fed with.
#[derive(Debug, Default)]
pub struct Watchdog(pub Duration);

impl crate::Watchdog for Watchdog {
    fn feed(&mut self, timeout: Duration) {
        self.0 = timeout;
    }
}
