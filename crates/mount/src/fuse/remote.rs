//! The registry's tree, as the daemon serves it.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use client::{Client, Endpoint};
use fuser::Errno;
use protocol::methods::Method;
use protocol::methods::daemon::SessionParams;
use protocol::methods::registry::{
    CallParams, PathParams, ReadParams, RegistryCall, RegistryEntries, RegistryRead,
    RegistryRemove, RegistryWrite, WriteParams,
};
pub(crate) use protocol::methods::registry::{Entry, EntryKind};
use protocol::{Error, Kind};

const CHUNK_BYTES: u64 = 4 << 20;
/// These files keep git and search tools out of a mount inside a project, where reading a file can
/// run it. Only `.ignore` counts outside a repository.
const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];

pub(crate) struct RegistryClient {
    daemon: Client,
    folder: String,
    /// The names at the top never change. The daemon itself looks there for files such as `.git`,
    /// and would wait for its own answer if it were asked about them.
    top_names: Vec<String>,
}

impl RegistryClient {
    pub fn connect(daemon: Endpoint, folder: &Path) -> Result<Self, Error> {
        let session = SessionParams {
            id: format!("mount-{}", std::process::id()),
            env: Some(client::environment()),
            ..SessionParams::default()
        };
        let daemon = Client::new(daemon, session);
        let top = daemon.call::<RegistryEntries>(&at(""))?.entries.into_iter();
        let top_names = top
            .map(|it| it.name)
            .chain(IGNORE_FILES.map(String::from))
            .collect();
        let folder = folder.to_string_lossy().into_owned();
        Ok(Self {
            daemon,
            folder,
            top_names,
        })
    }

    pub fn entries(&self, path: &str) -> Result<Vec<Entry>, Errno> {
        let mut entries = self.request::<RegistryEntries>(&at(path))?.entries;
        if path.is_empty() {
            entries.extend(IGNORE_FILES.map(|name| top_entry(name, EntryKind::Readonly, 0)));
        }
        Ok(entries)
    }

    pub fn entry(&self, path: &str) -> Result<Entry, Errno> {
        if let Some((folder, name)) = path.rsplit_once('/') {
            let mut entries = self.entries(folder)?.into_iter();
            return entries.find(|it| it.name == name).ok_or(Errno::ENOENT);
        }
        if path.is_empty() || path == "tools" {
            return Ok(top_entry(path, EntryKind::Folder, 0));
        }
        if !self.top_names.iter().any(|name| name == path) {
            return Err(Errno::ENOENT);
        }
        // Some of the pages at the top name the mount's folder, which a listing does not know.
        let size = self.read_all(path)?.len() as u64;
        Ok(top_entry(path, EntryKind::Readonly, size))
    }

    pub fn read(&self, path: &str, offset: u64, length: u64) -> Result<Vec<u8>, Errno> {
        let params = ReadParams {
            path: path.to_owned(),
            mount: Some(self.folder.clone()),
            offset: Some(offset),
            length: Some(length as usize),
        };
        let reply = self.request::<RegistryRead>(&params)?;
        BASE64.decode(reply.data).or(Err(Errno::EIO))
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
        self.request::<RegistryRemove>(&at(path)).map(drop)
    }

    /// Runs the endpoint at `tools/TOOL/ENDPOINT`, and gives what its reader is to see.
    pub fn call(&self, path: &str, input: Vec<u8>) -> Vec<u8> {
        let in_tools = path.strip_prefix("tools/").unwrap_or_default();
        let (tool, endpoint) = in_tools.split_once('/').unwrap_or_default();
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
        self.request::<RegistryWrite>(&params).map(drop)
    }

    fn request<M: Method>(&self, params: &M::Params) -> Result<M::Reply, Errno> {
        self.daemon.call::<M>(params).map_err(errno)
    }
}

fn at(path: &str) -> PathParams {
    PathParams {
        path: path.to_owned(),
    }
}

fn top_entry(name: &str, kind: EntryKind, size: u64) -> Entry {
    let name = name.to_owned();
    Entry { name, kind, size }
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
