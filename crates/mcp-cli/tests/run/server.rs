//! A web server on loopback, which can also play the user's own proxy.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Server {
    pub port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `/to/URL` redirects, and `/large` has 3 MB. Any other path answers with `served` and the body.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, heads) = (
            listener.local_addr().unwrap().port(),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let seen = heads.clone();
        std::thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|client| drop(serve(&client, &seen)))
        });
        Self { port, heads }
    }

    /// Returns the head of each request since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.heads.lock().unwrap())
    }
}

fn serve(mut client: &TcpStream, seen: &Mutex<Vec<String>>) -> std::io::Result<()> {
    let mut reader = BufReader::new(client);
    let lines = Vec::from_iter(
        (&mut reader)
            .lines()
            .map_while(Result::ok)
            .take_while(|it| !it.is_empty()),
    );
    let head = lines.join("\n");
    seen.lock().unwrap().push(head.clone());
    if head.starts_with("CONNECT") {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        return serve(client, seen);
    }
    let path = head.split(' ').nth(1).unwrap_or_default();
    if let Some(url) = path.strip_prefix("/to/") {
        return write!(
            client,
            "HTTP/1.1 302 Found\r\nLocation: {url}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
        );
    }
    let mut body = if path == "/large" {
        "x".repeat(3_000_000)
    } else {
        "served".to_owned()
    };
    let length = lines
        .iter()
        .find_map(|it| it.strip_prefix("Content-Length: ")?.parse().ok());
    (&mut reader)
        .take(length.unwrap_or(0))
        .read_to_string(&mut body)?;
    if head.contains("chunked") {
        // Closing with the last chunk unread would reset the connection, and cut the reply.
        let mut lines = reader.lines().map_while(Result::ok);
        body.extend(lines.by_ref().take_while(|it| it != "0"));
        lines.next();
    }
    write!(
        client,
        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
}
