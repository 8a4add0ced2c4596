//! Parses a text without its cuts, and places the results in the whole text.

use std::ops::Range;

use crate::import::Import;
use crate::lines::Lines;
use crate::parser::Parser;
use crate::symbol::RawOutline;

pub(super) struct Excerpt<'a> {
    whole: &'a Lines<'a>,
    text: String,
    /// The offset of each cut in `text`, and the bytes that it and the earlier cuts left out.
    seams: Vec<(usize, usize)>,
}

pub(super) struct ParsedExcerpt {
    pub outline: RawOutline,
    pub non_code: Vec<Range<usize>>,
    pub imports: Vec<Import>,
    /// See [`Parser::contexts`]. There is one for each cut.
    pub contexts: Vec<Vec<u16>>,
}

impl<'a> Excerpt<'a> {
    pub fn new(whole: &'a Lines<'a>, cuts: &[Range<usize>]) -> Self {
        let (mut text, mut seams, mut copied) = (String::new(), Vec::new(), 0);
        for cut in cuts {
            text += &whole.text()[copied..cut.start];
            seams.push((text.len(), cut.end - text.len()));
            copied = cut.end;
        }
        text += &whole.text()[copied..];
        Self { whole, text, seams }
    }

    /// Returns `None` if the excerpt has a syntax error.
    pub fn parse(&self, parser: &dyn Parser) -> Option<ParsedExcerpt> {
        let text = &self.text;
        let contexts = parser.contexts(text, &Vec::from_iter(self.seams.iter().map(|it| it.0)))?;
        let mut parsed = ParsedExcerpt {
            outline: parser.symbols(text).ok()?,
            non_code: parser.non_code(text).ok()?,
            imports: parser.imports(text).ok()?,
            contexts,
        };
        parser.syntax_errors(text).ok().filter(Vec::is_empty)?;
        for symbol in &mut parsed.outline.symbols {
            symbol.relocate(|offset| self.in_whole(offset));
        }
        for range in &mut parsed.non_code {
            *range = self.in_whole(range.start)..self.in_whole(range.start) + range.len();
        }
        let lines = Lines::new(text);
        for import in &mut parsed.imports {
            import.line = (self.whole).line_at(self.in_whole(lines.start_of(import.line)));
        }
        Some(parsed)
    }

    fn in_whole(&self, offset: usize) -> usize {
        let passed = &self.seams[..self.seams.partition_point(|it| it.0 <= offset)];
        offset + passed.last().map_or(0, |it| it.1)
    }
}
