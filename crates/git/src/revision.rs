//! Resolves the revisions and ranges that callers write to commit ids, before any other use.

use crate::backend::{Comparison, Target};
use crate::error::{Error, Result};
use crate::model::DiffQuery;
use crate::session::Session;

pub enum Range {
    One(String),
    /// The range `A..B`.
    Between(String, String),
    /// The range `A...B`, with the merge bases of the two commits.
    Symmetric(String, String, Vec<String>),
}

impl Range {
    pub fn parse(session: Session<'_>, text: &str) -> Result<Self> {
        let side = |name: &str| resolve(session, if name.is_empty() { "HEAD" } else { name });
        // The text of a search by message may hold dots.
        let is_search = text.starts_with(":/") || text.ends_with('}') && text.contains("^{/");
        if is_search {
            Ok(Self::One(side(text)?))
        } else if let Some((a, b)) = text.split_once("...") {
            let (a, b) = (side(a)?, side(b)?);
            let bases = session.reader.merge_bases(&a, &b)?;
            Ok(Self::Symmetric(a, b, bases))
        } else if let Some((a, b)) = text.split_once("..") {
            Ok(Self::Between(side(a)?, side(b)?))
        } else if let Some(commit) = text.strip_suffix("^!") {
            Ok(Self::Between(side(&format!("{commit}^"))?, side(commit)?))
        } else {
            Ok(Self::One(side(text)?))
        }
    }

    /// Returns the commits at which a log starts, and the commits whose history it leaves out.
    pub fn into_walk(self) -> (Vec<String>, Vec<String>) {
        match self {
            Self::One(tip) => (vec![tip], Vec::new()),
            Self::Between(a, b) => (vec![b], vec![a]),
            Self::Symmetric(a, b, bases) => (vec![a, b], bases),
        }
    }
}

/// Resolves `rev` to a commit id, and refuses a range.
pub fn one_commit(session: Session<'_>, rev: &str) -> Result<String> {
    match Range::parse(session, rev)? {
        Range::One(id) => Ok(id),
        _ => Err(Error::BadRequest(format!(
            "`{rev}` is a range, which only diff and log take; give one commit"
        ))),
    }
}

/// Resolves the two sides that a diff query names.
pub fn comparison(session: Session<'_>, query: &DiffQuery) -> Result<Comparison> {
    let uncommitted = if query.staged {
        Target::Index
    } else {
        Target::Worktree
    };
    let range = query.rev.as_ref().map(|rev| Range::parse(session, rev));
    let (base, target) = match range.transpose()? {
        None => (session.reader.commit_id("HEAD")?, uncommitted),
        Some(Range::One(base)) => (Some(base), uncommitted),
        Some(_) if query.staged => {
            let message = "a range compares two commits, so drop `staged`";
            return Err(Error::BadRequest(message.to_owned()));
        }
        Some(Range::Between(old, new)) => (Some(old), Target::Commit(new)),
        Some(Range::Symmetric(_, _, bases)) if bases.is_empty() => {
            return Err(Error::NotFound(format!(
                "the two commits have no common ancestor{}; compare them with A..B",
                in_shallow_clone(session)
            )));
        }
        Some(Range::Symmetric(_, new, bases)) => (bases.into_iter().next(), Target::Commit(new)),
    };
    Ok(Comparison { base, target })
}

/// Returns the words that qualify a claim about history, if the clone lacks some.
fn in_shallow_clone(session: Session<'_>) -> &'static str {
    match session.caller.layout.shallow_commits()[..] {
        [] => "",
        _ => " in this shallow clone, which `git fetch --unshallow` completes",
    }
}

fn resolve(session: Session<'_>, rev: &str) -> Result<String> {
    let reader = session.reader;
    if rev.starts_with('-') || rev.contains(char::is_control) {
        return Err(Error::BadRequest(format!(
            "{rev:?} is not a revision, and git's options are not accepted; give a branch, a tag or a commit id"
        )));
    }
    if let Some(id) = reader.commit_id(rev)? {
        return Ok(id);
    }
    let suffix_start = rev.find(['~', '^', ':']).or_else(|| rev.find("@{"));
    let (name, suffix) = rev.split_at(suffix_start.unwrap_or(rev.len()));
    if !suffix.is_empty() && !name.is_empty() && reader.commit_id(name)?.is_some() {
        return Err(Error::NotFound(format!(
            "`{name}` exists, but `{rev}` names no commit{}; the log of `{name}` lists its commits",
            in_shallow_clone(session)
        )));
    }
    if name == "HEAD" {
        return Err(Error::NotFound("this branch has no commits yet".to_owned()));
    }
    let nearest = most_similar(name, reader.ref_names()?);
    Err(Error::UnknownRevision {
        rev: rev.to_owned(),
        place: in_shallow_clone(session),
        nearest: nearest.map(|name| name + suffix).collect(),
    })
}

/// Returns up to three of `names` to suggest for a misspelt one, best first.
fn most_similar(wanted: &str, mut names: Vec<String>) -> impl Iterator<Item = String> {
    let wanted = wanted.to_lowercase();
    let similarity =
        |name: &str| strsim::normalized_damerau_levenshtein(&wanted, &name.to_lowercase());
    let score = |name: String| {
        // `origin/topic` is also a good match for `topic`.
        let last_part = name.rsplit('/').next().unwrap_or(&name);
        (similarity(&name).max(0.9 * similarity(last_part)), name)
    };
    names.push("HEAD".to_owned());
    let mut scored: Vec<_> = names.into_iter().map(score).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    let threshold = scored[0].0 * 0.6;
    scored.retain(|(score, _)| *score >= threshold);
    scored.into_iter().take(3).map(|(_, name)| name)
}
