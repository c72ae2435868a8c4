//! Frames on a byte stream, and binary frames.

use minirace_link::limits::MAX_FRAME_BYTES;
use minirace_link::{Binary, Delivery, Error, FrameReader, MemberId, Peer, frame_header};

fn framed(payloads: &[&[u8]]) -> Vec<u8> {
    payloads.iter().flat_map(|p| [&(p.len() as u32).to_le_bytes(), *p].concat()).collect()
}

fn read_all<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<Result<Vec<u8>, Error>> {
    let (mut reader, mut results) = (FrameReader::new([0; 8]), Vec::new());
    for mut read in reads {
        while let Some(result) = reader.read(&mut read).transpose() {
            results.push(result.map(<[u8]>::to_vec));
        }
    }
    results
}

#[test]
fn frames_survive_any_cut_and_empty_or_unwanted_ones_keep_the_stream_in_step() {
    let stream = framed(&[b"a", b"", b"12345678", b"123456789", b"{}"]);
    let expected = [
        Ok(b"a".to_vec()),
        Err(Error::EmptyFrame),
        Ok(b"12345678".to_vec()),
        Err(Error::BufferTooSmall(9)),
        Ok(b"{}".to_vec()),
    ];
    for cut in 0..=stream.len() {
        assert_eq!(read_all([&stream[..cut], &stream[cut..]]), expected, "cut at {cut}");
        assert_eq!(read_all(stream.chunks(cut + 1)), expected, "reads of {}", cut + 1);
    }
}

#[test]
fn a_length_over_the_limit_breaks_the_stream_until_it_is_reset() {
    let mut reader = FrameReader::new([0; 8]);
    let good = framed(&[b"{}"]);
    let broken = Err(Error::FrameTooLarge(0x5453_4f50));
    assert_eq!(reader.read(&mut &b"POST / HTTP/1.1"[..]), broken);
    assert_eq!(reader.read(&mut &good[..]), broken);
    reader.reset();
    assert_eq!(reader.read(&mut &good[..]), Ok(Some(&b"{}"[..])));
}

#[test]
fn headers_are_little_endian_from_one_byte_to_one_mebibyte() {
    assert_eq!(frame_header(0), Err(Error::EmptyFrame));
    assert_eq!(frame_header(0x0102), Ok([2, 1, 0, 0]));
    assert_eq!(frame_header(MAX_FRAME_BYTES), Ok([0, 0, 0x10, 0]));
    assert_eq!(frame_header(MAX_FRAME_BYTES + 1), Err(Error::FrameTooLarge(MAX_FRAME_BYTES + 1)));
}

#[test]
fn binary_frames_have_these_exact_bytes() {
    let member = Peer::Member(MemberId::new(0x0102).unwrap());
    for (delivery, peer, frame) in [
        (Delivery::Reliable, member, b"\x01\x02\x01hi"),
        (Delivery::Droppable, Peer::Others, b"\x02\xff\xffhi"),
    ] {
        let binary = Binary { delivery, peer, payload: b"hi" };
        assert_eq!(binary.header(), frame[..3]);
        assert_eq!(Binary::parse(frame), Ok(binary));
    }
    for bad in [&b""[..], b"\x01\x00", b"\x03\x00\x00", b"\x01\xfe\xff", b"{ }"] {
        assert_eq!(Binary::parse(bad), Err(Error::BadBinary));
    }
}
