//! The registry's tree, as the daemon serves it.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use client::{Client, Endpoint};
use fuser::Errno;
use protocol::methods::Empty;
use protocol::methods::daemon::{Ping, SessionParams};
use protocol::methods::registry::{
    CallParams, PathParams, ReadParams, RegistryCall, RegistryEntries, RegistryRead,
    RegistryRemove, RegistryWrite, WriteParams,
};
pub(crate) use protocol::methods::registry::{Entry, EntryKind};
use protocol::{Error, Kind};

const CHUNK_BYTES: u64 = 4 << 20;
/// Keeps git and search tools out of a mount inside a project: reading some files runs them.
/// Only the second counts where the project is no repository.
const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

pub(crate) struct RegistryClient {
    daemon: Client,
    folder: String,
}

impl RegistryClient {
    pub fn connect(daemon: Endpoint, folder: &Path) -> Result<Self, Error> {
        let session = SessionParams {
            id: format!("mount-{}", std::process::id()),
            env: Some(client::environment()),
            ..SessionParams::default()
        };
        let daemon = Client::new(daemon, session);
        daemon.call::<Ping>(&Empty {})?;
        let folder = folder.to_string_lossy().into_owned();
        Ok(Self { daemon, folder })
    }

    pub fn entries(&self, path: &str) -> Result<Vec<Entry>, Errno> {
        let mut entries = self
            .daemon
            .call::<RegistryEntries>(&at(path))
            .map_err(errno)?
            .entries;
        if path.is_empty() {
            entries.extend(IGNORE_FILES.map(|name| top_entry(name, EntryKind::Readonly)));
        }
        Ok(entries)
    }

    pub fn entry(&self, path: &str) -> Result<Entry, Errno> {
        if let Some((folder, name)) = path.rsplit_once('/') {
            return self
                .entries(folder)?
                .into_iter()
                .find(|entry| entry.name == name)
                .ok_or(Errno::ENOENT);
        }
        if path.is_empty() || path == "tools" {
            return Ok(top_entry(path, EntryKind::Folder));
        }
        // Some of the pages at the top name the mount's folder, which a listing does not know.
        let size = self.read_all(path)?.len() as u64;
        Ok(Entry {
            size,
            ..top_entry(path, EntryKind::Readonly)
        })
    }

    pub fn read(&self, path: &str, offset: u64, length: u64) -> Result<Vec<u8>, Errno> {
        let params = ReadParams {
            path: path.to_owned(),
            mount: Some(self.folder.clone()),
            offset: Some(offset),
            length: Some(length as usize),
        };
        BASE64
            .decode(
                self.daemon
                    .call::<RegistryRead>(&params)
                    .map_err(errno)?
                    .data,
            )
            .or(Err(Errno::EIO))
    }

    pub fn read_all(&self, path: &str) -> Result<Vec<u8>, Errno> {
        if IGNORE_FILES.contains(&path) {
            return Ok(b"*\n".to_vec());
        }
        let mut bytes = Vec::new();
        loop {
            let chunk = self.read(path, bytes.len() as u64, CHUNK_BYTES)?;
            bytes.extend_from_slice(&chunk);
            if (chunk.len() as u64) < CHUNK_BYTES {
                return Ok(bytes);
            }
        }
    }

    /// Appends without an `offset`, and creates the file if need be.
    pub fn write(&self, path: &str, offset: Option<u64>, bytes: &[u8]) -> Result<(), Errno> {
        self.change(WriteParams {
            path: path.to_owned(),
            data: BASE64.encode(bytes),
            offset,
            truncate: None,
        })
    }

    pub fn truncate(&self, path: &str, size: u64) -> Result<(), Errno> {
        self.change(WriteParams {
            path: path.to_owned(),
            truncate: Some(size),
            ..WriteParams::default()
        })
    }

    pub fn remove(&self, path: &str) -> Result<(), Errno> {
        self.daemon
            .call::<RegistryRemove>(&at(path))
            .map(drop)
            .map_err(errno)
    }

    /// Runs the endpoint at `tools/TOOL/ENDPOINT`, and gives what its reader is to see.
    pub fn call(&self, path: &str, input: Vec<u8>) -> Vec<u8> {
        let (tool, endpoint) = path
            .strip_prefix("tools/")
            .and_then(|rest| rest.split_once('/'))
            .unwrap_or_default();
        let input = Some(BASE64.encode(input).into());
        let params = CallParams {
            tool: tool.to_owned(),
            endpoint: endpoint.to_owned(),
            input,
            base64: true,
        };
        let failure = |code: &str, message: &dyn std::fmt::Display| {
            format!("[ERROR:{code}] {message}\n").into_bytes()
        };
        match self.daemon.call::<RegistryCall>(&params) {
            Ok(reply) if reply.truncated => failure(
                "PROCESS",
                &"the handler ran, but its result is too large for the mount",
            ),
            Ok(reply) => match BASE64.decode(reply.output) {
                Ok(output) if reply.ok => output,
                Ok(message) => [message.as_slice(), b"\n"].concat(),
                Err(error) => failure("PROCESS", &error),
            },
            Err(error) if error.kind == Kind::OutcomeUnknown => failure("PROCESS", &error),
            Err(error) => failure("SPAWN", &error),
        }
    }

    fn change(&self, params: WriteParams) -> Result<(), Errno> {
        self.daemon
            .call::<RegistryWrite>(&params)
            .map(drop)
            .map_err(errno)
    }
}

fn at(path: &str) -> PathParams {
    PathParams {
        path: path.to_owned(),
    }
}

fn top_entry(name: &str, kind: EntryKind) -> Entry {
    Entry {
        name: name.to_owned(),
        kind,
        size: 0,
    }
}

fn errno(error: Error) -> Errno {
    match error.kind {
        Kind::NotFound => Errno::ENOENT,
        Kind::Denied | Kind::OutsideRoot => Errno::EACCES,
        Kind::TooLarge => Errno::EFBIG,
        Kind::BadParams => Errno::EINVAL,
        _ => Errno::EIO,
    }
}
