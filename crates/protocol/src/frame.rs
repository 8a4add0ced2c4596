//! A frame is a 32-bit big-endian length, then that many bytes of JSON.

use std::io::{self, Read};

use serde::Serialize;

use crate::{Error, Kind};

pub const MAX_BYTES: usize = 16 << 20;
/// A result's lists and text may take this much, which leaves space for the fields around them.
pub const MAX_PAYLOAD_BYTES: usize = MAX_BYTES - (64 << 10);
pub const HEADER_BYTES: usize = 4;

pub fn body_length(header: [u8; HEADER_BYTES]) -> Result<usize, Error> {
    check_length(u32::from_be_bytes(header) as usize)
}

fn check_length(length: usize) -> Result<usize, Error> {
    if length > MAX_BYTES {
        return Err(Error::new(
            Kind::TooLarge,
            format!(
                "a frame of {length} bytes is over the limit of 16 MiB. Send or ask for less at once"
            ),
        ));
    }
    Ok(length)
}

/// Replaces `frame` with a header and the body that `write` appends.
pub fn encode_with(
    frame: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    frame.clear();
    frame.extend([0; HEADER_BYTES]);
    write(frame)?;
    let length = check_length(frame.len() - HEADER_BYTES)?;
    frame[..HEADER_BYTES].copy_from_slice(&(length as u32).to_be_bytes());
    Ok(())
}

pub fn encode(frame: &mut Vec<u8>, message: &impl Serialize) -> Result<(), Error> {
    encode_with(frame, |body| append_json(body, message))
}

pub fn append_json(body: &mut Vec<u8>, value: &impl Serialize) -> Result<(), Error> {
    serde_json::to_writer(body, value)
        .map_err(|error| Error::new(Kind::Internal, format!("cannot encode JSON: {error}")))
}

/// Replaces `body` with the next frame's.
pub fn read(reader: &mut impl Read, body: &mut Vec<u8>) -> io::Result<()> {
    let mut header = [0; HEADER_BYTES];
    reader.read_exact(&mut header)?;
    body.resize(body_length(header).map_err(io::Error::other)?, 0);
    reader.read_exact(body)
}

/// Returns the bytes that `text` takes inside a JSON string.
pub fn escaped_length(text: &str) -> usize {
    let width = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        0..0x20 => 6,
        _ => 1,
    };
    text.bytes().map(width).sum()
}

/// Returns the longest start of `text` that takes at most `budget` bytes as JSON, in whole lines where one fits.
pub fn fitting_prefix(text: &str, budget: usize) -> &str {
    if text.len() * 6 <= budget {
        return text;
    }
    let (mut end, mut left) = (0, budget);
    for line in text.split_inclusive('\n') {
        match left.checked_sub(escaped_length(line)) {
            Some(rest) => (end, left) = (end + line.len(), rest),
            None if end == 0 => return &text[..text.floor_char_boundary(budget / 6)],
            None => break,
        }
    }
    &text[..end]
}

/// Returns the bytes that `value` takes as JSON.
pub fn json_length(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
