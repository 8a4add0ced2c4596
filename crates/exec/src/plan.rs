//! Turns a [`Profile`] into rules on real paths, which each mechanism then enforces.
//!
//! Invariant: a rule comes after every rule on an ancestor of its path, and overrides those.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Network, Profile};

/// Of two rules on one path, the later in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Access {
    Read,
    /// The folder is writable but cannot be renamed, which would move a protected path beneath it.
    Pin,
    Write,
    /// The folder is an overlay.
    Private,
    Protect,
    Hide,
    Scratch,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Rule {
    // serde refuses a `PathBuf` that is not UTF-8.
    path: OsString,
    pub access: Access,
    /// The access of the nearest rule above this one.
    pub within: Option<Access>,
}

impl Rule {
    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub rules: Vec<Rule>,
    /// The folders of the rules that are [`Access::Private`], in the order of their descriptors.
    pub overlays: Vec<OsString>,
    pub terminals: bool,
}

impl Plan {
    pub fn new(profile: &Profile) -> Self {
        let mut wanted = BTreeMap::<PathBuf, Access>::new();
        let mut want = |paths: &[PathBuf], access: Access| {
            // Most protected paths do not exist, and one look is cheaper than resolving each.
            for path in paths.iter().filter(|it| it.symlink_metadata().is_ok()) {
                // A protected link must not be replaced, nor its target changed.
                let link = (access == Access::Protect).then(|| link_itself(path));
                for real in path.canonicalize().into_iter().chain(link.flatten()) {
                    let slot = wanted.entry(real).or_insert(access);
                    *slot = access.max(*slot);
                }
            }
        };
        want(&profile.read, Access::Read);
        want(&profile.write, Access::Write);
        want(&profile.protect, Access::Protect);
        want(&profile.hide, Access::Hide);
        want(&profile.scratch, Access::Scratch);
        if profile.network == Network::Host {
            want(&["/etc/resolv.conf".into()], Access::Read);
        }
        for overlay in &profile.overlays {
            let slot = wanted
                .entry(overlay.folder.clone())
                .or_insert(Access::Private);
            *slot = Access::Private.max(*slot);
        }
        let pins = pins(&wanted);
        for pin in &pins {
            let slot = wanted.entry(pin.clone()).or_insert(Access::Pin);
            *slot = Access::Pin.max(*slot);
        }

        let mut rules: Vec<Rule> = Vec::new();
        for (path, access) in wanted {
            let above = rules.iter().rfind(|rule| path.starts_with(rule.path()));
            let within = above.map(|rule| rule.access);
            let access = match access {
                Access::Write if is_writable(within) && pins.contains(&path) => Access::Pin,
                other => other,
            };
            if changes_anything(access, within) {
                let path = path.into_os_string();
                rules.push(Rule {
                    path,
                    access,
                    within,
                });
            }
        }
        Self {
            rules,
            overlays: profile
                .overlays
                .iter()
                .map(|it| it.folder.clone().into())
                .collect(),
            terminals: profile.terminals,
        }
    }
}

fn link_itself(path: &Path) -> Option<PathBuf> {
    if !path.is_symlink() {
        return None;
    }
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// Lists the folders between each protected or hidden path and its outermost writable ancestor.
fn pins(wanted: &BTreeMap<PathBuf, Access>) -> Vec<PathBuf> {
    let mut pins = Vec::new();
    for (path, _) in wanted.iter().filter(|(_, kind)| **kind >= Access::Protect) {
        let above: Vec<&Path> = path.ancestors().skip(1).collect();
        let is_granted = |folder: &&Path| wanted.get(*folder) == Some(&Access::Write);
        if let Some(outermost) = above.iter().rposition(is_granted) {
            pins.extend(above[..outermost].iter().map(PathBuf::from));
        }
    }
    pins
}

fn is_writable(within: Option<Access>) -> bool {
    matches!(within, Some(Access::Write | Access::Pin))
}

/// Whether a rule differs from what already holds. Other rules are dropped, because each costs a
/// mount, and a mounted file cannot be replaced.
fn changes_anything(access: Access, within: Option<Access>) -> bool {
    match access {
        Access::Read => matches!(
            within,
            None | Some(Access::Private | Access::Hide | Access::Scratch)
        ),
        Access::Pin | Access::Protect => is_writable(within),
        Access::Private | Access::Hide => within != Some(Access::Hide),
        Access::Write => !is_writable(within),
        Access::Scratch => true,
    }
}
