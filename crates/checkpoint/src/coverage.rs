//! Decides which folders a checkpoint covers, and which files count as ignored.

use std::sync::Arc;

use git::Ignores;
use vfs::RelPath;

use crate::disk::Disk;
use crate::git_files::{Role, is_git_data, role};
use crate::repositories::{Repository, RepositoryCache};

/// A change to one of these files concerns the whole folder that holds it.
pub(crate) const RULE_FILES: [&str; 3] = [".gitignore", ".ignore", ".rgignore"];
/// These hold only what a tool made, even where no rule ignores them.
const CACHE_FOLDERS: [&[u8]; 2] = [b"__pycache__", b"node_modules"];
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// What the entries of a scanned folder inherit.
#[derive(Clone, Default)]
pub(crate) struct Folder {
    pub repository: Option<Arc<Repository>>,
    /// An ignored folder is scanned if it holds tracked files, or is in the file set for lack of git.
    pub is_ignored: bool,
    git_rules: Ignores,
    /// The rules that make the file set where there is no repository.
    search_rules: Ignores,
}

impl Folder {
    pub fn git_path(&self, path: &RelPath) -> Vec<u8> {
        self.repository
            .as_ref()
            .map_or_else(|| path.as_bytes().to_vec(), |it| it.git_path(path))
    }

    pub fn ignores(&self, path: &RelPath, is_folder: bool) -> bool {
        let matches = |rules: &Ignores| rules.matches(&self.git_path(path), is_folder);
        !is_git_data(path)
            && (self.is_ignored || matches(&self.git_rules) || matches(&self.search_rules))
    }

    /// Returns the rules for the entries of the subfolder `path`, and whether it is left out.
    pub fn enter(
        &self,
        path: &RelPath,
        disk: &Disk,
        repositories: &mut RepositoryCache,
    ) -> (Self, bool) {
        if is_git_data(path) {
            return (Self::default(), role(path) == Some(Role::Cache));
        }
        let (absolute, mut folder) = (disk.absolute(path), self.clone());
        if !path.is_root() {
            let name = self.git_path(path);
            let index = self
                .repository
                .as_ref()
                .map(|it| repositories.index(disk, it));
            let is_tracked =
                index.is_some_and(|it| it.tracks_below(&name) || it.blob(&name).is_some());
            let is_cache = || {
                CACHE_FOLDERS.contains(&path.file_name())
                    || CACHE_MARKERS.iter().any(|it| absolute.join(it).exists())
            };
            folder.is_ignored = self.ignores(path, true);
            let is_excluded = if index.is_some() {
                folder.is_ignored
            } else {
                self.search_rules.matches(&name, true)
            };
            if !is_tracked && (is_excluded || is_cache()) {
                return (folder, true);
            }
        }
        if let Some(repository) = Repository::at(disk, path) {
            folder = Self {
                git_rules: repository.outer_ignores(disk),
                repository: Some(Arc::new(repository)),
                ..Self::default()
            };
        }
        let name = folder.git_path(path);
        let add = |rules: Ignores, file: &&str| match vfs::read_small(&absolute.join(file)) {
            Some(text) => rules.with(name.strip_suffix(b"/").unwrap_or(&name), &text),
            None => rules,
        };
        folder.git_rules = RULE_FILES[..1].iter().fold(folder.git_rules, add);
        if folder.repository.is_none() {
            folder.search_rules = RULE_FILES[1..].iter().fold(folder.search_rules, add);
        }
        (folder, false)
    }
}
