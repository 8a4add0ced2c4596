//! The questions that resolvers ask of the file set.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use vfs::RelPath;

use crate::Project;

pub struct Files<'a> {
    pub project: &'a Project<'a>,
    by_name: OnceCell<HashMap<&'a [u8], Vec<&'a RelPath>>>,
    manifests: RefCell<HashMap<RelPath, Option<Rc<str>>>>,
}

impl<'a> Files<'a> {
    pub fn new(project: &'a Project<'a>) -> Self {
        Self {
            project,
            by_name: OnceCell::new(),
            manifests: RefCell::default(),
        }
    }

    /// `path` seen from `folder`, if that is a file of the project.
    pub fn find(&self, folder: &RelPath, path: &str) -> Option<RelPath> {
        join(folder, path).filter(|file| self.project.view.get(file).is_some())
    }

    pub fn under(&self, folder: &RelPath) -> impl Iterator<Item = &'a RelPath> + use<'a> {
        self.project.view.files_under(folder).map(|(path, _)| path)
    }

    /// The files directly in `folder` whose names end with `suffix`.
    pub fn inside(&self, folder: &RelPath, suffix: &str) -> Vec<RelPath> {
        let fits = |file: &&RelPath| {
            file.as_bytes().ends_with(suffix.as_bytes()) && file.parent() == *folder
        };
        self.under(folder).filter(fits).cloned().collect()
    }

    /// The files whose paths end with the components of `path`.
    pub fn ending_with(&self, path: &str) -> Vec<&'a RelPath> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for (file, _) in self.project.view.files() {
                by_name.entry(file.file_name()).or_default().push(file);
            }
            by_name
        });
        let named = by_name
            .get(RelPath::from(path).file_name())
            .into_iter()
            .flatten();
        named
            .copied()
            .filter(|file| file.as_path().ends_with(path))
            .collect()
    }

    /// The text of a configuration file, which may be an ignored one.
    pub fn manifest(&self, folder: &RelPath, name: &str) -> Option<Rc<str>> {
        let mut manifests = self.manifests.borrow_mut();
        let read = |path: &RelPath| self.project.text(path).ok().map(Rc::from);
        manifests
            .entry(join(folder, name)?)
            .or_insert_with_key(read)
            .clone()
    }
}

/// Follows `path` from `folder`. `None` if it leaves the root.
pub fn join(folder: &RelPath, path: &str) -> Option<RelPath> {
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

/// The folder of `file`, then each one above it, up to the root.
pub fn folders_above(file: &RelPath) -> impl Iterator<Item = RelPath> + use<> {
    std::iter::successors(Some(file.parent()), |it| {
        (!it.is_root()).then(|| it.parent())
    })
}

/// The candidate that shares the most folders with `from`, unless two tie.
pub fn closest(candidates: &[&RelPath], from: &RelPath) -> Option<RelPath> {
    let within = |folder: RelPath| -> Vec<_> {
        candidates
            .iter()
            .filter(|candidate| candidate.is_within(&folder))
            .collect()
    };
    match folders_above(from)
        .map(within)
        .find(|found| !found.is_empty())?[..]
    {
        [&only] => Some(only.clone()),
        _ => None,
    }
}
