//! A glob that matches the same paths in memory as its `:(glob)` pathspecs do in git.

use bstr::ByteSlice;
use vfs::RelPath;

use crate::error::{Error, Result};
use crate::paths;

/// Each alternative becomes an argument to git, so their number is limited.
const MAX_ALTERNATIVES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glob {
    /// The patterns with their braces expanded, since git has no braces. They are relative to the
    /// folder that the glob is used in.
    alternatives: Vec<String>,
    excludes: bool,
}

impl Glob {
    /// Follows ripgrep: a glob without a slash matches at any depth, and a leading `!` excludes.
    pub fn new(text: &str) -> Result<Self> {
        let excludes = text.starts_with('!');
        let text = text.strip_prefix('!').unwrap_or(text);
        let is_anchored = text.trim_end_matches('/').contains('/');
        let start = if is_anchored { "" } else { "**/" };
        let end = if text.ends_with('/') { "**" } else { "" };
        let text = text.trim_start_matches('/');
        let mut alternatives = expand(text).ok_or_else(|| {
            Error::BadRequest(format!(
                "the braces of this glob give over {MAX_ALTERNATIVES} alternatives; use fewer, or a `*`"
            ))
        })?;
        // The text also matches literally, so that a deleted `[id].tsx` can be named.
        if text.contains(['[', '{']) {
            alternatives.push(text.replace('[', "\\["));
        }
        for alternative in &mut alternatives {
            *alternative = format!("{start}{alternative}{end}");
        }
        // Excluding a folder excludes everything in it.
        if excludes && end.is_empty() {
            alternatives.extend(Vec::from_iter(
                alternatives.iter().map(|it| format!("{it}/**")),
            ));
        }
        Ok(Self {
            alternatives,
            excludes,
        })
    }

    pub fn matches(&self, folder: &RelPath, path: &RelPath) -> bool {
        paths::strip(path.as_bytes(), folder.as_bytes()).is_some_and(|path| {
            let mode = gix_glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let fits = |glob: &String| gix_glob::wildmatch(glob[..].into(), path.as_bstr(), mode);
            self.alternatives.iter().any(fits) != self.excludes
        })
    }

    /// Returns git's pathspecs for this glob inside `folder`, whose name is taken literally.
    pub(crate) fn pathspecs(&self, folder: &[u8]) -> Vec<Vec<u8>> {
        let mut escaped = Vec::new();
        for &byte in folder {
            escaped.extend(b"*?[\\".contains(&byte).then_some(b'\\'));
            escaped.push(byte);
        }
        let spec =
            |magic: &[u8], glob: &str| [magic, &paths::join(&escaped, glob.as_bytes())].concat();
        let globs = self.alternatives.iter();
        if self.excludes {
            let excluded = globs.map(|glob| spec(b":(glob,exclude)", glob));
            excluded.chain([spec(b":(glob)", "**")]).collect()
        } else {
            globs.map(|glob| spec(b":(glob)", glob)).collect()
        }
    }
}

/// Expands each `{a,b}`, innermost first. Returns `None` if that gives too many alternatives.
fn expand(text: &str) -> Option<Vec<String>> {
    let (mut pending, mut done) = (vec![text.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        if let Some((head, after)) = text.split_once('}')
            && let Some((before, choices)) = head.rsplit_once('{')
        {
            pending.extend(choices.split(',').map(|it| [before, it, after].concat()));
        } else {
            done.push(text);
        }
        if pending.len() + done.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}
