//! The tools with which each language's resolver turns imports into files.
//!
//! Invariant: an import that the language's rules do not lead to one place is `Unresolved`. A
//! resolver never guesses.

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::iter::successors;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use vfs::{RelPath, View};

use crate::import::Import;
use crate::outline::Outline;

/// The place that an import leads to.
pub(crate) enum Resolved {
    /// The list is empty if the import names nothing outside its own file.
    Files(Vec<RelPath>),
    /// A package or header from outside the project.
    External(String),
    Unresolved,
}

impl Resolved {
    pub const NOTHING: Self = Self::Files(Vec::new());

    pub fn file(file: Option<RelPath>) -> Self {
        file.map_or(Self::Unresolved, |file| Self::Files(vec![file]))
    }
}

/// Reads the project for a resolver. A file that is denied or unreadable gives an empty result.
pub(crate) trait Sources {
    fn root(&self) -> &Path;
    fn view(&self) -> &View;
    /// Reads a file, which may be one that git ignores.
    fn text(&self, path: &RelPath) -> Option<Arc<str>>;
    fn imports(&self, path: &RelPath) -> Arc<Vec<Import>>;
    fn outline(&self, path: &RelPath) -> Arc<Outline>;
}

/// The file set of one request, with whatever the resolvers have worked out during that request.
pub(crate) struct Files<'a> {
    pub sources: &'a dyn Sources,
    by_name: OnceCell<HashMap<&'a [u8], Vec<&'a RelPath>>>,
    memos: RefCell<HashMap<(TypeId, RelPath), Rc<dyn Any>>>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a dyn Sources) -> Self {
        Self {
            sources,
            by_name: OnceCell::new(),
            memos: RefCell::default(),
        }
    }

    /// Computes a value at most once for each pair of a type and a path.
    pub fn memo<T: 'static>(&self, path: &RelPath, compute: impl FnOnce() -> T) -> Rc<T> {
        let key = (TypeId::of::<T>(), path.clone());
        let known = self.memos.borrow().get(&key).cloned();
        known.and_then(|it| it.downcast().ok()).unwrap_or_else(|| {
            let value = Rc::new(compute());
            self.memos.borrow_mut().insert(key, value.clone());
            value
        })
    }

    pub fn imports(&self, file: &RelPath) -> Arc<Vec<Import>> {
        Rc::unwrap_or_clone(self.memo(file, || self.sources.imports(file)))
    }

    /// Returns the text of the configuration file `name` in `folder`.
    pub fn manifest(&self, folder: &RelPath, name: &str) -> Option<Arc<str>> {
        let path = join(folder, name)?;
        Rc::unwrap_or_clone(self.memo(&path, || self.sources.text(&path)))
    }

    /// Follows `path` from `folder`, and returns the result if it is a file of the project.
    pub fn find(&self, folder: &RelPath, path: &str) -> Option<RelPath> {
        join(folder, path).filter(|file| self.sources.view().get(file).is_some())
    }

    /// Returns the first of `paths` that [`Files::find`] finds.
    pub fn find_first(&self, folder: &RelPath, paths: &[impl AsRef<str>]) -> Option<RelPath> {
        paths.iter().find_map(|it| self.find(folder, it.as_ref()))
    }

    pub fn under(&self, folder: &RelPath) -> impl Iterator<Item = &'a RelPath> + use<'a> {
        let sources: &'a dyn Sources = self.sources;
        sources.view().files_under(folder).map(|(path, _)| path)
    }

    /// Returns the files directly in `folder` whose names end with `suffix`.
    pub fn inside(&self, folder: &RelPath, suffix: &str) -> Vec<RelPath> {
        let matches = |file: &&RelPath| {
            file.as_bytes().ends_with(suffix.as_bytes()) && file.parent() == *folder
        };
        self.under(folder).filter(matches).cloned().collect()
    }

    /// Returns the files whose paths end with the components of `path`.
    pub fn ending_with(&self, path: &str) -> Vec<&'a RelPath> {
        let all = self.under(&RelPath::default());
        let by_name = (self.by_name).get_or_init(|| all.into_group_map_by(|it| it.file_name()));
        let named = by_name.get(RelPath::from(path).file_name());
        let named = named.into_iter().flatten().copied();
        named.filter(|it| it.as_path().ends_with(path)).collect()
    }
}

/// Follows `path` from `folder`. Returns `None` if that leaves the root.
pub(crate) fn join(folder: &RelPath, path: &str) -> Option<RelPath> {
    if path.starts_with('/') {
        return None;
    }
    let mut parts = Vec::new();
    let steps = folder.as_bytes().split(|&byte| byte == b'/');
    for step in steps.chain(path.split('/').map(str::as_bytes)) {
        match step {
            b"" | b"." => {}
            b".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(RelPath::from_bytes(parts.join(&b'/')))
}

/// Returns the folder of `file`, then each folder above it, up to the root.
pub(crate) fn folders_above(file: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    let parent = |folder: &RelPath| (!folder.is_root()).then(|| folder.parent());
    successors(Some(file.parent()), parent)
}

/// Returns the `page` of `asm/page.h`.
pub(crate) fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    let stem = name.split('.').find(|part| !part.is_empty());
    stem.unwrap_or(name)
}
