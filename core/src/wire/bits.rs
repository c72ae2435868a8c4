//! Streams of bits, most significant first, and exponential Golomb codes in them.

/// No code in a packet has more leading zeros than this.
const MAX_PREFIX: u32 = 16;

/// Writes until its buffer is full, and then reports that it overflowed.
pub(crate) struct BitWriter<'a> {
    bytes: &'a mut [u8],
    position: usize,
}

impl<'a> BitWriter<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn bits(&mut self, value: u32, count: u32) {
        for shift in (0..count).rev() {
            if let Some(byte) = self.bytes.get_mut(self.position / 8) {
                let earlier = if self.position.is_multiple_of(8) { 0 } else { *byte };
                *byte = earlier | ((value >> shift & 1) as u8) << (7 - self.position % 8);
            }
            self.position += 1;
        }
    }

    /// `value + 1` in binary, after one zero for each of its digits but the first. Zero takes one bit.
    pub fn unsigned(&mut self, value: u32) {
        let digits = (value + 1).ilog2() + 1;
        self.bits(0, digits - 1);
        self.bits(value + 1, digits);
    }

    /// Numbered 0, -1, 1, -2, 2 and so on.
    pub fn signed(&mut self, value: i32) {
        self.unsigned(((value << 1) ^ (value >> 31)) as u32);
    }

    /// The number of bytes written, the last padded with zeros; `None` if they did not fit.
    pub fn finish(self) -> Option<usize> {
        Some(self.position.div_ceil(8)).filter(|&length| length <= self.bytes.len())
    }
}

#[derive(Clone)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn bit(&mut self) -> Option<u32> {
        let bit = self.bytes.get(self.position / 8)? >> (7 - self.position % 8) & 1;
        self.position += 1;
        Some(bit.into())
    }

    pub fn bits(&mut self, count: u32) -> Option<u32> {
        (0..count).try_fold(0, |value, _| Some(value << 1 | self.bit()?))
    }

    pub fn unsigned(&mut self) -> Option<u32> {
        let mut zeros = 0;
        while self.bit()? == 0 {
            zeros += 1;
            if zeros > MAX_PREFIX {
                return None;
            }
        }
        Some((1 << zeros | self.bits(zeros)?) - 1)
    }

    pub fn signed(&mut self) -> Option<i32> {
        self.unsigned().map(|code| (code >> 1) as i32 ^ -((code & 1) as i32))
    }
}
