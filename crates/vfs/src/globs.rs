//! A caller's globs.

use std::collections::BTreeSet;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Error, RelPath, Result};

/// A compiled glob takes several hundred times its length in memory.
const MAX_GLOB_BYTES: usize = 8192;
const MAX_TOTAL_BYTES: usize = 64 << 10;

/// Matches paths as ripgrep's `--glob` does: in gitignore syntax, from the root, and `!` excludes.
pub struct Globs {
    matcher: Gitignore,
}

impl Globs {
    pub fn new(globs: &[String]) -> Result<Self> {
        check_length(globs)?;
        let bad = |glob: &str, error: ignore::Error| Error::BadGlob {
            glob: glob.to_owned(),
            reason: match error {
                ignore::Error::Glob { err, .. } => err,
                other => other.to_string(),
            },
        };
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for glob in globs {
            let line = glob
                .strip_prefix("./")
                .map_or_else(|| glob.clone(), |rest| format!("/{rest}"));
            builder
                .add_line(None, &line)
                .map_err(|error| bad(glob, error))?;
        }
        let matcher = builder.build();
        let matcher = matcher.map_err(|error| bad(&globs.join(" "), error))?;
        Ok(Self { matcher })
    }

    /// Like [`Globs::new`], but `[id]` is a name, not a class, where one of `paths` has that name.
    pub fn among<'a>(globs: &[String], paths: impl Iterator<Item = &'a RelPath>) -> Result<Self> {
        check_length(globs)?;
        if !globs.iter().any(|glob| glob.contains('[')) {
            return Self::new(globs);
        }
        let has_bracket = |name: &&Path| name.as_os_str().as_encoded_bytes().contains(&b'[');
        let names = paths
            .map(RelPath::as_path)
            .filter(has_bracket)
            .flatten()
            .map(Path::new);
        let names = names.filter(has_bracket).collect();
        Self::new(&Vec::from_iter(
            globs.iter().map(|glob| escape_brackets(glob, &names)),
        ))
    }

    pub fn matches(&self, path: &RelPath) -> bool {
        // To the gitignore matcher, our "include" is "ignore" and our "exclude" is "whitelist".
        let path = path.as_path();
        let own = self.matcher.matched(path, false);
        let in_excluded_folder = || {
            let mut folders = path
                .ancestors()
                .skip(1)
                .filter(|folder| !folder.as_os_str().is_empty());
            self.matcher.num_whitelists() > 0
                && folders.any(|folder| self.matcher.matched(folder, true).is_whitelist())
        };
        (own.is_ignore() || own.is_none() && self.matcher.num_ignores() == 0)
            && !in_excluded_folder()
    }
}

fn check_length(globs: &[String]) -> Result<()> {
    let lengths = globs.iter().map(String::len);
    match lengths.clone().any(|it| it > MAX_GLOB_BYTES) || lengths.sum::<usize>() > MAX_TOTAL_BYTES
    {
        true => Err(Error::GlobTooLong {
            each: MAX_GLOB_BYTES,
            total: MAX_TOTAL_BYTES,
        }),
        false => Ok(()),
    }
}

/// Escapes the brackets of each part of `glob` that, taken literally, matches one of `names`.
fn escape_brackets(glob: &str, names: &BTreeSet<&Path>) -> String {
    let escape = |part: &str| {
        let escaped = part.replace('[', r"\[").replace(']', r"\]");
        let literal = Globs::new(std::slice::from_ref(&escaped))
            .ok()
            .filter(|_| !part.contains('\\'))?;
        names
            .iter()
            .any(|name| literal.matches(&RelPath::from_path(name)))
            .then_some(escaped)
    };
    let (sign, rest) = glob.split_at(usize::from(glob.starts_with('!')));
    let parts = rest.split('/').map(|part| {
        part.contains('[')
            .then(|| escape(part))
            .flatten()
            .unwrap_or(part.to_owned())
    });
    format!("{sign}{}", Vec::from_iter(parts).join("/"))
}
