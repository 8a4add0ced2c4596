//! A pattern of paths, which matches here what git's `:(glob)` pathspecs match there.

use bstr::ByteSlice;
use vfs::RelPath;

use crate::{Error, Result, paths};

/// Each alternative is an argument to git.
const MAX_ALTERNATIVES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glob {
    /// Without braces, which git lacks. Relative to the folder that the glob is used in.
    alternatives: Vec<String>,
    excludes: bool,
}

impl Glob {
    /// ripgrep's rules: without a slash it matches at any depth, and a leading `!` excludes.
    pub fn new(text: &str) -> Result<Self> {
        let (excludes, text) = text
            .strip_prefix('!')
            .map_or((false, text), |rest| (true, rest));
        let start = if text.trim_end_matches('/').contains('/') {
            ""
        } else {
            "**/"
        };
        let end = if text.ends_with('/') { "**" } else { "" };
        let text = text.trim_start_matches('/');
        let mut alternatives = expand(text).ok_or_else(|| {
            Error::BadRequest(format!(
                "the braces of this glob give over {MAX_ALTERNATIVES} alternatives; use fewer, or a `*`"
            ))
        })?;
        // A file that is gone, such as `[id].tsx`, is still known by its own name.
        if text.contains(['[', '{']) {
            alternatives.push(text.replace('[', "\\["));
        }
        for alternative in &mut alternatives {
            *alternative = format!("{start}{alternative}{end}");
        }
        // To exclude a folder is to exclude what it holds.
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

    /// `folder` is git's name for it, and is taken literally.
    pub(crate) fn pathspecs(&self, folder: &[u8]) -> Vec<Vec<u8>> {
        let escape = |&byte: &u8| {
            b"*?[\\"
                .contains(&byte)
                .then_some(b'\\')
                .into_iter()
                .chain([byte])
        };
        let escaped: Vec<u8> = folder.iter().flat_map(escape).collect();
        let spec = |magic: &str, glob: &str| {
            [magic.as_bytes(), &paths::join(&escaped, glob.as_bytes())].concat()
        };
        let magic = if self.excludes {
            ":(glob,exclude)"
        } else {
            ":(glob)"
        };
        let listed = self.alternatives.iter().map(|glob| spec(magic, glob));
        listed
            .chain(self.excludes.then(|| spec(":(glob)", "**")))
            .collect()
    }
}

/// Multiplies out `{a,b}`, innermost first. `None` if that gives too many.
fn expand(text: &str) -> Option<Vec<String>> {
    let (mut pending, mut done) = (vec![text.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        let group = text
            .split_once('}')
            .and_then(|(head, after)| Some((head.rsplit_once('{')?, after)));
        match group {
            Some(((before, choices), after)) => pending.extend(
                choices
                    .split(',')
                    .map(|choice| [before, choice, after].concat()),
            ),
            None => done.push(text),
        }
        if pending.len() + done.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}
