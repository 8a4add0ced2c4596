//! Notices changes to protected paths that no mount could prevent, and takes them back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use crate::guard_plan::is_absent_git_dir;
use crate::{Command, Isolation, Level};

/// These bound the work for each protected path.
const MAX_ENTRIES: usize = 2000;
const MAX_COPY_BYTES: u64 = 1 << 20;

/// A file's inode, size and change time.
type Stamp = (u64, u64, i64, i64);

#[derive(Debug)]
enum Content {
    File(Vec<u8>, Permissions),
    Link(PathBuf),
}

/// The state of a command's unenforced protected paths, taken before it runs.
#[derive(Debug)]
pub struct ProtectedSnapshot {
    paths: Vec<PathBuf>,
    /// Each file has its content too, if it may have to be put back.
    files: BTreeMap<PathBuf, (Stamp, Option<Content>)>,
    /// A guard stops the command's own changes, so any that are seen are someone else's.
    has_guard: bool,
}

#[derive(Debug, Default)]
pub struct ProtectedChanges {
    /// These files are as they were before the command.
    pub put_back: Vec<PathBuf>,
    /// The folder that holds the command's versions of them.
    pub aside: PathBuf,
    /// These files were created or changed, and still are.
    pub remaining: Vec<PathBuf>,
}

impl ProtectedSnapshot {
    pub fn before(command: &Command, isolation: &Isolation) -> Self {
        let has_guard = isolation.has_guard;
        // The guard lets git change these, in ways that run nothing.
        let is_gits_to_write = |path: &Path| {
            let inside = command
                .profile
                .git_dir
                .as_ref()
                .and_then(|it| path.strip_prefix(it).ok());
            inside.is_some_and(|it| {
                it.starts_with("worktrees")
                    || it.ends_with("config")
                    || it.ends_with("config.worktree")
            })
        };
        // A path that does not exist yet cannot be mounted over.
        let is_unenforced = |path: &&PathBuf| match isolation.level {
            _ if has_guard && (is_absent_git_dir(path) || is_gits_to_write(path)) => false,
            Level::Full => !path.exists(),
            Level::Partial => true,
            Level::Unconfined => false,
        };
        let paths = Vec::from_iter(
            command
                .profile
                .protect
                .iter()
                .filter(is_unenforced)
                .cloned(),
        );
        let files = paths
            .iter()
            .flat_map(|it| files_in(it))
            .map(|(path, meta)| {
                let content = (!has_guard).then(|| content_of(&path, &meta)).flatten();
                (path, (stamp_of(&meta), content))
            });
        Self {
            files: files.collect(),
            paths,
            has_guard,
        }
    }

    /// Reports what has changed. If the changes are surely the command's, give `aside`: they are then
    /// taken back, and its versions go to a new folder there.
    pub fn finish(&self, aside: Option<&PathBuf>) -> ProtectedChanges {
        let now = BTreeMap::from_iter(self.paths.iter().flat_map(|it| files_in(it)));
        let differs =
            |path: &&PathBuf| now.get(*path).map(stamp_of) != self.files.get(*path).map(|it| it.0);
        let mut changes = ProtectedChanges::default();
        for path in BTreeSet::from_iter(now.keys().chain(self.files.keys()).filter(differs)) {
            // A new repository may hold commits, so it is only reported.
            let aside = aside.filter(|_| !self.has_guard && !path.is_dir());
            match aside.map(|aside| self.put_back(path, aside, &mut changes.aside)) {
                Some(Ok(())) => changes.put_back.push(path.clone()),
                _ => changes
                    .remaining
                    .extend(now.contains_key(path).then(|| path.clone())),
            }
        }
        changes
    }

    /// Creates `folder` inside `aside` on first use.
    fn put_back(&self, path: &Path, aside: &Path, folder: &mut PathBuf) -> io::Result<()> {
        let earlier = self
            .files
            .get(path)
            .map(|it| it.1.as_ref().ok_or(io::ErrorKind::FileTooLarge));
        let (earlier, parent) = (earlier.transpose()?, path.parent().unwrap_or(path));
        // The daemon is not confined, so it must not write through a link that the command made.
        let nearest = parent
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .unwrap_or(parent);
        if nearest.canonicalize()? != nearest {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        if folder.as_os_str().is_empty() {
            fs::create_dir_all(aside)?;
            *folder = tempfile::Builder::new()
                .prefix("")
                .tempdir_in(aside)?
                .keep();
        }
        if let Ok(meta) = path.symlink_metadata() {
            let kept = folder.join(path.strip_prefix("/").unwrap_or(path));
            write(
                &kept,
                &content_of(path, &meta).ok_or(io::ErrorKind::FileTooLarge)?,
            )?;
            fs::remove_file(path)?;
        }
        earlier.map_or(Ok(()), |content| write(path, content))
    }
}

fn stamp_of(meta: &Metadata) -> Stamp {
    (meta.ino(), meta.size(), meta.ctime(), meta.ctime_nsec())
}

fn content_of(path: &Path, meta: &Metadata) -> Option<Content> {
    match meta.is_file() && meta.len() <= MAX_COPY_BYTES {
        true => Some(Content::File(fs::read(path).ok()?, meta.permissions())),
        false => path.read_link().ok().map(Content::Link),
    }
}

/// `path` must not exist.
fn write(path: &Path, content: &Content) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match content {
        Content::Link(target) => symlink(target, path),
        Content::File(bytes, permissions) => {
            let mut file = fs::File::create_new(path)?;
            file.write_all(bytes)?;
            file.set_permissions(permissions.clone())
        }
    }
}

/// Lists the files at or below `top`, without packages and worktrees. A repository counts as one file.
fn files_in(top: &Path) -> Vec<(PathBuf, Metadata)> {
    let (mut pending, mut files) = (vec![top.to_owned()], Vec::new());
    while let Some(path) = pending.pop().filter(|_| files.len() < MAX_ENTRIES) {
        match path.symlink_metadata() {
            Ok(meta) if !meta.is_dir() || path.ends_with(".git") => files.push((path, meta)),
            Ok(_) if !path.ends_with("node_modules") && !path.ends_with(".claude/worktrees") => {
                pending.extend(
                    path.read_dir()
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|it| it.path()),
                );
            }
            _ => {}
        }
    }
    files
}
