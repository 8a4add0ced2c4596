//! A stand-in for the package hosts, on loopback. It is filled from the real ones, and then sealed.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The first part of a path names the host that it stands in for.
const HOSTS: [&str; 6] = [
    "index.crates.io",
    "static.crates.io",
    "registry.npmjs.org",
    "pypi.org",
    "files.pythonhosted.org",
    "repo.maven.apache.org",
];

struct Answer {
    status: String,
    media_type: String,
    body: Vec<u8>,
}

pub struct Mirror {
    pub address: SocketAddr,
    is_sealed: AtomicBool,
    answers: Mutex<HashMap<String, Arc<Answer>>>,
}

impl Mirror {
    pub fn start() -> Arc<Self> {
        // Commands bypass the proxy for 127.0.0.1, but not for the rest of the loopback.
        let listener = TcpListener::bind("127.0.0.2:0").unwrap();
        let mirror = Arc::new(Self {
            address: listener.local_addr().unwrap(),
            is_sealed: false.into(),
            answers: Mutex::default(),
        });
        let serving = mirror.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mirror = serving.clone();
                std::thread::spawn(move || mirror.serve(&client));
            }
        });
        mirror
    }

    /// A sealed mirror fetches nothing more.
    pub fn seal(&self, is_sealed: bool) {
        self.is_sealed.store(is_sealed, Relaxed);
    }

    fn serve(&self, mut client: &TcpStream) -> io::Result<()> {
        let head = Vec::from_iter(
            BufReader::new(client)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty()),
        );
        let path = head
            .first()
            .and_then(|it| it.split(' ').nth(1)?.strip_prefix('/'))
            .unwrap_or_default();
        let known = self.answers.lock().unwrap().get(path).cloned();
        let may_fetch = !self.is_sealed.load(Relaxed)
            && HOSTS
                .iter()
                .any(|host| path.starts_with(&format!("{host}/")));
        let Some(answer) = known.or_else(|| may_fetch.then(|| Arc::new(self.fetch(path)))) else {
            return client.write_all(
                b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
            );
        };
        self.answers
            .lock()
            .unwrap()
            .insert(path.to_owned(), answer.clone());
        let Answer {
            status,
            media_type,
            body,
        } = &*answer;
        write!(
            client,
            "HTTP/1.1 {status} -\r\nContent-Type: {media_type}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
            body.len()
        )?;
        client.write_all(if head[0].starts_with("HEAD") {
            &[]
        } else {
            body
        })
    }

    fn fetch(&self, path: &str) -> Answer {
        if let Some((folder, file)) = std::env::var_os("MAVEN_REPOSITORY")
            .zip(path.strip_prefix("repo.maven.apache.org/maven2/"))
        {
            let body = std::fs::read(std::path::Path::new(&folder).join(file));
            let status = if body.is_ok() { "200" } else { "404" };
            return Answer {
                status: status.into(),
                media_type: "application/octet-stream".into(),
                body: body.unwrap_or_default(),
            };
        }
        let mut curl = Command::new("curl");
        let output = curl
            .args([
                "-sL",
                "-w",
                "%{stderr}%{http_code} %{content_type}",
                &format!("https://{path}"),
            ])
            .output()
            .unwrap();
        let (summary, mut body) = (String::from_utf8(output.stderr).unwrap(), output.stdout);
        let (status, media_type) = summary.split_once(' ').unwrap();
        // An index names its downloads by their full addresses. Maven's files have checksums, and name none.
        if let Some(index) = str::from_utf8(&body)
            .ok()
            .filter(|_| !path.starts_with("repo.maven") && !path.ends_with(".metadata"))
        {
            let local = |text: String, host| {
                text.replace(
                    &format!("https://{host}"),
                    &format!("http://{}/{host}", self.address),
                )
            };
            body = HOSTS.iter().fold(index.replace(":443/", "/"), local).into();
        }
        Answer {
            status: status.into(),
            media_type: media_type.into(),
            body,
        }
    }
}
