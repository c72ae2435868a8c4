//! Every bound of the relay that is not a setting.

use std::ops::RangeInclusive;
use std::time::Duration;

use minirace_link::limits::MAX_FRAME_BYTES;

/// What a room's capacity may be.
pub const CAPACITY: RangeInclusive<usize> = 2..=16;
/// The capacity of a room whose maker named none: eight racers and as many watching.
pub const DEFAULT_CAPACITY: usize = 16;
/// The longest password, and the longest resume secret or session id that is looked up.
pub const MAX_SECRET_BYTES: usize = 128;

/// Open sockets, over both entries. More are closed as they are accepted.
pub const MAX_CONNECTIONS: usize = 16_384;
/// Sessions, those whose place is being held included.
pub const MAX_SESSIONS: usize = 2 * MAX_CONNECTIONS;

/// What may wait for one member before it is cut off: a few frames of the largest size.
pub const OUTBOX_BYTES: usize = 4 * MAX_FRAME_BYTES;
/// What one connection may feed in before the others, and its recipients' writers, get a turn.
pub const TURN_BYTES: usize = 32 << 10;
/// What each frame is charged against a turn beyond its bytes.
pub const TURN_FRAME_BYTES: usize = 512;
/// The read and write buffers that a connection starts with.
pub const SOCKET_BUFFER_BYTES: usize = 4096;
/// WebSocket messages up to this size are read, so that a refusal is sure to reach the sender.
pub const MAX_WEBSOCKET_READ_BYTES: usize = 2 * MAX_FRAME_BYTES;
/// The largest HTTP request head.
pub const MAX_HTTP_HEAD_BYTES: usize = 32 << 10;

/// What the timeout may be set to.
pub const TIMEOUT: RangeInclusive<Duration> =
    Duration::from_millis(100)..=Duration::from_secs(3600);
/// The longest grace period.
pub const MAX_GRACE: Duration = Duration::from_secs(24 * 3600);
/// WebSocket pings that fit in the timeout.
pub const PINGS_PER_TIMEOUT: u64 = 3;
/// How often timeouts are looked for, and so how late one can be.
pub const TICK: Duration = Duration::from_millis(50);
/// How long an HTTP connection has to become a WebSocket.
pub const UPGRADE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an HTTP connection takes new requests, and then how long it has to finish the last.
pub const HTTP_LIFE: Duration = Duration::from_secs(120);
/// How long a closing connection has to take its last messages. Closing a socket with unread
/// input resets it, which can destroy the very error that explains the closing.
pub const LINGER: Duration = Duration::from_secs(2);
/// The pause after a failed `accept`, usually for lack of file descriptors.
pub const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
