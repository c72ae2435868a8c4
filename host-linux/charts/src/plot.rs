//! The picture of a track, with its title and key.

use minirace_core::Track;
use minirace_core::track::Storey;

use crate::map::{BRIDGE, CHECKPOINT, INK, Map, OBSTACLE, RACING_LINE};
use crate::markup::{Text, distance_label, put};

const WIDTH_PX: f64 = 1200.0;
const MAX_MAP_HEIGHT_PX: f64 = 1200.0;
const TITLE_HEIGHT_PX: f64 = 56.0;
const KEY_ROW_PX: f64 = 22.0;
/// A generous width of a letter in the key, since the font is the viewer's.
const LETTER_PX: f64 = 7.5;

/// Draws `track` from above, north up, as an SVG document that needs no other file.
/// `file_name` is the title of a track that has no name of its own.
pub fn plot_track(track: &Track<'_>, file_name: &str) -> String {
    let map = Map::new(track, WIDTH_PX, MAX_MAP_HEIGHT_PX);
    let mut key = String::new();
    let height = draw_key(&mut key, &key_entries(track, &map), TITLE_HEIGHT_PX + map.height + 20.0);
    let name = Text(if track.name().is_empty() { file_name } else { track.name() });

    let mut svg = String::new();
    let out = &mut svg;
    put!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH_PX}" height="{height}" "#);
    put!(out, r#"viewBox="0 0 {WIDTH_PX} {height}" font-family="sans-serif" fill="{INK}">"#);
    put!(out, r##"<title>{name}</title><rect width="100%" height="100%" fill="#fff"/>"##);
    put!(out, r#"<text x="16" y="30" font-size="22" font-weight="bold">{name}</text>"#);
    put!(
        out,
        r#"<text x="16" y="50" font-size="13">{} a lap · {} checkpoints · hash {}</text>"#,
        distance_label(track.length_m().to_f64()),
        track.checkpoints().len(),
        track.hash()
    );
    put!(out, r#"<g transform="translate(0 {TITLE_HEIGHT_PX})">"#);
    map.draw_scenery(out, true);
    map.draw_checkpoints(out);
    map.draw_start(out);
    map.draw_scale_bar(out);
    put!(out, "</g>{key}</svg>\n");
    svg
}

/// The colour, height and name of a swatch for each thing that the track has.
fn key_entries<'a>(track: &Track<'a>, map: &Map<'_>) -> Vec<(&'static str, f64, &'a str)> {
    let is_used = |surface: u8| {
        (track.is_field() && track.field_surface() == surface)
            || track.road().any(|slice| {
                slice.surface == surface
                    || (slice.verge_surface == surface && slice.bounds != slice.edges)
            })
            || track.patches().any(|patch| patch.surface == surface)
    };
    let surfaces = (0..).zip(track.surfaces()).filter(|&(index, _)| is_used(index));
    let marks = [
        (track.walls().len() > 0, (INK, 2.0, "wall")),
        (track.obstacles().len() > 0, (OBSTACLE, 12.0, "obstacle")),
        (track.road().any(|slice| slice.storey == Storey::Over), (BRIDGE, 4.0, "bridge")),
        (!track.is_field(), (RACING_LINE, 3.0, "racing line")),
        (true, (CHECKPOINT, 2.0, "checkpoint")),
    ];
    surfaces
        .map(|(index, surface)| (map.surface_colour(index), 12.0, surface.name))
        .chain(marks.into_iter().filter_map(|(is_there, entry)| is_there.then_some(entry)))
        .collect()
}

/// Draws rows of swatches from `y` down, and returns the height of the page.
fn draw_key(svg: &mut String, entries: &[(&str, f64, &str)], mut y: f64) -> f64 {
    let mut x = 16.0;
    for &(colour, height, name) in entries {
        let width = 44.0 + name.chars().count() as f64 * LETTER_PX;
        if x + width > WIDTH_PX {
            (x, y) = (16.0, y + KEY_ROW_PX);
        }
        let top = y - height / 2.0;
        put!(svg, r#"<rect x="{x}" y="{top}" width="20" height="{height}" fill="{colour}"/>"#);
        put!(svg, r#"<text x="{}" y="{}" font-size="13">{}</text>"#, x + 26.0, y + 4.0, Text(name));
        x += width;
    }
    y + KEY_ROW_PX
}
