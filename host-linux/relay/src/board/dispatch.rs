//! From a frame to the branch that handles it.

use minirace_link::Binary;
use minirace_member::LeftReason;
use minirace_member::transport::{Envelope, Fault};

use super::kind::Kind;
use super::{Board, Key, LinkId};

impl Board {
    /// Takes in the payload of a frame or a WebSocket message.
    pub fn handle_frame(&mut self, now_ms: u64, link: LinkId, frame: &[u8]) {
        let Some(key) = self.links.get(&link).map(|link| link.key) else { return };
        let Some(key) = key else {
            if let Err(fault) = self.greet(now_ms, link, frame) {
                self.handle_broken(now_ms, link, &fault);
            }
            return;
        };
        self.handle_life(now_ms, link);
        let Some(session) = self.sessions.get_mut(&key) else { return };
        session.old_secret = None;

        if session.binary && Binary::is_binary(frame) {
            if let Err(fault) = self.forward_binary_frame(now_ms, key, frame) {
                self.refuse(link, &fault, None);
            }
            return;
        }
        match Envelope::parse(frame) {
            Ok(message) => {
                if let Err(fault) = self.dispatch(now_ms, key, &message) {
                    self.refuse(link, &fault, Some(&message.kind));
                }
            }
            Err(fault) => self.refuse(link, &fault, None),
        }
    }

    fn dispatch(&mut self, now_ms: u64, key: Key, message: &Envelope<'_>) -> Result<(), Fault> {
        let reserved = |owner: &str| {
            Err(Fault::new("reserved_type", format!("only {owner} may send `{}`", message.kind)))
        };
        let room = self.room_of(key).ok().map(|(_, room)| room);
        let refereed = room.is_some_and(|room| room.referee.is_some());
        let is_referee = room.is_some_and(|room| room.is_referee(key));

        match Kind::of(&message.kind) {
            Kind::Hello => Err(Fault::new("repeated_hello", "this connection has said `hello`")),
            Kind::Join => self.join(now_ms, key, message),
            Kind::Ping => {
                let pong = match message.raw_data() {
                    Some(data) => format!(r#"{{"type":"pong","data":{data}}}"#),
                    None => r#"{"type":"pong"}"#.to_owned(),
                };
                self.tell(key, pong);
                Ok(())
            }
            Kind::Leave => {
                self.room_of(key)?;
                self.release(key, LeftReason::Leave);
                Ok(())
            }
            Kind::Kick => self.kick(key, message),
            Kind::Close => self.close(key),
            Kind::RoomBusy if is_referee => self.set_busy(key, message),
            Kind::RoomBusy => reserved("the referee"),
            Kind::Welcome | Kind::Roster | Kind::Pong | Kind::Left => reserved("the relay"),
            Kind::Status => reserved("a launcher, to its own game,"),
            Kind::Error if !is_referee => reserved("the relay or the referee"),
            Kind::Error if message.to.is_none() => {
                Err(Fault::new("bad_field", "a referee's `error` needs `to`, naming one member"))
            }
            Kind::Race | Kind::Track | Kind::State | Kind::Event if refereed && !is_referee => {
                reserved("the referee")
            }
            Kind::Error | Kind::Race | Kind::Track | Kind::State | Kind::Event | Kind::Other => {
                self.forward_json(key, message)
            }
        }
    }
}
