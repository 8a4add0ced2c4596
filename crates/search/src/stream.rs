//! Searches a large file piece by piece, so that memory does not grow with its size.
//!
//! A match that spans lines, or that may be of any length within a very long line, cannot be found
//! that way. Such a search gives up here, and maps the whole file instead.

use std::io;

use vfs::PagedFile;
use vfs::paged::{OVERLAP_BYTES, Piece};

use crate::{Line, Page, Pattern};

/// A file up to this size is mapped, which is quicker.
pub(crate) const MAX_MAPPED_BYTES: u64 = 64 << 20;
/// A match this near a cut is left to the part that has its surroundings, and any secret in them.
const MARGIN_BYTES: usize = OVERLAP_BYTES / 3;
/// A hit in a very long line is shown with about this much on each side of its start.
const SHOWN_BYTES: usize = 100;

/// Finds the first hit in each line that comes in parts.
#[derive(Default)]
pub(crate) struct LongLines {
    last_hit: usize,
}

impl LongLines {
    /// Returns whether the overlap of two parts holds any match of `pattern`.
    pub(crate) fn can_search(pattern: &Pattern) -> bool {
        pattern.longest_match.is_some_and(|it| it <= MARGIN_BYTES)
    }

    pub(crate) fn hit(&mut self, pattern: &Pattern, part: &Piece) -> Option<Line> {
        if self.last_hit == part.first_line {
            return None;
        }
        let masked = pattern.masker.bytes(&part.bytes);
        let bytes = masked.strip_suffix(b"\n").unwrap_or(&masked);
        let margin = |is_cut| {
            if is_cut {
                MARGIN_BYTES.min(bytes.len())
            } else {
                0
            }
        };
        let found = pattern.find_at(bytes, margin(part.starts_mid_line))?;
        if found.end > bytes.len() - margin(part.ends_mid_line) {
            return None;
        }
        self.last_hit = part.first_line;
        let before = &bytes[found.start.saturating_sub(SHOWN_BYTES)..found.start];
        let after = &bytes[found.start..bytes.len().min(found.start + SHOWN_BYTES)];
        let [before, after] = [before, after].map(String::from_utf8_lossy);
        let before = format!("…{}", before.trim_start_matches(['\0', '\u{fffd}']));
        Some(Line {
            number: part.first_line as u64,
            column: before.len(),
            text: format!(
                "{before}{}…",
                after.trim_end_matches(['\0', '\r', '\u{fffd}'])
            ),
        })
    }
}

/// Fills `page` from a file that has just been opened. Returns `None` if it must be mapped.
pub(crate) fn page(
    pattern: &Pattern,
    file: &mut PagedFile,
    mut page: Page,
) -> io::Result<Option<Page>> {
    if pattern.multiline {
        return Ok(None);
    }
    let (mut scanner, mut long_lines) = (pattern.scanner(), LongLines::default());
    while !page.is_full()
        && let Some(piece) = file.next_piece()?
    {
        if !piece.is_part() {
            pattern.collect(
                &mut scanner,
                &piece.bytes,
                piece.first_line as u64,
                &mut page,
            );
        } else if !LongLines::can_search(pattern) {
            return Ok(None);
        } else if let Some(line) = long_lines.hit(pattern, &piece) {
            page.offer(|| line);
        }
    }
    Ok(Some(page))
}
