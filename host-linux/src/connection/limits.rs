//! Every bound of a connection.

use std::time::Duration;

use minirace_link::limits::MAX_FRAME_BYTES;

/// What may wait to be written before `send` refuses more.
pub const OUTBOX_BYTES: usize = 4 * MAX_FRAME_BYTES;
/// Events that may wait to be received. Reading from the relay pauses at half of this, so the
/// other half always has space for one more frame and for the connection's own events.
pub const EVENTS_BYTES: usize = 8 * MAX_FRAME_BYTES;
/// `join`s and `leave`s that may await their answers.
pub const MAX_REQUESTS: usize = 32;
/// The read and write buffers that a connection starts with.
pub const SOCKET_BUFFER_BYTES: usize = 4096;
/// How much of a refusal's text is shown.
pub const MAX_REFUSAL_CHARS: usize = 200;

/// How long one entry has for its name, TCP, TLS and WebSocket before the next is tried.
pub const DIAL_TIMEOUT: Duration = Duration::from_secs(5);
/// How long `close` waits for the relay to take the last messages.
pub const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// A connection that lasted this long has worked, and the backoff starts over.
pub const STABLE_AFTER: Duration = Duration::from_secs(2);
/// Failed attempts at a node of several before it is taken for dead.
pub const NODE_TRIES: u32 = 3;
/// Redirects in a row that are followed without a wait: to a node with space, and on to the owner.
pub const PROMPT_REDIRECTS: u32 = 3;
/// How often the round trip is sampled.
pub const ROUND_TRIP_INTERVAL_MS: u64 = 2000;
/// The samples of which the round trip is the median.
pub const ROUND_TRIP_SAMPLES: usize = 5;
