//! Checks the paths that a caller names against its policy.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use policy::Policy;

use crate::spelling::Spelling;
use crate::{Error, Naming, RelPath, Result};

/// A path that the caller's policy allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The path as the caller named it, normalised and in its stored spelling.
    pub path: RelPath,
    /// The absolute path, with every link followed. It may lie in a read root, so writers must check.
    pub real: PathBuf,
}

pub(crate) fn resolve(
    policy: &Policy,
    naming: &Naming,
    spelling: &Spelling,
    named: &Path,
) -> Result<Location> {
    let (root, deny) = (policy.root(), policy.deny_list());
    let shown = || naming.shown(root, &RelPath::from_path(named)).to_string();
    if named.as_os_str().as_bytes().contains(&0) {
        return Err(Error::NulInPath(shown()));
    }
    let stored = spelling.stored(root, named);
    let named = stored.as_deref().unwrap_or(named);
    let private = in_private_tmp(policy, named);
    let relative = private
        .as_deref()
        .unwrap_or(named.strip_prefix(root).unwrap_or(named));
    let real =
        policy::follow_links(root.to_owned(), relative).ok_or_else(|| Error::LinkLoop(shown()))?;
    // A link's target has a spelling of its own.
    let real = match names_directly(root, relative, &real) {
        true => real,
        false => spelling.stored(root, &real).unwrap_or(real),
    };
    if deny.is_own_state(&real) {
        return Err(Error::OwnState(shown()));
    }
    let (path, real_path) = if names_directly(root, relative, &real) {
        let path = RelPath::from_path(relative);
        (path.clone(), path)
    } else if policy.may_read(&real) {
        let real_path = RelPath::within(root, &real);
        (
            without_dots(relative).unwrap_or_else(|| real_path.clone()),
            real_path,
        )
    } else {
        return Err(Error::OutsideRoot {
            path: shown(),
            root: root.display().to_string(),
            real,
        });
    };
    if real_path.is_outside_root() && policy.is_credential()(&real) {
        return Err(Error::Credential(shown()));
    }
    let is_denied =
        deny.denies(path.as_path()) || real_path != path && deny.denies(real_path.as_path());
    if is_denied && !real.is_dir() {
        let rule = [&path, &real_path]
            .into_iter()
            .find_map(|it| deny.rule_for(it.as_path()));
        return Err(Error::Denied {
            path: naming.shown(root, &path).to_string(),
            rule: rule.map(str::to_owned),
        });
    }
    Ok(Location { path, real })
}

/// Finds the file that commands see at `named`, if that is one that they wrote to their own `/tmp`.
fn in_private_tmp(policy: &Policy, named: &Path) -> Option<PathBuf> {
    let (folders, rest) = policy
        .temp_folders
        .as_ref()
        .zip(named.strip_prefix("/tmp").ok())?;
    let private = folders.private_tmp.join(without_dots(rest)?.as_path());
    let metadata = private
        .symlink_metadata()
        .ok()
        .filter(|_| !policy.may_read(named))?;
    // An empty file beside one of the machine's own is only a place to mount that one.
    (metadata.len() > 0 || metadata.is_file() && !named.exists()).then_some(private)
}

/// Recognises the usual case, in which no link and no dot lies on the way, by bytes alone.
fn names_directly(root: &Path, relative: &Path, real: &Path) -> bool {
    let below_root = real
        .as_os_str()
        .as_bytes()
        .strip_prefix(root.as_os_str().as_bytes());
    below_root.and_then(|rest| rest.strip_prefix(b"/")) == Some(relative.as_os_str().as_bytes())
}

/// Returns `None` for a path with `..`, which after a link cannot be dropped from the name alone.
fn without_dots(relative: &Path) -> Option<RelPath> {
    let parts = relative
        .components()
        .filter(|part| *part != Component::CurDir);
    let is_plain = parts
        .clone()
        .all(|part| matches!(part, Component::Normal(_)));
    is_plain.then(|| RelPath::from_path(&parts.collect::<PathBuf>()))
}
