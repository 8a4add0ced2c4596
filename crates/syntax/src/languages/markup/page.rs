//! Reads a page once, for its elements, its links, its expressions, and the code embedded in it.

use std::ops::Range;

use itertools::Itertools;

use super::tags::{Attribute, Flavor, Tag, end_of_braces};
use crate::import::Role;
use crate::languages::{css, script};
use crate::lexical::Mistake;
use crate::parser::{ErrorKind, Parser};
use crate::symbol::{Kind, RawSymbol};

const VOID: &str =
    "area base basefont br col embed frame hr img input keygen link meta param source track wbr";
/// The content of these is text, up to their own end tag.
const RAW: &str = "script style textarea xmp";
/// These need no end tag.
const OPTIONAL_END: &str = "html head body p li dt dd tr td th thead tbody tfoot caption colgroup option optgroup rb rp rt";
/// Each pair has the elements that end, and the start tags that end them.
const IMPLIED_ENDS: [(&str, &str); 6] = [
    (
        "p",
        "p div ul ol dl table pre form hr section article aside nav header footer blockquote h1 h2 h3 h4 h5 h6 li dt dd",
    ),
    ("li", "li"),
    ("dt dd", "dt dd"),
    ("td th", "td th tr tbody tfoot"),
    ("tr", "tr tbody tfoot"),
    ("option", "option optgroup"),
];
/// An attribute whose name starts with one of these holds code: in Vue, Alpine, Angular or the DOM.
const CODE_ATTRIBUTES: [&str; 10] = [":", "@", "#", "v-", "x-", "[", "(", "*", "ng-", "on"];
/// Elements that nest deeper than this are not tracked.
const MAX_DEPTH: usize = 512;
const MAX_TITLE_CHARACTERS: usize = 80;

/// A script or a stylesheet.
pub struct Embedded {
    pub bytes: Range<usize>,
    pub parser: &'static dyn Parser,
    pub is_style: bool,
}

/// A step of the markup that matters to its code. Each start has an end.
pub enum Event<'a> {
    Start(Vec<Attribute<'a>>),
    End,
    /// An expression in the text, with its braces.
    Braces(Range<usize>),
}

pub struct Page<'a> {
    pub symbols: Vec<RawSymbol>,
    pub embedded: Vec<Embedded>,
    /// The bytes of the expressions and component names in the markup.
    pub code: Vec<Range<usize>>,
    /// The files and components that the markup names, with their offsets.
    pub links: Vec<(Role, &'a str, usize)>,
    pub events: Vec<Event<'a>>,
    pub mistakes: Vec<(Mistake, ErrorKind)>,
    text: &'a str,
    flavor: Flavor,
    open: Vec<Tag<'a>>,
}

impl<'a> Page<'a> {
    pub fn read(text: &'a str, flavor: Flavor) -> Self {
        let mut page = Self {
            symbols: Vec::new(),
            embedded: Vec::new(),
            code: Vec::new(),
            links: Vec::new(),
            events: Vec::new(),
            mistakes: Vec::new(),
            text,
            flavor,
            open: Vec::new(),
        };
        let mut at = if flavor == Flavor::Astro {
            page.front_matter()
        } else {
            0
        };
        while let Some(skipped) = memchr::memchr2(b'<', b'{', &text.as_bytes()[at..]) {
            let start = at + skipped;
            at = match &text.as_bytes()[start..] {
                [b'{', ..] => page.expression(start),
                [b'<', b'!', b'-', b'-', ..] => page.after(start, "-->", "unterminated comment"),
                [b'<', b'/', first, ..] | [b'<', first, ..] if first.is_ascii_alphabetic() => {
                    page.tag(start)
                }
                _ => start + 1,
            };
        }
        page.close_down_to(0, text.len());
        page
    }

    fn report(&mut self, at: usize, message: &str, kind: ErrorKind) {
        // A browser makes something of any page.
        let kind = if self.flavor == Flavor::Html {
            ErrorKind::Possible
        } else {
            kind
        };
        self.mistakes.push((Mistake::at(at, message), kind));
    }

    /// Returns the offset after the next `mark`, and reports `message` if there is none.
    fn after(&mut self, start: usize, mark: &str, message: &str) -> usize {
        self.text[start..]
            .find(mark)
            .map(|it| start + it + mark.len())
            .unwrap_or_else(|| {
                self.report(start, message, ErrorKind::Unpaired);
                self.text.len()
            })
    }

    /// Reads the script between Astro's two `---` lines, and returns the offset after it.
    fn front_matter(&mut self) -> usize {
        let Some(rest) = self
            .text
            .trim_start_matches('\u{feff}')
            .trim_start()
            .strip_prefix("---")
        else {
            return 0;
        };
        let start = self.text.len() - rest.len();
        let mut fences = rest.match_indices("---").map(|(at, _)| at);
        let starts_line = |&at: &usize| rest[..at].trim_end_matches([' ', '\t']).ends_with('\n');
        let length = fences.clone().find(starts_line).or_else(|| fences.next());
        if length.is_none() {
            self.report(start - 1, "this `---` is never closed", ErrorKind::Unpaired);
        }
        let bytes = start..start + length.unwrap_or(rest.len());
        self.embedded
            .extend(script::parser_for("ts").map(|parser| Embedded {
                bytes: bytes.clone(),
                parser,
                is_style: false,
            }));
        bytes.end
    }

    /// Returns where to go on after the brace at `start`.
    fn expression(&mut self, start: usize) -> usize {
        let is_verbatim = || {
            self.open
                .iter()
                .any(|it| it.get("v-pre").or(it.get("is:raw")).is_some())
        };
        let end = match self.flavor.has_braces() {
            true if !is_verbatim() => end_of_braces(self.text, start, self.flavor),
            false if self.text[start..].starts_with("{{") && !is_verbatim() => {
                self.text[start..].find("}}").map(|it| start + it + 2)
            }
            _ => return start + 1,
        };
        let Some(end) = end else {
            self.report(
                start,
                "this line's `{` is never closed",
                ErrorKind::Possible,
            );
            self.code.push(start..self.text.len());
            // Looking for the end of each later brace would take quadratic time.
            self.flavor = Flavor::Html;
            return self.text[start..]
                .rfind("{{")
                .map_or(start + 1, |it| start + it + 2);
        };
        self.code.push(start..end);
        self.events.push(Event::Braces(start..end));
        end
    }

    /// Reads a tag, and the content of a raw element. Returns the offset after those.
    fn tag(&mut self, start: usize) -> usize {
        let Some(tag) = Tag::read(self.text, start, self.flavor) else {
            self.report(
                start,
                "this line's tag is never closed",
                ErrorKind::Possible,
            );
            return self.text.len();
        };
        let end = tag.bytes.end;
        if tag.is_end {
            let name = start + 2..start + 2 + tag.name.len();
            self.code.extend(self.is_component(&tag).then_some(name));
            match self
                .open
                .iter()
                .rposition(|it| it.name.eq_ignore_ascii_case(tag.name))
            {
                Some(depth) => {
                    self.close_down_to(depth + 1, start);
                    self.close(end);
                }
                None if tag.is(OPTIONAL_END) || tag.is(VOID) || self.is_fragment() => {}
                None => self.report(
                    start,
                    &format!("unmatched `</{}>`", tag.name),
                    ErrorKind::Possible,
                ),
            }
            return end;
        }
        let is_ended = |it: &Tag| {
            IMPLIED_ENDS
                .iter()
                .any(|(ended, by)| it.is(ended) && tag.is(by))
        };
        while self.flavor != Flavor::Vue && self.open.last().is_some_and(is_ended) {
            self.close(self.text[..start].trim_end().len());
        }
        self.attributes(&tag);
        // A Vue file's other blocks, and a template in Pug, are not HTML.
        let is_block = self.flavor == Flavor::Vue && self.open.is_empty();
        let is_foreign =
            is_block && (!tag.is("template") || tag.value("lang").is_some_and(|it| it != "html"));
        let is_empty = tag.closes_itself || tag.is(VOID) || self.open.len() >= MAX_DEPTH;
        let content_end = match !is_empty && (tag.is(RAW) || is_foreign) {
            true => self.raw_content(&tag),
            false => end,
        };
        self.events.push(Event::Start(tag.attributes.clone()));
        self.open.push(tag);
        if is_empty {
            self.close(end);
        }
        content_end
    }

    /// A piece of HTML that is included in a page may open what another piece closes.
    fn is_fragment(&self) -> bool {
        let end = self.text.trim_end().as_bytes().last_chunk::<7>();
        let start = self
            .text
            .trim_start_matches('\u{feff}')
            .trim_start()
            .as_bytes()
            .first_chunk::<9>();
        let is_whole = start.is_some_and(|it| it.eq_ignore_ascii_case(b"<!doctype"))
            && end.is_some_and(|it| it.eq_ignore_ascii_case(b"</html>"));
        self.flavor == Flavor::Html && !is_whole
    }

    fn raw_content(&mut self, tag: &Tag) -> usize {
        let (start, name) = (tag.bytes.end, tag.name.as_bytes());
        let rest = &self.text.as_bytes()[start..];
        let closes = |&at: &usize| {
            rest[at + 2..]
                .get(..name.len())
                .is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        let length = memchr::memmem::find_iter(rest, b"</").find(closes);
        let bytes = start..start + length.unwrap_or(rest.len());
        let parser: Option<&'static dyn Parser> = match tag.value("lang") {
            language if tag.is("script") => {
                let is_code = |it: &str| {
                    matches!(it, "" | "module")
                        || it.ends_with("script") && !it.contains("vb")
                        || it.ends_with("/babel")
                };
                let default = if self.flavor == Flavor::Astro {
                    "ts"
                } else {
                    "js"
                };
                script::parser_for(language.unwrap_or(default))
                    .filter(|_| tag.value("type").is_none_or(is_code))
            }
            None | Some("css" | "postcss" | "pcss") if tag.is("style") => Some(&css::PLAIN),
            Some("scss" | "less") if tag.is("style") => Some(&css::PREPROCESSED),
            _ => None,
        };
        match parser {
            Some(parser) => self.embedded.push(Embedded {
                bytes: bytes.clone(),
                parser,
                is_style: tag.is("style"),
            }),
            None if tag.is("template") || tag.is("script") && tag.get("lang").is_some() => {
                self.code.push(bytes.clone())
            }
            None => {}
        }
        bytes.end
    }

    fn is_component(&self, tag: &Tag) -> bool {
        self.flavor != Flavor::Html
            && (tag.name.starts_with(char::is_uppercase) || tag.name.contains(['-', '.']))
    }

    fn attributes(&mut self, tag: &Tag<'a>) {
        let name_start = tag.bytes.start + 1;
        if self.is_component(tag) {
            self.code.push(name_start..name_start + tag.name.len());
            self.links.extend((self.flavor == Flavor::Vue).then_some((
                Role::Mention,
                tag.name,
                name_start,
            )));
        }
        for it in &tag.attributes {
            if holds_code(it) || it.value.contains('{') {
                self.code.push(it.value_bytes());
            }
            // These name a variable themselves: `{size}`, `:size`, `use:tooltip`.
            let is_directive = it.name.contains(':')
                && (it.value.is_empty()
                    || self.flavor == Flavor::Svelte && !it.name.starts_with("on:"));
            if is_directive || it.name.contains(['{', '[']) {
                self.code.push(it.name_bytes());
            }
        }
        let loads = |it: &str| {
            ["stylesheet", "modulepreload"]
                .iter()
                .any(|kind| it.contains(kind))
        };
        let link = match tag.get("src") {
            source if tag.is("script style template") => source,
            _ => tag
                .get("href")
                .filter(|_| tag.is("link") && tag.value("rel").is_some_and(loads)),
        };
        self.links.extend(
            link.filter(|it| !it.value.is_empty())
                .map(|it| (Role::Link, it.value, it.value_start)),
        );
    }

    /// Ends the elements that are nested deeper than `depth`, although no end tag came for them.
    fn close_down_to(&mut self, depth: usize, at: usize) {
        while let Some(tag) = self.open.get(depth..).and_then(<[_]>::last) {
            let needs_end = self.flavor == Flavor::Vue || !tag.is(OPTIONAL_END);
            if needs_end && !self.is_fragment() {
                let kind = if tag.is(RAW) {
                    ErrorKind::Unpaired
                } else {
                    ErrorKind::Possible
                };
                self.report(
                    tag.bytes.start,
                    &format!("this line's `<{}>` is never closed", tag.name),
                    kind,
                );
            }
            self.close(self.text[..at].trim_end().len());
        }
    }

    /// Ends the innermost element at the offset `end`.
    fn close(&mut self, end: usize) {
        let Some(tag) = self.open.pop() else { return };
        self.events.push(Event::End);
        let bytes = tag.bytes.start..end.max(tag.bytes.end);
        let is_block =
            self.flavor != Flavor::Html && self.open.is_empty() && tag.is("template style");
        let id = tag
            .get("id")
            .filter(|it| !it.value.is_empty() && !it.value.contains(['{', '<']));
        let mut add = |name: String, kind, offset| {
            self.symbols.extend(
                (!name.is_empty()).then(|| RawSymbol::new(name, kind, bytes.clone(), offset)),
            );
        };
        if let Some(id) = id {
            add(id.value.to_owned(), Kind::Element, id.value_start);
        } else if is_block || self.flavor == Flavor::Html && tag.is("head body main") {
            add(
                tag.name.to_ascii_lowercase(),
                Kind::Element,
                tag.bytes.start + 1,
            );
        }
        if tag.is("h1 h2 h3 h4 h5 h6") {
            add(
                title(&self.text[tag.bytes.end..bytes.end]),
                Kind::Heading,
                tag.bytes.start + 1,
            );
        }
    }
}

pub fn holds_code(attribute: &Attribute) -> bool {
    CODE_ATTRIBUTES
        .iter()
        .any(|it| attribute.name.starts_with(it))
        || attribute.name == "ref"
}

/// Returns the start of an element's text, on one line and without tags.
fn title(content: &str) -> String {
    let mut is_in_tag = false;
    let letters = content
        .chars()
        .take(16 * MAX_TITLE_CHARACTERS)
        .filter(|&letter| {
            let was_in_tag = is_in_tag;
            is_in_tag = letter == '<' || is_in_tag && letter != '>';
            !was_in_tag && !is_in_tag
        });
    let title = String::from_iter(letters).split_whitespace().join(" ");
    title.chars().take(MAX_TITLE_CHARACTERS).collect()
}
