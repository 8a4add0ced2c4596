//! Turns off the filters that an untrusted repository defines. The user's own stay on.
//!
//! Trust never covers a submodule: a sandboxed command can make one, with any configuration.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::Program;
use crate::layout::Layout;
use crate::{Result, probe};

#[derive(Clone, Default)]
pub struct Filters {
    /// Keys and values that override the repository's.
    pub overrides: BTreeMap<Vec<u8>, Vec<u8>>,
    pub skipped: Vec<String>,
}

impl Program<'_> {
    /// Pass `submodules` for a command that looks into them, since each has its own configuration.
    pub(super) fn filters(&self, submodules: bool) -> Result<Filters> {
        let mut filters = Filters::default();
        let trusted = (self.caller.trusted)();
        if trusted && !submodules {
            return Ok(filters);
        }
        // Scopes come in order: the user's, then the repository's, then each submodule's.
        let mut allowed: BTreeMap<Vec<u8>, Vec<u8>> = BTreeMap::new();
        let mut skipped = BTreeSet::new();
        let mut seen = BTreeSet::new();
        let mut pending = vec![self.layout.clone()];
        while let Some(layout) = pending.pop() {
            let program = Program {
                layout: &layout,
                caller: self.caller,
            };
            let listing = program
                .git(["config", "-z", "--show-scope", "--get-regexp", r"^filter\."])
                .may_find_nothing()
                .run()?;
            let fields: Vec<_> = listing.split_str("\0").collect();

            for [scope, setting] in fields.as_chunks().0 {
                let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b""));
                let Some(name) = probe::filter_name(key) else {
                    continue;
                };
                let is_users = matches!(*scope, b"system" | b"global" | b"command");
                if layout == *self.layout && (trusted || is_users) {
                    allowed.insert(key.to_vec(), value.to_vec());
                } else if !is_users && allowed.get(key).is_none_or(|known| known != value) {
                    filters
                        .overrides
                        .insert(key.to_vec(), allowed.get(key).cloned().unwrap_or_default());
                    filters
                        .overrides
                        .insert([b"filter.", name, b".required"].concat(), b"false".to_vec());
                    skipped.insert(name.to_str_lossy().into_owned());
                }
            }
            if submodules && seen.insert(layout.top.canonicalize().ok()) {
                let entries = program.git(["ls-files", "--stage", "-z"]).run()?;
                let links = entries
                    .split_str("\0")
                    .filter(|entry| entry.starts_with(b"160000 "));
                pending.extend(links.filter_map(|entry| {
                    Layout::at(&layout.on_disk(entry.split_once_str("\t")?.1))
                }));
            }
        }
        filters.skipped = skipped.into_iter().collect();
        Ok(filters)
    }
}
