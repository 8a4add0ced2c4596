//! The sandboxed half of a trial: it attempts what it is told to, and reports what worked.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::sys;
use crate::os;

pub(crate) const MARKER: &str = "MCP_CLI_INTERNAL_TRIAL";

/// Paths start at the working folder.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Attempt<'a> {
    Read(&'a str),
    Write(&'a str),
    /// Changes a file without opening it for writing.
    ChangeAsReader(&'a str),
    /// Writes the first file through a new hard link, which is the second.
    WriteThroughLink(&'a str, &'a str),
    Move(&'a str, &'a str),
    Connect(u16),
    /// Listens on a free port, and connects to that.
    Serve,
    ReadEnvironment(u32),
}

impl Attempt<'_> {
    fn make(self) -> io::Result<()> {
        let connect = |port| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).map(drop);
        match self {
            Self::Read(path) => File::open(path).map(drop),
            Self::Write(path) => fs::write(path, "written"),
            Self::ChangeAsReader(path) => os::change_as_reader(Path::new(path)),
            Self::WriteThroughLink(path, link) => {
                fs::hard_link(path, link).and_then(|()| fs::write(link, "written"))
            }
            Self::Move(from, to) => fs::rename(from, to),
            Self::Connect(port) => connect(port),
            Self::Serve => {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
                connect(listener.local_addr()?.port())
            }
            Self::ReadEnvironment(pid) => os::read_environment(pid),
        }
    }
}

pub(super) fn run_if_asked() {
    if std::env::var_os(MARKER).is_some() {
        sys::exit(run().is_err().into());
    }
}

/// Writes one byte for each attempt, which is 1 if it worked.
fn run() -> io::Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let attempts: Vec<Attempt> = postcard::from_bytes(&input).map_err(io::Error::other)?;
    let results = Vec::from_iter(attempts.iter().map(|it| u8::from(it.make().is_ok())));
    io::stdout().write_all(&results)?;
    io::stdout().flush()
}
