//! Every bound on a message and on a queue's bookkeeping.
#![cfg_attr(not(feature = "tokio"), allow(dead_code, reason = "there is no queue"))]

/// Arrays and objects within each other, the message itself included.
pub const MAX_JSON_DEPTH: usize = 64;
/// Keys of a message, or of the `data` of a message that the relay reads.
pub const MAX_KEYS: usize = 256;
/// What a queued item is charged beyond its bytes, so that tiny items are bounded too.
pub const QUEUE_ITEM_BYTES: usize = 64;
/// Droppable items that a queue holds; a longer backlog would be stale before it was read.
pub const QUEUE_DROPPABLE_BYTES: usize = 256 << 10;
/// Slots that an emptied queue keeps, so that one burst does not hold memory for good.
pub const QUEUE_IDLE_SLOTS: usize = 64;
