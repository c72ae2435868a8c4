//! The cabinet's tracks, fetched over the link for the screen and for the referee.

use std::collections::VecDeque;

use minirace_cabinet::link::{Panel, ToCabinet};
use minirace_core::track::MAX_TRACK_BYTES;
use minirace_core::{Checksum, TrackData};
use minirace_tracks::CompiledTrack;

/// More than a controller's flash holds. The oldest gives way.
const MAX_TRACKS: usize = 128;

#[derive(Default)]
pub(super) struct Tracks {
    whole: VecDeque<CompiledTrack>,
    fetch: Option<Fetch>,
}

struct Fetch {
    track: Checksum,
    bytes: Vec<u8>,
    /// Whether it has come on since it was last looked at.
    is_moving: bool,
}

impl Fetch {
    fn request(&self) -> ToCabinet<'static> {
        ToCabinet::WantTrack { track: self.track, offset: self.bytes.len() as u32 }
    }
}

impl Tracks {
    pub fn get(&self, hash: Checksum) -> Option<&CompiledTrack> {
        self.whole.iter().find(|data| data.track().hash() == hash)
    }

    /// `None` also for a track that has no name, as one from CSV has not.
    pub fn name(&self, hash: Checksum) -> Option<&str> {
        self.get(hash).map(|data| data.track().name()).filter(|name| !name.is_empty())
    }

    pub fn add(&mut self, data: CompiledTrack) {
        if self.whole.len() == MAX_TRACKS {
            self.whole.pop_front();
        }
        self.whole.push_back(data);
    }

    /// Turns to the track that `panel` needs most, and gives the request if that is a change.
    pub fn request_for(&mut self, panel: &Panel) -> Option<ToCabinet<'static>> {
        let needed = [
            panel.race.as_ref().map(|race| race.track),
            panel.room_track,
            panel.choice.map(|it| it.track),
        ];
        let lacking = needed.into_iter().flatten().find(|&track| self.get(track).is_none());
        if self.fetch.as_ref().map(|fetch| fetch.track) == lacking {
            return None;
        }
        self.fetch = lacking.map(|track| Fetch { track, bytes: Vec::new(), is_moving: true });
        self.fetch.as_ref().map(Fetch::request)
    }

    /// The request again, if noise has taken it or a piece.
    pub fn repeat_request(&mut self) -> Option<ToCabinet<'static>> {
        let fetch = self.fetch.as_mut()?;
        (!std::mem::take(&mut fetch.is_moving)).then(|| fetch.request())
    }

    /// Takes the piece if it is the next, and says whether that ended the fetch.
    pub fn take_piece(&mut self, track: Checksum, total: u32, offset: u32, piece: &[u8]) -> bool {
        let is_next =
            |fetch: &&mut Fetch| fetch.track == track && fetch.bytes.len() == offset as usize;
        let Some(fetch) = self.fetch.as_mut().filter(is_next) else { return false };
        fetch.bytes.extend(piece);
        fetch.is_moving = true;
        let Some(fetch) =
            self.fetch.take_if(|fetch| fetch.bytes.len() >= MAX_TRACK_BYTES.min(total as usize))
        else {
            return false;
        };
        match TrackData::new(fetch.bytes.into()) {
            Ok(data) => self.add(data),
            Err(error) => tracing::warn!("the cabinet's track {track} is refused: {error}"),
        }
        true
    }
}
