//! Status, diffs and history.

use git::{Blame, BlameQuery, Commit, Diff, DiffQuery, Git, Log, LogQuery, Skipped, Status};
use protocol::{OmissionReason, Omissions};
use vfs::{Location, RelPath};

use crate::{Request, Result};

impl Request<'_> {
    pub(crate) fn git(&self) -> Git {
        self.workspace.git.with_vfs(self.vfs.clone())
    }

    /// Git knows a link by its own name, and a file behind a linked folder by its real one.
    pub fn repository_path(&self, location: Location) -> RelPath {
        match self.is_link(&location.path) {
            true => location.path,
            false => RelPath::within(self.root(), &location.real),
        }
    }

    pub fn git_status(&self, path: Option<&RelPath>) -> Result<Status> {
        Ok(self.git().status(path, self.cancel)?)
    }

    pub fn git_diff(&self, query: &DiffQuery) -> Result<Diff> {
        Ok(self.masked_diff(self.git().diff(query, self.cancel)?))
    }

    pub fn git_show(&self, rev: &str, path: Option<&RelPath>) -> Result<(Commit, Diff)> {
        let (mut commit, diff) = self.git().show(rev, path, self.cancel)?;
        self.mask_commit(&mut commit);
        Ok((commit, self.masked_diff(diff)))
    }

    pub fn git_log(&self, query: &LogQuery) -> Result<Log> {
        let mut log = self.git().log(query, self.cancel)?;
        log.commits.iter_mut().for_each(|it| self.mask_commit(it));
        Ok(log)
    }

    pub fn git_blame(&self, path: &RelPath, query: &BlameQuery) -> Result<Blame> {
        if query.rev.is_none() {
            self.check_in_worktree(path)?;
        }
        let mut blame = self.git().blame(path, query, self.cancel)?;
        blame.hunks = self.masked_blame(blame.hunks);
        Ok(blame)
    }

    /// Names what one of git's results skipped, as this caller would.
    pub fn git_omissions(&self, skipped: &[Skipped]) -> Omissions {
        use OmissionReason as Reason;
        let mut omitted = Omissions::default();
        for skipped in skipped {
            let mut add = |reason, path| omitted.add(reason, [self.show(path)]);
            match skipped {
                Skipped::Repository(path) => add(Reason::NestedRepository, path),
                Skipped::Submodule(path) => add(Reason::Submodule, path),
                Skipped::Ignored(path) => add(Reason::IgnoredByGit, path),
                Skipped::AssumedUnchanged(path) => add(Reason::AssumedUnchanged, path),
                Skipped::Sparse(_) => omitted.add_unnamed(Reason::SparseCheckout, 1),
                Skipped::ShallowHistory => omitted.add_unnamed(Reason::ShallowHistory, 1),
                Skipped::Merge(id) => omitted.add(Reason::MergeCommit, [id.clone()]),
            }
        }
        omitted
    }

    pub fn git_file(&self, rev: &str, path: &RelPath) -> Result<Vec<u8>> {
        let mut bytes = self.git().read_at(rev, path, self.cancel)?;
        vfs::text::mask(&self.policy().masker, &mut bytes);
        Ok(bytes)
    }

    /// Finds the folder of the nested repository that answers for `path`, if one does.
    pub fn nested_repository(&self, path: &RelPath) -> Result<Option<RelPath>> {
        Ok(self.git().nested_at(path, self.cancel)?)
    }

    /// Fails if the worktree has no such path. A broken link counts as present.
    pub fn check_in_worktree(&self, path: &RelPath) -> Result<()> {
        if !self.is_link(path) {
            self.existing(self.resolve_listed(path)?)?;
        }
        Ok(())
    }

    /// After an empty log, fails if its path is neither on disk nor in the history of the query's
    /// revisions or of HEAD, as `git log PATH` does.
    pub fn check_in_history(&self, query: &LogQuery) -> Result<()> {
        let is_absent =
            |path: &&RelPath| self.root().join(path.as_path()).symlink_metadata().is_err();
        let Some(path) = query.path.as_ref().filter(is_absent) else {
            return Ok(());
        };
        let searched_everything = query.rev.is_none()
            && query.find.is_none()
            && query.lines.is_none()
            && query.filter.is_empty()
            && query.skip == 0
            && query.limit > 0;
        let ends = query
            .rev
            .iter()
            .flat_map(|rev| range_ends(rev))
            .filter(|end| !matches!(*end, "" | "HEAD"));
        for rev in ends
            .map(Some)
            .chain([None])
            .filter(|_| !searched_everything)
        {
            let query = LogQuery {
                rev: rev.map(str::to_owned),
                path: Some(path.clone()),
                ..LogQuery::default()
            };
            if self.git_log(&query)?.has_more {
                return Ok(());
            }
        }
        self.check_in_worktree(path)
    }

    fn is_link(&self, path: &RelPath) -> bool {
        self.root().join(path.as_path()).is_symlink()
    }
}

/// Splits `A..B` and `A...B`. Any other revision is its own only end.
pub fn range_ends(rev: &str) -> Vec<&str> {
    match rev.split_once("..") {
        Some((a, b)) if !a.contains("^{/") && !rev.starts_with(':') => {
            vec![a, b.trim_start_matches('.')]
        }
        _ => vec![rev.strip_suffix("^!").unwrap_or(rev)],
    }
}

/// Returns `B` of `A..B` or `A...B`, and any other revision as it is.
pub fn newer_end(rev: &str) -> &str {
    range_ends(rev)
        .pop()
        .filter(|end| !end.is_empty())
        .unwrap_or("HEAD")
}
