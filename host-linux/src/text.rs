//! Other people's text.

/// `text`, with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}
