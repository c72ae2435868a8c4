//! Opening a replay in either form.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use minirace_core::Track;
use minirace_core::replay::{Replay, ReplayError};

use crate::json::from_json;

/// Over ten hours of eight cars as JSON, and any race in the binary form.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Why a file gave no replay.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The file cannot be read.
    #[error("cannot read it: {0}")]
    Io(#[from] io::Error),
    /// Its binary form holds no race.
    #[error(transparent)]
    Replay(#[from] ReplayError),
    /// Its JSON is not a replay's.
    #[error("{0}")]
    Invalid(String),
    /// Its JSON claims what cannot be so.
    #[error("{0}")]
    Disagrees(String),
}

impl LoadError {
    /// Whether the file is a replay that has been changed, as opposed to no replay at all.
    pub fn is_changed(&self) -> bool {
        matches!(self, Self::Disagrees(_) | Self::Replay(ReplayError::Damaged))
    }
}

/// A replay, in the binary form whichever it came in.
#[derive(Debug)]
pub struct Loaded {
    /// It is not verified.
    pub replay: Replay<Vec<u8>>,
    /// False if it is run on the spare track.
    pub has_own_track: bool,
}

/// Windows' editors put a mark before UTF-8, and its shell redirects output as UTF-16.
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes).into(),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes).into(),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}

impl Loaded {
    /// Reads the file at `path`. JSON that carries no track is run on `spare_track`.
    pub fn open(path: &Path, spare_track: &Track<'_>) -> Result<Self, LoadError> {
        let mut bytes = Vec::new();
        if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64
            > MAX_FILE_BYTES
        {
            return Err(LoadError::Invalid("it is over 1 GiB, which is too large".into()));
        }
        Self::new(bytes, spare_track)
    }

    /// The same, from a file's contents.
    pub fn new(bytes: Vec<u8>, spare_track: &Track<'_>) -> Result<Self, LoadError> {
        let start = text_of(&bytes[..bytes.len().min(4096)]);
        let (bytes, has_own_track) = match start.trim_start().starts_with('{') {
            true => from_json(&text_of(&bytes), spare_track)?,
            false if bytes.is_empty() => return Err(LoadError::Invalid("it is empty".into())),
            false => (bytes, true),
        };
        match Replay::new(bytes) {
            Err(ReplayError::NotAReplay) => Err(LoadError::Invalid(
                "this is not a replay: the binary form begins with MRPL, and JSON with `{`".into(),
            )),
            replay => Ok(Self { replay: replay?, has_own_track }),
        }
    }
}
