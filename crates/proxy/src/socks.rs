//! Both sides of SOCKS5's `CONNECT` (RFC 1928 and 1929).

use std::io::{self, Read, Write};
use std::net::TcpStream;

use policy::HostRule;
use socks5_impl::{Address, StreamOperation};

pub(crate) const VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
const PASSWORD: u8 = 2;
const CONNECT: u8 = 1;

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
    let ([_, command, _], address) = (read(client)?, Address::retrieve_from_stream(&mut client)?);
    if command != CONNECT {
        reply(client, Reply::Unsupported)?;
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok((address.host(), address.port()))
}

pub(crate) fn reply(mut client: &TcpStream, reply: Reply) -> io::Result<()> {
    client.write_all(
        &[
            vec![VERSION, reply as u8, 0],
            Address::unspecified_v4().into(),
        ]
        .concat(),
    )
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
    let address = wanted.address().map_or_else(
        || Address::from((wanted.host(), port)),
        |it| (it, port).into(),
    );
    proxy.write_all(&[vec![VERSION, CONNECT, 0], address.into()].concat())?;
    let [_, 0, _] = read(proxy)? else {
        return refused("connection");
    };
    Address::retrieve_from_stream(&mut proxy).map(drop)
}

fn read<const N: usize>(mut stream: &TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}
