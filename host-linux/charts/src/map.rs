//! A track seen from above, north up: the layers that the plot and the report share.

use std::f64::consts::FRAC_PI_2;

use minirace_core::track::{Outline, RoadSlice, Shape, Storey};
use minirace_core::{Scalar, Track, Vec2};

use crate::markup::{Pixel, distance_label, polyline, put, round_step};

/// Room round the track for labels and the scale bar.
const MARGIN_PX: f64 = 44.0;
/// A cone on a 7 km circuit is drawn this large, or it could not be seen.
const SMALLEST_FIGURE_PX: f64 = 1.6;
/// Checkpoints' numbers are left out where they would be closer than this.
const LABEL_SPACING_PX: f64 = 30.0;

pub(crate) const INK: &str = "#1d2430";
pub(crate) const OBSTACLE: &str = "#d9480f";
pub(crate) const RACING_LINE: &str = "#ffd43b";
pub(crate) const CHECKPOINT: &str = "#1c7ed6";
pub(crate) const BRIDGE: &str = "#7048e8";

/// The built-in surfaces, and colours for those that a track defines itself.
const SURFACES: [(&str, &str); 6] = [
    ("asphalt", "#6b7280"),
    ("grass", "#a9d79b"),
    ("gravel", "#e0cfa4"),
    ("dirt", "#b98a5a"),
    ("wet", "#6fa3c9"),
    ("ice", "#c9eef7"),
];
const OTHER_SURFACES: [&str; 5] = ["#e5b3c4", "#cfd3d9", "#b9b0e3", "#9fd6cb", "#e8c07d"];

pub(crate) struct Map<'a> {
    track: Track<'a>,
    road: Vec<RoadSlice>,
    /// The point of the world at the middle of the picture.
    centre_m: [f64; 2],
    pixels_per_m: f64,
    pub width: f64,
    pub height: f64,
}

impl<'a> Map<'a> {
    /// A map `width` pixels wide, and as high as the track needs, up to `max_height`.
    pub fn new(track: &Track<'a>, width: f64, max_height: f64) -> Self {
        let [min, max] = track.bounds().map(Vec2::to_f64);
        let size_m = [0, 1].map(|axis| (max[axis] - min[axis]).max(0.1));
        let fit = |pixels: f64, metres: f64| (pixels - 2.0 * MARGIN_PX) / metres;
        let pixels_per_m = fit(width, size_m[0]).min(fit(max_height, size_m[1]));
        Self {
            track: *track,
            road: track.road().collect(),
            centre_m: [0, 1].map(|axis| (min[axis] + max[axis]) / 2.0),
            pixels_per_m,
            width,
            height: (size_m[1] * pixels_per_m + 2.0 * MARGIN_PX).round(),
        }
    }

    pub fn at(&self, point: Vec2) -> Pixel {
        let [x, y] = point.to_f64();
        Pixel(
            self.width / 2.0 + (x - self.centre_m[0]) * self.pixels_per_m,
            self.height / 2.0 - (y - self.centre_m[1]) * self.pixels_per_m,
        )
    }

    fn pixels(&self, metres: Scalar) -> f64 {
        metres.to_f64() * self.pixels_per_m
    }

    /// Half the width of the road at the start.
    pub fn half_width_px(&self) -> f64 {
        self.track.checkpoints().next().map_or(0.0, |start| self.pixels(start.radius_m))
    }

    pub fn surface_colour(&self, surface: u8) -> &'static str {
        let name = self.track.surfaces().nth(surface.into()).map(|surface| surface.name);
        let known = SURFACES.iter().find(|(known, _)| Some(*known) == name);
        known.map_or(OTHER_SURFACES[usize::from(surface) % OTHER_SURFACES.len()], |found| found.1)
    }

    /// Stretches of road over which `paint` gives one value, each with the slice that ends it.
    fn stretches<T: PartialEq>(
        &self,
        paint: impl Fn(&RoadSlice) -> Option<T>,
    ) -> Vec<(T, Vec<RoadSlice>)> {
        let mut next = 0;
        let runs = self.road.chunk_by(|a, b| paint(a) == paint(b));
        runs.filter_map(|run| {
            next = (next + run.len()) % self.road.len();
            Some((paint(&run[0])?, [run, &self.road[next..=next]].concat()))
        })
        .collect()
    }

    /// The outline of a stretch between two of its edges.
    fn band(&self, slices: &[RoadSlice], edges: impl Fn(&RoadSlice) -> [Vec2; 2]) -> String {
        let out = slices.iter().map(|slice| edges(slice)[0]);
        let back = slices.iter().rev().map(|slice| edges(slice)[1]);
        polyline(out.chain(back).map(|point| self.at(point))) + "Z"
    }

    /// Everything that a car can drive on or hit.
    pub fn draw_scenery(&self, svg: &mut String, with_racing_line: bool) {
        if self.track.is_field() {
            let [Pixel(left, bottom), Pixel(right, top)] = self.track.bounds().map(|c| self.at(c));
            let fill = self.surface_colour(self.track.field_surface());
            put!(svg, r#"<path d="M{left:.2},{top:.2}H{right:.2}V{bottom:.2}H{left:.2}Z" "#);
            put!(svg, r#"fill="{fill}" fill-opacity=".35"/>"#);
        }
        for is_bridge in [false, true] {
            self.draw_storey(svg, is_bridge, with_racing_line);
        }
        let style = format!(r#"fill="{OBSTACLE}" stroke="{INK}" stroke-width=".5""#);
        self.track.obstacles().for_each(|obstacle| self.draw_figure(svg, obstacle, &style));
    }

    fn draw_storey(&self, svg: &mut String, is_bridge: bool, with_racing_line: bool) {
        let is_here = |storey| (storey == Storey::Over) == is_bridge;
        let whole = self.stretches(|slice| is_here(slice.storey).then_some(()));
        for (_, slices) in whole.iter().filter(|_| is_bridge) {
            let data = self.band(slices, |slice| slice.bounds);
            put!(svg, r#"<path d="{data}" fill="none" stroke="{BRIDGE}" stroke-width="5"/>"#);
        }
        // All verges go first, so that at a level crossing neither covers the other road.
        for is_road in [false, true] {
            let surface = |slice: &RoadSlice| {
                let surface = if is_road { slice.surface } else { slice.verge_surface };
                is_here(slice.storey).then_some(surface)
            };
            for (surface, slices) in self.stretches(surface) {
                let data = self.band(&slices, |s| if is_road { s.edges } else { s.bounds });
                put!(svg, r#"<path d="{data}" fill="{}"/>"#, self.surface_colour(surface));
            }
        }
        let bridge: Vec<_> = self.road.iter().filter(|s| s.storey == Storey::Over).collect();
        for patch in self.track.patches() {
            let centre = self.at(patch.outline.pos);
            let is_near = |slice: &&RoadSlice| {
                let [right, left] = slice.bounds.map(|edge| self.at(edge));
                self.at(slice.centre).distance(centre) < right.distance(left) / 2.0
            };
            if bridge.iter().any(is_near) == is_bridge {
                let style = format!(r#"fill="{}""#, self.surface_colour(patch.surface));
                self.draw_figure(svg, patch.outline, &style);
            }
        }
        let line_px = (self.half_width_px() / 7.0).clamp(0.5, 2.0);
        let stroke = format!(r#"fill="none" stroke-width="{line_px:.2}" stroke-linecap="round""#);
        for (_, slices) in whole.iter().filter(|_| with_racing_line) {
            let data = polyline(slices.iter().map(|slice| self.at(slice.racing_line)));
            put!(svg, r#"<path d="{data}" stroke="{RACING_LINE}" {stroke}/>"#);
        }
        let mut data = String::new();
        for wall in self.track.walls().filter(|wall| is_here(wall.storey)) {
            put!(&mut data, "M{} {}", self.at(wall.from), self.at(wall.to));
        }
        if !data.is_empty() {
            put!(svg, r#"<path d="{data}" stroke="{INK}" {stroke}/>"#);
        }
    }

    fn draw_figure(&self, svg: &mut String, outline: Outline, style: &str) {
        let centre @ Pixel(x, y) = self.at(outline.pos);
        match outline.shape {
            Shape::Circle { radius_m } => {
                let radius = self.pixels(radius_m).max(SMALLEST_FIGURE_PX);
                put!(svg, r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" {style}/>"#);
            }
            Shape::Box { size_m, heading } => {
                let [along, across] = [size_m.x, size_m.y]
                    .map(|side| (self.pixels(side) / 2.0).max(SMALLEST_FIGURE_PX));
                let heading = heading.to_radians();
                let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(|(u, v)| {
                    centre.toward(heading, u * along).toward(heading + FRAC_PI_2, v * across)
                });
                put!(svg, r#"<path d="{}Z" {style}/>"#, polyline(corners));
            }
            _ => {}
        }
    }

    /// Draws the checkpoints, numbered from the start line's 0.
    pub fn draw_checkpoints(&self, svg: &mut String) {
        let style = format!(r#"fill="none" stroke="{CHECKPOINT}" stroke-width="1.5""#);
        if self.track.is_field() {
            let route = polyline(self.track.checkpoints().map(|gate| self.at(gate.pos)));
            put!(svg, r#"<path d="{route}Z" {style} stroke-dasharray="2 6"/>"#);
        }
        let mut labelled: Vec<Pixel> = Vec::new();
        for (index, gate) in self.track.checkpoints().enumerate() {
            let (centre, radius) = (self.at(gate.pos), self.pixels(gate.radius_m).max(4.0));
            let left = gate.heading.to_radians() + FRAC_PI_2;
            let label = if self.track.is_field() {
                let Pixel(x, y) = centre;
                put!(svg, r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" {style}/>"#);
                if radius > 12.0 { centre } else { centre.toward(left, -radius - 12.0) }
            } else {
                let ends = [radius, -radius].map(|side| centre.toward(left, side));
                put!(svg, r#"<path d="{}" {style}/>"#, polyline(ends));
                self.beside(gate.pos, left, 11.0)
            };
            if index > 0 && labelled.iter().all(|other| other.distance(label) > LABEL_SPACING_PX) {
                draw_label(svg, label, CHECKPOINT, &index.to_string());
                labelled.push(label);
            }
        }
    }

    /// A place `gap_px` outside the verge beside `point`, on the side with more room.
    fn beside(&self, point: Vec2, left: f64, gap_px: f64) -> Pixel {
        let centre = self.at(point);
        let nearest = |to: Pixel| {
            let distances =
                self.road.iter().map(|slice| (self.at(slice.centre).distance(to), slice));
            distances.min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let Some((_, slice)) = nearest(centre) else {
            return centre.toward(left, self.half_width_px() + gap_px);
        };
        let [right_side, left_side] = [(0, -1.0), (1, 1.0)].map(|(side, sign)| {
            centre.toward(left, sign * (centre.distance(self.at(slice.bounds[side])) + gap_px))
        });
        let room = |place| nearest(place).map_or(0.0, |(distance, _)| distance);
        if room(left_side) > room(right_side) + 2.0 { left_side } else { right_side }
    }

    /// Draws the chequered line, and beside it an arrow the way that cars go.
    pub fn draw_start(&self, svg: &mut String) {
        let Some(start) = self.track.checkpoints().next() else { return };
        let (centre, heading) = (self.at(start.pos), start.heading.to_radians());
        let (left, half) = (heading + FRAC_PI_2, self.half_width_px().max(9.0));
        let square = half / (half / 6.0).round().max(3.0);
        for (row, phase) in [(-0.5, 0.0), (0.5, square)] {
            let middle = centre.toward(heading, row * square);
            let data = polyline([half, -half].map(|side| middle.toward(left, side)));
            let line = format!(r#"<path d="{data}" stroke-width="{square:.2}""#);
            put!(svg, r##"{line} stroke="#fff"/>{line} stroke="{INK}" "##);
            put!(svg, r#"stroke-dasharray="{square:.2}" stroke-dashoffset="{phase:.2}"/>"#);
        }
        let middle = self.beside(start.pos, left, 14.0);
        let (tail, tip) = (middle.toward(heading, -16.0), middle.toward(heading, 16.0));
        let [one, other] = [2.6, -2.6].map(|barb| tip.toward(heading + barb, 9.0));
        put!(svg, r#"<path d="M{tail} {tip}M{one} {tip} {other}" fill="none" stroke="{INK}" "#);
        put!(svg, r#"stroke-width="2.5" stroke-linecap="round" stroke-linejoin="round"/>"#);
    }

    pub fn draw_scale_bar(&self, svg: &mut String) {
        let metres = round_step(self.width / 6.0 / self.pixels_per_m);
        let (length, y) = (metres * self.pixels_per_m, self.height - 8.0);
        put!(svg, r#"<path d="M16,{}v5h{length:.2}v-5" fill="none" stroke="{INK}"/>"#, y - 5.0);
        draw_label(svg, Pixel(16.0 + length / 2.0, y - 8.0), INK, &distance_label(metres));
    }
}

/// Draws markup that is already escaped, centred on `at`, with a white edge that keeps it legible.
pub(crate) fn draw_label(svg: &mut String, at: Pixel, colour: &str, markup: &str) {
    put!(
        svg,
        r#"<text x="{:.1}" y="{:.1}" font-size="11" text-anchor="middle" "#,
        at.0,
        at.1 + 4.0
    );
    put!(
        svg,
        r##"fill="{colour}" stroke="#fff" stroke-width="2.5" paint-order="stroke">{markup}</text>"##
    );
}
