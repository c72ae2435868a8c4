//! Reading the words of one line of a vector.

use core::str::SplitAsciiWhitespace;

use minirace_core::Checksum;
use minirace_core::conformance::Values;

/// What is left of a line. Each reader gives `None` if the next words are not of its form.
pub(crate) struct Words<'a>(SplitAsciiWhitespace<'a>);

impl<'a> Words<'a> {
    /// Without its comment.
    pub fn new(line: &'a str) -> Self {
        Self(line.split('#').next().unwrap_or_default().split_ascii_whitespace())
    }

    pub fn word(&mut self) -> Option<&'a str> {
        self.0.next()
    }

    pub fn is_empty(&self) -> bool {
        self.0.clone().next().is_none()
    }

    pub fn integer<T: core::str::FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    pub fn integers<T: core::str::FromStr + Copy + Default, const N: usize>(
        &mut self,
    ) -> Option<[T; N]> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = self.integer()?;
        }
        Some(values)
    }

    pub fn checksum(&mut self) -> Option<Checksum> {
        u64::from_str_radix(self.word()?, 16).ok().map(Checksum::from_bits)
    }

    /// A word of bytes, such as `x00ff`.
    pub fn bytes<'b>(&mut self, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let digits = self.word()?.strip_prefix('x')?;
        let bytes = buffer.get_mut(..digits.len().div_ceil(2))?;
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = u8::from_str_radix(digits.get(2 * index..2 * index + 2)?, 16).ok()?;
        }
        Some(bytes)
    }

    /// Integers up to `=` or the end. A word of bytes counts as one for each.
    pub fn values(&mut self) -> Option<Values> {
        let mut values = Values::new();
        while let Some(word) = self.0.clone().next().filter(|&word| word != "=") {
            if word.starts_with('x') {
                let mut buffer = [0; minirace_core::conformance::MAX_VALUES];
                for &byte in self.bytes(&mut buffer)? {
                    values.push(byte.into()).ok()?;
                }
            } else {
                values.push(self.integer()?).ok()?;
            }
        }
        self.word();
        Some(values)
    }
}
