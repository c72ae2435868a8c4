//! What the benchmark asks of a physics engine.

#[cfg(feature = "rivals")]
mod box2d;
mod minirace;
#[cfg(feature = "rivals")]
mod rapier;

use crate::Outcome;
use crate::driver::{Pose, Wish};
use crate::scene::{CARS, Scene};

pub trait Engine {
    fn poses(&self) -> [Pose; CARS];
    /// Not measured.
    fn steer(&mut self, wishes: &[Wish; CARS]);
    fn step(&mut self);
    /// Keeps a snapshot for [`Self::restore`].
    fn save(&mut self);
    fn restore(&mut self);
    /// The size of the kept snapshot as bytes to send.
    fn saved_bytes(&self) -> usize;
}

#[cfg(feature = "rivals")]
pub const NAMES: &[&str] = &["minirace", "box2d", "rapier"];
#[cfg(not(feature = "rivals"))]
pub const NAMES: &[&str] = &["minirace"];

pub fn start<'a>(
    name: &str,
    scene: &'a Scene,
    poses: &[Pose; CARS],
) -> Outcome<Box<dyn Engine + 'a>> {
    Ok(match name {
        "minirace" => Box::new(minirace::Minirace::new(scene, poses)?),
        #[cfg(feature = "rivals")]
        "box2d" => Box::new(box2d::Box2d::new(scene, poses)),
        #[cfg(feature = "rivals")]
        "rapier" => Box::new(rapier::Rapier::new(scene, poses)),
        _ => return Err(format!("there is no engine {name:?}; there are {NAMES:?}").into()),
    })
}
