//! Which room the client is in or has asked for, and how to get back there on a new connection.

use std::collections::VecDeque;

use minirace_link::Continuity;
use minirace_member::transport::Envelope;
use minirace_member::{Bytes, Event, JoinOptions, Left, LeftReason, Outgoing};

use super::limits::MAX_REQUESTS;

/// A `join` or `leave` that the relay has not answered. It answers them in order.
#[derive(Clone, Debug)]
pub(super) enum Request {
    Join { room: String, password: Option<String>, frame: Bytes, again: bool },
    Leave,
}

impl Request {
    /// The request that a message makes, if it makes one.
    pub fn of(message: &Envelope<'_>, json: &str) -> Option<Self> {
        match message.kind.as_str() {
            "join" => Some(Self::Join {
                room: message.room.clone().unwrap_or_default(),
                // The relay refuses a password that is no string, so it will never be needed.
                password: message.data().and_then(|data| data.get("password", "")).ok().flatten(),
                frame: Bytes::copy_from_slice(json.as_bytes()),
                again: false,
            }),
            "leave" => Some(Self::Leave),
            _ => None,
        }
    }

    fn frame(&self) -> Bytes {
        match self {
            Self::Join { frame, .. } => frame.clone(),
            Self::Leave => Outgoing::leave().into_frame(),
        }
    }
}

#[derive(Default)]
pub(super) struct Place {
    /// The room that the user believes it is in, and what would make that room again.
    room: Option<(String, JoinOptions)>,
    requests: VecDeque<Request>,
}

impl Place {
    pub fn is_wanted(&self) -> bool {
        self.room.is_some() || !self.requests.is_empty()
    }

    pub fn has_space(&self) -> bool {
        self.requests.len() < MAX_REQUESTS
    }

    pub fn ask(&mut self, request: Request) {
        self.requests.push_back(request);
    }

    /// Follows an event from the relay. Returns a `left` to report after it, if the event means
    /// that the room could not be joined again.
    pub fn observe(&mut self, event: &Event) -> Option<Left> {
        match (event, self.requests.front()) {
            (Event::Roster(roster), request) => {
                let stayed = self.room.take().filter(|(room, _)| *room == roster.room);
                let is_new = stayed.is_none();
                let mut options = stayed.map(|(_, options)| options).unwrap_or_default();
                if let Some(Request::Join { room, password, .. }) = request
                    && *room == roster.room
                {
                    if is_new {
                        options.password = password.clone();
                    }
                    self.requests.pop_front();
                }
                (options.mode, options.capacity) = (Some(roster.mode), Some(roster.capacity));
                self.room = Some((roster.room.clone(), options));
            }
            (Event::Left(left), request) => {
                if left.reason == LeftReason::Leave && matches!(request, Some(Request::Leave)) {
                    self.requests.pop_front();
                }
                self.room = None;
            }
            (Event::Error(error), Some(request)) if error.from.is_none() => {
                let (kind, again) = match request {
                    Request::Join { again, .. } => ("join", *again),
                    Request::Leave => ("leave", false),
                };
                if error.about.as_deref() == Some(kind) {
                    self.requests.pop_front();
                    return if again { self.lose(LeftReason::Closed) } else { None };
                }
            }
            _ => {}
        }
        None
    }

    /// Follows a `welcome`. Returns the `left` to report if the place is gone, and the frames to
    /// send before any other.
    pub fn welcome(&mut self, continuity: Continuity) -> (Option<Left>, Vec<Bytes>) {
        let left = match (continuity, self.requests.front(), &self.room) {
            (Continuity::Resumed, ..) | (_, _, None) => None,
            (_, Some(Request::Join { again: true, .. }), _) => None,
            (_, Some(Request::Leave), _) => {
                self.requests.pop_front();
                self.lose(LeftReason::Leave)
            }
            (Continuity::Restarted, _, Some((room, options))) => {
                self.requests.push_front(Request::Join {
                    room: room.clone(),
                    password: options.password.clone(),
                    frame: Outgoing::join(room, options).into_frame(),
                    again: true,
                });
                None
            }
            // Joining again here could undo a kick, or reopen a room that was closed.
            (Continuity::First | Continuity::Lapsed, ..) => self.lose(LeftReason::Timeout),
            (Continuity::Elsewhere, ..) => self.lose(LeftReason::Closed),
        };
        (left, self.requests.iter().map(Request::frame).collect())
    }

    /// Gives the room up, with the `left` that says so.
    pub fn lose(&mut self, reason: LeftReason) -> Option<Left> {
        self.room.take().map(|(room, _)| Left::new(&room, reason))
    }
}
