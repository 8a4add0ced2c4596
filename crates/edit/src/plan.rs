//! The files that a call touches, held in memory until all of the call is known to apply.
//!
//! Every path enters through this module, which checks it against the policy.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use policy::{EditProtection, fold_path};
use vfs::{Location, RelPath, Vfs};

use crate::draft::Draft;
use crate::limits::{MAX_FILES, check_call_size, check_size};
use crate::store::{Change, Node, RootFolder, bytes_of};
use crate::{Error, Result};

/// An index into the plan's drafts.
pub(crate) type FileId = usize;

pub(crate) struct Plan<'a> {
    vfs: &'a Vfs,
    root: &'a RootFolder,
    protected: EditProtection,
    drafts: Vec<Draft>,
    by_path: HashMap<RelPath, FileId>,
    /// Where case is ignored, this has the drafts of entries that do not exist, by folded path.
    absent: HashMap<PathBuf, FileId>,
    /// These drafts give another's entry a new spelling, so the disk does not show them as absent.
    respellings: HashSet<FileId>,
    loaded_bytes: u64,
}

impl<'a> Plan<'a> {
    pub fn new(vfs: &'a Vfs, root: &'a RootFolder) -> Self {
        Plan {
            vfs,
            root,
            protected: vfs.policy().edit_protection(),
            drafts: Vec::new(),
            by_path: HashMap::new(),
            absent: HashMap::new(),
            respellings: HashSet::new(),
            loaded_bytes: 0,
        }
    }

    /// Returns the caller's name for a path that starts at the root.
    pub fn name_from_root(&self, path: &str) -> String {
        match self.vfs.naming().folder.is_root() {
            true => path.to_owned(),
            false => self.vfs.show(&RelPath::parse(path)).to_string(),
        }
    }

    pub fn draft(&mut self, file: FileId) -> &mut Draft {
        &mut self.drafts[file]
    }

    /// Loads the file that `path` leads to. Symbolic links are followed, and all the hard links of
    /// one file share a draft.
    pub fn content(&mut self, path: &str) -> Result<FileId> {
        let location = self.vfs.resolve(path)?;
        // A link that this call has deleted or replaced no longer leads anywhere.
        let entry = self.relative(&self.entry_of(&location)?)?;
        let is_link = self.relative(&location).ok().as_ref() != Some(&entry);
        let file = match self.by_path.get(&entry).filter(|_| is_link) {
            Some(&file) if self.drafts[file].change.before != self.drafts[file].change.after => {
                file
            }
            _ => self.load(location)?,
        };
        // What is written after a deletion gets the caller's spelling.
        let Change { before, after, .. } = &self.drafts[file].change;
        if before.is_some() && after.is_none() && !is_link {
            return Ok(self.respell(file, path));
        }
        let in_place = |draft: &Draft| {
            draft
                .shared_inode
                .filter(|_| draft.exists() && draft.change.moved_from.is_none())
        };
        let Some(inode) = in_place(&self.drafts[file]) else {
            return Ok(file);
        };
        let edited_twin = self
            .drafts
            .iter()
            .position(|draft| in_place(draft) == Some(inode) && draft.text.is_some());
        Ok(edited_twin.unwrap_or(file))
    }

    pub fn content_draft(&mut self, path: &str) -> Result<&mut Draft> {
        self.content(path).map(|file| self.draft(file))
    }

    /// Loads the folder entry that `path` names, without following a final symbolic link.
    pub fn entry(&mut self, path: &str) -> Result<FileId> {
        let location = self.entry_of(&self.vfs.resolve(path)?)?;
        self.load(location)
    }

    fn entry_of(&self, location: &Location) -> Result<Location> {
        let named = self.vfs.root().join(location.path.as_path());
        let real = match (named.is_symlink(), named.parent(), named.file_name()) {
            (true, Some(parent), Some(name)) => parent
                .canonicalize()
                .map_err(Error::io("read", &location.path))?
                .join(name),
            _ => location.real.clone(),
        };
        Ok(Location {
            path: location.path.clone(),
            real,
        })
    }

    fn relative(&self, location: &Location) -> Result<RelPath> {
        match location.real.strip_prefix(self.vfs.root()) {
            Ok(relative) => Ok(RelPath::from_path(relative)),
            Err(_) => Err(Error::OutsideRoot(location.path.clone())),
        }
    }

    pub fn load(&mut self, location: Location) -> Result<FileId> {
        let real = self.relative(&location)?;
        if self.vfs.is_too_broad() {
            let reason = "the root is `/` or a home folder; start in a project";
            return Err(Error::Protected(location.path, reason.into()));
        }
        for path in [&location.path, &real] {
            let denied = self
                .vfs
                .is_denied(path)
                .then(|| "it is on the deny list".into());
            if let Some(reason) = self.protected.reason(path.as_path()).or(denied) {
                return Err(Error::Protected(location.path.clone(), reason));
            }
        }
        if let Some(&file) = self.by_path.get(&real) {
            return Ok(file);
        }
        if self.drafts.len() == MAX_FILES {
            let problem = format!("one call may touch {MAX_FILES} files; split it");
            return Err(Error::TooLarge(problem.into()));
        }
        let (node, shared_inode) = self.root.read_with_inode(&real)?;
        if node.is_none() && self.vfs.ignores_case() {
            let next = self.drafts.len();
            let file = *self.absent.entry(fold_path(real.as_path())).or_insert(next);
            if file != next {
                return Ok(file);
            }
        }
        self.loaded_bytes += bytes_of(&node).len() as u64;
        check_call_size(self.loaded_bytes)?;
        self.by_path.insert(real.clone(), self.drafts.len());
        Ok(self.add_draft(location, real, node, shared_inode))
    }

    /// Loads a path of a transaction's record. It counts as absent if only another spelling exists.
    pub fn load_recorded(&mut self, path: &RelPath) -> Result<FileId> {
        let real = self.vfs.root().join(path.as_path());
        let is_misspelt = self.vfs.is_misspelt(&real);
        let path = path.clone();
        let file = self.load(Location { path, real })?;
        if is_misspelt {
            let draft = &mut self.drafts[file];
            (draft.change.before, draft.shared_inode) = (None, None);
            draft.put(None);
        }
        Ok(file)
    }

    /// Returns the draft for `file`'s entry under the spelling that `path` ends in. Every later use
    /// of the entry gets that draft.
    fn respell(&mut self, file: FileId, path: &str) -> FileId {
        let (named, draft) = (RelPath::parse(path), &self.drafts[file]);
        let Some(name) = named.as_path().file_name() else {
            return file;
        };
        let renamed = |path: &RelPath| RelPath::from_path(&path.as_path().with_file_name(name));
        let (old, new) = (&draft.change.path, renamed(&draft.change.path));
        if *old == new || fold_path(old.as_path()) != fold_path(new.as_path()) {
            return file;
        }
        let location = Location {
            path: renamed(&draft.location.path),
            real: draft.location.real.with_file_name(name),
        };
        let known = self.drafts.iter().position(|it| it.change.path == new);
        let respelt = known.unwrap_or_else(|| {
            self.respellings.insert(self.drafts.len());
            self.add_draft(location, new, None, None)
        });
        let uses = self.by_path.values_mut().chain(self.absent.values_mut());
        uses.filter(|it| **it == file).for_each(|it| *it = respelt);
        respelt
    }

    fn add_draft(
        &mut self,
        location: Location,
        real: RelPath,
        node: Option<Node>,
        shared_inode: Option<(u64, u64)>,
    ) -> FileId {
        let change = Change {
            path: real,
            after: node.clone(),
            before: node,
            moved_from: None,
            in_place: false,
        };
        self.drafts.push(Draft {
            location,
            change,
            text: None,
            shared_inode,
            masker: self.vfs.policy().masker.clone(),
        });
        self.drafts.len() - 1
    }

    pub fn existing_entry(&mut self, path: &str) -> Result<FileId> {
        let file = self.entry(path)?;
        match &self.drafts[file] {
            draft if draft.exists() => Ok(file),
            draft => Err(Error::Missing(draft.path().clone())),
        }
    }

    pub fn vacant_entry(&mut self, path: &str) -> Result<FileId> {
        let file = self.entry(path)?;
        match &self.drafts[file] {
            draft if draft.exists() => Err(Error::Exists(draft.path().clone())),
            _ => Ok(self.respell(file, path)),
        }
    }

    pub fn delete(&mut self, path: &str) -> Result<()> {
        let file = self.existing_entry(path)?;
        self.drafts[file].put(None);
        Ok(())
    }

    pub fn rename(&mut self, from: &str, to: &str) -> Result<()> {
        let source = self.existing_entry(from)?;
        let target = match self.entry(to)? == source {
            true => self.respell(source, to),
            false => self.vacant_entry(to)?,
        };
        if target == source {
            return check_same_folders(self.drafts[source].path(), from, to);
        }
        let source = &mut self.drafts[source];
        let change = &mut source.change;
        let original = change.before.is_some().then(|| change.path.clone());
        let origin = change.moved_from.take().or(original);
        let (node, text) = (change.after.take(), source.text.take());
        let target = &mut self.drafts[target];
        target.put(node);
        target.text = text;
        target.change.moved_from = origin.filter(|origin| *origin != target.change.path);
        Ok(())
    }

    /// Returns the draft that has the content which `file` had before the call, if that has moved.
    pub fn moved(&self, file: FileId) -> FileId {
        let path = Some(&self.drafts[file].change.path);
        let mut drafts = self.drafts.iter();
        (drafts.position(|it| it.change.moved_from.as_ref() == path)).unwrap_or(file)
    }

    /// Returns whether every file that was loaded is still the same on disk.
    pub fn is_current(&self) -> bool {
        self.drafts.iter().enumerate().all(|(file, draft)| {
            let now = self.root.read(&draft.change.path);
            self.respellings.contains(&file) || now.is_ok_and(|now| now == draft.change.before)
        })
    }

    pub fn take_drafts(&mut self) -> Vec<Draft> {
        std::mem::take(&mut self.drafts)
    }

    /// Encodes every text, and decides how each file will be written.
    pub fn finish(&mut self) -> Result<()> {
        let mut total = 0;
        for draft in &mut self.drafts {
            draft.flush()?;
            check_runs_no_code(&self.protected, draft)?;
            check_writable(draft)?;
            let size = bytes_of(&draft.change.after).len() as u64;
            check_size(draft.path(), size)?;
            total += size;
            check_call_size(total)?;
            let stays_a_file = draft.change.after.as_ref().is_some_and(Node::is_file);
            draft.change.in_place =
                draft.shared_inode.is_some() && stays_a_file && draft.change.moved_from.is_none();
        }
        Ok(())
    }
}

/// Refuses a move of a file onto itself that was meant to respell a folder above it.
fn check_same_folders(path: &RelPath, from: &str, to: &str) -> Result<()> {
    let [from, to] = [from, to].map(RelPath::parse);
    let (from, to) = (from.as_path(), to.as_path());
    if from != to && fold_path(from) == fold_path(to) {
        let rest = " is there already, since this filesystem ignores case. To change the case of a folder, run `mv` on the folder";
        return Err(Error::bad_request("", path, rest));
    }
    Ok(())
}

/// Refuses to change or remove the content of a read-only file, though a rename could replace it.
fn check_writable(draft: &Draft) -> Result<()> {
    let Change { before, after, .. } = &draft.change;
    match before {
        Some(Node::File {
            mode: Some(mode),
            bytes,
        }) if mode & 0o222 == 0 && after.as_ref().is_none_or(|it| it.bytes() != &bytes[..]) => {
            let reason = format!(
                "it is read-only (mode {:04o}). If it is meant to change, run chmod u+w on it first",
                mode & 0o7777
            );
            Err(Error::Protected(draft.path().clone(), reason))
        }
        _ => Ok(()),
    }
}

/// Refuses a change to an agent's skill, subagent or command that runs code, before or after it.
fn check_runs_no_code(protected: &EditProtection, draft: &Draft) -> Result<()> {
    let Change {
        path,
        before,
        after,
        ..
    } = &draft.change;
    for node in [before, after]
        .into_iter()
        .flatten()
        .filter(|_| before != after)
    {
        // A link may lead to anything, so it is judged like a file that is not text.
        let content = if node.is_file() { node.bytes() } else { b"\0" };
        let mut names = [draft.path(), path].into_iter();
        if let Some(reason) =
            names.find_map(|name| protected.reason_for_content(name.as_path(), content))
        {
            return Err(Error::Protected(draft.path().clone(), reason));
        }
    }
    Ok(())
}
