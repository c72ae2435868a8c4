//! Writing SVG and HTML.

use std::fmt::{self, Write};

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut *$out, format_args!($($format)*));
    }};
}
pub(crate) use put;

/// Shows a user's text as text, in an element or a quoted attribute.
pub(crate) struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            // XML forbids most of these, and the overrides would turn the text after them round.
            '\0'..='\x1f' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => f.write_char(' '),
            '\u{fffe}' | '\u{ffff}' => f.write_char(char::REPLACEMENT_CHARACTER),
            other => f.write_char(other),
        })
    }
}

/// A point on the page, in pixels with y down.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Pixel(pub f64, pub f64);

impl Pixel {
    /// The point `distance` away, at `radians` anticlockwise from the right.
    pub fn toward(self, radians: f64, distance: f64) -> Self {
        Self(self.0 + radians.cos() * distance, self.1 - radians.sin() * distance)
    }

    pub fn distance(self, other: Self) -> f64 {
        (self.0 - other.0).hypot(self.1 - other.1)
    }
}

impl fmt::Display for Pixel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2},{:.2}", self.0, self.1)
    }
}

/// The data of a path through `points`.
pub(crate) fn polyline(points: impl IntoIterator<Item = Pixel>) -> String {
    let mut data = String::new();
    for point in points {
        let lead = if data.is_empty() { 'M' } else { ' ' };
        put!(&mut data, "{lead}{point}");
    }
    data
}

/// The largest of 1, 2 and 5 times a power of ten that is at most `limit`.
pub(crate) fn round_step(limit: f64) -> f64 {
    let power = 10f64.powf(limit.log10().floor());
    [5.0, 2.0].into_iter().map(|digit| digit * power).find(|&step| step <= limit).unwrap_or(power)
}

/// A distance in the unit that suits it.
pub(crate) fn distance_label(metres: f64) -> String {
    match metres {
        1000.0.. => format!("{} km", metres.round() / 1000.0),
        100.0.. => format!("{metres:.0} m"),
        _ => format!("{} m", (metres * 10.0).round() / 10.0),
    }
}
