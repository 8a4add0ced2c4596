//! The grammar of targets. A path that exists wins over it.

use std::path::Path;

use vfs::{Location, Vfs};

use crate::text::LineRange;
use crate::{Error, Kind, Result};

/// This is twice the longest path that the kernel takes, which leaves space for a suffix.
const MAX_TARGET_BYTES: usize = 8192;
/// Each `#` in a revision costs a look at the repository.
const MAX_HASHES_IN_REVISION: usize = 4;

#[derive(Debug, PartialEq, Eq)]
pub enum Target {
    /// `a.rs`, `src/`, `a.rs@REV`, `src/@REV`, each with a part or without. It need not exist.
    Path {
        location: Location,
        rev: Option<String>,
        part: Option<Part>,
    },
    /// `#name`
    Definitions(String),
    /// `**/*.toml`
    Glob(String),
    /// `#name@REV`
    DefinitionsAt { name: String, rev: String },
    /// `*.py@REV`
    GlobAt { glob: String, rev: String },
    /// `changes:`
    Changes,
    /// `jobs:`
    Jobs,
    /// `log:JOB`, `log:JOB:10-40`
    Log {
        job: String,
        lines: Option<LineRange>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Lines(LineRange),
    Symbol(String),
}

impl std::fmt::Display for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Lines(lines) => write!(f, ":{lines}"),
            Self::Symbol(name) => write!(f, "#{name}"),
        }
    }
}

/// Parses all that needs no repository. [`Request::target`](crate::Request::target) adds the rest.
pub fn parse_target(vfs: &Vfs, text: &str) -> Result<Target> {
    if text.len() > MAX_TARGET_BYTES {
        return Err(Error::new(
            Kind::TooLarge,
            format!(
                "a target of {} bytes is over the limit of {MAX_TARGET_BYTES}",
                text.len()
            ),
        ));
    }
    let whole = vfs.resolve(text);
    let exists = |location: &Location| location.real.symlink_metadata().is_ok();
    let plain = |location| Target::Path {
        location,
        rev: None,
        part: None,
    };
    if let Some((path, line)) = compilers_place(text).filter(|_| !whole.as_ref().is_ok_and(exists))
        && vfs.resolve(path).is_ok_and(|it| it.real.is_file())
    {
        return parse_target(vfs, &format!("{path}:{line}"));
    }
    if !text.contains(['@', '#', ':', '*', '?', '[', '{']) || whole.as_ref().is_ok_and(exists) {
        return Ok(plain(whole?));
    }
    // `log:7` is a job's log even beside a file named `log`, whose line is `./log:7` or `log:7-7`.
    let job = text
        .strip_prefix("log:")
        .and_then(|rest| rest.split(':').next());
    let names_job = job.is_some_and(|job| job.parse::<u64>().is_ok());
    let splits: Vec<_> = text
        .match_indices(['@', '#', ':'])
        .filter(|(at, _)| *at > 0 && !names_job)
        .map(|(at, _)| text.split_at(at))
        .collect();
    for (path, suffix) in splits.iter().rev() {
        let location = vfs.resolve(path);
        let file = location.as_ref().map_or(vfs.root(), |it| &it.real);
        let suffix = parse_suffix(file, suffix);
        match (location, suffix) {
            (Ok(location), Some(Ok((rev, part))))
                if location.real.is_file()
                    || rev.is_some() && location.real.is_dir() && !path.ends_with('/') =>
            {
                return Ok(Target::Path {
                    location,
                    rev,
                    part,
                });
            }
            (Ok(location), Some(Err(error))) if exists(&location) => return Err(error),
            (Err(error @ vfs::Error::Denied { .. }), Some(_)) => return Err(error.into()),
            _ => {}
        }
    }
    match text {
        "changes:" => return Ok(Target::Changes),
        "jobs:" => return Ok(Target::Jobs),
        _ => {}
    }
    if let Some(rest) = text.strip_prefix("log:") {
        let (job, lines) = rest
            .split_once(':')
            .map_or((rest, None), |(job, lines)| (job, Some(lines)));
        let bad_range =
            || Error::bad_params(format!("{text} is not log:JOB or log:JOB:FIRST-LAST"));
        let lines = lines
            .map(|lines| parse_lines(lines).ok_or_else(bad_range)?)
            .transpose()?;
        return Ok(Target::Log {
            job: job.to_owned(),
            lines,
        });
    }
    if let Some(name) = text.strip_prefix('#').filter(|name| !name.is_empty()) {
        return Ok(Target::Definitions(name.to_owned()));
    }
    // A file that is gone may still have a history, and a missing one is best reported without its suffix.
    let named_file = splits
        .iter()
        .filter(|(path, _)| !path.ends_with('/') && !path.contains('*'));
    match named_file
        .filter_map(|(path, suffix)| {
            Some((
                path,
                parse_suffix(
                    &vfs.root().join(vfs.naming().folder.as_path()).join(path),
                    suffix,
                )?,
            ))
        })
        .next()
    {
        Some((path, suffix)) => suffix.and_then(|(rev, part)| {
            Ok(Target::Path {
                location: vfs.resolve(path)?,
                rev,
                part,
            })
        }),
        None if text.contains(['*', '?', '[', '{']) => Ok(Target::Glob(text.to_owned())),
        None => Ok(plain(whole?)),
    }
}

/// Reads the path and the line from tsc's `a.ts(3,5)` or Maven's `A.java:[3,5]`.
fn compilers_place(text: &str) -> Option<(&str, usize)> {
    let between = |open, close| text.strip_suffix(close)?.rsplit_once(open);
    let (path, numbers) = between("(", ')').or_else(|| between(":[", ']'))?;
    let (line, column) = numbers.split_once(',')?;
    column.parse::<usize>().ok()?;
    Some((path, line.parse().ok()?))
}

/// Parses `@REV`, then `:LINES` or `#SYMBOL`, each optional. Returns `None` for any other form.
fn parse_suffix(file: &Path, suffix: &str) -> Option<Result<(Option<String>, Option<Part>)>> {
    let (rev, part) = match suffix.strip_prefix('@') {
        Some(rest) => {
            let (rev, part) = rest.split_at(revision_end(file, rest));
            (
                Some(Some(rev).filter(|rev| !rev.is_empty())?.to_owned()),
                part,
            )
        }
        None => (None, suffix),
    };
    let part = match part.split_at_checked(1) {
        None => None,
        Some((":", lines)) => Some(parse_lines(lines)?.map(Part::Lines)),
        Some((_, "")) => return None,
        Some((_, symbol)) => Some(Ok(Part::Symbol(symbol.to_owned()))),
    };
    Some(part.transpose().map(|part| (rev, part)))
}

/// Finds where the revision at the start of `text` ends. A branch or tag that exists keeps its `#`.
fn revision_end(file: &Path, text: &str) -> usize {
    let (mut ends, mut depth) = (Vec::new(), 0_usize);
    for (at, letter) in text.char_indices().chain([(text.len(), ':')]) {
        match letter {
            // Braces may hold either character, as in `HEAD^{/fix #12}` and `main@{10:30}`.
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            '#' | ':' if depth == 0 => ends.push(at),
            _ => {}
        }
        if letter == ':' && depth == 0 || ends.len() > MAX_HASHES_IN_REVISION {
            break;
        }
    }
    // Each `#` before the end must lie in a name, not after its `~1`, and that name must exist.
    let exists = |&(hashes, end): &(usize, usize)| {
        let names = text[..end].split("..").filter_map(|side| {
            let side = side.trim_start_matches('.');
            side.split(['~', '^']).next()?.split("@{").next()
        });
        let names: Vec<_> = names.filter(|name| name.contains('#')).collect();
        names.concat().matches('#').count() == hashes
            && names.iter().all(|name| git::is_ref(file, name))
    };
    let longest = ends.into_iter().enumerate().rfind(exists);
    longest.map_or(text.len(), |(_, end)| end)
}

/// Parses `10`, `10-40` and `10-`, and also `10,40`, and a compiler's `10:5`.
fn parse_lines(text: &str) -> Option<Result<LineRange>> {
    let number = |digits: &str| digits.parse::<usize>().ok();
    let (first, last) = match (text.split_once(['-', ',']), text.split_once(':')) {
        (Some((first, "")), _) => (number(first)?, None),
        (Some((first, last)), _) => (number(first)?, Some(number(last)?)),
        (None, Some((line, column))) => number(column)
            .and(number(line))
            .map(|line| (line, Some(line)))?,
        (None, None) => (number(text)?, number(text)),
    };
    Some(LineRange::new(first, last))
}
