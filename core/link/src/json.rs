//! Reading the relay's JSON on a small stack.

use serde::{Deserialize, Serialize};
use serde_json_core::str::{EscapedStr, EscapedStringFragment};

use crate::Error;
use crate::limits::MAX_RELAY_JSON_DEPTH;

/// Whether arrays and objects nest more than `max_depth` deep. Ask before a parser recurses.
pub fn is_too_deep(json: &[u8], max_depth: usize) -> bool {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (true, b'\\') => _ = bytes.next(),
            (_, b'"') => in_string = !in_string,
            (false, b'{' | b'[') if depth == max_depth => return true,
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

#[derive(Serialize)]
pub(crate) struct Message<'a, T> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub room: Option<&'a str>,
    pub data: T,
}

impl<T: Serialize> Message<'_, T> {
    /// Writes into the front of `buffer`, which `max_bytes` would always be enough for.
    pub fn write<'b>(&self, buffer: &'b mut [u8], max_bytes: usize) -> Result<&'b [u8], Error> {
        let len = serde_json_core::to_slice(self, buffer)
            .map_err(|_| Error::BufferTooSmall(max_bytes))?;
        Ok(&buffer[..len])
    }
}

/// The relay writes `type` first, so that a small client need not parse what it does not want.
pub(crate) fn type_of(json: &str) -> Option<&str> {
    Some(json.strip_prefix(r#"{"type":""#)?.split_once('"')?.0)
}

/// A message as the relay sends it. Its strings keep their escapes.
#[derive(Deserialize)]
pub(crate) struct Received<'a, T> {
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    pub data: T,
}

impl<'a, T: Deserialize<'a>> Received<'a, T> {
    pub fn parse(json: &'a str) -> Option<Self> {
        if is_too_deep(json.as_bytes(), MAX_RELAY_JSON_DEPTH) {
            return None;
        }
        serde_json_core::from_str(json).ok().map(|(message, _)| message)
    }
}

/// The characters of a JSON string that still has its escapes. One that cannot be read ends it.
pub fn unescape(escaped: &str) -> impl Iterator<Item = char> {
    EscapedStr(escaped).fragments().map_while(Result::ok).flat_map(|fragment| match fragment {
        EscapedStringFragment::NotEscaped(part) => part.chars().chain(None),
        EscapedStringFragment::Escaped(character) => "".chars().chain(Some(character)),
    })
}
