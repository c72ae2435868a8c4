//! Other people's text.

use std::path::Path;

/// `text`, with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

/// What to call a track from `file` that has no name of its own. It stays out of the compiled track,
/// whose hash must not depend on what its file is called.
pub(crate) fn track_label(file: impl AsRef<Path>) -> String {
    file.as_ref().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
