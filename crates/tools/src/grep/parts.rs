//! The texts that are searched in place of a file's lines: a notebook's cells, or a key by itself.

use syntax::{Notebook, fills_its_lines};
use workspace::text::LineRange;
use workspace::{Document, Part, RawDocument, Request, Result, check_cells, find_symbols};

/// Each text comes with the lines of it that count.
pub(super) type Parts = Vec<(Document, LineRange)>;

/// Returns each source and output of the notebook `document`.
pub(super) fn of_cells(
    document: &Document,
    notebook: &Notebook,
    cells: std::ops::Range<usize>,
) -> Parts {
    let texts =
        cells.flat_map(|at| [false, true].map(|is_output| document.cell(notebook, at, is_output)));
    texts.map(|it| (it, LineRange::ALL)).collect()
}

/// Returns `None` if `part` of the file is best searched as its lines.
pub(super) fn of_target(
    request: &Request,
    raw: &RawDocument,
    part: Option<&Part>,
) -> Result<Option<Parts>> {
    let Some(path) = raw.path().filter(|it| syntax::has_keys(it.as_path())) else {
        return Ok(None);
    };
    let (notebook, document) = (
        || request.cells_in(path, &raw.bytes),
        || raw.clone().decode(),
    );
    let name = match part {
        Some(Part::Lines(_)) => return Ok(None),
        Some(Part::Symbol(name)) => name,
        None => return Ok(notebook().map(|it| of_cells(&document(), &it, 0..it.cells.len()))),
    };
    let document = document();
    if let Some(notebook) = notebook()
        && let Some(part) = notebook.part(name)
    {
        check_cells(&notebook, &part, &document.name)?;
        let lines = part
            .lines
            .map(|(first, last)| LineRange::new(first, last))
            .transpose()?;
        return Ok(Some(
            match lines.or(part.is_output.then_some(LineRange::ALL)) {
                Some(lines) => vec![(
                    document.cell(&notebook, part.cells.start, part.is_output),
                    lines,
                )],
                None => of_cells(&document, &notebook, part.cells),
            },
        ));
    }
    let outline = request.outline_of(&document)?;
    let entries = find_symbols(&outline, &document.name, name)?;
    // Empty lines go before a key's own text, so that its hits keep their numbers.
    let alone = |entry: &&syntax::Symbol| {
        let text = "\n".repeat(entry.start_line - 1) + &document.text[entry.bytes.clone()];
        let alone = Document {
            text: text.into(),
            path: None,
            location: None,
            ..document.clone()
        };
        (alone, LineRange::of(entry))
    };
    let shares_lines = entries
        .iter()
        .any(|it| !fills_its_lines(&document.text, &it.bytes));
    Ok(shares_lines.then(|| entries.iter().map(alone).collect()))
}
