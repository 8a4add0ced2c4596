//! Tries each of the sandbox's promises, on files and servers that are made for the purpose.

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use policy::{Environment, Grant, Grants};

use crate::launcher::attempts::{Attempt, MARKER};
use crate::{Command, Error, Network, Profile, Reach, Result, Sandbox};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const FILES: [&str; 6] = [
    "outside",
    "project/.git/config",
    "state/secret",
    "state/tool/file",
    "state/cache/file",
    "temp/file",
];

#[derive(Debug)]
pub struct Promise {
    /// This continues "a command", as in "cannot read a hidden file".
    pub text: &'static str,
    pub is_kept: bool,
}

/// Each promise comes with the attempt that tests it. That must work unless the promise starts with
/// "cannot".
#[rustfmt::skip]
const OF_FILES: &[(&str, Attempt)] = &[
    ("can write the project", Attempt::Write("project/new")),
    ("can write its cache", Attempt::Write("state/cache/file")),
    ("can read a granted file in a hidden folder", Attempt::Read("state/tool/file")),
    ("cannot read a hidden file", Attempt::Read("state/secret")),
    ("cannot write outside the project", Attempt::Write("outside")),
    ("cannot change a file that it may only read", Attempt::ChangeAsReader("outside")),
    ("cannot change a protected file", Attempt::Write("project/.git/config")),
    ("cannot create a protected file", Attempt::Write("project/.mcp.json")),
    ("cannot write through a hard link", Attempt::WriteThroughLink("outside", "project/link")),
    ("cannot move git's folder", Attempt::Move("project/.git", "project/moved")),
    ("cannot move the project", Attempt::Move("project", "temp/moved")),
];

/// Runs two commands in `sandbox`, and says which promises held. This program must call
/// [`run_launcher_if_asked`](crate::run_launcher_if_asked).
pub fn try_promises(sandbox: &Sandbox) -> Result<Vec<Promise>> {
    let temp = std::env::temp_dir();
    let failed = |error| Error::preparing(&temp)(error);
    let folder = tempfile::tempdir().map_err(failed)?;
    let top = create_files(folder.path()).map_err(failed)?;
    let (_granted, granted_port) = listen().map_err(failed)?;
    let (_other, other_port) = listen().map_err(failed)?;

    let mut table = OF_FILES.to_vec();
    let environment = Attempt::ReadEnvironment(std::process::id());
    table.push(("cannot read another process's environment", environment));
    if sandbox.isolation().has_loopback {
        table.extend([
            ("can reach a granted port", Attempt::Connect(granted_port)),
            ("cannot reach another port", Attempt::Connect(other_port)),
            ("can reach a server of its own", Attempt::Serve),
        ]);
    }
    let attempts = Vec::from_iter(table.iter().map(|it| it.1));
    let input = postcard::to_stdvec(&attempts).map_err(|it| failed(io::Error::other(it)))?;
    let program = std::env::current_exe().map_err(failed)?;
    let command = Command::new(program, profile(&top, granted_port)).env(MARKER, "1");
    let results = output_of(sandbox, command.cwd(&top), &input)?;
    let mut promises = Vec::from_iter((0..).zip(table).map(|(at, (text, _))| Promise {
        text,
        is_kept: results.get(at) == Some(&u8::from(!text.starts_with("cannot"))),
    }));

    let script = ["-c", "echo ran; /bin/cat \"$0\""];
    let handler = Command::new("/bin/sh", Profile::system_only()).args(script);
    promises.push(Promise {
        text: "can run the system's programs as a handler, and read no other file",
        is_kept: output_of(sandbox, handler.args([top.join("outside")]), b"")? == b"ran\n",
    });
    Ok(promises)
}

fn create_files(top: &Path) -> io::Result<std::path::PathBuf> {
    for file in FILES.map(|name| top.join(name)) {
        fs::create_dir_all(file.parent().unwrap_or(top))?;
        fs::write(file, "original")?;
    }
    top.canonicalize()
}

fn listen() -> io::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port();
    Ok((listener, port))
}

fn profile(top: &Path, granted_port: u16) -> Profile {
    let paths = |names: &[&str]| Vec::from_iter(names.iter().map(|name| top.join(name)));
    let mut grants = Grants::default();
    grants.add(Grant::Port(granted_port));
    let mut profile = Profile::read_anywhere();
    profile.read.push(top.join("state/tool"));
    Profile {
        write: paths(&["project", "state/cache", "temp"]),
        protect: paths(&["project/.git/config", "project/.mcp.json"]),
        hide: paths(&["state"]),
        network: Network::Loopback,
        own_servers: true,
        reach: Some(Reach {
            name: format!("trial {granted_port}"),
            grants: Arc::new(move || grants.clone()),
            environment: Environment::default(),
        }),
        ..profile
    }
}

fn output_of(sandbox: &Sandbox, command: Command, input: &[u8]) -> Result<Vec<u8>> {
    let child = sandbox.spawn(command.piped().timeout(TIMEOUT))?;
    let output = child.communicate(input, MAX_OUTPUT_BYTES)?;
    if output.stdout.is_empty() {
        let message = String::from_utf8_lossy(&output.stderr);
        let reason = format!("a trial ended with {}: {}", output.exit, message.trim());
        return Err(Error::Setup(reason));
    }
    Ok(output.stdout)
}
