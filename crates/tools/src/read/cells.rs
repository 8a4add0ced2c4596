//! A notebook's cells. Sources are verbatim, and outputs get what is left of the budget.

use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::methods::mcp::Content;
use regex::Regex;
use syntax::{CellPart, Lines, Notebook, Outputs, cell_name};
use workspace::text::{LineRange, count, line_count};
use workspace::{Document, Result, check_cells};

use super::binary;
use super::definitions::Definitions;
use super::excerpt::Excerpt;
use super::reader::Reader;
use crate::budget::size;
use crate::listing::window;

/// An output may take the first of these sizes that lets the most cells fit.
const OUTPUT_BYTES: [usize; 3] = [1200, 300, 0];
/// A cell that is read by itself shows this much of its output.
const LONE_OUTPUT_BYTES: usize = 4000;
const NOTICE_BYTES: usize = 80;
const HOW_TO_ADD: &str =
    "to add a cell, insert beside one; a first line `# %% [markdown]` makes it text";

/// Matches a run that is too long to be a word, and so is data.
static BASE64: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[A-Za-z0-9+/]{256,}=*").expect("a valid pattern"));

pub(super) struct Cells {
    /// The notebook's JSON.
    pub document: Document,
    notebook: Notebook,
    view: View,
    pub pictures: Vec<Content>,
}

enum View {
    Cells(Range<usize>),
    /// One source or output, and what is to be said of its pictures.
    Text(Box<Excerpt>, String),
}

/// Some cells as they are printed, with the lines of each source that are whole.
#[derive(Default)]
struct Page {
    text: String,
    shown: Vec<(usize, Vec<usize>)>,
}

/// Finds the headings and the Python definitions called `name`, unless that is a key of the JSON.
pub(super) fn definitions(
    reader: &Reader,
    document: &Document,
    notebook: &Notebook,
    name: &str,
) -> Option<Definitions> {
    let request = reader.request;
    if request
        .outline_of(document)
        .is_ok_and(|it| !it.find(name).is_empty())
    {
        return None;
    }
    let is_python = notebook.language.as_deref().is_none_or(|it| it == "python");
    let mut excerpts = Vec::new();
    for (index, cell) in notebook.cells.iter().enumerate() {
        let path = match &cell.cell_type[..] {
            "markdown" => "cell.md",
            "code" if is_python && cell.source.contains(syntax::Name::new(name).word()) => {
                "cell.py"
            }
            _ => continue,
        };
        let Ok(outline) = request.outline(&path.into(), &cell.source) else {
            continue;
        };
        let lines = outline.find(name).into_iter().map(LineRange::of);
        excerpts
            .extend(lines.flat_map(|it| Excerpt::lines(document.cell(notebook, index, false), it)));
    }
    (!excerpts.is_empty()).then(|| Definitions::new(name, excerpts, None))
}

impl Cells {
    /// Without a `part`, all cells are shown.
    pub fn new(
        document: Document,
        notebook: Notebook,
        part: Option<CellPart>,
        picture_budget: &mut usize,
    ) -> Result<Self> {
        let mut pictures = Vec::new();
        let view = match part {
            None => View::Cells(0..notebook.cells.len()),
            Some(mut part) => {
                part.cells.end = part
                    .cells
                    .end
                    .min(notebook.cells.len().max(part.cells.start + 1));
                check_cells(&notebook, &part, &document.name)?;
                let text = document.cell(&notebook, part.cells.start, part.is_output);
                match part.lines {
                    Some((first, last)) => View::Text(
                        Excerpt::lines(text, LineRange::new(first, last)?)?.into(),
                        String::new(),
                    ),
                    None if part.is_output => {
                        let mut notes = String::new();
                        for bytes in &notebook.cells[part.cells.start].outputs.images {
                            let encoded = Outputs::base64(&document.text[bytes.clone()]);
                            let decoded = encoded.and_then(|it| BASE64_STANDARD.decode(it).ok());
                            match decoded.and_then(|it| binary::describe(&it, picture_budget)) {
                                Some((_, Some(picture))) => pictures.push(picture),
                                Some((why, None)) => notes += &format!("[{why}]\n"),
                                None => notes += "[an image is damaged, and not shown]\n",
                            }
                        }
                        View::Text(Excerpt::whole(text).into(), notes)
                    }
                    None => View::Cells(part.cells),
                }
            }
        };
        Ok(Self {
            document,
            notebook,
            view,
            pictures,
        })
    }

    pub fn want(&self, reader: &Reader) -> usize {
        match &self.view {
            View::Text(excerpt, notes) => excerpt.want(reader) + notes.len(),
            View::Cells(cells) => {
                let page = self.page(
                    reader,
                    cells.clone(),
                    Self::output_sizes(cells)[0],
                    usize::MAX,
                );
                self.header(reader, cells).len() + page.text.len() + self.notice_bytes()
            }
        }
    }

    fn notice_bytes(&self) -> usize {
        self.document.name.len() + NOTICE_BYTES
    }

    fn output_sizes(cells: &Range<usize>) -> [usize; 3] {
        let [most, less, least] = OUTPUT_BYTES;
        [
            if cells.len() == 1 {
                LONE_OUTPUT_BYTES
            } else {
                most
            },
            less,
            least,
        ]
    }

    pub fn render(&self, reader: &Reader, budget: usize) -> String {
        let cells = match &self.view {
            View::Text(excerpt, notes) => {
                return excerpt.render(reader, budget.saturating_sub(notes.len())) + notes;
            }
            View::Cells(cells) => cells,
        };
        let (header, name) = (self.header(reader, cells), &self.document.name);
        let budget = budget.saturating_sub(header.len() + self.notice_bytes());
        let pages =
            Self::output_sizes(cells).map(|it| self.page(reader, cells.clone(), it, budget));
        // A notebook that takes several pages anyway keeps short outputs.
        let whole = pages.iter().position(|it| it.shown.len() == cells.len());
        let page = &pages[whole.unwrap_or(if pages[1].shown.is_empty() { 2 } else { 1 })];
        let mut text = header + &page.text;
        for (index, lines) in &page.shown {
            let source = self.document.cell(&self.notebook, *index, false);
            let (all, lines) = (Lines::new(&source.text), lines.iter().map(|&it| it..=it));
            (reader.memory).record_shown(
                reader.request,
                source.location.as_ref(),
                &all,
                all.count(),
                lines.collect(),
            );
        }
        let mut next = cells.start + page.shown.len();
        if page.shown.is_empty() && !cells.is_empty() {
            text += &Excerpt::whole(self.document.cell(&self.notebook, next, false))
                .render(reader, budget);
            text.extend((!text.ends_with('\n')).then_some('\n'));
            next += 1;
        }
        if next < cells.end {
            let (total, how) = (
                self.notebook.cells.len(),
                if reader.arguments.fold {
                    " with fold"
                } else {
                    ""
                },
            );
            text += &format!(
                "[cut after cell {next} of {total}; read {name}#cell{}-{}{how}]",
                next + 1,
                cells.end
            );
        }
        text
    }

    fn header(&self, reader: &Reader, cells: &Range<usize>) -> String {
        let (name, total) = (&self.document.name, self.notebook.cells.len());
        if cells.len() == 1 && total > 1 {
            let cell_type = &self.notebook.cells[cells.start].cell_type;
            return format!("==> {name}#cell{} {cell_type}\n", cells.end);
        }
        if cells.len() < total {
            return format!(
                "==> {name}#cell{}-{} of {total}\n",
                cells.start + 1,
                cells.end
            );
        }
        let mut facts = count(total, "cell");
        facts.extend(self.notebook.language.iter().map(|it| format!(", {it}")));
        if self.document.location.is_some() && !reader.request.caller.read_only {
            facts += &format!("; {HOW_TO_ADD}");
        }
        format!("==> {name} ({facts})\n")
    }

    /// Prints as many whole cells as fit.
    fn page(
        &self,
        reader: &Reader,
        cells: Range<usize>,
        output_bytes: usize,
        budget: usize,
    ) -> Page {
        let (mut page, is_lone) = (
            Page::default(),
            cells.len() == 1 && self.notebook.cells.len() > 1,
        );
        for index in cells {
            let (cell, mut text) = (&self.notebook.cells[index], String::new());
            if !is_lone {
                text += &format!("-- #{} {}\n", cell_name(index, false), cell.cell_type);
            }
            let whole_lines = self.source(reader, index, &mut text);
            if !reader.arguments.fold && !cell.outputs.text.is_empty() {
                text += &self.output(index, output_bytes);
            }
            if page.text.len() + text.len() > budget {
                break;
            }
            page.text += &text;
            page.shown.push((index, whole_lines));
        }
        page
    }

    /// Appends a source, or with `fold` its headings and definitions. Returns the lines that are whole.
    fn source(&self, reader: &Reader, index: usize, text: &mut String) -> Vec<usize> {
        let cell = &self.notebook.cells[index];
        let starts: &[&str] = match &cell.cell_type[..] {
            "markdown" => &["#"],
            _ => &["def ", "async def ", "class ", "function "],
        };
        let (mut whole, mut last) = (Vec::new(), 0);
        let mark_gap = |text: &mut String, last: usize, next: usize| {
            text.extend((last + 1 < next).then(|| format!("… {}-{}\n", last + 1, next - 1)));
        };
        for (line, number) in cell.source.split_inclusive('\n').zip(1..) {
            if reader.arguments.fold && number > 1 && !starts.iter().any(|it| line.starts_with(it))
            {
                continue;
            }
            mark_gap(text, std::mem::replace(&mut last, number), number);
            if reader.arguments.numbers == Some(true) {
                *text += &format!("{number}\t");
            }
            let target = || {
                format!(
                    "{}#{}:{number}",
                    self.document.name,
                    cell_name(index, false)
                )
            };
            let cut = |it: &regex::Captures| {
                format!(
                    "[{} of base64; read {}]",
                    size(it[0].len() as u64),
                    target()
                )
            };
            let shown = BASE64.replace_all(line, cut);
            whole.extend((shown == line).then_some(number));
            *text += &shown;
            text.extend((!line.ends_with('\n')).then_some('\n'));
        }
        mark_gap(text, last, line_count(&cell.source) + 1);
        whole
    }

    /// Prints the first and the last lines of an output, since a failure is named at its end.
    fn output(&self, index: usize, bytes: usize) -> String {
        let (outputs, name) = (&self.notebook.cells[index].outputs, cell_name(index, true));
        let lines = Vec::from_iter(outputs.text.lines());
        let shorten =
            |line: &&str| window(&BASE64.replace_all(line, "[base64]"), 0).into_owned() + "\n";
        let fitting = |lines: &mut dyn Iterator<Item = &&str>, mut left: usize| {
            let fits = |line: &String| {
                left.checked_sub(line.len())
                    .map(|rest| left = rest)
                    .is_some()
            };
            Vec::from_iter(lines.map(shorten).take_while(fits))
        };
        let mut head = fitting(&mut lines.iter(), bytes.max(NOTICE_BYTES));
        let mut tail = Vec::new();
        if head.len() < lines.len() {
            head = fitting(&mut lines.iter(), bytes / 2);
            tail = fitting(&mut lines[head.len()..].iter().rev(), bytes / 2);
            tail.reverse();
        }
        let (first, last) = (head.len() + 1, lines.len() - tail.len());
        let target = format!("{}#{name}", self.document.name);
        let is_clipped = |shown: &[String], lines: &[&str]| {
            shown.iter().zip(lines).any(|(a, b)| a.len() != b.len() + 1)
        };
        let mut text = format!("-- #{name}");
        if !outputs.images.is_empty() {
            text += " (read it to see the image)";
        } else if is_clipped(&head, &lines) || is_clipped(&tail, &lines[last..]) {
            text += " (read it for whole lines)";
        }
        text += &format!("\n{}", head.concat());
        if first <= last {
            text += &format!(
                "[{} of {} cut; read {target}:{first}-{last}]\n",
                last + 1 - first,
                count(lines.len(), "line")
            );
        }
        text + &tail.concat()
    }
}
