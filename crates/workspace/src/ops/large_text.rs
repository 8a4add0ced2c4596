//! Takes lines from a large file without loading the rest of it.

use std::io;

use vfs::paged::Summary;
use vfs::{Location, MAX_READ_BYTES, PagedFile};

use crate::text::{LineRange, line_count};
use crate::{Error, Request, Result};

/// A text file that has been passed over once.
pub struct LargeText {
    file: PagedFile,
    pub summary: Summary,
}

impl Request<'_> {
    /// Opens a file that has over `min_bytes`, for a caller that wants `lines` of it. With `None`,
    /// [`Request::read_file`] must read it, or say why it cannot.
    pub fn open_large(
        &self,
        location: &Location,
        min_bytes: u64,
        lines: LineRange,
    ) -> Result<Option<LargeText>> {
        let size = location.real.metadata().map_or(0, |it| it.len());
        if size <= min_bytes || size > MAX_READ_BYTES && lines == LineRange::ALL {
            return Ok(None);
        }
        let Ok(mut file) = self.vfs.open_paged(&location.real, self.cancel) else {
            return Ok(None);
        };
        let _whole = self.vfs.contents().exclude_rewrites();
        let summary = file
            .summarize()
            .map_err(|it| self.read_failed(location, it))?;
        Ok(summary.map(|summary| LargeText { file, summary }))
    }

    /// Returns `lines`, or as many as first pass `max_bytes`. With `None`, one of them is too long
    /// to be read this way.
    pub fn large_lines(
        &self,
        location: &Location,
        text: &mut LargeText,
        lines: LineRange,
        max_bytes: usize,
    ) -> Result<Option<String>> {
        let excerpt = text.file.excerpt(lines.first, lines.last, max_bytes);
        text.file.release();
        let excerpt = excerpt.map_err(|it| self.read_failed(location, it))?;
        let reaches_last = lines.first + line_count(&excerpt) > lines.last.min(text.summary.lines);
        Ok((reaches_last || excerpt.len() > max_bytes).then_some(excerpt))
    }

    fn read_failed(&self, location: &Location, error: io::Error) -> Error {
        match self.cancel.is_cancelled() {
            true => Error::cancelled(),
            false => vfs::Error::io(self.show(&location.path), error).into(),
        }
    }
}
