//! A FUSE filesystem that passes everything on to a folder, but looks names up as APFS does.
//!
//! Each spelling gets a node of its own, since Linux skips a rename between two names of one node.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use fuser::{
    BackgroundSession, BsdFileFlags, FileAttr, FileHandle, FileType, Filesystem, FopenFlags,
    Generation, INodeNo, LockOwner, OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate,
    ReplyData, ReplyDirectory, ReplyEmpty, ReplyEntry, ReplyWrite, Request, Session, TimeOrNow,
    WriteFlags,
};
use policy::fold_path;
use rustix::fs::{AtFlags, CWD};
use rustix::process::{Resource, getrlimit, setrlimit};

const UNCACHED: &Duration = &Duration::ZERO;

pub fn mount(backing: &Path, at: &Path) -> io::Result<BackgroundSession> {
    // Every node keeps a descriptor.
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit)?;
    let nodes = Nodes {
        files: vec![handle(backing)?],
        by_name: HashMap::new(),
    };
    Session::new(FoldingFs(Mutex::new(nodes)), at, &Default::default())?.spawn()
}

struct FoldingFs(Mutex<Nodes>);

struct Nodes {
    /// A node's number is its position, counted from 1.
    files: Vec<File>,
    /// The key has the parent, the caller's spelling and the real inode.
    by_name: HashMap<(INodeNo, OsString, u64), INodeNo>,
}

fn handle(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    let flags = libc::O_PATH | libc::O_NOFOLLOW;
    options.read(true).custom_flags(flags).open(path)
}

fn kind(kind: fs::FileType) -> FileType {
    match kind {
        _ if kind.is_dir() => FileType::Directory,
        _ if kind.is_symlink() => FileType::Symlink,
        _ => FileType::RegularFile,
    }
}

impl FoldingFs {
    fn path(&self, node: INodeNo) -> PathBuf {
        let fd = self.0.lock().unwrap().files[node.0 as usize - 1].as_raw_fd();
        format!("/proc/self/fd/{fd}").into()
    }

    /// Returns the entry that `name` opens, or else the place for a new one.
    fn find(&self, parent: INodeNo, name: &OsStr) -> PathBuf {
        let (folder, folded) = (self.path(parent), fold_path(name.as_ref()));
        let mut entries = folder.read_dir().into_iter().flatten().flatten();
        let found = entries.find(|it| fold_path(it.file_name().as_ref()) == folded);
        found.map_or_else(|| folder.join(name), |it| it.path())
    }

    fn attributes(&self, node: INodeNo) -> io::Result<FileAttr> {
        let meta = self.0.lock().unwrap().files[node.0 as usize - 1].metadata()?;
        let ctime = UNIX_EPOCH + Duration::new(meta.ctime() as u64, meta.ctime_nsec() as u32);
        Ok(FileAttr {
            ino: INodeNo(meta.ino()),
            size: meta.len(),
            blocks: meta.blocks(),
            atime: meta.accessed()?,
            mtime: meta.modified()?,
            ctime,
            crtime: ctime,
            kind: kind(meta.file_type()),
            perm: meta.mode() as u16 & 0o7777,
            nlink: meta.nlink() as u32,
            uid: meta.uid(),
            gid: meta.gid(),
            rdev: 0,
            flags: 0,
            blksize: 4096,
        })
    }

    fn node(&self, parent: INodeNo, name: &OsStr) -> io::Result<FileAttr> {
        let file = handle(&self.find(parent, name))?;
        let key = (parent, name.to_owned(), file.metadata()?.ino());
        let ino = {
            let Nodes { files, by_name } = &mut *self.0.lock().unwrap();
            *by_name.entry(key).or_insert_with(|| {
                files.push(file);
                INodeNo(files.len() as u64)
            })
        };
        Ok(FileAttr {
            ino,
            ..self.attributes(ino)?
        })
    }

    fn reply_entry(&self, made: io::Result<()>, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        match made.and_then(|()| self.node(parent, name)) {
            Ok(attributes) => reply.entry(UNCACHED, &attributes, Generation(0)),
            Err(error) => reply.error(error.into()),
        }
    }

    fn reply_attributes(&self, done: io::Result<()>, node: INodeNo, reply: ReplyAttr) {
        match done.and_then(|()| self.attributes(node)) {
            Ok(attributes) => reply.attr(UNCACHED, &attributes),
            Err(error) => reply.error(error.into()),
        }
    }

    /// Git writes files that it has created read-only.
    fn writer(&self, node: INodeNo) -> io::Result<File> {
        let path = self.path(node);
        File::options().write(true).open(&path).or_else(|_| {
            let permissions = path.metadata()?.permissions();
            fs::set_permissions(&path, Permissions::from_mode(0o600))?;
            let file = File::options().write(true).open(&path);
            fs::set_permissions(&path, permissions).and(file)
        })
    }
}

fn reply_empty(done: io::Result<()>, reply: ReplyEmpty) {
    match done {
        Ok(()) => reply.ok(),
        Err(error) => reply.error(error.into()),
    }
}

#[rustfmt::skip]
impl Filesystem for FoldingFs {
    fn lookup(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.reply_entry(Ok(()), parent, name, reply);
    }

    fn getattr(&self, _: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        self.reply_attributes(Ok(()), node, reply);
    }

    fn setattr(
        &self, _: &Request, node: INodeNo, mode: Option<u32>, _: Option<u32>, _: Option<u32>,
        size: Option<u64>, _: Option<TimeOrNow>, _: Option<TimeOrNow>, _: Option<SystemTime>,
        _: Option<FileHandle>, _: Option<SystemTime>, _: Option<SystemTime>, _: Option<SystemTime>,
        _: Option<BsdFileFlags>, _: bool, reply: ReplyAttr,
    ) {
        let chmod = |mode| fs::set_permissions(self.path(node), Permissions::from_mode(mode));
        let resized = size.map_or(Ok(()), |size| self.writer(node)?.set_len(size));
        self.reply_attributes(resized.and(mode.map_or(Ok(()), chmod)), node, reply);
    }

    fn readlink(&self, _: &Request, node: INodeNo, reply: ReplyData) {
        let nodes = self.0.lock().unwrap();
        let target = rustix::fs::readlinkat(&nodes.files[node.0 as usize - 1], "", Vec::new());
        reply.data(target.unwrap().as_bytes());
    }

    fn mkdir(&self, _: &Request, parent: INodeNo, name: &OsStr, _: u32, _: u32, _: Owner, reply: ReplyEntry) {
        self.reply_entry(fs::create_dir(self.find(parent, name)), parent, name, reply);
    }

    fn symlink(&self, _: &Request, parent: INodeNo, name: &OsStr, target: &Path, _: Owner, reply: ReplyEntry) {
        self.reply_entry(symlink(target, self.find(parent, name)), parent, name, reply);
    }

    fn link(&self, _: &Request, node: INodeNo, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let (from, to) = (self.path(node), self.find(parent, name));
        let linked = rustix::fs::linkat(CWD, from, CWD, to, AtFlags::SYMLINK_FOLLOW);
        self.reply_entry(linked.map_err(Into::into), parent, name, reply);
    }

    fn unlink(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        reply_empty(fs::remove_file(self.find(parent, name)), reply);
    }

    fn rmdir(&self, _: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        reply_empty(fs::remove_dir(self.find(parent, name)), reply);
    }

    fn rename(
        &self, _: &Request, parent: INodeNo, name: &OsStr, new_parent: INodeNo, new_name: &OsStr,
        _: RenameFlags, _: Option<Owner>, reply: ReplyEmpty,
    ) {
        let (from, to) = (self.find(parent, name), self.find(new_parent, new_name));
        let to = if from == to { to.with_file_name(new_name) } else { to };
        reply_empty(fs::rename(from, to), reply);
    }

    fn create(
        &self, _: &Request, parent: INodeNo, name: &OsStr, mode: u32, _: u32, _: i32, _: bool,
        _: Owner, reply: ReplyCreate,
    ) {
        let made = File::options().write(true).create_new(true).mode(mode).open(self.find(parent, name));
        match made.and_then(|_| self.node(parent, name)) {
            Ok(it) => reply.created(UNCACHED, &it, Generation(0), FileHandle(0), FopenFlags::empty()),
            Err(error) => reply.error(error.into()),
        }
    }

    fn read(
        &self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, size: u32, _: OpenFlags,
        _: Option<LockOwner>, reply: ReplyData,
    ) {
        let mut bytes = vec![0; size as usize];
        match File::open(self.path(node)).and_then(|file| file.read_at(&mut bytes, offset)) {
            Ok(read) => reply.data(&bytes[..read]),
            Err(error) => reply.error(error.into()),
        }
    }

    fn write(
        &self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, data: &[u8], _: WriteFlags,
        _: OpenFlags, _: Option<LockOwner>, reply: ReplyWrite,
    ) {
        match self.writer(node).and_then(|file| file.write_all_at(data, offset)) {
            Ok(()) => reply.written(data.len() as u32),
            Err(error) => reply.error(error.into()),
        }
    }

    fn readdir(&self, _: &Request, node: INodeNo, _: FileHandle, offset: u64, mut reply: ReplyDirectory) {
        let entries = self.path(node).read_dir().into_iter().flatten().flatten();
        for (next, entry) in (1..).zip(entries).skip(offset as usize) {
            let Ok(meta) = entry.metadata() else { continue };
            if reply.add(INodeNo(meta.ino()), next, kind(meta.file_type()), entry.file_name()) {
                break;
            }
        }
        reply.ok();
    }
}
