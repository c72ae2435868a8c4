//! A track's geometry, for drawing.

use core::ffi::c_char;

use minirace_core::track::{Checkpoint, Outline, Patch, RoadSlice, Shape, Storey, Surface, Wall};
use minirace_core::{Track, Vec2};

use crate::memory::{c_text, fill};
use crate::status::{MrStatus, guard};
use crate::track::{self, MrTrack};

/// A point or a vector. A double holds each of the simulation's numbers exactly.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct MrVec2 {
    /// East.
    pub x: f64,
    /// North.
    pub y: f64,
}

impl From<Vec2> for MrVec2 {
    fn from(Vec2 { x, y }: Vec2) -> Self {
        Self { x: x.to_f64(), y: y.to_f64() }
    }
}

pub(crate) fn storey(storey: Storey) -> i8 {
    match storey {
        Storey::Under => -1,
        Storey::Ground => 0,
        Storey::Over => 1,
    }
}

/// A cut across the road. The road runs straight from each to the next, and from the last to the first.
#[repr(C)]
pub struct MrRoadSlice {
    /// On the centre line.
    pub centre: MrVec2,
    /// The road's right and left edges.
    pub edges: [MrVec2; 2],
    /// The outer edges of the right and left verges.
    pub bounds: [MrVec2; 2],
    /// On the line that bots aim for.
    pub racing_line: MrVec2,
    /// The road's surface, as an index into mr_track_surfaces().
    pub surface: u8,
    /// The verges' surface.
    pub verge_surface: u8,
    /// 1 on a bridge, -1 under one, and otherwise 0.
    pub storey: i8,
}

impl From<RoadSlice> for MrRoadSlice {
    fn from(slice: RoadSlice) -> Self {
        Self {
            centre: slice.centre.into(),
            edges: slice.edges.map(Into::into),
            bounds: slice.bounds.map(Into::into),
            racing_line: slice.racing_line.into(),
            surface: slice.surface,
            verge_surface: slice.verge_surface,
            storey: storey(slice.storey),
        }
    }
}

/// A gate that cars pass in order. The first is the start and finish.
#[repr(C)]
pub struct MrCheckpoint {
    /// Its centre.
    pub pos: MrVec2,
    /// The way to drive on from it.
    pub heading: f64,
    /// Half the width of the road there; on a field, the radius of the circle to enter.
    pub radius_m: f64,
}

impl From<Checkpoint> for MrCheckpoint {
    fn from(Checkpoint { pos, heading, radius_m, .. }: Checkpoint) -> Self {
        Self { pos: pos.into(), heading: heading.to_radians(), radius_m: radius_m.to_f64() }
    }
}

/// A straight wall, with the cars on its left.
#[repr(C)]
pub struct MrWall {
    /// Its start.
    pub from: MrVec2,
    /// Its end.
    pub to: MrVec2,
    /// 1 on a bridge, -1 under one, and otherwise 0.
    pub storey: i8,
}

impl From<Wall> for MrWall {
    fn from(wall: Wall) -> Self {
        Self { from: wall.from.into(), to: wall.to.into(), storey: storey(wall.storey) }
    }
}

/// A circle or a box.
#[repr(C)]
pub struct MrShape {
    /// Its centre.
    pub pos: MrVec2,
    /// A box's length and width; a circle's diameter, twice.
    pub size_m: MrVec2,
    /// The direction of a box's length.
    pub heading: f64,
    /// Whether it is a circle.
    pub is_round: bool,
}

impl From<Outline> for MrShape {
    fn from(Outline { pos, shape, .. }: Outline) -> Self {
        let (size_m, heading, is_round) = match shape {
            Shape::Circle { radius_m } => (Vec2::new(radius_m * 2, radius_m * 2).into(), 0.0, true),
            Shape::Box { size_m, heading } => (size_m.into(), heading.to_radians(), false),
            _ => Default::default(),
        };
        Self { pos: pos.into(), size_m, heading, is_round }
    }
}

/// An area with a surface of its own.
#[repr(C)]
pub struct MrPatch {
    /// Where it is.
    pub shape: MrShape,
    /// An index into mr_track_surfaces().
    pub surface: u8,
}

impl From<Patch> for MrPatch {
    fn from(patch: Patch) -> Self {
        Self { shape: patch.outline.into(), surface: patch.surface }
    }
}

/// Something to drive on.
#[repr(C)]
pub struct MrSurface {
    /// Share of a car's full grip.
    pub grip: f64,
    /// Share of its speed that a car loses in a second.
    pub drag: f64,
    /// Such as "asphalt" or "grass".
    pub name: [c_char; 24],
}

impl From<Surface<'_>> for MrSurface {
    fn from(Surface { name, grip, drag, .. }: Surface<'_>) -> Self {
        Self { grip: grip.to_f64(), drag: drag.to_f64(), name: c_text(name.chars()) }
    }
}

unsafe fn list<'a, T: From<I::Item>, I: Iterator>(
    track: *const MrTrack,
    target: (*mut T, usize, *mut usize),
    items: impl Fn(&Track<'a>) -> I,
) -> MrStatus {
    guard(|| unsafe {
        let track = track::read(track)?;
        fill(target, || items(&track).map(T::from))
    })
}

/// Lists the road from the start line on. A field has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mr_track_road(
    track: *const MrTrack,
    slices: *mut MrRoadSlice,
    capacity: usize,
    count: *mut usize,
) -> MrStatus {
    unsafe { list(track, (slices, capacity, count), Track::road) }
}

/// Lists the checkpoints, in order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mr_track_checkpoints(
    track: *const MrTrack,
    checkpoints: *mut MrCheckpoint,
    capacity: usize,
    count: *mut usize,
) -> MrStatus {
    unsafe { list(track, (checkpoints, capacity, count), Track::checkpoints) }
}

/// Lists the walls.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mr_track_walls(
    track: *const MrTrack,
    walls: *mut MrWall,
    capacity: usize,
    count: *mut usize,
) -> MrStatus {
    unsafe { list(track, (walls, capacity, count), Track::walls) }
}

/// Lists the obstacles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mr_track_obstacles(
    track: *const MrTrack,
    obstacles: *mut MrShape,
    capacity: usize,
    count: *mut usize,
) -> MrStatus {
    unsafe { list(track, (obstacles, capacity, count), Track::obstacles) }
}

/// Lists the patches. A later one covers an earlier one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mr_track_patches(
    track: *const MrTrack,
    patches: *mut MrPatch,
    capacity: usize,
    count: *mut usize,
) -> MrStatus {
    unsafe { list(track, (patches, capacity, count), Track::patches) }
}

/// Lists the surfaces.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mr_track_surfaces(
    track: *const MrTrack,
    surfaces: *mut MrSurface,
    capacity: usize,
    count: *mut usize,
) -> MrStatus {
    unsafe { list(track, (surfaces, capacity, count), Track::surfaces) }
}
