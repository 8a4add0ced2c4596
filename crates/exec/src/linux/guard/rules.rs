//! Decides each call that the guard has paused.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::ops::Bound::{Excluded, Unbounded};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use policy::{FileId, Grant, fold_path};

use super::calls::{Action, Call};
use super::git_view::GitView;
use super::verdict::{DENIED, PROTECTED, Verdict};
use super::{files, git_config, git_dirs};
use crate::guard_plan::GuardPlan;

/// Every path here is folded, so that another letter case of a name counts too.
pub(super) struct Rules {
    /// Says whether each path is protected or writable. The nearest one above a path decides.
    is_protected: BTreeMap<PathBuf, bool>,
    /// These are neither, though a writable folder lies above them.
    read_only: BTreeSet<PathBuf>,
    /// These alone are not folded, since the guard opens exactly them.
    creatable: Vec<OsString>,
    denied: BTreeSet<OsString>,
    denied_ids: HashSet<FileId>,
    /// Each git directory comes with whether the command may create it.
    git_dirs: Vec<(PathBuf, bool)>,
    git_views: Vec<GitView>,
}

impl Rules {
    pub fn new(plan: &GuardPlan) -> Self {
        let fold = |path: &OsString| fold_path(Path::new(path));
        let writable = plan.writable.iter().map(|path| (fold(path), false));
        let new_git_dir = plan.new_git_dir.iter().map(|path| (fold(path), true));
        let denied = || plan.denied.iter().map(Path::new);
        Self {
            is_protected: writable
                .chain(plan.protected.iter().map(|path| (fold(path), true)))
                .collect(),
            read_only: plan.read_only.iter().map(fold).collect(),
            creatable: plan.creatable.clone(),
            denied: plan.denied.iter().map(|path| fold(path).into()).collect(),
            denied_ids: plan.denied_ids.iter().copied().collect(),
            git_dirs: new_git_dir
                .chain(plan.git_dir.iter().map(|path| (fold(path), false)))
                .collect(),
            git_views: plan
                .worktrees
                .iter()
                .map(|it| GitView::new(it, denied()))
                .collect(),
        }
    }

    pub fn judge(&self, call: &Call) -> Verdict {
        let (path, folded) = (&call.path, fold_path(&call.path));
        let exists = || path.symlink_metadata().is_ok();
        match &call.action {
            // The kernel fails these in the way that `mkdir -p` and `rm -f` expect.
            Action::MakeFolder if exists() => return Verdict::Continue,
            Action::Remove | Action::ChangeMode if !exists() => return Verdict::Continue,
            _ => {}
        }
        if self.is_denied(path, &folded)
            && !self.git_views.iter().any(|view| view.lets_git_use(call))
        {
            return DENIED;
        }
        if let Action::Rename {
            from,
            exchanges: false,
        } = &call.action
            && self.is_git_config(&folded)
            && self.is_writable(from)
        {
            return git_config::replace(from, path);
        }
        if self.creatable.iter().any(|it| it == path.as_os_str()) {
            let failed =
                |error: std::io::Error| Verdict::Fail(error.raw_os_error().unwrap_or(libc::EACCES));
            if let Some(flags) = call.open_flags {
                return files::open_outside(path, flags).map_or_else(failed, Verdict::Open);
            } else if matches!(call.action, Action::Remove) {
                return files::remove_outside(path).map_or_else(failed, |()| Verdict::Done);
            }
        }
        let is_read = matches!(call.action, Action::Read);
        if !is_read && let Some(refusal) = self.refusal_of_change(call, &folded) {
            return refusal;
        }
        // The guard writes in a git directory itself, so it must know that the command may.
        if !is_read && self.protection(&folded).is_none() {
            return Verdict::Continue;
        }
        if let Some(verdict) = self.git_views.iter().find_map(|view| view.judge(call)) {
            return verdict;
        }
        let git_dir = self
            .git_dirs
            .iter()
            .find_map(|(dir, is_new)| Some((folded.strip_prefix(dir).ok()?, *is_new)));
        match git_dir.filter(|_| !is_read && !self.is_protected.contains_key(&folded)) {
            Some((inside, is_new)) => git_dirs::judge(call, inside, is_new),
            None => Verdict::Continue,
        }
    }

    /// Names the grant that a change lacks. The kernel refuses it after us, if we do not.
    pub fn refusal(&self, call: &Call, verdict: &Verdict) -> Option<Grant> {
        let path = &call.path;
        let is_special = ["/dev", "/proc", "/sys"]
            .iter()
            .any(|it| path.starts_with(it));
        if is_special
            || matches!(call.action, Action::Read)
            || matches!(verdict, Verdict::Done | Verdict::Open(_))
            || self.is_writable(path)
        {
            return None;
        }
        let protected = path
            .ancestors()
            .filter(|it| self.is_protected.get(&fold_path(it)) == Some(&true))
            .last();
        let (exists, parent) = (
            path.symlink_metadata().is_ok(),
            path.parent().filter(|it| it.is_dir()),
        );
        Some(Grant::Write(match (protected, &call.action) {
            (_, Action::MakeFolder) if exists => return None,
            (_, Action::Remove) if !exists => return None,
            (Some(protected), _) => protected.into(),
            (None, Action::MakeFolder) => parent.map(|_| path.join(""))?,
            (None, Action::Write | Action::ChangeMode) => parent.map(|_| path.clone())?,
            (None, _) => parent?.into(),
        }))
    }

    pub fn is_writable(&self, path: &Path) -> bool {
        self.protection(&fold_path(path)) == Some(false)
    }

    /// Whether a protected file is the configuration of the repository, a worktree or a submodule,
    /// and no rule of the user's protects the folder that holds it.
    fn is_git_config(&self, folded: &Path) -> bool {
        (folded.ends_with("config") || folded.ends_with("config.worktree"))
            && self.is_protected.get(folded) == Some(&true)
            && self.git_dirs.iter().any(|(dir, _)| folded.starts_with(dir))
            && folded
                .parent()
                .is_some_and(|it| self.protection(it) == Some(false))
    }

    fn refusal_of_change(&self, call: &Call, folded: &Path) -> Option<Verdict> {
        let path = &call.path;
        let is_refused = match &call.action {
            _ if self.protection(folded) == Some(true) => true,
            Action::ChangeMode => path.is_absolute() && self.protection(folded).is_none(),
            Action::MakeOther => self.protected_below(folded).next().is_some(),
            Action::Remove => path.is_symlink() && self.leads_to_protected(path, folded),
            Action::Link { from } => return self.refusal_of_move(from, folded),
            Action::Rename { from, exchanges } => {
                let back = || {
                    self.refusal_of_move(path, &fold_path(from))
                        .filter(|_| *exchanges)
                };
                return self.refusal_of_move(from, folded).or_else(back);
            }
            Action::Read | Action::Write | Action::MakeFolder => false,
        };
        is_refused.then_some(PROTECTED)
    }

    /// Checks giving the file or folder at `from` the name `to`.
    fn refusal_of_move(&self, from: &Path, to: &Path) -> Option<Verdict> {
        let folded = fold_path(from);
        let inside = folded.join("").into_os_string();
        let first_below = self.denied.range(inside.clone()..).next();
        if self.is_denied(from, &folded)
            || first_below.is_some_and(|it| Path::new(it).starts_with(&folded))
        {
            return Some(DENIED);
        }
        let is_above_protected = self.protected_below(to).next().is_some();
        // The kernel refuses a move from outside the writable folders, but the guard may act first.
        let Some(is_protected) = self.protection(&folded) else {
            return Some(Verdict::Fail(libc::EXDEV))
                .filter(|_| self.git_dirs.iter().any(|(dir, _)| to.starts_with(dir)));
        };
        let is_refused = is_protected || self.leads_to_protected(from, &folded);
        (is_refused
            || is_above_protected && (from.is_symlink() || self.leads_to_protected(from, to)))
        .then_some(PROTECTED)
    }

    fn is_denied(&self, path: &Path, folded: &Path) -> bool {
        let is_hard_link = |meta: std::fs::Metadata| {
            meta.nlink() > 1 && self.denied_ids.contains(&(meta.dev(), meta.ino()))
        };
        folded
            .ancestors()
            .any(|it| self.denied.contains(it.as_os_str()))
            || !self.denied_ids.is_empty() && path.symlink_metadata().is_ok_and(is_hard_link)
    }

    /// Says whether a path is protected, or returns `None` outside the writable folders.
    fn protection(&self, folded: &Path) -> Option<bool> {
        let nearest = folded
            .ancestors()
            .find(|it| self.is_protected.contains_key(*it) || self.read_only.contains(*it))?;
        self.is_protected.get(nearest).copied()
    }

    fn protected_below<'a>(&'a self, folded: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let later = self
            .is_protected
            .range::<Path, _>((Excluded(folded), Unbounded));
        let below = later.take_while(move |(path, _)| path.starts_with(folded));
        below.filter_map(|(path, is_protected)| is_protected.then_some(path))
    }

    /// Whether `folder` holds something that is protected when the folder has the folded `name`.
    fn leads_to_protected(&self, folder: &Path, name: &Path) -> bool {
        let is_above_protected = self.protected_below(name).next().is_some();
        let entries = is_above_protected.then(|| folder.read_dir().ok()).flatten();
        entries.into_iter().flatten().flatten().any(|entry| {
            let name = name.join(fold_path(entry.file_name().as_ref()));
            let redirects =
                entry.path().is_symlink() && self.protected_below(&name).next().is_some();
            redirects
                || self.is_protected.get(&name) == Some(&true)
                || self.leads_to_protected(&entry.path(), &name)
        })
    }
}
