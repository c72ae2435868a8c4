//! Frames, handshake, heartbeat and UDP seal of the minirace relay, with no I/O.
