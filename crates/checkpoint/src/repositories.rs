//! Knows the project's repositories well enough to say which files git can give back.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git::{Ignores, IndexFile};
use git2::{Odb, Oid};
use vfs::{RelPath, read_small};
use worktree::GitDirs;

use crate::disk::Disk;
use crate::node::relative;
use crate::objects::open_odb;

/// The repository that a folder belongs to.
#[derive(Clone, PartialEq)]
pub(crate) struct Repository {
    /// The top of the worktree, or the root if the top lies above it.
    pub top: RelPath,
    /// The root's path from the top, with a final slash, if the top lies above it.
    prefix: Vec<u8>,
    pub git_dir: RelPath,
    pub common_dir: RelPath,
}

impl Repository {
    /// Finds the repository that starts at `folder`, or that holds the root. One whose objects the
    /// snapshot does not cover counts as none.
    pub fn at(disk: &Disk, folder: &RelPath) -> Option<Self> {
        let absolute = disk.absolute(folder);
        let top = if folder.is_root() {
            worktree::project_of(&absolute)
        } else {
            &absolute
        };
        let dirs = GitDirs::of(top)
            .filter(|it| it.own.join("HEAD").is_file() && it.common.join("objects").is_dir())?;
        let covered = |dir: &Path| disk.relative(dir).filter(crate::git_files::is_git_data);
        Some(Self {
            top: folder.clone(),
            prefix: RelPath::within(top, &absolute)
                .with_slash()
                .as_bytes()
                .to_vec(),
            git_dir: covered(&dirs.own)?,
            common_dir: covered(&dirs.common)?,
        })
    }

    /// Returns git's name for a path in this repository.
    pub fn git_path(&self, path: &RelPath) -> Vec<u8> {
        [&self.prefix, relative(path, &self.top)].concat()
    }

    /// Returns the path for one of git's names, unless it lies outside the root.
    pub fn project_path(&self, git_path: &[u8]) -> Option<RelPath> {
        Some(crate::node::join(
            &self.top,
            git_path.strip_prefix(&self.prefix[..])?,
        ))
    }

    /// Reads the ignore rules that come from outside `top`.
    pub fn outer_ignores(&self, disk: &Disk) -> Ignores {
        let with = |rules: Ignores, folder: &Path, file: PathBuf| {
            rules.with(
                folder.as_os_str().as_bytes(),
                &read_small(&file).unwrap_or_default(),
            )
        };
        let files = ignore::gitignore::gitconfig_excludes_path().into_iter();
        let files = files.chain([disk.absolute(&self.common_dir).join("info/exclude")]);
        let mut rules = files.fold(Ignores::default(), |rules, file| {
            with(rules, "".as_ref(), file)
        });
        let prefix = RelPath::from_bytes(&self.prefix);
        let mut above: Vec<_> = prefix
            .as_path()
            .ancestors()
            .zip(disk.root.ancestors())
            .skip(1)
            .collect();
        while let Some((folder, absolute)) = above.pop() {
            rules = with(rules, folder, absolute.join(".gitignore"));
        }
        rules
    }
}

/// Each index is read when it is first needed, and again once it has changed.
#[derive(Default)]
pub(crate) struct RepositoryCache {
    /// The flag says whether the index was checked during this scan.
    indexes: HashMap<RelPath, (IndexFile, bool)>,
    objects: HashMap<RelPath, Option<Odb<'static>>>,
}

impl RepositoryCache {
    /// Closes the object databases, which would keep replaced packs open.
    pub fn end_scan(&mut self) {
        self.objects.clear();
        self.indexes
            .values_mut()
            .for_each(|(_, is_checked)| *is_checked = false);
    }

    pub fn index(&mut self, disk: &Disk, repository: &Repository) -> &IndexFile {
        let load = || IndexFile::load(disk.absolute(&repository.git_dir).join("index"));
        let (index, is_checked) = self
            .indexes
            .entry(repository.git_dir.clone())
            .or_insert_with(|| (load(), true));
        if !std::mem::replace(is_checked, true) && !index.is_current() {
            *index = load();
        }
        index
    }

    /// A blob whose size differs from its file's was changed by a filter or by line-end conversion.
    pub fn has_blob(&mut self, disk: &Disk, repository: &Repository, id: Oid, size: u64) -> bool {
        let open = || open_odb([disk.absolute(&repository.common_dir).join("objects")]);
        let odb = self
            .objects
            .entry(repository.common_dir.clone())
            .or_insert_with(open);
        odb.as_ref().is_some_and(|odb| {
            odb.read_header(id)
                .is_ok_and(|(found, _)| found as u64 == size)
        })
    }
}
