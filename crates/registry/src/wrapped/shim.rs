//! The `livefolders` program that handlers find on their PATH.
#![allow(unsafe_code)]

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{RelayReply, RelayRequest, SOCKET_VARIABLE, ToolCall};
use crate::disk;
use crate::error::{IoContext, Result};
use crate::layout::Layout;

const NAME: &str = "livefolders";
const USAGE: &str = "usage: livefolders mcp call SERVER TOOL [--arg KEY=VALUE | --argjson KEY=JSON | --args JSON]...
       livefolders mcp list [SERVER]";

/// If this program was started as `livefolders`, does that job and exits.
pub fn run_if_invoked() {
    let mut arguments = std::env::args_os();
    if !Path::new(&arguments.next().unwrap_or_default()).ends_with(NAME) {
        return;
    }
    let arguments = Vec::from_iter(arguments.map(|it| it.to_string_lossy().into_owned()));
    let printed = parse(&arguments)
        .and_then(|request| send(&request))
        .and_then(|text| {
            let end = if text.ends_with('\n') { "" } else { "\n" };
            write!(io::stdout(), "{text}{end}").map_err(|error| error.to_string())
        });
    if let Err(message) = &printed {
        eprintln!("[ERROR:HANDLER] {message}");
    }
    std::process::exit(printed.is_err().into());
}

/// Returns a folder for a handler's PATH, in which `livefolders` links to `program`.
pub(crate) fn folder_for(layout: &Layout, program: &Path) -> Result<PathBuf> {
    let hash = disk::digest(program.as_os_str().as_bytes());
    let folder = layout.shims().join(hash);
    let link = folder.join(NAME);
    if link.symlink_metadata().is_err() {
        disk::private_folder(&folder)?;
        match std::os::unix::fs::symlink(program, &link) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            linked => linked.cannot("create", &link)?,
        }
    }
    Ok(folder)
}

fn parse(arguments: &[String]) -> Result<RelayRequest, String> {
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["mcp", "list"] => Ok(RelayRequest::List { server: None }),
        ["mcp", "list", server] => Ok(RelayRequest::List {
            server: Some(server.into()),
        }),
        ["mcp", "call", server, tool, ref options @ ..] => Ok(RelayRequest::Call {
            server: server.into(),
            call: parse_call(tool, options)?,
        }),
        _ => Err(USAGE.into()),
    }
}

fn parse_call(tool: &str, options: &[&str]) -> Result<ToolCall, String> {
    let mut call = ToolCall {
        tool: tool.into(),
        ..ToolCall::default()
    };
    let mut options = options.iter().copied();
    while let Some(option) = options.next() {
        let joined = option.split_once('=');
        let (flag, value) = joined
            .or_else(|| Some((option, options.next()?)))
            .ok_or(USAGE)?;
        match (flag, value.split_once('=')) {
            ("--arg", Some((key, text))) => call.text.push((key.into(), text.into())),
            ("--argjson", Some((key, json))) => {
                let value = serde_json::from_str(json)
                    .map_err(|error| format!("--argjson {key} is not JSON: {error}"))?;
                call.json.insert(key.into(), value);
            }
            ("--args", _) => {
                let object: serde_json::Result<Map<String, Value>> = match value {
                    "-" => serde_json::from_reader(io::stdin().lock()),
                    _ => serde_json::from_str(value),
                };
                call.json.extend(
                    object.map_err(|error| format!("--args is not a JSON object: {error}"))?,
                );
            }
            _ => return Err(USAGE.into()),
        }
    }
    Ok(call)
}

fn send(request: &RelayRequest) -> RelayReply {
    let exchange = || -> io::Result<RelayReply> {
        let mut socket = connect()?;
        socket.write_all(&serde_json::to_vec(request)?)?;
        socket.shutdown(Shutdown::Write)?;
        Ok(serde_json::from_reader(io::BufReader::new(socket))?)
    };
    exchange().map_err(|error| format!("cannot reach the tool's MCP server: {error}"))?
}

fn connect() -> io::Result<UnixStream> {
    let Ok(Ok(number)) = std::env::var(SOCKET_VARIABLE).map(|it| it.parse::<u16>()) else {
        return Err(io::Error::other("the manifest has no `mcp` block"));
    };
    // SAFETY: the number is not -1, and this process has one thread, which opens and closes
    // nothing during the borrow. If the handler closed the descriptor, the calls fail with EBADF.
    let inherited = unsafe { BorrowedFd::borrow_raw(RawFd::from(number)) };
    rustix::io::write(inherited, &[0]).map_err(|error| {
        io::Error::other(format!(
            "{error}; keep descriptor {number} open for `{NAME}`"
        ))
    })?;
    let (_, mut sockets) = exec::fd_passing::receive(inherited, &mut [0])?;
    let socket = sockets.pop().map(UnixStream::from);
    socket.ok_or_else(|| io::Error::other("the handler's call has ended"))
}
