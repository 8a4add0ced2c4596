//! HTML, and the components of Vue, Svelte and Astro.
//!
//! The scripts and stylesheets in a page go to their own parsers. All four share JavaScript's rules
//! for names and imports.

mod expressions;
mod page;
mod tags;
mod template;
mod usages;

use std::ops::Range;

use self::page::{Embedded, Page};
use self::tags::Flavor;
use super::script::RULES;
use super::{css, script};
use crate::import::{Import, Role};
use crate::language::{Content, FileType, Language};
use crate::lines::Lines;
use crate::parser::within_limit;
use crate::parser::{Parsed, Parser, SyntaxError};
use crate::prefilter::Occurrence;
use crate::symbol::RawOutline;
use crate::usage::Usage;

pub static HTML: Language = Language {
    name: "HTML",
    file_types: &[FileType::new(
        Some("html"),
        &["html", "htm", "xhtml"],
        &Markup(Flavor::Html),
    )],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

pub static VUE: Language = Language {
    name: "Vue",
    file_types: &[FileType::new(Some("vue"), &["vue"], &Markup(Flavor::Vue))],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

pub static SVELTE: Language = Language {
    name: "Svelte",
    file_types: &[FileType::new(
        Some("svelte"),
        &["svelte"],
        &Markup(Flavor::Svelte),
    )],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

pub static ASTRO: Language = Language {
    name: "Astro",
    file_types: &[FileType::new(
        Some("astro"),
        &["astro"],
        &Markup(Flavor::Astro),
    )],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

fn may_define(it: &Occurrence) -> bool {
    script::may_define(it) || (css::CSS.may_define)(it)
}

struct Markup(Flavor);

impl Markup {
    fn read<'a>(&self, text: &'a str) -> Parsed<Page<'a>> {
        Ok(Page::read(within_limit(text)?, self.0))
    }
}

impl Parser for Markup {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        let page = self.read(text)?;
        let mut all = RawOutline::new(page.symbols, Vec::new());
        for Embedded { bytes, parser, .. } in page.embedded {
            let mut found = parser.symbols(&text[bytes.clone()])?;
            found
                .symbols
                .iter_mut()
                .for_each(|it| it.relocate(|offset| bytes.start + offset));
            all.symbols.extend(found.symbols);
            all.unparsed.extend(shifted(found.unparsed, bytes.start));
        }
        Ok(all)
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let (page, lines) = (self.read(text)?, Lines::new(text));
        let mut all = Vec::from_iter(page.links.iter().map(|(role, path, at)| match role {
            Role::Mention => Import::new(Role::Mention, path, lines.line_at(*at)),
            role => Import::quoted(role.clone(), path, lines.line_at(*at)),
        }));
        for bytes in page.code {
            let calls = text[bytes.clone()].match_indices("import(");
            all.extend(calls.filter_map(|(at, call)| {
                let (argument, _) =
                    text[bytes.start + at + call.len()..bytes.end].split_once(')')?;
                Some(Import::new(
                    Role::Import,
                    argument,
                    lines.line_at(bytes.start + at),
                ))
            }));
        }
        for Embedded { bytes, parser, .. } in page.embedded {
            let above = lines.line_at(bytes.start) - 1;
            let found = parser.imports(&text[bytes])?.into_iter();
            all.extend(found.map(|it| Import {
                line: above + it.line,
                ..it
            }));
        }
        all.sort_by_key(|it| it.line);
        Ok(all)
    }

    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        let page = self.read(text)?;
        let mut code = page.code;
        let mut all = Vec::new();
        for Embedded { bytes, parser, .. } in page.embedded {
            all.extend(shifted(parser.non_code(&text[bytes.clone()])?, bytes.start));
            code.push(bytes);
        }
        code.sort_by_key(|it| it.start);
        let mut end = 0;
        for next in code
            .into_iter()
            .chain(std::iter::once(text.len()..text.len()))
        {
            all.extend((end < next.start).then_some(end..next.start));
            end = end.max(next.end);
        }
        all.sort_by_key(|it| it.start);
        Ok(all)
    }

    /// An element's text may be indented freely. Any other symbol is most likely a script's.
    fn non_code_in_fragment(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        if let Some(parser) =
            script::parser_for("ts").filter(|_| !text.trim_start().starts_with('<'))
        {
            return parser.non_code(text);
        }
        let mut verbatim = Vec::new();
        for (open, close) in [("<pre", "</pre>"), ("<textarea", "</textarea>")] {
            let element = |(at, _)| Some(at..at + text[at..].find(close)?);
            verbatim.extend(text.match_indices(open).filter_map(element));
        }
        Ok(verbatim)
    }

    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>> {
        let (page, lines) = (self.read(text)?, Lines::new(text));
        // A template's branches need not be whole, and its tags are in no language that we check.
        let is_template = |text: &str| self.0 == Flavor::Html && css::has_template_tags(text);
        let in_expressions = expressions::mistakes(text, self.0, &page.events);
        let mistakes = page
            .mistakes
            .into_iter()
            .chain(in_expressions)
            .filter(|_| !is_template(text));
        let mut all = Vec::from_iter(mistakes.map(|(it, kind)| SyntaxError::new(it, kind, &lines)));
        for Embedded { bytes, parser, .. } in page.embedded {
            let (above, source) = (lines.line_at(bytes.start) - 1, &text[bytes]);
            if !is_template(source) {
                all.extend(
                    parser
                        .syntax_errors(source)?
                        .into_iter()
                        .map(|it| SyntaxError {
                            line: above + it.line,
                            end_line: above + it.end_line,
                            ..it
                        }),
                );
            }
        }
        Ok(all)
    }

    fn usages(&self, text: &str, offsets: &[usize]) -> Parsed<Vec<Usage>> {
        usages::find(text, self.read(text)?, self.0, offsets)
    }

    fn fingerprint(&self) -> u64 {
        script::parser_for("ts").map_or(0, Parser::fingerprint)
    }
}

fn shifted(ranges: Vec<Range<usize>>, by: usize) -> impl Iterator<Item = Range<usize>> {
    ranges.into_iter().map(move |it| by + it.start..by + it.end)
}
