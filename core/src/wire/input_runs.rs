//! One seat's inputs for consecutive ticks, coded by change.
//!
//! Starting from the neutral input, a run alternates how many ticks the input stays as it is with
//! a change of each field, which lasts one tick. A held key costs nothing; a trembling wheel costs
//! about a byte a tick.

use super::{BitReader, BitWriter};
use crate::car::Input;

pub(crate) fn write_run(writer: &mut BitWriter<'_>, inputs: impl Iterator<Item = Input>) {
    let (mut held, mut ticks_held) = (Input::default(), 0);
    for input in inputs {
        if input == held {
            ticks_held += 1;
            continue;
        }
        writer.unsigned(ticks_held);
        for (new, old) in input.to_fields().into_iter().zip(held.to_fields()) {
            writer.signed(new - old);
        }
        (held, ticks_held) = (input, 0);
    }
    if ticks_held > 0 {
        writer.unsigned(ticks_held);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunError {
    CutShort,
    OutOfRange,
}

/// Reads a run one input at a time. The run's length is known from elsewhere.
#[derive(Default)]
pub(crate) struct RunReader {
    held: Input,
    /// Ticks before the next change; `None` when that count is still to be read.
    ticks_held: Option<u32>,
}

impl RunReader {
    pub fn next(&mut self, reader: &mut BitReader<'_>) -> Result<Input, RunError> {
        let ticks_held = match self.ticks_held {
            Some(ticks) => ticks,
            None => reader.unsigned().ok_or(RunError::CutShort)?,
        };
        self.ticks_held = ticks_held.checked_sub(1);
        if ticks_held == 0 {
            let mut fields = self.held.to_fields();
            for field in &mut fields {
                *field += reader.signed().ok_or(RunError::CutShort)?;
            }
            self.held = Input::from_fields(fields).ok_or(RunError::OutOfRange)?;
        }
        Ok(self.held)
    }
}
