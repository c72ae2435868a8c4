//! The master's side of JVS, the JAMMA Video Standard's I/O bus: RS-485 at 115,200 baud, 8N1.
//!
//! [`JvsControls`] runs it on a UART and two pins.

mod layout;
mod master;
pub(crate) mod packet;
mod port;

#[cfg(test)]
mod tests;

#[doc(hidden)]
pub use master::Master;
pub use port::JvsControls;

/// The bus's rate.
pub const BAUD: u32 = 115_200;
/// Room for any request of the master, with every byte escaped.
#[doc(hidden)]
pub const MAX_REQUEST_BYTES: usize = 32;
