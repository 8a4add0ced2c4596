//! The files that a `path` and a `glob` select.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::view::below;
use crate::walk::{self, Gap, IgnoreRules, Walk, Walked};
use crate::{Cursor, Error, Globs, Location, RelPath, Result, Stamp, Vfs, View};

/// A folder that lists only these is otherwise ignored, or empty.
const PLACEHOLDERS: [&[u8]; 3] = [b".gitignore", b".gitkeep", b".keep"];

/// What lies in a scope's folder and may hold selected files, but was not entered.
#[derive(Debug, Default)]
pub struct Unlisted {
    /// The links that lead to selected files.
    pub links: Vec<RelPath>,
    /// Those of them that lead to files which the scope does not have under another name.
    pub links_elsewhere: Vec<RelPath>,
    pub unreadable: Vec<RelPath>,
}

/// Says where a scope's files come from.
pub enum ScopeSource {
    /// The files are those of the file set below this folder.
    Listed(View, RelPath),
    /// The folder is not in the file set, so it was walked for this scope.
    Walked(Vec<(RelPath, Stamp)>),
    /// The caller named this one file.
    Named(Location, Stamp),
}

pub struct Scope {
    pub source: ScopeSource,
    globs: Option<Globs>,
    /// The deny list took out this many files.
    pub denied: usize,
    pub unlisted: Unlisted,
    /// Holds the end of the change log before the files were listed, if the file set was consulted.
    pub cursor: Option<Cursor>,
}

impl Scope {
    /// Selects the files. It calls [`Vfs::sync`] if they may be in the file set.
    pub fn new(vfs: &Vfs, path: Option<&Location>, globs: &[String]) -> Result<Self> {
        let mut scope = Self {
            source: ScopeSource::Walked(Vec::new()),
            globs: None,
            denied: 0,
            unlisted: Unlisted::default(),
            cursor: None,
        };
        let mut folder = RelPath::default();
        if let Some(location) = path {
            let metadata = location.real.metadata();
            let metadata =
                metadata.map_err(|source| Error::io(vfs.show(&location.path), source))?;
            if metadata.is_file() {
                scope.source = ScopeSource::Named(location.clone(), Stamp::of(&metadata));
                return Ok(scope);
            }
            if !metadata.is_dir() {
                return Err(Error::NotAFile {
                    path: vfs.show(&location.path).to_string(),
                    what: "a special file",
                });
            }
            folder = RelPath::within(vfs.root(), &location.real);
        }
        if folder.is_root() || !(folder.is_outside_root() || vfs.is_too_broad()) {
            let view = vfs.sync()?;
            scope.cursor = Some(view.cursor());
            if folder.is_root()
                || !view
                    .files_under(&folder)
                    .all(|(path, _)| is_placeholder(path))
            {
                scope.globs = compile(globs, view.files_under(&folder).map(|(path, _)| path))?;
                let is_selected =
                    |path: &&RelPath| path.is_within(&folder) && scope.passes_globs(path);
                scope.denied = view.denied().filter(is_selected).count();
                let gaps = view
                    .set
                    .gaps
                    .range(below(&folder))
                    .chain(view.set.gaps.get_key_value(&folder));
                let files_at = |target: &RelPath| {
                    let itself = view.set.files.get_key_value(target);
                    Box::new(view.files_under(target).chain(itself).map(|(path, _)| path))
                        as Box<dyn Iterator<Item = _>>
                };
                let globs = scope
                    .globs
                    .as_ref()
                    .map(|it| |path: &RelPath| it.matches(path));
                scope.unlisted = unlisted(vfs, &folder, gaps, files_at, globs);
                scope.source = ScopeSource::Listed(view, folder);
                return Ok(scope);
            }
        }
        scope.walk(vfs, &folder, globs)?;
        Ok(scope)
    }

    /// Selects the files of a folder that is not in the file set.
    fn walk(&mut self, vfs: &Vfs, folder: &RelPath, globs: &[String]) -> Result<()> {
        let deny = vfs.policy().deny_list();
        let top = vfs.root().join(folder.as_path());
        let walk = |rules| {
            Walk {
                root: vfs.root(),
                top: &top,
                deny: deny.clone(),
                rules,
                only: None,
                publisher: None,
            }
            .run(|_| {})
        };
        let project = match folder.is_outside_root() || vfs.is_too_broad() {
            true => worktree::project_of(&top),
            false => vfs.root(),
        };
        let is_ignored = walk::is_ignored(project, &top);
        let mut walked = walk(if is_ignored {
            IgnoreRules::Own
        } else {
            IgnoreRules::All
        })?;
        // A caller that names a folder that ignores itself, such as a virtualenv, wants all of it.
        if walked.files.iter().all(|it| is_placeholder(&it.path)) {
            tracing::debug!("walking {folder} again without ignore rules: they leave no file");
            walked = walk(IgnoreRules::None)?;
        }
        let Walked { files, gaps } = walked;
        let mut files = BTreeMap::from_iter(files.into_iter().map(|it| (it.path, it.stamp)));
        let globs = compile(globs, files.keys())?;
        let passes = |path: &RelPath| {
            globs
                .as_ref()
                .is_none_or(|globs| match folder.is_outside_root() {
                    true => globs.matches(&RelPath::within(&top, path.as_path())),
                    false => globs.matches(path),
                })
        };
        let files_at = |target: &RelPath| {
            let found = files
                .range(below(target))
                .chain(files.get_key_value(target));
            Box::new(found.map(|(path, _)| path)) as Box<dyn Iterator<Item = _>>
        };
        self.unlisted = unlisted(
            vfs,
            folder,
            gaps.iter(),
            files_at,
            globs.is_some().then_some(passes),
        );
        files.retain(|path, _| passes(path));
        let is_credential = folder
            .is_outside_root()
            .then(|| vfs.policy().is_credential());
        let is_credential =
            |path: &RelPath| is_credential.as_ref().is_some_and(|it| it(path.as_path()));
        self.denied = files
            .extract_if(.., |path, _| {
                deny.denies(path.as_path()) || is_credential(path)
            })
            .count();
        self.source = ScopeSource::Walked(files.into_iter().collect());
        Ok(())
    }

    /// Returns whether a file of the file set is in this scope.
    pub fn contains(&self, path: &RelPath) -> bool {
        matches!(&self.source, ScopeSource::Listed(view, folder) if path.is_within(folder) && !view.hides(path))
            && self.passes_globs(path)
    }

    /// Yields the selected files, ordered by path.
    pub fn files(&self) -> Box<dyn Iterator<Item = (&RelPath, &Stamp)> + '_> {
        match &self.source {
            ScopeSource::Listed(view, folder) => Box::new(
                view.files_under(folder)
                    .filter(|(path, _)| self.passes_globs(path))
                    .map(|(path, entry)| (path, &entry.stamp)),
            ),
            ScopeSource::Walked(files) => Box::new(files.iter().map(|(path, stamp)| (path, stamp))),
            ScopeSource::Named(location, stamp) => {
                Box::new(std::iter::once((&location.path, stamp)))
            }
        }
    }

    pub fn passes_globs(&self, path: &RelPath) -> bool {
        self.globs.as_ref().is_none_or(|globs| globs.matches(path))
    }
}

fn is_placeholder(path: &RelPath) -> bool {
    PLACEHOLDERS.contains(&path.file_name())
}

fn compile<'a>(
    globs: &[String],
    paths: impl Iterator<Item = &'a RelPath>,
) -> Result<Option<Globs>> {
    (!globs.is_empty())
        .then(|| Globs::among(globs, paths))
        .transpose()
}

/// Sorts the gaps in `folder`. `files_at` yields the known files at and below a path, and `globs`
/// says whether they select one.
fn unlisted<'a>(
    vfs: &Vfs,
    folder: &RelPath,
    gaps: impl Iterator<Item = (&'a RelPath, &'a Gap)>,
    files_at: impl Fn(&RelPath) -> Box<dyn Iterator<Item = &'a RelPath> + 'a>,
    globs: Option<impl Fn(&RelPath) -> bool>,
) -> Unlisted {
    let passes = |path: &RelPath| globs.as_ref().is_none_or(|passes| passes(path));
    let mut unlisted = Unlisted::default();
    for (path, gap) in gaps {
        let Gap::Link(target) = gap else {
            unlisted.unreadable.push(path.clone());
            continue;
        };
        // This is the usual case, and every search pays for it.
        let is_inside =
            |it: &RelPath| it.is_within(folder) && it.is_outside_root() == folder.is_outside_root();
        if globs.is_none() && target.as_ref().is_some_and(is_inside) {
            unlisted.links.push(path.clone());
            continue;
        }
        let known = target
            .as_ref()
            .filter(|target| files_at(target).next().is_some());
        let (has_selected, leads_elsewhere) = match known {
            Some(target) => {
                let through_link = |file: &RelPath| {
                    let rest = file
                        .as_path()
                        .strip_prefix(target.as_path())
                        .into_iter()
                        .flatten();
                    RelPath::from_path(&path.as_path().iter().chain(rest).collect::<PathBuf>())
                };
                let first = files_at(target).find(|file| passes(&through_link(file)));
                (
                    first.is_some(),
                    first.is_some_and(|file| !target.is_within(folder) || !passes(file)),
                )
            }
            None => {
                let metadata = vfs.root().join(path.as_path()).metadata();
                let exists = metadata.is_ok_and(|it| it.is_dir() || it.is_file() && passes(path));
                (exists, exists)
            }
        };
        unlisted.links.extend(has_selected.then(|| path.clone()));
        unlisted
            .links_elsewhere
            .extend(leads_elsewhere.then(|| path.clone()));
    }
    unlisted
}
