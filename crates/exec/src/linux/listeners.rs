//! Lists the TCP sockets that listen in a network.

use std::net::{IpAddr, SocketAddr};

const LISTENING: &str = "0A";

/// Returns each address and inode, IPv4 first, in the network of `process` or else in our own.
pub(crate) fn listeners(process: Option<i32>) -> Vec<(SocketAddr, u64)> {
    let process = process.map_or("self".into(), |pid| pid.to_string());
    let tables =
        ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/{process}/net/{name}")));
    tables
        .iter()
        .flatten()
        .flat_map(|table| table.lines())
        .filter_map(parse_row)
        .collect()
}

fn parse_row(row: &str) -> Option<(SocketAddr, u64)> {
    let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] =
        Vec::from_iter(row.split_whitespace())[..]
    else {
        return None;
    };
    let (host, port) = local.split_once(':')?;
    // The address is printed as 32-bit words, each in the machine's byte order.
    let words = host
        .as_bytes()
        .chunks(8)
        .map(|word| u32::from_str_radix(str::from_utf8(word).ok()?, 16).ok());
    let bytes = Vec::from_iter(
        words
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flat_map(u32::to_ne_bytes),
    );
    let ip = <[u8; 4]>::try_from(&*bytes)
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
    Some((
        SocketAddr::new(ip.ok()?, u16::from_str_radix(port, 16).ok()?),
        inode.parse().ok()?,
    ))
}
