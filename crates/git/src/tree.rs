//! Lists the files of a commit, and reads many of them at once.

use vfs::{Cancel, RelPath};

use crate::backend::Content;
use crate::engine::Git;
use crate::error::{Error, Result};
use crate::object::{SUBMODULE, SYMLINK};
use crate::revision;
use crate::session::Session;

/// Fewer files than this are not worth a thread, or another run of the `git` program.
const FILES_PER_BATCH: usize = 500;

/// What a commit holds at or below one path. Each list is sorted by path.
#[derive(Debug, Default)]
pub struct Tree {
    /// The regular files that may be read.
    pub files: Vec<TreeFile>,
    pub denied: Vec<RelPath>,
    pub links: Vec<RelPath>,
    pub submodules: Vec<RelPath>,
    /// The path that was listed, which says what repository holds the files.
    top: RelPath,
}

#[derive(Clone, Debug)]
pub struct TreeFile {
    pub path: RelPath,
    /// Only a listing makes one of these, so no denied file can be asked for.
    id: String,
}

impl Git {
    /// Returns whether `rev` names a commit of the repository that answers for `path`.
    pub fn has_commit(&self, rev: &str, path: &RelPath, cancel: &Cancel) -> Result<bool> {
        self.session(Some(path), cancel, |session| {
            Ok(revision::one_commit(session, rev).is_ok())
        })
    }

    /// Returns whether `path` is a folder or a submodule at `rev`, or `None` if it is not there.
    pub fn is_folder_at(&self, rev: &str, path: &RelPath, cancel: &Cancel) -> Result<Option<bool>> {
        self.session(Some(path), cancel, |session| {
            let commit = revision::one_commit(session, rev)?;
            let git_path = session.caller.git_path(Some(path))?;
            Ok(match session.reader.content_at(&commit, &git_path)? {
                Content::Missing => None,
                content => Some(content == Content::Folder),
            })
        })
    }

    /// Lists a folder or a file at `rev`. A submodule that is checked out lists its own `rev`.
    pub fn tree(&self, rev: &str, path: &RelPath, cancel: &Cancel) -> Result<Tree> {
        let tree = self.session(Some(path), cancel, |session| list(session, rev, path))?;
        let inside = path.with_slash();
        if tree.submodules.first() == Some(path) && self.nested_at(&inside, cancel)?.is_some() {
            return self.session(Some(&inside), cancel, |session| list(session, rev, &inside));
        }
        Ok(tree)
    }

    /// Returns the size of each of these files of `tree`.
    pub fn sizes(&self, tree: &Tree, files: &[&TreeFile], cancel: &Cancel) -> Result<Vec<u64>> {
        self.in_batches(tree, files, cancel, |session, _, ids| {
            session.reader.sizes(ids)
        })
    }

    /// Calls `visit` with the bytes of each of these files of `tree`, on several threads, and returns
    /// its results in order. A file over [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES) has no bytes.
    pub fn map_files<T: Send>(
        &self,
        tree: &Tree,
        files: &[&TreeFile],
        cancel: &Cancel,
        visit: impl Fn(&TreeFile, Option<Vec<u8>>) -> T + Sync,
    ) -> Result<Vec<T>> {
        self.in_batches(tree, files, cancel, |session, batch, ids| {
            let mut results = Vec::with_capacity(batch.len());
            let mut next = |bytes| results.push(visit(batch[results.len()], bytes));
            session.reader.read_blobs(ids, &mut next)?;
            Ok(results)
        })
    }

    fn in_batches<T: Send>(
        &self,
        tree: &Tree,
        files: &[&TreeFile],
        cancel: &Cancel,
        work: impl Fn(Session<'_>, &[&TreeFile], &[&str]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let batches: Vec<_> = files.chunks(FILES_PER_BATCH).collect();
        let results = parallel::map(&batches, |batch| {
            let ids: Vec<_> = batch.iter().map(|file| file.id.as_str()).collect();
            self.session(Some(&tree.top), cancel, |session| {
                session.caller.check_cancelled()?;
                work(session, batch, &ids)
            })
        });
        let results: Vec<_> = results.into_iter().collect::<Result<_>>()?;
        Ok(results.into_iter().flatten().collect())
    }
}

fn list(session: Session<'_>, rev: &str, top: &RelPath) -> Result<Tree> {
    let Session { caller, reader, .. } = session;
    let (commit, scope) = (
        revision::one_commit(session, rev)?,
        caller.git_path(Some(top))?,
    );
    let mut entries = reader.entries(&commit, &scope)?;
    if entries.is_empty() && !scope.is_empty() {
        return Err(Error::NotFound(format!(
            "{} does not exist at {rev}; its log shows when it did",
            caller.shown(&scope)
        )));
    }
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    let mut tree = Tree {
        top: top.clone(),
        ..Tree::default()
    };
    for entry in entries {
        let path = caller.rel_path(&entry.path);
        match entry.mode {
            _ if caller.denies(&entry.path) => tree.denied.push(path),
            SUBMODULE => tree.submodules.push(path),
            SYMLINK => tree.links.push(path),
            _ => tree.files.push(TreeFile { path, id: entry.id }),
        }
    }
    Ok(tree)
}
