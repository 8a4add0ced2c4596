//! The texts that a target can name: a file, a file at a revision, or a command's log.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use syntax::{Outline, SharedText, Syntax};
use vfs::text::Encoding;
use vfs::{Location, RelPath};

use crate::{Error, Kind, Request, Result};

/// A target's bytes, before they are known to be text. Its fields are those of [`Document`].
#[derive(Clone)]
pub struct RawDocument {
    pub name: String,
    pub bytes: Vec<u8>,
    path: Option<RelPath>,
    location: Option<Location>,
}

#[derive(Clone)]
pub struct Document {
    /// The target that names the whole document.
    pub name: String,
    pub text: SharedText,
    pub encoding: Encoding,
    /// The path that gives the language. A log has none.
    pub path: Option<RelPath>,
    /// Where the document can be edited. A revision or a log has no such place.
    pub location: Option<Location>,
}

impl RawDocument {
    pub(super) fn committed(name: String, path: RelPath, bytes: Vec<u8>) -> Self {
        Self {
            name,
            bytes,
            path: Some(path),
            location: None,
        }
    }

    pub fn path(&self) -> Option<&RelPath> {
        self.path.as_ref()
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

/// Names a part of a file that is shown as a text of its own, such as a cell. No such file exists,
/// but what an agent has seen of the part is remembered under this name.
pub fn part_location(file: &Location, part: &str) -> Location {
    let extended = |path: &Path| {
        let mut path = path.as_os_str().to_owned();
        path.push(format!("#{part}"));
        PathBuf::from(path)
    };
    Location {
        path: RelPath::from_path(&extended(file.path.as_path())),
        real: extended(&file.real),
    }
}

impl Request<'_> {
    /// Reads a file at a revision, or else as it is now.
    pub fn open_file(&self, location: Location, rev: Option<&str>) -> Result<RawDocument> {
        let (name, path) = (self.show(&location.path), Some(location.path.clone()));
        let (name, bytes, location) = match rev {
            None => (name, self.read_file(&location)?.bytes, Some(location)),
            Some(rev) => (
                format!("{name}@{rev}"),
                self.git_file(rev, &self.repository_path(location))?,
                None,
            ),
        };
        Ok(RawDocument {
            name,
            bytes,
            path,
            location,
        })
    }

    /// Reads a file that a search listed, unless it is gone or larger than `max_bytes`.
    pub fn open_listed(&self, path: &RelPath, max_bytes: u64) -> Option<RawDocument> {
        let Some((location, bytes)) = self.vfs.read_plain(path, max_bytes) else {
            let location = self.resolve_listed(path).ok()?;
            let fits = location.real.metadata().ok()?.len() <= max_bytes;
            return fits.then(|| self.open_file(location, None).ok())?;
        };
        Some(RawDocument {
            name: self.show(path),
            bytes,
            path: Some(path.clone()),
            location: Some(location),
        })
    }

    pub fn open_log(&self, job: &str) -> Result<RawDocument> {
        let name = format!("log:{}", self.show_id(job));
        let unreadable = |error| Error::new(Kind::Io, format!("cannot read {name}: {error}"));
        let mut bytes = std::fs::read(self.log_path(job)?).map_err(unreadable)?;
        vfs::text::mask(&self.policy().masker, &mut bytes);
        Ok(RawDocument {
            name,
            bytes,
            path: None,
            location: None,
        })
    }

    /// Returns the file that a definition was found in, as it was then.
    pub fn document_of(&self, definition: &syntax::Definition) -> Document {
        Document {
            name: self.show(&definition.path),
            text: definition.text.clone().into(),
            encoding: Encoding::Utf8,
            path: Some(definition.path.clone()),
            location: self.resolve_listed(&definition.path).ok(),
        }
    }

    /// Returns nothing for generated code, whose names tell a reader little and cost much to find.
    pub fn outline_for_labels(&self, document: &Document) -> Option<Arc<Outline>> {
        let has_keys = (document.path.as_ref()).is_some_and(|it| syntax::has_keys(it.as_path()));
        (has_keys || !syntax::is_generated(&document.text))
            .then(|| self.outline_of(document).ok())?
    }

    /// Works as [`Self::outline_for_labels`] does, but may leave out the symbols that enclose none
    /// of `lines`, which are in order.
    pub fn outline_around(&self, document: &Document, lines: &[usize]) -> Option<Arc<Outline>> {
        let path = document.path.as_ref()?.as_path();
        match Syntax::outline_around(path, &document.text.indexed(), lines) {
            Some(outline) => (!syntax::is_generated(&document.text)).then(|| outline.into()),
            None => self.outline_for_labels(document),
        }
    }

    /// Works as [`Self::document_of`] does, for a definition that was found at a revision.
    pub fn document_at(&self, definition: &syntax::Definition, rev: &str) -> Document {
        Document {
            name: self.show_at(&definition.path, rev),
            location: None,
            ..self.document_of(definition)
        }
    }

    pub fn outline_of(&self, document: &Document) -> Result<Arc<Outline>> {
        let no_symbols = || {
            Error::new(
                Kind::Unsupported,
                format!("{} has no symbols. Use a line range", document.name),
            )
        };
        self.outline(
            document.path.as_ref().ok_or_else(no_symbols)?,
            &document.text,
        )
    }
}
