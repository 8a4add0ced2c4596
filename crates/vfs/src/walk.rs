//! Lists files as `rg --hidden --glob '!.git'` does.
//!
//! A partial walk also starts at the top, and prunes what it was not asked
//! for. So one code path applies the ignore rules, for one file or for all.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;
use policy::DenyList;
use rustix::fs::{AtFlags, FileType};
use worktree::GitDirs;

use crate::first_walk::Publisher;
use crate::open::{self, Stamper};
use crate::path::ancestors;
use crate::{Error, RelPath, Result, Stamp};

/// Files are published this many at a time.
const BATCH_FILES: usize = 128;

/// The presence or content of these entries decides what is ignored beside and below them.
pub(crate) const RULE_NAMES: [&str; 5] = [".ignore", ".rgignore", ".gitignore", ".git", ".jj"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IgnoreRules {
    All,
    /// Only the ignore files at and below the walk's top count.
    Own,
    None,
}

pub(crate) struct Walk<'a> {
    pub(crate) root: &'a Path,
    /// The walk starts here, at the root or at a folder that a caller named.
    pub(crate) top: &'a Path,
    pub(crate) deny: Arc<DenyList>,
    pub(crate) rules: IgnoreRules,
    /// Only these files and folders are listed. `None` lists everything.
    pub(crate) only: Option<&'a BTreeSet<RelPath>>,
    /// This is told of each file that is not denied.
    pub(crate) publisher: Option<&'a Publisher>,
}

/// Something that a walk met, and whose files it did not list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// This holds where the link led at the time, if anywhere.
    Link(Option<RelPath>),
    Unreadable,
}

#[derive(Default)]
pub(crate) struct Walked {
    /// The regular files are ordered by path.
    pub(crate) files: Vec<WalkedFile>,
    pub(crate) gaps: BTreeMap<RelPath, Gap>,
}

pub(crate) struct WalkedFile {
    pub(crate) path: RelPath,
    pub(crate) stamp: Stamp,
    /// The file has several hard links.
    pub(crate) is_linked: bool,
    pub(crate) is_denied: bool,
}

enum Met {
    File(WalkedFile),
    Gap(RelPath, Gap),
}

impl Walk<'_> {
    /// `on_folder` is called for each wanted folder
    /// before its entries or its ignore files are read.
    pub(crate) fn run(self, on_folder: impl Fn(&Path) + Send + Sync + 'static) -> Result<Walked> {
        let pruning = self.only.map(Pruning::new);
        let is_partial = pruning.is_some();
        if !is_partial {
            on_folder(self.top);
        }
        let (prefix_len, deny) = (self.root.as_os_str().len() + 1, self.deny.clone());
        let mut builder = builder(self.top, self.rules);
        builder.current_dir(self.root);
        builder.filter_entry(move |entry| {
            if entry.file_name() == ".git" {
                return false;
            }
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            if let Some(pruning) = &pruning {
                let path = &entry.path().as_os_str().as_bytes()[prefix_len..];
                if !pruning.wants(path) {
                    return is_folder && pruning.ancestors.contains(path);
                }
            }
            if is_folder {
                if deny.is_own_state(entry.path()) {
                    return false;
                }
                on_folder(entry.path());
            }
            true
        });
        let all = Mutex::new(Ok(Walked::default()));
        if is_partial {
            let mut visitor = Visitor::new(&self, &all);
            builder.build().for_each(|entry| visitor.visit(entry));
        } else {
            builder.build_parallel().run(|| {
                let mut visitor = Visitor::new(&self, &all);
                Box::new(move |entry| {
                    visitor.visit(entry);
                    WalkState::Continue
                })
            });
        }
        let mut walked = all.into_inner()?;
        // Each thread has sorted its own files, so this only merges them.
        walked.files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(walked)
    }
}

/// One thread's part of a walk. What it found is added to `all` when it is dropped.
struct Visitor<'a> {
    walk: &'a Walk<'a>,
    all: &'a Mutex<Result<Walked>>,
    own: Walked,
    /// This many of `own.files` have been published.
    published: usize,
    stamper: Stamper,
}

impl<'a> Visitor<'a> {
    fn new(walk: &'a Walk<'a>, all: &'a Mutex<Result<Walked>>) -> Self {
        Self {
            walk,
            all,
            own: Walked::default(),
            published: 0,
            stamper: Stamper::default(),
        }
    }

    fn visit(&mut self, entry: Result<DirEntry, ignore::Error>) {
        crate::progress::step();
        let met = entry.and_then(|entry| self.classify(&entry));
        match met.or_else(|error| tolerate(self.walk.root, error)) {
            Ok(Some(Met::File(file))) => self.own.files.push(file),
            Ok(Some(Met::Gap(path, gap))) => drop(self.own.gaps.insert(path, gap)),
            Ok(None) => {}
            Err(error) => *self.all.lock() = Err(error),
        }
        if self.own.files.len() - self.published >= BATCH_FILES {
            self.publish();
        }
    }

    fn classify(&mut self, entry: &DirEntry) -> Result<Option<Met>, ignore::Error> {
        let root = self.walk.root;
        if entry.path_is_symlink() {
            let target = entry.path().canonicalize().ok();
            let gap = Gap::Link(target.map(|it| RelPath::within(root, &it)));
            return Ok(Some(Met::Gap(RelPath::within(root, entry.path()), gap)));
        }
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            return Ok(None);
        }
        let (stamp, is_linked) = match self.stamper.stat(entry.path()) {
            Some(found) => found,
            None => match entry.metadata()? {
                metadata if metadata.is_file() => (Stamp::of(&metadata), metadata.nlink() > 1),
                _ => return Ok(None),
            },
        };
        let path = RelPath::within(root, entry.path());
        Ok(Some(Met::File(WalkedFile {
            is_denied: self.walk.deny.denies(path.as_path()),
            path,
            stamp,
            is_linked,
        })))
    }

    fn publish(&mut self) {
        let new = &self.own.files[std::mem::replace(&mut self.published, self.own.files.len())..];
        if let Some(publisher) = self.walk.publisher {
            let listed = new.iter().filter(|it| !it.is_denied);
            publisher.publish(listed.map(|it| (it.path.clone(), it.stamp)).collect());
        }
    }
}

impl Drop for Visitor<'_> {
    fn drop(&mut self) {
        self.publish();
        self.own.files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        if let Ok(all) = &mut *self.all.lock() {
            all.files.append(&mut self.own.files);
            all.gaps.append(&mut self.own.gaps);
        }
    }
}

fn builder(top: &Path, rules: IgnoreRules) -> WalkBuilder {
    let (mut builder, is_all) = (WalkBuilder::new(top), rules == IgnoreRules::All);
    builder
        .standard_filters(rules != IgnoreRules::None)
        .hidden(false)
        .parents(is_all)
        .git_global(is_all);
    if rules != IgnoreRules::None {
        builder.add_custom_ignore_filename(".rgignore");
    }
    builder
}

/// Whether the rules of the project that starts at `top` ignore `folder`, or a folder above it.
pub(crate) fn is_ignored(top: &Path, folder: &Path) -> bool {
    let wanted = folder.to_owned();
    let mut builder = builder(top, IgnoreRules::All);
    builder.filter_entry(move |entry| wanted.starts_with(entry.path()));
    !builder
        .build()
        .flatten()
        .any(|entry| entry.path() == folder)
}

/// Leaves out what is gone. A transient failure, such as running out of descriptors, is an error,
/// since it must not be taken for an empty folder.
fn tolerate(root: &Path, error: ignore::Error) -> Result<Option<Met>> {
    use ErrorKind::*;
    match error.io_error().map(std::io::Error::kind) {
        None | Some(NotFound | NotADirectory | InvalidData) => Ok(None),
        Some(PermissionDenied | InvalidFilename | NotConnected | StaleNetworkFileHandle) => {
            Ok(path_of(&error).map(|path| Met::Gap(RelPath::within(root, path), Gap::Unreadable)))
        }
        Some(_) => Err(Error::Walk(error)),
    }
}

fn path_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithPath { path, .. } => Some(path),
        ignore::Error::WithDepth { err, .. } => path_of(err),
        _ => None,
    }
}

struct Pruning {
    wanted: HashSet<RelPath>,
    ancestors: HashSet<RelPath>,
}

impl Pruning {
    fn new(wanted: &BTreeSet<RelPath>) -> Self {
        let folders = wanted.iter().flat_map(|path| ancestors(path.as_bytes()));
        Self {
            wanted: wanted.iter().cloned().collect(),
            ancestors: folders.map(RelPath::from_bytes).collect(),
        }
    }

    fn wants(&self, path: &[u8]) -> bool {
        self.wanted.contains(path) || ancestors(path).any(|folder| self.wanted.contains(folder))
    }
}

/// Returns the files above the root, and in the user's configuration, that affect what is ignored.
pub(crate) fn rule_files_outside(root: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut below_repository_top = !root.join(".git").exists();
    for folder in root.ancestors().skip(1) {
        let names = if below_repository_top {
            &RULE_NAMES[..]
        } else {
            &RULE_NAMES[..2]
        };
        files.extend(names.iter().map(|name| folder.join(name)));
        if below_repository_top && let Some(exclude) = exclude_file(folder) {
            files.push(exclude);
            below_repository_top = false;
        }
    }
    let variable = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let home = std::env::home_dir().unwrap_or_default();
    let config = variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
    files.push(config.join("git/config"));
    files.push(home.join(".gitconfig"));
    files.push(variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into()));
    files.extend(variable("GIT_CONFIG_GLOBAL"));
    files.extend(ignore::gitignore::gitconfig_excludes_path());
    files
}

/// Returns the ignore files of `folder` that change without an event in it, which are git's exclude
/// file and symbolic links.
pub(crate) fn unwatched_rule_files(folder: &Path) -> Vec<PathBuf> {
    // Each name is looked up from the open folder, since this runs for every folder of a walk.
    let opened = open::folder(folder.as_os_str().as_bytes());
    let kind = |name: &str| {
        let stat = rustix::fs::statat(opened.as_ref()?, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        Some(FileType::from_raw_mode(stat.st_mode))
    };
    let links = (RULE_NAMES[..3].iter()).filter(|name| kind(name) == Some(FileType::Symlink));
    let exclude = kind(".git").and_then(|_| exclude_file(folder));
    links.map(|name| folder.join(name)).chain(exclude).collect()
}

fn exclude_file(folder: &Path) -> Option<PathBuf> {
    Some(GitDirs::of(folder)?.common.join("info/exclude"))
}
