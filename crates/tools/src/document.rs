//! A text that a target names: a file, a file at a revision, or a command's log.

use std::ops::RangeInclusive;
use std::sync::Arc;

use syntax::Outline;
use vfs::text::Encoding;
use vfs::{Location, RelPath};

use crate::{Call, Error, Kind, Result, code};

/// A target's bytes, before they are known to be text.
pub(crate) struct Raw {
    /// The target that names the whole of it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// Gives the language. `None` for a log.
    path: Option<RelPath>,
    /// Where it can be edited. `None` for a revision or a log.
    location: Option<Location>,
}

impl Raw {
    pub fn file(call: &Call, location: Location, rev: Option<&str>) -> Result<Self> {
        let (name, path) = (call.show(&location.path), Some(location.path.clone()));
        Ok(match rev {
            None => Self {
                name,
                bytes: call.read_file(&location)?.bytes,
                path,
                location: Some(location),
            },
            Some(rev) => {
                let bytes = call.git.read_at(
                    rev,
                    &crate::git::repository_path(call, location),
                    call.cancel,
                )?;
                Self {
                    name: format!("{name}@{rev}"),
                    bytes,
                    path,
                    location: None,
                }
            }
        })
    }

    pub fn log(call: &Call, job: &str) -> Result<Self> {
        let name = format!("log:{}", call.show_id(job));
        let unreadable = |error| Error::new(Kind::Io, format!("cannot read {name}: {error}"));
        let bytes = std::fs::read(call.run.log_path(job)?).map_err(unreadable)?;
        Ok(Self {
            name,
            bytes,
            path: None,
            location: None,
        })
    }

    pub fn decode(self) -> Document {
        let decoded = vfs::text::decode(&self.bytes);
        Document {
            name: self.name,
            text: decoded.text.into(),
            encoding: decoded.encoding,
            path: self.path,
            location: self.location,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Document {
    /// The target that names the whole of it.
    pub name: String,
    pub text: Arc<str>,
    pub encoding: Encoding,
    pub path: Option<RelPath>,
    location: Option<Location>,
}

impl Document {
    /// The file that a definition was found in, as it was then.
    pub fn holding(call: &Call, definition: &syntax::Definition) -> Self {
        Self {
            name: call.show(&definition.path),
            text: definition.text.clone(),
            encoding: Encoding::Utf8,
            path: Some(definition.path.clone()),
            location: call.vfs.resolve_path(definition.path.as_path()).ok(),
        }
    }

    /// `None` for a revision or a log.
    pub fn current_path(&self) -> Option<&RelPath> {
        self.location.as_ref().map(|location| &location.path)
    }

    pub fn outline(&self, call: &Call) -> Result<Arc<Outline>> {
        let no_symbols = || {
            Error::new(
                Kind::Unsupported,
                format!("{} has no symbols. Use a line range", self.name),
            )
        };
        code::outline(call, self.path.as_ref().ok_or_else(no_symbols)?, &self.text)
    }

    /// Lets the caller replace these lines later.
    pub fn record_shown(&self, call: &Call, lines: Vec<RangeInclusive<usize>>) {
        if let Some(location) = self
            .location
            .as_ref()
            .filter(|_| !call.session.command_line && !call.session.read_only)
        {
            call.session.seen.record(location, &self.text, lines);
        }
    }
}
