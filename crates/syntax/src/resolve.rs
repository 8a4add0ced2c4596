//! The tools with which each language's resolver turns imports into files.
//!
//! Invariant: an import that the language's rules do not lead to one place is `Unresolved`. A
//! resolver never guesses, and learns of the project only through [`Files`], which records its reads.

use std::any::{Any, TypeId};
use std::cell::{OnceCell, RefCell};
use std::iter::successors;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use vfs::{RelPath, View};
use xxhash_rust::xxh3::xxh3_64;

use crate::declarations::{DeclarationRules, Declarations};
use crate::import::Import;
use crate::outline::Outline;
use crate::reads::{Fact, Reads, Recorder};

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

    /// Resolves a path under a search path that is not known. One file that ends so is the answer,
    /// several are a doubt, and with none the import is of the outside `package`.
    pub fn by_ending(candidates: &[&RelPath], package: &str) -> Self {
        match candidates {
            [] => Self::External(package.to_owned()),
            [only] => Self::Files(vec![(*only).clone()]),
            _ => Self::Unresolved,
        }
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
    /// Returns an index that is no older than `view`.
    fn declarations(&self, rules: &DeclarationRules, view: &View) -> Arc<Declarations>;
}

/// Works as [`Sources`] does, and records each read.
pub(crate) struct Recorded<'a> {
    inner: &'a dyn Sources,
    recorder: Recorder,
}

impl<'a> Recorded<'a> {
    pub fn root(&self) -> &'a Path {
        self.inner.root()
    }

    pub fn text(&self, path: &RelPath) -> Option<Arc<str>> {
        self.recorder.note(Fact::Content(path));
        self.inner.text(path)
    }

    pub fn imports(&self, path: &RelPath) -> Arc<Vec<Import>> {
        self.recorder.note(Fact::Imports(path));
        self.inner.imports(path)
    }

    pub fn outline(&self, path: &RelPath) -> Arc<Outline> {
        self.recorder.note(Fact::Content(path));
        self.inner.outline(path)
    }

    /// The caller must learn no more from the view than `fact`.
    fn view_for(&self, fact: Fact) -> &'a View {
        self.recorder.note(fact);
        self.inner.view()
    }
}

type Memo = (Rc<dyn Any>, Arc<Reads>);
type ByName<'a> = HashMap<&'a [u8], Vec<&'a RelPath>>;

/// The file set of one request, with whatever the resolvers have worked out during that request.
pub(crate) struct Files<'a> {
    pub sources: Recorded<'a>,
    /// Holds each file with the hash of its name, ordered by that hash and then by path.
    by_name: OnceCell<Vec<(u64, &'a RelPath)>>,
    /// Holds one file of each extension from each folder, under the folder's name.
    by_folder: OnceCell<ByName<'a>>,
    memos: RefCell<HashMap<(TypeId, RelPath), Memo>>,
    declarations: RefCell<HashMap<&'static [&'static str], Arc<Declarations>>>,
}

impl<'a> Files<'a> {
    pub fn new(sources: &'a dyn Sources) -> Self {
        Self {
            sources: Recorded {
                inner: sources,
                recorder: Recorder::default(),
            },
            by_name: OnceCell::new(),
            by_folder: OnceCell::new(),
            memos: RefCell::default(),
            declarations: RefCell::default(),
        }
    }

    /// Returns the result of `compute`, with all that it has read of the project.
    pub fn record<T>(&self, compute: impl FnOnce() -> T) -> (T, Reads) {
        self.sources.recorder.record(compute)
    }

    /// Computes a value at most once for each pair of a type and a path.
    pub fn memo<T: 'static>(&self, path: &RelPath, compute: impl FnOnce() -> T) -> Rc<T> {
        let key = (TypeId::of::<T>(), path.clone());
        let known = self.memos.borrow().get(&key).cloned();
        let known = known.and_then(|(value, reads)| Some((value.downcast().ok()?, reads)));
        let (value, reads) = known.unwrap_or_else(|| {
            let (value, reads) = self.record(compute);
            let (value, reads) = (Rc::new(value), Arc::new(reads));
            let memo: Memo = (value.clone(), reads.clone());
            self.memos.borrow_mut().insert(key, memo);
            (value, reads)
        });
        self.sources.recorder.share(&reads);
        value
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
        let file = join(folder, path)?;
        let view = self.sources.view_for(Fact::FilesNamed(file.file_name()));
        view.get(&file).is_some().then_some(file)
    }

    /// Returns the first of `paths` that [`Files::find`] finds.
    pub fn find_first(&self, folder: &RelPath, paths: &[impl AsRef<str>]) -> Option<RelPath> {
        paths.iter().find_map(|it| self.find(folder, it.as_ref()))
    }

    pub fn under(&self, folder: &RelPath) -> impl Iterator<Item = &'a RelPath> + use<'a> {
        let view = self.sources.view_for(Fact::Listing(folder));
        view.files_under(folder).map(|(path, _)| path)
    }

    /// Returns the files directly in `folder` whose names end with `suffix`.
    pub fn inside(&self, folder: &RelPath, suffix: &str) -> Vec<RelPath> {
        let matches = |file: &&RelPath| {
            file.as_bytes().ends_with(suffix.as_bytes()) && file.parent() == *folder
        };
        let view = (self.sources).view_for(Fact::FoldersNamed(folder.file_name()));
        let below = view.files_under(folder).map(|(path, _)| path);
        below.filter(matches).cloned().collect()
    }

    /// Returns the files whose paths end with the components of `path`.
    pub fn ending_with(&self, path: &str) -> Vec<&'a RelPath> {
        let name = path.rsplit('/').next().unwrap_or(path).as_bytes();
        let view = self.sources.view_for(Fact::FilesNamed(name));
        let by_name = self.by_name.get_or_init(|| {
            let hashed = view.files().map(|(it, _)| (xxh3_64(it.file_name()), it));
            let mut all = Vec::from_iter(hashed);
            all.sort_by_key(|it| it.0);
            all
        });
        let hash = xxh3_64(name);
        let from_first = by_name[by_name.partition_point(|it| it.0 < hash)..].iter();
        let named = from_first.map_while(|it| (it.0 == hash).then_some(it.1));
        named.filter(|it| it.as_path().ends_with(path)).collect()
    }

    /// Returns the files that may declare `name`, and that pass a test of their namespaces.
    pub fn declaring(
        &self,
        rules: &DeclarationRules,
        name: &str,
        is_wanted: impl Fn(&RelPath, &[String]) -> bool,
    ) -> Vec<RelPath> {
        let (view, index) = (
            self.sources.view_for(Fact::Declares(name)),
            self.index(rules),
        );
        let found =
            (index.with(name)).filter(|it| view.get(it.0).is_some() && is_wanted(it.0, it.1));
        let found = Vec::from_iter(found.map(|it| it.0.clone()));
        (found.iter()).for_each(|it| self.sources.recorder.note(Fact::Content(it)));
        found
    }

    pub fn has_namespace(&self, rules: &DeclarationRules, namespace: &str) -> bool {
        let (view, index) = (self.sources.inner.view(), self.index(rules));
        let is_member = |(file, namespaces): &(&RelPath, &[String])| {
            view.get(file).is_some() && namespaces.iter().any(|it| it == namespace)
        };
        // While one file is in it, the others do not matter.
        let member = index.with(namespace).find(is_member).map(|it| it.0);
        (self.sources.recorder).note(member.map_or(Fact::Declares(namespace), Fact::Content));
        member.is_some()
    }

    fn index(&self, rules: &DeclarationRules) -> Arc<Declarations> {
        let (sources, mut all) = (self.sources.inner, self.declarations.borrow_mut());
        let load = || sources.declarations(rules, sources.view());
        all.entry(rules.endings).or_insert_with(load).clone()
    }

    /// Returns whether a folder whose path ends with `path` has a file with `extension`, as `.go`.
    pub fn has_folder_ending_with(&self, path: &str, extension: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path).as_bytes();
        let view = self.sources.view_for(Fact::FoldersNamed(name));
        let by_folder = self.by_folder.get_or_init(|| {
            let (mut all, mut seen) = (ByName::default(), HashSet::default());
            for (file, _) in view.files() {
                if seen.insert((file.as_path().parent(), file.as_path().extension())) {
                    let folder = file.as_bytes().rsplit(|&byte| byte == b'/').nth(1);
                    all.entry(folder.unwrap_or_default())
                        .or_default()
                        .push(file);
                }
            }
            all
        });
        by_folder.get(name).into_iter().flatten().any(|file| {
            file.as_bytes().ends_with(extension.as_bytes())
                && file.parent().as_path().ends_with(path)
        })
    }
}

/// Follows `path` from `folder`. Returns `None` if that leaves the root.
pub(crate) fn join(folder: &RelPath, path: &str) -> Option<RelPath> {
    if path.starts_with('/') {
        return None;
    }
    let mut joined = Vec::with_capacity(folder.as_bytes().len() + 1 + path.len());
    joined.extend_from_slice(folder.as_bytes());
    for step in path.as_bytes().split(|&byte| byte == b'/') {
        match step {
            b"" | b"." => {}
            b".." if joined.is_empty() => return None,
            b".." => joined.truncate(memchr::memrchr(b'/', &joined).unwrap_or(0)),
            name => {
                joined.extend((!joined.is_empty()).then_some(b'/'));
                joined.extend_from_slice(name);
            }
        }
    }
    Some(RelPath::from_bytes(joined))
}

/// Returns the folder of `file`, then each folder above it, up to the root.
pub(crate) fn folders_above(file: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    let parent = |folder: &RelPath| (!folder.is_root()).then(|| folder.parent());
    successors(Some(file.parent()), parent)
}

/// Returns the `page` of `asm/page.h`.
pub(crate) fn stem(path: &str) -> &str {
    // Searching for a byte in so short a text is several times quicker than for a `char`.
    let name = &path[path
        .bytes()
        .rposition(|it| it == b'/')
        .map_or(0, |at| at + 1)..];
    let Some(start) = name.bytes().position(|it| it != b'.') else {
        return name;
    };
    let rest = &name[start..];
    &rest[..rest.bytes().position(|it| it == b'.').unwrap_or(rest.len())]
}
