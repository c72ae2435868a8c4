//! Frames that wait for the caller's stream socket.

use minirace_link::frame_header;

/// With this much waiting, a datagram would be stale before it was sent.
pub(super) const MAX_BACKLOG_BYTES: usize = 1024;

pub(super) struct Outbox {
    buffer: &'static mut [u8],
    /// The bytes from `start` to `end` wait.
    start: usize,
    end: usize,
}

impl Outbox {
    pub fn new(buffer: &'static mut [u8]) -> Self {
        Self { buffer, start: 0, end: 0 }
    }

    pub fn waiting(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Queues one frame made of `parts`, and says whether there was room for it.
    pub fn push(&mut self, parts: &[&[u8]]) -> bool {
        let length = parts.iter().map(|part| part.len()).sum();
        let Ok(header) = frame_header(length) else { return false };
        if self.waiting().len() + header.len() + length > self.buffer.len() {
            return false;
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        for part in [&header[..]].iter().chain(parts) {
            self.buffer[self.end..][..part.len()].copy_from_slice(part);
            self.end += part.len();
        }
        true
    }

    /// Forgets the first `count` bytes, and says whether there were that many.
    pub fn consume(&mut self, count: usize) -> bool {
        let has_them = count <= self.waiting().len();
        self.start += if has_them { count } else { 0 };
        has_them
    }

    pub fn clear(&mut self) {
        self.start = self.end;
    }
}
