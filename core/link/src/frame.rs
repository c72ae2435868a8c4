//! Length-prefixed frames on a byte stream.

use crate::Error;
use crate::limits::{FRAME_HEADER_BYTES, MAX_FRAME_BYTES};

/// The header to send before a payload of `len` bytes, if a frame can hold that.
pub fn frame_header(len: usize) -> Result<[u8; FRAME_HEADER_BYTES], Error> {
    checked(len).map(|len| (len as u32).to_le_bytes())
}

/// The length of the payload that follows `header`, if a frame can hold that.
pub fn frame_len(header: [u8; FRAME_HEADER_BYTES]) -> Result<usize, Error> {
    checked(usize::try_from(u32::from_le_bytes(header)).unwrap_or(usize::MAX))
}

fn checked(len: usize) -> Result<usize, Error> {
    match len {
        0 => Err(Error::EmptyFrame),
        1..=MAX_FRAME_BYTES => Ok(len),
        _ => Err(Error::FrameTooLarge(len)),
    }
}

/// Gathers frames from a stream, however its reads are cut, in a buffer that the caller supplies.
///
/// ```
/// let mut reader = minirace_link::FrameReader::new([0; 64]);
/// assert_eq!(reader.read(&mut &b"\x02\0\0\0{"[..]), Ok(None));
/// assert_eq!(reader.read(&mut &b"}"[..]), Ok(Some(&b"{}"[..])));
/// ```
#[derive(Debug)]
pub struct FrameReader<B> {
    buffer: B,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Header { bytes: [u8; FRAME_HEADER_BYTES], filled: usize },
    Payload { len: usize, filled: usize },
    Skipping { left: usize },
    Broken(Error),
}

const BETWEEN_FRAMES: State = State::Header { bytes: [0; FRAME_HEADER_BYTES], filled: 0 };

impl<B: AsMut<[u8]>> FrameReader<B> {
    /// A reader for frames that fit in `buffer`.
    pub const fn new(buffer: B) -> Self {
        Self { buffer, state: BETWEEN_FRAMES }
    }

    /// Forgets any partial frame, for a new connection.
    pub fn reset(&mut self) {
        self.state = BETWEEN_FRAMES;
    }

    /// Takes bytes off the front of `input` until a payload is whole, or returns `None` once
    /// `input` is used up.
    ///
    /// # Errors
    /// After [`Error::EmptyFrame`], or [`Error::BufferTooSmall`] for a frame that is then skipped,
    /// reading can go on. [`Error::FrameTooLarge`] repeats until [`reset`](Self::reset).
    pub fn read(&mut self, input: &mut &[u8]) -> Result<Option<&[u8]>, Error> {
        loop {
            match &mut self.state {
                State::Broken(error) => return Err(*error),
                _ if input.is_empty() => return Ok(None),
                State::Header { bytes, filled } => {
                    *filled += fill(&mut bytes[*filled..], input);
                    if *filled == FRAME_HEADER_BYTES {
                        let header = *bytes;
                        self.begin(header)?;
                    }
                }
                State::Payload { len, filled } => {
                    let len = *len;
                    *filled += fill(&mut self.buffer.as_mut()[*filled..len], input);
                    if *filled == len {
                        self.state = BETWEEN_FRAMES;
                        return Ok(Some(&self.buffer.as_mut()[..len]));
                    }
                }
                State::Skipping { left } => {
                    let count = input.len().min(*left);
                    *input = &input[count..];
                    *left -= count;
                    if *left == 0 {
                        self.state = BETWEEN_FRAMES;
                    }
                }
            }
        }
    }

    fn begin(&mut self, header: [u8; FRAME_HEADER_BYTES]) -> Result<(), Error> {
        let result;
        (self.state, result) = match frame_len(header) {
            Ok(len) if len <= self.buffer.as_mut().len() => {
                (State::Payload { len, filled: 0 }, Ok(()))
            }
            Ok(len) => (State::Skipping { left: len }, Err(Error::BufferTooSmall(len))),
            Err(Error::EmptyFrame) => (BETWEEN_FRAMES, Err(Error::EmptyFrame)),
            Err(error) => (State::Broken(error), Err(error)),
        };
        result
    }
}

/// Moves as many bytes as fit from the front of `input`, and counts them.
fn fill(target: &mut [u8], input: &mut &[u8]) -> usize {
    let (taken, rest) = input.split_at(target.len().min(input.len()));
    target[..taken.len()].copy_from_slice(taken);
    *input = rest;
    taken.len()
}
