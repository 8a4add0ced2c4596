//! Reads the head of an HTTP message, and not a byte of what follows it.

use std::io::{self, Read};
use std::net::TcpStream;

pub(crate) const MAX_FIELDS: usize = 128;
const MAX_BYTES: usize = 64 << 10;

pub(crate) fn read(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let (mut head, mut ahead) = (Vec::new(), [0; 4096]);
    let is_whole = |head: &[u8]| head.ends_with(b"\n\r\n") || head.ends_with(b"\n\n");
    while !is_whole(&head) {
        let available = stream.peek(&mut ahead)?;
        if available == 0 || head.len() > MAX_BYTES {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let start = head.len();
        for &byte in &ahead[..available] {
            head.extend((!is_whole(&head)).then_some(byte));
        }
        stream.read_exact(&mut head[start..])?;
    }
    Ok(head)
}
