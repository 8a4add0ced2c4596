//! Chains to the proxy that the user's environment names.

use std::io::{self, Write};
use std::net::TcpStream;

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use policy::{Environment, HostRule};

use crate::{http_head, socks};

/// How the client will use a connection, which decides the user's proxy that applies.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Tunnel,
    PlainHttp,
}

pub(crate) struct Connection {
    pub stream: TcpStream,
    /// If the stream leads to an HTTP proxy rather than to the host, this holds the headers that it needs.
    pub proxy_headers: Option<String>,
}

pub(crate) struct Upstream(Intercept);

impl Upstream {
    /// Follows curl's variables. This machine's own loopback is never sent to a proxy.
    pub fn of(environment: &Environment, wanted: &HostRule, purpose: Use) -> Option<Self> {
        let variable = |name: &str| {
            let values =
                [name.to_owned(), name.to_uppercase()].map(|it| environment.variables().get(&it));
            values
                .into_iter()
                .flatten()
                .find(|it| !it.is_empty())
                .cloned()
                .unwrap_or_default()
        };
        let matcher = Matcher::builder()
            .all(variable("all_proxy"))
            .http(variable("http_proxy"))
            .https(variable("https_proxy"));
        let scheme = if purpose == Use::PlainHttp {
            "http"
        } else {
            "https"
        };
        let uri = format!("{scheme}://{wanted}").parse().ok()?;
        let intercept = matcher
            .no(variable("no_proxy"))
            .build_lossy()
            .intercept(&uri);
        intercept
            .filter(|_| !wanted.address().is_some_and(|it| it.is_loopback()))
            .map(Self)
    }

    pub fn address(&self) -> String {
        let default_port = if self.0.uri().scheme_str() == Some("http") {
            80
        } else {
            1080
        };
        format!(
            "{}:{}",
            self.0.uri().host().unwrap_or_default(),
            self.0.uri().port_u16().unwrap_or(default_port)
        )
    }

    /// Asks the proxy at the other end of `stream` for `wanted`, whose name it resolves itself.
    pub fn open(
        &self,
        stream: TcpStream,
        wanted: &HostRule,
        purpose: Use,
    ) -> io::Result<Connection> {
        let credentials = self.0.basic_auth().and_then(|it| it.to_str().ok());
        let headers =
            credentials.map_or_else(String::new, |it| format!("Proxy-Authorization: {it}\r\n"));
        match self.0.uri().scheme_str().unwrap_or_default() {
            "http" if purpose == Use::PlainHttp => {
                return Ok(Connection {
                    stream,
                    proxy_headers: Some(headers),
                });
            }
            "http" => tunnel(&stream, wanted, &headers)?,
            "socks5" | "socks5h" => socks::request(&stream, wanted, self.0.raw_auth())?,
            other => {
                return Err(io::Error::other(format!(
                    "your own proxy uses {other}, and only http and socks5 can be chained to"
                )));
            }
        }
        Ok(Connection {
            stream,
            proxy_headers: None,
        })
    }
}

fn tunnel(mut stream: &TcpStream, wanted: &HostRule, headers: &str) -> io::Result<()> {
    stream.write_all(
        format!("CONNECT {wanted} HTTP/1.1\r\nHost: {wanted}\r\n{headers}\r\n").as_bytes(),
    )?;
    let (head, mut fields) = (
        http_head::read(stream)?,
        [httparse::EMPTY_HEADER; http_head::MAX_FIELDS],
    );
    let mut response = httparse::Response::new(&mut fields);
    response.parse(&head).map_err(io::Error::other)?;
    match response.code.unwrap_or_default() {
        200..300 => Ok(()),
        code => Err(io::Error::other(format!("your own proxy answered {code}"))),
    }
}
