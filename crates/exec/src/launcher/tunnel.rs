//! Leads SSH, which knows no proxy variable, through the sandbox's proxy.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{IpAddr, Shutdown, TcpStream};
use std::os::fd::AsFd;
use std::path::Path;

use policy::shell_word;

use super::sys;

const MARKER: &str = "MCP_CLI_INTERNAL_TUNNEL";

/// Returns a script that works as `ssh` does, with `program`, a copy of this one, as its `ProxyCommand`.
pub(crate) fn ssh_script(program: &Path) -> String {
    let program = shell_word(&program.to_string_lossy()).replace('%', "%%");
    let option = format!("ProxyCommand=env {MARKER}='%h %p' {program}");
    format!("#!/bin/sh\nexec ssh -o {} \"$@\"\n", shell_word(&option))
}

pub(super) fn run_if_asked() {
    if let Ok(target) = std::env::var(MARKER) {
        let result = run(&target).inspect_err(|error| eprintln!("{error}"));
        sys::exit(result.is_err().into());
    }
}

fn run(target: &str) -> io::Result<()> {
    let (host, port) = target.split_once(' ').ok_or(io::ErrorKind::InvalidInput)?;
    let target = if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    };
    let is_own = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.is_loopback());
    let proxy = std::env::var("ALL_PROXY").unwrap_or_default();
    let mut stream = TcpStream::connect(if is_own {
        &target
    } else {
        proxy.trim_start_matches("http://")
    })?;
    let mut incoming = BufReader::new(stream.try_clone()?);
    if !is_own {
        write!(stream, "CONNECT {target} HTTP/1.1\r\n\r\n")?;
        let head = Vec::from_iter(
            (&mut incoming)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty()),
        );
        if !head
            .first()
            .is_some_and(|status| status.starts_with("HTTP/1.1 200"))
        {
            return Err(io::Error::other(io::read_to_string(incoming)?.trim_end()));
        }
    }
    std::thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut stream).and_then(|_| stream.shutdown(Shutdown::Write))
    });
    // Rust's own stdout would hold back what follows the last line end.
    io::copy(
        &mut incoming,
        &mut File::from(io::stdout().as_fd().try_clone_to_owned()?),
    )
    .map(drop)
}
