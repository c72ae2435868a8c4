//! An arcade cabinet for minirace, on any board with embedded-io.
