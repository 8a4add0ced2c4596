//! Revisions and ranges as callers write them, resolved to commit ids before any other use.

use std::path::Path;

use crate::backend::Caller;
use crate::layout::Layout;
use crate::probe::{self, Probe};
use crate::program::Program;
use crate::{Error, Result};

/// What the two backends know about names.
pub trait Names {
    /// The id of the commit that `name` stands for. Trees and blobs do not count:
    /// they have no path to hold against the deny list.
    fn commit_id(&self, name: &str) -> Result<Option<String>>;
    /// Short names of branches and tags.
    fn ref_names(&self) -> Result<Vec<String>>;
    fn merge_bases(&self, a: &str, b: &str) -> Result<Vec<String>>;
}

pub enum Range {
    One(String),
    /// `A..B`
    Between(String, String),
    /// `A...B`, with the merge bases of the two.
    Diverged(String, String, Vec<String>),
}

impl Range {
    pub fn parse(names: &dyn Names, text: &str) -> Result<Self> {
        let side = |name: &str| resolve(names, if name.is_empty() { "HEAD" } else { name });
        // The text of a search by message may hold dots.
        let is_search = text.starts_with(":/") || text.ends_with('}') && text.contains("^{/");
        if is_search {
            Ok(Self::One(side(text)?))
        } else if let Some((a, b)) = text.split_once("...") {
            let (a, b) = (side(a)?, side(b)?);
            let bases = names.merge_bases(&a, &b)?;
            Ok(Self::Diverged(a, b, bases))
        } else if let Some((a, b)) = text.split_once("..") {
            Ok(Self::Between(side(a)?, side(b)?))
        } else if let Some(commit) = text.strip_suffix("^!") {
            Ok(Self::Between(side(&format!("{commit}^"))?, side(commit)?))
        } else {
            Ok(Self::One(side(text)?))
        }
    }

    /// Where a log starts, and the commits whose history it leaves out.
    pub fn into_walk(self) -> (Vec<String>, Vec<String>) {
        match self {
            Self::One(tip) => (vec![tip], Vec::new()),
            Self::Between(a, b) => (vec![b], vec![a]),
            Self::Diverged(a, b, bases) => (vec![a, b], bases),
        }
    }
}

pub fn resolve(names: &dyn Names, rev: &str) -> Result<String> {
    if rev.starts_with('-') || rev.contains(char::is_control) {
        return Err(Error::BadRequest(format!(
            "{rev:?} is not a revision, and git's options are not accepted; give a branch, a tag or a commit id"
        )));
    }
    if let Some(id) = names.commit_id(rev)? {
        return Ok(id);
    }
    let (name, suffix) = rev.split_at(
        rev.find(['~', '^', ':'])
            .or_else(|| rev.find("@{"))
            .unwrap_or(rev.len()),
    );
    if !suffix.is_empty() && !name.is_empty() && names.commit_id(name)?.is_some() {
        return Err(Error::NotFound(format!(
            "`{name}` exists, but `{rev}` names no commit; the log of `{name}` lists its commits"
        )));
    }
    if name == "HEAD" {
        return Err(Error::NotFound("this branch has no commits yet".to_owned()));
    }
    let nearest = nearest(name, names.ref_names()?)
        .into_iter()
        .map(|name| name + suffix)
        .collect();
    Err(Error::UnknownRevision {
        rev: rev.to_owned(),
        nearest,
    })
}

/// Whether `name` is a branch or a tag of the repository that holds `file`. It reads no index.
pub fn is_ref(file: &Path, name: &str) -> bool {
    let Ok(layout) = Layout::discover(file) else {
        return false;
    };
    if Probe::run(&layout).verdict.is_ok() {
        return probe::open(&layout)
            .is_ok_and(|repo| repo.resolve_reference_from_short_name(name).is_ok());
    }
    let caller = Caller {
        vfs: None,
        mount: b"",
        trusted: &|| false,
        cancel: &vfs::Cancel::new(),
    };
    let program = Program {
        layout: &layout,
        caller: &caller,
    };
    matches!(program.commit_id(name), Ok(Some(_)))
}

fn nearest(wanted: &str, names: Vec<String>) -> Vec<String> {
    let wanted = wanted.to_lowercase();
    let likeness =
        |name: &str| strsim::normalized_damerau_levenshtein(&wanted, &name.to_lowercase());
    let mut scored: Vec<_> = names
        .into_iter()
        .chain(["HEAD".to_owned()])
        .map(|name| {
            (
                likeness(&name).max(0.9 * likeness(name.rsplit('/').next().unwrap_or(&name))),
                name,
            )
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    let floor = scored.first().map_or(0.0, |best| best.0 * 0.6);
    scored
        .into_iter()
        .take(3)
        .filter(|(score, _)| *score >= floor)
        .map(|(_, name)| name)
        .collect()
}
