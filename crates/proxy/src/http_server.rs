//! Serves one `CONNECT`, or one plain HTTP request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};

use http::Uri;
use httparse::{Request, Status};

use crate::route::Failure;
use crate::upstream::{Connection, Use};
use crate::{http_head, relay};

/// These fields are about the client's connection to the proxy, or are written anew.
const DROPPED_FIELDS: [&str; 5] = [
    "connection",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
];
const MAX_CHUNK_LINE_BYTES: u64 = 4096;

enum Body {
    Length(u64),
    Chunked,
}

pub(crate) fn serve(
    mut client: &TcpStream,
    connect: impl Fn(&str, u16, Use) -> Result<Connection, Failure>,
) -> io::Result<()> {
    let (head, mut fields) = (
        http_head::read(client)?,
        [httparse::EMPTY_HEADER; http_head::MAX_FIELDS],
    );
    let mut request = Request::new(&mut fields);
    let uri = request
        .parse(&head)
        .ok()
        .and_then(|_| request.path?.parse::<Uri>().ok())
        .unwrap_or_default();
    let (purpose, port) = match (request.method, uri.scheme_str()) {
        (Some("CONNECT"), None) => (Use::Tunnel, uri.port_u16()),
        (_, scheme) => (
            Use::PlainHttp,
            uri.port_u16()
                .or(Some(80))
                .filter(|_| scheme == Some("http")),
        ),
    };
    let (Some(host), Some(port), Some(body)) = (uri.host(), port, body_of(&request)) else {
        return refuse(
            client,
            "400 Bad Request",
            "mcp-cli's proxy takes CONNECT, SOCKS5, and well-formed requests for an http:// URL",
        );
    };
    let Connection {
        stream: server,
        proxy_headers,
    } = match connect(host, port, purpose) {
        Ok(connection) => connection,
        Err(failure @ Failure::Refused(_)) => {
            return refuse(client, "403 Forbidden", &failure.to_string());
        }
        Err(failure) => return refuse(client, "502 Bad Gateway", &failure.to_string()),
    };
    if purpose == Use::Tunnel {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
        return relay::join(client, &server);
    }
    (&server).write_all(&rewritten(&request, &uri, proxy_headers))?;
    relay::join_with(client, &server, || {
        let mut client = BufReader::new(client);
        copy_body(&mut client, &server, body)?;
        // A second request may name another host, so it ends the connection unanswered.
        client
            .fill_buf()?
            .first()
            .map_or(Ok(()), |_| Err(io::ErrorKind::InvalidData.into()))
    })
}

/// Returns `None` where the next hop could find the body's end in another place than we do.
fn body_of(request: &Request) -> Option<Body> {
    let values = |name: &str| {
        Vec::from_iter(
            request
                .headers
                .iter()
                .filter(|it| it.name.eq_ignore_ascii_case(name))
                .map(|it| it.value),
        )
    };
    match (
        &values("content-length")[..],
        &values("transfer-encoding")[..],
    ) {
        ([], []) => Some(Body::Length(0)),
        ([length], []) if length.iter().all(u8::is_ascii_digit) => {
            str::from_utf8(length).ok()?.parse().ok().map(Body::Length)
        }
        ([], [coding]) if coding.eq_ignore_ascii_case(b"chunked") => Some(Body::Chunked),
        _ => None,
    }
}

fn rewritten(request: &Request, uri: &Uri, proxy_headers: Option<String>) -> Vec<u8> {
    let port = uri
        .port()
        .map_or_else(String::new, |port| format!(":{port}"));
    let host = format!("{}{port}", uri.host().unwrap_or_default());
    let origin = proxy_headers
        .as_ref()
        .map_or_else(String::new, |_| format!("http://{host}"));
    let query = uri
        .query()
        .map_or_else(String::new, |query| format!("?{query}"));
    let (method, version) = (
        request.method.unwrap_or_default(),
        request.version.unwrap_or_default(),
    );
    let (path, extra) = (uri.path(), proxy_headers.unwrap_or_default());
    let mut head = format!("{method} {origin}{path}{query} HTTP/1.{version}\r\nHost: {host}\r\nConnection: close\r\n{extra}").into_bytes();
    for field in request
        .headers
        .iter()
        .filter(|it| !DROPPED_FIELDS.contains(&&*it.name.to_ascii_lowercase()))
    {
        head.extend([field.name.as_bytes(), b": ", field.value, b"\r\n"].concat());
    }
    head.extend(b"\r\n");
    head
}

/// Chunks are framed anew, without extensions or trailers.
fn copy_body(client: &mut impl BufRead, mut server: &TcpStream, body: Body) -> io::Result<()> {
    if let Body::Length(length) = body {
        return io::copy(&mut client.take(length), &mut server).map(drop);
    }
    loop {
        let Ok(Status::Complete((_, length))) = httparse::parse_chunk_size(&read_line(client)?)
        else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        write!(server, "{length:x}\r\n")?;
        io::copy(&mut client.take(length), &mut server)?;
        while !read_line(client)?.trim_ascii().is_empty() {}
        server.write_all(b"\r\n")?;
        if length == 0 {
            return Ok(());
        }
    }
}

fn read_line(client: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    client
        .take(MAX_CHUNK_LINE_BYTES)
        .read_until(b'\n', &mut line)
        .map(|_| line)
}

fn refuse(mut client: &TcpStream, status: &str, reason: &str) -> io::Result<()> {
    let length = reason.len() + 1;
    client.write_all(
        format!(
            "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{reason}\n"
        )
        .as_bytes(),
    )?;
    // Closing with a body unread would reset the connection, and lose the answer.
    client.shutdown(Shutdown::Write)?;
    io::copy(&mut client, &mut io::sink()).map(drop)
}
