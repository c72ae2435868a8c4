//! JVS packets: a sync byte, the addressee, a length, the data and a sum, with two values escaped.

const SYNC: u8 = 0xE0;
/// Stands before a byte that is one less than the value meant.
const ESCAPE: u8 = 0xD0;

pub const MASTER: u8 = 0x00;
pub const EVERYONE: u8 = 0xFF;

pub const RESET: u8 = 0xF0;
pub const RESET_KEY: u8 = 0xD9;
pub const SET_ADDRESS: u8 = 0xF1;
pub const READ_NAME: u8 = 0x10;
pub const READ_FEATURES: u8 = 0x14;
pub const READ_SWITCHES: u8 = 0x20;
pub const READ_COINS: u8 = 0x21;
pub const READ_ANALOG: u8 = 0x22;
pub const SAY_AGAIN: u8 = 0x2F;
pub const TAKE_COINS: u8 = 0x30;
pub const SET_OUTPUTS: u8 = 0x32;

/// A reply's status, and each command's report, when all is well.
pub const NORMAL: u8 = 1;

/// The packet for `to`, written into `buffer`, which has room for it.
pub fn write<'b>(to: u8, data: &[u8], buffer: &'b mut [u8]) -> &'b [u8] {
    let head = [to, data.len() as u8 + 1];
    let sum = head.iter().chain(data).fold(0u8, |sum, byte| sum.wrapping_add(*byte));
    let escaped = head.iter().chain(data).copied().chain([sum]).flat_map(|byte| {
        let is_reserved = matches!(byte, SYNC | ESCAPE);
        is_reserved.then_some(ESCAPE).into_iter().chain([byte - u8::from(is_reserved)])
    });
    let bytes = [SYNC].into_iter().chain(escaped);
    let length = buffer.iter_mut().zip(bytes).map(|(slot, byte)| *slot = byte).count();
    &buffer[..length]
}

#[derive(Debug, PartialEq, Eq)]
pub struct Packet<'a> {
    pub to: u8,
    /// `None` if the sum is wrong.
    pub data: Option<&'a [u8]>,
}

/// Finds the packets in a stream of bytes. A sync byte always starts a new one.
#[derive(Debug, Clone, Default)]
pub struct Reader {
    /// The addressee, the length, and as many bytes as a length can count.
    bytes: heapless::Vec<u8, 257>,
    is_in_packet: bool,
    is_escaped: bool,
}

impl Reader {
    pub fn push(&mut self, byte: u8) -> Option<Packet<'_>> {
        if byte == SYNC {
            self.bytes.clear();
            (self.is_in_packet, self.is_escaped) = (true, false);
            return None;
        }
        if !self.is_in_packet {
            return None;
        }
        if byte == ESCAPE && !self.is_escaped {
            self.is_escaped = true;
            return None;
        }
        self.bytes.push(byte.wrapping_add(core::mem::take(&mut self.is_escaped).into())).ok()?;
        let &[to, length, ref rest @ ..] = &self.bytes[..] else { return None };
        if rest.len() < usize::from(length) {
            return None;
        }
        self.is_in_packet = false;
        let data = rest.split_last().and_then(|(&sum, data)| {
            let due =
                data.iter().fold(to.wrapping_add(length), |sum, byte| sum.wrapping_add(*byte));
            (sum == due).then_some(data)
        });
        Some(Packet { to, data })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Vec<(u8, Option<Vec<u8>>)> {
        let mut reader = Reader::default();
        let owned = |packet: Packet<'_>| (packet.to, packet.data.map(<[u8]>::to_vec));
        bytes.iter().filter_map(|&byte| reader.push(byte).map(owned)).collect()
    }

    #[test]
    fn a_reset_has_the_standard_bytes() {
        let bytes = [0xE0, 0xFF, 0x03, 0xF0, 0xD9, 0xCB];
        assert_eq!(write(EVERYONE, &[RESET, RESET_KEY], &mut [0; 16]), bytes);
    }

    #[test]
    fn reserved_values_are_escaped_in_the_data_and_in_the_sum() {
        let bytes = [0xE0, 0x01, 0x04, 0xD0, 0xDF, 0xD0, 0xCF, 0x2B, 0xD0, 0xDF];
        assert_eq!(write(1, &[0xE0, 0xD0, 0x2B], &mut [0; 16]), bytes);
        assert_eq!(read(&bytes), [(1, Some(vec![0xE0, 0xD0, 0x2B]))]);
    }

    #[test]
    fn a_bad_sum_an_empty_packet_and_one_cut_short_leave_the_next_whole() {
        let bytes = [7, 0xE0, 0, 2, 1, 9, 0xE0, 0, 0, 0xE0, 0, 9, 0xD0, 0xE0, 0, 2, 1, 3, 7];
        assert_eq!(read(&bytes), [(0, None), (0, None), (0, Some(vec![1]))]);
    }
}
