//! A NOR flash whose power can be cut.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

/// Two sectors of `SECTOR_BYTES`. As in a real one, writing only clears bits.
#[derive(Debug, Clone)]
pub struct Flash<const SECTOR_BYTES: usize> {
    sectors: [[u8; SECTOR_BYTES]; 2],
    bytes_until_cut: Option<usize>,
    is_off: bool,
}

impl<const SECTOR_BYTES: usize> Default for Flash<SECTOR_BYTES> {
    /// A blank flash.
    fn default() -> Self {
        Self { sectors: [[0xFF; SECTOR_BYTES]; 2], bytes_until_cut: None, is_off: false }
    }
}

impl<const SECTOR_BYTES: usize> Flash<SECTOR_BYTES> {
    /// The contents.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.sectors.as_flattened_mut()
    }

    /// Turns the power on, and cuts it once `bytes` more have been written or erased, if that is
    /// given. The byte that the cut falls on is left half done.
    pub fn power_on(&mut self, bytes: Option<usize>) {
        (self.bytes_until_cut, self.is_off) = (bytes, false);
    }

    /// Whether the power has been cut.
    pub fn is_off(&self) -> bool {
        self.is_off
    }

    fn change(&mut self, at: usize, new: impl FnOnce(u8) -> u8) -> Result<(), NorFlashErrorKind> {
        if !self.is_off {
            let byte = &mut self.sectors.as_flattened_mut()[at];
            self.is_off = self.bytes_until_cut == Some(0);
            self.bytes_until_cut = self.bytes_until_cut.map(|left| left.saturating_sub(1));
            let reached = if self.is_off { 0x55 } else { 0xFF };
            *byte = new(*byte) & reached | *byte & !reached;
        }
        if self.is_off { Err(NorFlashErrorKind::Other) } else { Ok(()) }
    }
}

impl<const SECTOR_BYTES: usize> ErrorType for Flash<SECTOR_BYTES> {
    type Error = NorFlashErrorKind;
}

impl<const SECTOR_BYTES: usize> ReadNorFlash for Flash<SECTOR_BYTES> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.sectors.as_flattened()[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        2 * SECTOR_BYTES
    }
}

impl<const SECTOR_BYTES: usize> NorFlash for Flash<SECTOR_BYTES> {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = SECTOR_BYTES;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        (from..to).try_for_each(|at| self.change(at as usize, |_| 0xFF))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        (offset as usize..).zip(bytes).try_for_each(|(at, new)| self.change(at, |old| old & new))
    }
}
