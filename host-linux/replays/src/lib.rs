//! Replay files of minirace: recording, JSON and best laps.
