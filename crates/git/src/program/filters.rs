//! Turns off the filters that an untrusted repository defines. The user's own stay on.
//!
//! A submodule is never trusted, because a sandboxed command can create one.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::run::git;
use crate::backend::Caller;
use crate::error::Result;
use crate::layout::Layout;
use crate::probe;

#[derive(Default)]
pub struct Filters {
    /// The configuration that turns the untrusted filters off.
    pub overrides: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The names of those filters.
    pub skipped: Vec<String>,
}

impl Filters {
    /// Finds the untrusted filters. Set `submodules` for a command that looks into submodules,
    /// since each has its own configuration.
    pub fn read(caller: &Caller<'_>, submodules: bool) -> Result<Self> {
        let trusted = (caller.trusted)();
        if trusted && !submodules {
            return Ok(Self::default());
        }
        // The scopes come in order: the user's, then the repository's, then each submodule's.
        let mut allowed: BTreeMap<Vec<u8>, Vec<u8>> = BTreeMap::new();
        let (mut overrides, mut skipped) = (BTreeMap::new(), BTreeSet::new());
        let mut seen = BTreeSet::new();
        let mut pending = vec![caller.layout.clone()];
        while let Some(layout) = &pending.pop() {
            let current = Caller { layout, ..*caller };
            let query = git(&current, r"config -z --show-scope --get-regexp ^filter\.");
            let listing = query.allow_exit_code_1().run()?;
            for [scope, setting] in Vec::from_iter(listing.split_str("\0")).as_chunks().0 {
                let (key, value) = setting.split_once_str("\n").unwrap_or((setting, b""));
                let Some(name) = probe::filter_name(key) else {
                    continue;
                };
                let is_users = matches!(*scope, b"system" | b"global" | b"command");
                if layout == caller.layout && (trusted || is_users) {
                    allowed.insert(key.to_vec(), value.to_vec());
                } else if !is_users && allowed.get(key).is_none_or(|known| known != value) {
                    overrides.insert(key.to_vec(), allowed.get(key).cloned().unwrap_or_default());
                    overrides.insert([b"filter.", name, b".required"].concat(), b"false".to_vec());
                    skipped.insert(name.to_str_lossy().into_owned());
                }
            }
            if submodules && seen.insert(layout.top.canonicalize().ok()) {
                let entries = git(&current, "ls-files --stage -z").run()?;
                pending.extend(entries.split_str("\0").filter_map(|entry| {
                    let (_, path) = entry.strip_prefix(b"160000 ")?.split_once_str("\t")?;
                    Layout::at(&layout.on_disk(path))
                }));
            }
        }
        let skipped = Vec::from_iter(skipped);
        Ok(Self { overrides, skipped })
    }
}
