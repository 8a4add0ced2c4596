//! Both sides of SOCKS5's `CONNECT` (RFC 1928 and 1929).

use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, TcpStream};

use policy::HostRule;

pub(crate) const VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
const PASSWORD: u8 = 2;
const CONNECT: u8 = 1;
const IPV4: u8 = 1;
const NAME: u8 = 3;
const IPV6: u8 = 4;

#[derive(Clone, Copy)]
pub(crate) enum Reply {
    Succeeded = 0,
    NotAllowed = 2,
    Unreachable = 4,
    Unsupported = 7,
}

/// Reads a client's request, and returns the host and port that it wants. Answer it with [`reply`].
pub(crate) fn accept(mut client: &TcpStream) -> io::Result<(String, u16)> {
    let [_, methods] = read(client)?;
    client.read_exact(&mut vec![0; methods.into()])?;
    client.write_all(&[VERSION, NO_LOGIN])?;
    let ([_, command, _], address) = (read(client)?, read_address(client)?);
    if command != CONNECT {
        reply(client, Reply::Unsupported)?;
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok(address)
}

pub(crate) fn reply(mut client: &TcpStream, reply: Reply) -> io::Result<()> {
    let bound = encode_address(Some(Ipv4Addr::UNSPECIFIED.into()), "", 0)?;
    client.write_all(&[vec![VERSION, reply as u8, 0], bound].concat())
}

/// Asks the user's proxy for a connection.
pub(crate) fn request(
    mut proxy: &TcpStream,
    wanted: &HostRule,
    login: Option<(&str, &str)>,
) -> io::Result<()> {
    let refused = |what: &str| {
        Err(io::Error::other(format!(
            "your own proxy refused the {what}"
        )))
    };
    proxy.write_all(&[VERSION, 2, NO_LOGIN, PASSWORD])?;
    match (read(proxy)?, login) {
        ([_, NO_LOGIN], _) => {}
        ([_, PASSWORD], Some((user, password))) => {
            let length = |text: &str| u8::try_from(text.len()).map_err(io::Error::other);
            proxy.write_all(
                &[
                    &[1, length(user)?],
                    user.as_bytes(),
                    &[length(password)?],
                    password.as_bytes(),
                ]
                .concat(),
            )?;
            let [_, 0] = read(proxy)? else {
                return refused("login");
            };
        }
        _ => return refused("login"),
    }
    let port = wanted.port().unwrap_or_default();
    let address = encode_address(wanted.address(), &wanted.host(), port)?;
    proxy.write_all(&[vec![VERSION, CONNECT, 0], address].concat())?;
    let [_, 0, _] = read(proxy)? else {
        return refused("connection");
    };
    read_address(proxy).map(drop)
}

/// Encodes `address`, or `name` if there is none.
fn encode_address(address: Option<IpAddr>, name: &str, port: u16) -> io::Result<Vec<u8>> {
    let host = match address {
        Some(IpAddr::V4(address)) => [&[IPV4][..], &address.octets()].concat(),
        Some(IpAddr::V6(address)) => [&[IPV6][..], &address.octets()].concat(),
        None => {
            let length = u8::try_from(name.len()).map_err(io::Error::other)?;
            [&[NAME, length], name.as_bytes()].concat()
        }
    };
    Ok([&host[..], &port.to_be_bytes()].concat())
}

/// Returns the host and the port. An IPv6 address has no brackets.
fn read_address(mut stream: impl Read) -> io::Result<(String, u16)> {
    let host = match read(&mut stream)? {
        [IPV4] => IpAddr::from(read::<4>(&mut stream)?).to_string(),
        [IPV6] => IpAddr::from(read::<16>(&mut stream)?).to_string(),
        [NAME] => {
            let [length] = read(&mut stream)?;
            let mut name = vec![0; length.into()];
            stream.read_exact(&mut name)?;
            String::from_utf8(name).map_err(io::Error::other)?
        }
        _ => return Err(io::ErrorKind::InvalidData.into()),
    };
    Ok((host, u16::from_be_bytes(read(stream)?)))
}

fn read<const N: usize>(mut stream: impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_address_has_the_bytes_of_the_standard() {
        let v6 = [&[4][..], &[0; 15], &[1, 1, 187]].concat();
        for (host, bytes) in [
            ("192.0.2.1", &[1, 192, 0, 2, 1, 1, 187][..]),
            ("a.test", b"\x03\x06a.test\x01\xbb"),
            ("::1", &v6),
        ] {
            assert_eq!(encode_address(host.parse().ok(), host, 443).unwrap(), bytes);
            assert_eq!(read_address(bytes).unwrap(), (host.to_owned(), 443));
            assert!(read_address(&bytes[..bytes.len() - 1]).is_err());
        }
        assert!(read_address(&[2, 0, 0][..]).is_err());
        assert!(encode_address(None, &"a".repeat(256), 443).is_err());
    }
}
