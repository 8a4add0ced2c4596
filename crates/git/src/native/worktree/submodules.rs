//! Finds the changed submodules: those whose HEAD has moved or whose own status is not empty.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use vfs::watch;

use crate::backend::{Caller, Reader};
use crate::error::Result;
use crate::layout::Layout;
use crate::model::{Entry, Status};
use crate::native::request::Request;
use crate::object::Object;
use crate::paths;
use crate::probe::{self, ConfigEntry};

/// A submodule's repository, kept open between calls. It may need either backend, so the layer
/// that chooses between them implements this trait.
pub trait Submodule: Send {
    fn read(&self, caller: &Caller, watch: watch::Backend, query: StatusQuery) -> Result<Status>;
}

pub type StatusQuery = fn(&dyn Reader) -> Result<Status>;
pub type NewSubmodule = fn() -> Box<dyn Submodule>;

#[derive(Default)]
pub struct Submodules(HashMap<Vec<u8>, Box<dyn Submodule>>);

/// What a comparison found inside the submodules.
#[derive(Default)]
pub struct Inside {
    /// These have edits to tracked files.
    pub dirty: BTreeSet<Vec<u8>>,
    /// These have changes of any kind, or were not checked for them.
    pub unsettled: Vec<Vec<u8>>,
}

impl Submodules {
    /// Adds the changed submodules to `changed`.
    pub fn compare(
        &mut self,
        request: &Request<'_>,
        watch: watch::Backend,
        open: NewSubmodule,
        changed: &mut BTreeMap<Vec<u8>, Option<Object>>,
    ) -> Result<Inside> {
        let Request { caller, index, .. } = request;
        let mut inside = Inside::default();
        self.0
            .retain(|path, _| index.submodules.binary_search(path).is_ok());
        if index.submodules.is_empty() {
            return Ok(inside);
        }
        let config = read_config(request);
        for path in &index.submodules {
            let entry = index.at(path).first().filter(|entry| !entry.assumed_clean);
            let Some(entry) = entry.filter(|_| paths::is_within(path, &caller.layout.prefix))
            else {
                continue;
            };
            let ignore = ignore_setting(&config, path).unwrap_or_default();
            let layout = Layout::at(&caller.layout.on_disk(path));
            if ignore == b"all" {
                changed.remove(path);
                inside.unsettled.extend(layout.map(|_| path.clone()));
                continue;
            }
            let Some(layout) = &layout.filter(|_| !changed.contains_key(path)) else {
                continue;
            };
            let inner = Caller {
                layout,
                vfs: None,
                trusted: &|| false,
                ..**caller
            };
            let watch = match caller.vfs {
                Some(_) => watch,
                None => watch::Backend::None,
            };
            let query: StatusQuery = match ignore {
                b"dirty" => head_only,
                _ => |reader| reader.status(b""),
            };
            let submodule = self.0.entry(path.clone()).or_insert_with(open);
            let Status { head, entries, .. } = submodule.read(&inner, watch, query)?;

            let id = head
                .and_then(|id| id.parse().ok())
                .unwrap_or(entry.object.id);
            let is_dirty = !entries.iter().all(Entry::is_untracked);
            if id != entry.object.id || is_dirty || !entries.is_empty() && ignore != b"untracked" {
                changed.insert(path.clone(), Some(Object { id, ..entry.object }));
                inside.dirty.extend(is_dirty.then(|| path.clone()));
            }
            if !entries.is_empty() || ignore == b"dirty" {
                inside.unsettled.push(path.clone());
            }
        }
        Ok(inside)
    }
}

fn head_only(reader: &dyn Reader) -> Result<Status> {
    Ok(Status {
        head: reader.commit_id("HEAD")?,
        ..Status::default()
    })
}

/// Lists the entries of `.gitmodules`, and then those of the configuration, which override them.
fn read_config(request: &Request<'_>) -> Vec<ConfigEntry> {
    let file = request.caller.layout.top.join(".gitmodules");
    let is_regular = file.symlink_metadata().is_ok_and(|meta| meta.is_file());
    let declared = is_regular.then(|| git2::Config::open(&file).ok()).flatten();
    let entries = declared.iter().flat_map(probe::entries);
    entries.chain(request.settings.submodules.clone()).collect()
}

/// Returns the last `submodule.NAME.ignore` for the submodule at `path`.
fn ignore_setting<'a>(config: &'a [ConfigEntry], path: &[u8]) -> Option<&'a [u8]> {
    let section = config
        .iter()
        .find_map(|(key, value)| key.strip_suffix(b".path").filter(|_| value == path))?;
    let (_, value) = config
        .iter()
        .rfind(|(key, _)| key.strip_suffix(b".ignore") == Some(section))?;
    Some(value)
}
