//! The programs of a run, and the people who use them.

pub mod arcade;
mod circuit;
pub mod game;
pub mod server;
pub mod thin;

use std::cell::RefCell;
use std::rc::Rc;

pub use self::circuit::tracks;
use crate::connection::Config;

/// What the storm has a game do.
#[derive(Debug, Clone, Copy)]
pub enum Order {
    Leave,
    /// Join another room, and come back later.
    Wander,
    Kick,
    Close,
    Setup,
    Replay,
    Quit,
}

/// A launcher's latest ticket, which outlasts it.
pub type Ticket = Rc<RefCell<Option<String>>>;

const ROOM: &str = "race";

fn connection(name: &str, udp: bool) -> Config {
    let entry = format!("tcp://relay:{}", server::PORT).parse().expect("the address is valid");
    let mut config = Config::new(vec![entry], name);
    (config.can_referee, config.udp) = (true, udp);
    config
}
