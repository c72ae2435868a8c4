//! The message types that the relay knows.

/// A message's `type`. The protocol audit reads the table in [`Kind::of`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Hello,
    Join,
    Ping,
    Leave,
    Kick,
    Close,
    RoomBusy,
    Welcome,
    Roster,
    Pong,
    Left,
    Redirect,
    Error,
    Status,
    Race,
    Track,
    State,
    Event,
    /// The members' own business.
    Other,
}

impl Kind {
    pub fn of(name: &str) -> Self {
        match name {
            "hello" => Self::Hello,
            "join" => Self::Join,
            "ping" => Self::Ping,
            "leave" => Self::Leave,
            "kick" => Self::Kick,
            "close" => Self::Close,
            "room_busy" => Self::RoomBusy,
            "welcome" => Self::Welcome,
            "roster" => Self::Roster,
            "pong" => Self::Pong,
            "left" => Self::Left,
            "redirect" => Self::Redirect,
            "error" => Self::Error,
            "status" => Self::Status,
            "race" => Self::Race,
            "track" => Self::Track,
            "state" => Self::State,
            "event" => Self::Event,
            _ => Self::Other,
        }
    }
}
