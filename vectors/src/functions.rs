//! The functions that cases name: the link's here, and the rest in the core.

use minirace_core::conformance::{self, MAX_VALUES, Values};
use minirace_link::{ClientLane, LaneId, LaneKey, MemberId, RelayLane, frame_header};

/// What `function` gives; `None` if there is no such function, or it refuses these arguments.
pub fn evaluate(function: &str, arguments: &[i64]) -> Option<Values> {
    match (function, arguments) {
        ("frame", &[length]) => Some(values(&frame_header(length.try_into().ok()?).ok()?)),
        ("seal", &[lane, counter, peer, ref rest @ ..]) => seal(lane, counter, peer, rest),
        _ => conformance::evaluate(function, arguments),
    }
}

fn values(bytes: &[u8]) -> Values {
    bytes.iter().map(|&byte| byte.into()).collect()
}

/// A client's datagram on a lane that is down, which the relay's end must also open.
#[inline(never)]
fn seal(lane: i64, counter: i64, peer: i64, key_and_payload: &[i64]) -> Option<Values> {
    let (mut bytes, mut buffer) = ([0; MAX_VALUES], [0; MAX_VALUES]);
    bytes.iter_mut().zip(key_and_payload).for_each(|(byte, &value)| *byte = value as u8);
    let (&key, payload) = bytes.get(..key_and_payload.len())?.split_first_chunk()?;
    let (lane, to) = (LaneId::new(lane as u32), MemberId::new(peer.try_into().ok()?)?.into());

    let (mut client, mut length) = (ClientLane::new(0, lane, LaneKey(key)), 0);
    for _ in 0..=counter {
        length = client.seal(0, to, payload, &mut buffer).ok()?.len();
    }
    let sealed = values(&buffer[..length]);
    let opened = RelayLane::new(lane, LaneKey(key)).open(0, &mut buffer[..length]).ok()?.datagram?;
    (opened.peer == to && opened.payload == payload).then_some(sealed)
}
