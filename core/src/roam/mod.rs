//! Free roam: games with physics of their own exchange poses, and nobody referees.
//!
//! A [`PoseSender`] turns a game's poses into small updates, and one [`PoseReceiver`] for each other
//! member turns those back into whole poses. Any update may be lost, repeated or overtaken. A
//! [`Follower`] then pulls the game's copy of that car along with a force on each of its nodes. This
//! is outside the simulation, so it uses floats and need not give the same bits everywhere.
//!
//! ```
//! use core::time::Duration;
//! use minirace_core::net::Instant;
//! use minirace_core::roam::{Pose, PoseReceiver, PoseSender};
//!
//! let (mut sender, mut receiver) = (PoseSender::new(), PoseReceiver::new());
//! let (now, transit) = (Instant::from_micros(0), Duration::from_millis(40));
//! let pose = Pose { pos: [8.0, 2.0, 0.5], ..Pose::default() };
//! sender.handle_pose(now, pose)?;
//! let update = sender.poll_transmit(now).unwrap();
//! assert_eq!(receiver.handle_update(now + transit, &update, transit), Some((pose, transit)));
//! # Ok::<(), minirace_core::roam::PoseError>(())
//! ```

mod follower;
mod geometry;
mod pose;
mod receiver;
mod sender;
#[cfg(test)]
mod tests;

pub use follower::{Advice, Follower, Pull};
pub use pose::{Pose, PoseError, PoseUpdate};
pub use receiver::PoseReceiver;
pub use sender::PoseSender;
