//! Answers the kernel. Nothing is cached, so the mount is as fresh as the registry.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use fuser::{
    BsdFileFlags, Errno, FileAttr, FileHandle, FileType, Filesystem, FopenFlags, Generation,
    INodeNo, InitFlags, KernelConfig, LockOwner, OpenAccMode, OpenFlags, Owner, ReplyAttr,
    ReplyCreate, ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyOpen, ReplyWrite, Request,
    RequestId, TimeOrNow, WriteFlags,
};
use parking_lot::Mutex;
use rustix::process::{getegid, geteuid};

use super::endpoints::{self, Endpoints};
use super::nodes::{self, Nodes};
use super::remote::{Entry, EntryKind, RegistryClient};

const UNCACHED: &Duration = &Duration::ZERO;

enum Handle {
    Folder(Vec<Entry>),
    /// The content is read at open, so that a log cannot change under its reader.
    Snapshot(Vec<u8>),
    Passthrough {
        path: Arc<str>,
        append: bool,
    },
    Endpoint(endpoints::OpenEndpoint),
}

pub(crate) struct RegistryFs {
    remote: Arc<RegistryClient>,
    endpoints: Arc<Endpoints>,
    nodes: Mutex<Nodes>,
    handles: Mutex<HashMap<FileHandle, Arc<Mutex<Handle>>>>,
    last_handle: AtomicU64,
    mounted: SystemTime,
}

/// Unwraps a result, or answers the kernel with its error and returns.
macro_rules! or_reply {
    ($reply:ident, $result:expr) => {
        match $result {
            Ok(value) => value,
            Err(errno) => return $reply.error(errno),
        }
    };
}

impl RegistryFs {
    pub fn new(remote: RegistryClient) -> io::Result<Self> {
        let remote = Arc::new(remote);
        Ok(Self {
            endpoints: Endpoints::new(Arc::clone(&remote))?,
            remote,
            nodes: Mutex::default(),
            handles: Mutex::default(),
            last_handle: AtomicU64::new(0),
            mounted: SystemTime::now(),
        })
    }

    fn path(&self, inode: INodeNo) -> Result<Arc<str>, Errno> {
        self.nodes.lock().path(inode)
    }

    fn child(&self, parent: INodeNo, name: &OsStr) -> Result<String, Errno> {
        let name = name.to_str().ok_or(Errno::ENOENT)?;
        Ok(nodes::join(&self.path(parent)?, name))
    }

    fn attributes(&self, path: &str) -> Result<FileAttr, Errno> {
        let Entry { kind, size, .. } = self.remote.entry(path)?;
        let perm = match kind {
            EntryKind::Folder => 0o700,
            EntryKind::Readonly => 0o400,
            _ => 0o600,
        };
        let time = self.mounted;
        Ok(FileAttr {
            ino: self.nodes.lock().inode(path),
            size,
            blocks: size.div_ceil(512),
            atime: time,
            mtime: time,
            ctime: time,
            crtime: time,
            kind: file_type(kind),
            perm,
            nlink: 1,
            uid: geteuid().as_raw(),
            gid: getegid().as_raw(),
            rdev: 0,
            flags: 0,
            blksize: 4096,
        })
    }

    fn keep(&self, handle: Handle) -> FileHandle {
        let number = FileHandle(self.last_handle.fetch_add(1, Ordering::Relaxed));
        let handle = Arc::new(Mutex::new(handle));
        self.handles.lock().insert(number, handle);
        number
    }

    fn handle(&self, number: FileHandle) -> Result<Arc<Mutex<Handle>>, Errno> {
        let handles = self.handles.lock();
        handles.get(&number).cloned().ok_or(Errno::EBADF)
    }

    fn open_file(
        &self,
        request: &Request,
        inode: INodeNo,
        flags: OpenFlags,
    ) -> Result<(FileHandle, FopenFlags), Errno> {
        let path = self.path(inode)?;
        deny_confined(request, &path)?;
        let truncates = flags.0 & libc::O_TRUNC != 0;
        let writes = truncates || flags.acc_mode() != OpenAccMode::O_RDONLY;
        let handle = match self.remote.entry(&path)?.kind {
            EntryKind::Folder => return Err(Errno::EISDIR),
            EntryKind::Readonly if writes => return Err(Errno::EACCES),
            EntryKind::Readonly => Handle::Snapshot(self.remote.read_all(&path)?),
            EntryKind::Passthrough => {
                if truncates {
                    self.remote.truncate(&path, 0)?;
                }
                let append = flags.0 & libc::O_APPEND != 0;
                Handle::Passthrough { path, append }
            }
            kind @ (EntryKind::ReadInvoke | EntryKind::WriteInvoke) => {
                let writer = writes.then(|| request.pid());
                let runs_on_read = kind == EntryKind::ReadInvoke;
                Handle::Endpoint(self.endpoints.open(path, runs_on_read, writer))
            }
        };
        Ok((self.keep(handle), FopenFlags::FOPEN_DIRECT_IO))
    }

    fn truncate(&self, request: &Request, path: &str, size: u64) -> Result<(), Errno> {
        deny_confined(request, path)?;
        match self.remote.entry(path)?.kind {
            EntryKind::Passthrough => self.remote.truncate(path, size),
            EntryKind::ReadInvoke | EntryKind::WriteInvoke => Ok(()),
            EntryKind::Folder | EntryKind::Readonly => Err(Errno::EACCES),
        }
    }
}

/// The daemon refuses confined callers, and the mount must not speak for them. They may list
/// it and read the files at its top, so that it does not trip up their `git status`.
fn deny_confined(request: &Request, path: &str) -> Result<(), Errno> {
    if path.contains('/') && exec::is_confined(request.pid()) {
        Err(Errno::EACCES)
    } else {
        Ok(())
    }
}

fn is_daemon(request: &Request) -> bool {
    let program = std::fs::read_link(format!("/proc/{}/exe", request.pid())).unwrap_or_default();
    // The kernel adds to the name once an upgrade has replaced the file.
    let name = program.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b"mcp-cli-daemon")
}

fn file_type(kind: EntryKind) -> FileType {
    match kind {
        EntryKind::Folder => FileType::Directory,
        _ => FileType::RegularFile,
    }
}

impl Filesystem for RegistryFs {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        // Without atomic truncation, `>` is an open and then a truncation, which works too.
        let _ = config.add_capabilities(InitFlags::FUSE_ATOMIC_O_TRUNC);
        let _ = config.add_capabilities(InitFlags::FUSE_PARALLEL_DIROPS);
        Ok(())
    }

    fn interrupt(&self, _: &Request, id: RequestId) -> Result<(), Errno> {
        self.endpoints.interrupt(id);
        Ok(())
    }

    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let path = or_reply!(reply, self.child(parent, name));
        let attributes = or_reply!(reply, self.attributes(&path));
        reply.entry(UNCACHED, &attributes, Generation(0));
    }

    fn getattr(&self, _: &Request, inode: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let path = or_reply!(reply, self.path(inode));
        let attributes = or_reply!(reply, self.attributes(&path));
        reply.attr(UNCACHED, &attributes);
    }

    /// Only the size can be set. The rest is accepted, so that `touch` and `cp -p` work.
    fn setattr(
        &self,
        request: &Request,
        inode: INodeNo,
        _mode: Option<u32>,
        _uid: Option<u32>,
        _gid: Option<u32>,
        size: Option<u64>,
        _accessed: Option<TimeOrNow>,
        _modified: Option<TimeOrNow>,
        _changed: Option<SystemTime>,
        handle: Option<FileHandle>,
        _created: Option<SystemTime>,
        _attributes_changed: Option<SystemTime>,
        _backed_up: Option<SystemTime>,
        _flags: Option<BsdFileFlags>,
        _kill_suid_gid: bool,
        reply: ReplyAttr,
    ) {
        if let Some(size) = size {
            let path = or_reply!(reply, self.path(inode));
            or_reply!(reply, self.truncate(request, &path, size));
        }
        self.getattr(request, inode, handle, reply);
    }

    fn opendir(&self, request: &Request, inode: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        let path = or_reply!(reply, self.path(inode));
        // A daemon that walks its project holds locks which our own call to it would wait for.
        let entries = match is_daemon(request) {
            true => Vec::new(),
            false => or_reply!(reply, self.remote.entries(&path)),
        };
        reply.opened(self.keep(Handle::Folder(entries)), FopenFlags::empty());
    }

    fn readdir(
        &self,
        _: &Request,
        inode: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectory,
    ) {
        let folder = or_reply!(reply, self.path(inode));
        let handle = or_reply!(reply, self.handle(handle));
        let Handle::Folder(entries) = &*handle.lock() else {
            return reply.error(Errno::ENOTDIR);
        };
        let parent = folder.rsplit_once('/').map_or("", |(parent, _)| parent);
        let dots = [(".", &*folder), ("..", parent)]
            .map(|(name, path)| (name, path.to_owned(), EntryKind::Folder));
        let named = entries
            .iter()
            .map(|entry| (&*entry.name, nodes::join(&folder, &entry.name), entry.kind));
        let numbered = (1..).zip(dots.into_iter().chain(named));
        for (next, (name, path, kind)) in numbered.skip(offset as usize) {
            if reply.add(self.nodes.lock().inode(&path), next, file_type(kind), name) {
                break;
            }
        }
        reply.ok();
    }

    fn releasedir(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        reply: ReplyEmpty,
    ) {
        self.handles.lock().remove(&handle);
        reply.ok();
    }

    fn open(&self, request: &Request, inode: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        let (handle, behaviour) = or_reply!(reply, self.open_file(request, inode, flags));
        reply.opened(handle, behaviour);
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        _mode: u32,
        _umask: u32,
        flags: i32,
        _kill_suid_gid: bool,
        _: Owner,
        reply: ReplyCreate,
    ) {
        let path = or_reply!(reply, self.child(parent, name));
        or_reply!(reply, deny_confined(request, &path));
        or_reply!(reply, self.remote.write(&path, None, &[]));
        let attributes = or_reply!(reply, self.attributes(&path));
        let opened = self.open_file(request, attributes.ino, OpenFlags(flags));
        let (handle, behaviour) = or_reply!(reply, opened);
        reply.created(UNCACHED, &attributes, Generation(0), handle, behaviour);
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let path = or_reply!(reply, self.child(parent, name));
        or_reply!(reply, deny_confined(request, &path));
        or_reply!(reply, self.remote.remove(&path));
        reply.ok();
    }

    fn read(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let handle = or_reply!(reply, self.handle(handle));
        match &mut *handle.lock() {
            Handle::Folder(_) => reply.error(Errno::EISDIR),
            Handle::Snapshot(bytes) => {
                let rest = bytes.get(offset as usize..).unwrap_or_default();
                reply.data(&rest[..rest.len().min(size as usize)]);
            }
            Handle::Passthrough { path, .. } => {
                let bytes = or_reply!(reply, self.remote.read(path, offset, size.into()));
                reply.data(&bytes);
            }
            Handle::Endpoint(open) => {
                self.endpoints
                    .read(open, request, offset, size as usize, reply)
            }
        }
    }

    fn write(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        bytes: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let handle = or_reply!(reply, self.handle(handle));
        let written = match &mut *handle.lock() {
            Handle::Folder(_) | Handle::Snapshot(_) => Err(Errno::EBADF),
            Handle::Passthrough { path, append } => {
                self.remote.write(path, (!*append).then_some(offset), bytes)
            }
            Handle::Endpoint(open) => self.endpoints.write(open, offset, bytes),
        };
        or_reply!(reply, written);
        reply.written(bytes.len() as u32);
    }

    fn release(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _flush: bool,
        reply: ReplyEmpty,
    ) {
        let handle = self.handles.lock().remove(&handle);
        if let Some(handle) = handle
            && let Handle::Endpoint(open) =
                std::mem::replace(&mut *handle.lock(), Handle::Snapshot(Vec::new()))
        {
            self.endpoints.close(open);
        }
        reply.ok();
    }
}
