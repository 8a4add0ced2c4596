//! Tells what each name in a template means, by writing the template's code as one script.
//!
//! An expression becomes a statement, and whatever binds names, such as `v-for` or `{#each}`, becomes
//! a function around the statements in its scope.

use std::ops::Range;

use super::page::{Event, holds_code};
use super::tags::{Attribute, Flavor, end_of_braces};
use crate::grammar::tree::sharing_parses;
use crate::languages::script;
use crate::parser::Parsed;
use crate::usage::{Local, NameRole, Usage};

/// Without a value, these Svelte directives take the variable of their own name.
const BINDINGS: [&str; 3] = ["bind", "class", "style"];
/// These name a function.
const ACTIONS: [&str; 5] = ["use", "transition", "in", "out", "animate"];

pub struct Template<'a> {
    text: &'a str,
    flavor: Flavor,
    script: String,
    /// Each piece of the text that was copied, with its offset in the script.
    pieces: Vec<(Range<usize>, usize)>,
    /// The role of each name that stands for a whole attribute, by its offset.
    shorthands: Vec<(usize, NameRole)>,
    /// The role of the names in these bytes, unless a piece holds them.
    others: Vec<(Range<usize>, NameRole)>,
    /// What ends each open element or block in the script.
    closers: Vec<String>,
}

impl<'a> Template<'a> {
    pub fn new(text: &'a str, flavor: Flavor, events: &[Event]) -> Self {
        let mut template = Self {
            text,
            flavor,
            script: String::new(),
            pieces: Vec::new(),
            shorthands: Vec::new(),
            others: Vec::new(),
            closers: Vec::new(),
        };
        for event in events {
            match event {
                Event::Start(attributes) => template.element(attributes),
                Event::End => template.close(),
                Event::Braces(bytes) => template.braces(bytes.clone()),
            }
        }
        while !template.closers.is_empty() {
            template.close();
        }
        template
    }

    /// Returns the usage at each of `offsets`. Its local is one that the template itself binds.
    pub fn usages(&self, offsets: &[usize]) -> Parsed<Vec<Usage>> {
        let in_script = |offset: usize| {
            let (bytes, start) = self.pieces.iter().find(|it| it.0.contains(&offset))?;
            Some(start + offset - bytes.start)
        };
        let mut copied = Vec::from_iter(offsets.iter().filter_map(|&it| in_script(it)));
        copied.sort_unstable();
        let language = if self.flavor == Flavor::Astro {
            "tsx"
        } else {
            "ts"
        };
        let found = match script::parser_for(language).filter(|_| !copied.is_empty()) {
            Some(parser) => sharing_parses(|| {
                let (mut found, strings) = (
                    parser.usages(&self.script, &copied)?,
                    parser.non_code(&self.script)?,
                );
                for (usage, offset) in found.iter_mut().zip(&copied) {
                    if strings.iter().any(|it| it.contains(offset)) {
                        usage.role = NameRole::Text;
                    }
                }
                Ok(found)
            })?,
            None => Vec::new(),
        };
        let usage = |&offset: &usize| {
            let index = in_script(offset).and_then(|it| copied.binary_search(&it).ok());
            let Some(Usage { role, local }) = index.and_then(|it| found.get(it)) else {
                let other = self.others.iter().find(|it| it.0.contains(&offset));
                let role = other.map(|it| it.1).unwrap_or_default();
                return Usage { role, local: None };
            };
            let shorthand = self.shorthands.iter().find(|it| it.0 == offset);
            Usage {
                role: shorthand.map_or(*role, |it| it.1),
                local: local.as_ref().and_then(|it| self.local_in_text(it)),
            }
        };
        Ok(offsets.iter().map(usage).collect())
    }

    fn local_in_text(&self, local: &Local) -> Option<Local> {
        let (own, start) = self.pieces.iter().rfind(|it| it.1 <= local.offset)?;
        let inside = self.pieces.iter().filter(|it| local.scope.contains(&it.1));
        let ends = inside.map(|it| it.0.end);
        Some(Local {
            offset: own.start + local.offset - start,
            scope: own.start..ends.max().unwrap_or(own.end),
        })
    }

    fn element(&mut self, attributes: &[Attribute]) {
        self.closers.push(String::new());
        let is_vue = self.flavor == Flavor::Vue;
        let is_loop = |it: &&Attribute| it.name == "v-for";
        let is_slot =
            |it: &&Attribute| is_vue && (it.name.starts_with('#') || it.name.starts_with("v-slot"));
        for it in attributes.iter().filter(is_loop) {
            let (names, source) = (self.split(it.value_bytes(), " in "))
                .or_else(|| self.split(it.value_bytes(), " of "))
                .unwrap_or((0..0, it.value_bytes()));
            self.expression(source);
            self.bind(self.inside(names, '(', ')'));
        }
        for it in attributes.iter().filter(|it| !is_loop(it) && !is_slot(it)) {
            match self.flavor.has_braces() {
                true => self.attribute_with_braces(it),
                false => self.attribute(it),
            }
        }
        for it in attributes.iter().filter(is_slot) {
            self.bind(it.value_bytes());
        }
    }

    fn attribute(&mut self, it: &Attribute) {
        let bound = it.name.trim_start_matches("v-bind").strip_prefix(':');
        match bound.filter(|name| it.value.is_empty() && is_name(name)) {
            Some(name) => {
                let end = it.name_bytes().end;
                self.shorthand(end - name.len()..end, NameRole::Bound)
            }
            None if it.name.contains(":[") => {}
            None => self.others.push((it.name_bytes(), NameRole::Key)),
        }
        match holds_code(it) {
            true if it.value.contains(';') => self.write("{", it.value_bytes(), "}\n"),
            true => self.expression(it.value_bytes()),
            false => self.others.push((it.value_bytes(), NameRole::Key)),
        }
    }

    fn attribute_with_braces(&mut self, it: &Attribute) {
        let (kind, rest) = it.name.split_once(':').unwrap_or_default();
        let start = it.name_bytes().end - rest.len();
        let name = start..start + rest.find('|').unwrap_or(rest.len());
        let (braced, has_value) = (self.inside(it.name_bytes(), '{', '}'), !it.value.is_empty());
        self.others.push((it.name_bytes(), NameRole::Key));
        match kind {
            _ if braced.len() + 2 == it.name.len() && is_name(&self.text[braced.clone()]) => {
                self.shorthand(braced, NameRole::Braced)
            }
            _ if it.name.starts_with('{') => self.braces(it.name_bytes()),
            "let" if has_value => return self.bind(self.inside(it.value_bytes(), '{', '}')),
            "let" => self.bind(name),
            _ if BINDINGS.contains(&kind) && !has_value && is_name(rest) => {
                self.shorthand(name, NameRole::Directive)
            }
            _ if ACTIONS.contains(&kind) => self.expression(name),
            _ => {}
        }
        let Range { mut start, end } = it.value_bytes();
        if it.value.contains('{') {
            self.others.push((start..end, NameRole::Text));
        }
        while let Some(open) = self.text[start..end].find('{').map(|at| start + at)
            && let Some(close) = end_of_braces(&self.text[..end], open, self.flavor)
        {
            self.expression(open + 1..close - 1);
            start = close;
        }
    }

    fn braces(&mut self, bytes: Range<usize>) {
        let inner = self.inside(bytes.clone(), '{', '}');
        match self.flavor {
            // In a plain page these belong to some other template language.
            Flavor::Html => self.others.push((bytes, NameRole::Key)),
            Flavor::Vue => self.expression(self.inside(inner, '{', '}')),
            Flavor::Svelte if self.text[inner.clone()].starts_with(['#', ':', '/', '@']) => {
                self.block(inner)
            }
            Flavor::Svelte | Flavor::Astro => self.expression(inner),
        }
    }

    /// Reads what is inside the braces of one of Svelte's blocks, such as `{#each all as one}`.
    fn block(&mut self, bytes: Range<usize>) {
        let text = &self.text[bytes.clone()];
        let keyword = match text.starts_with(":else if") {
            true => ":else if",
            false => text.split_whitespace().next().unwrap_or_default(),
        };
        let rest = bytes.start + keyword.len()..bytes.end;
        self.others.push((bytes, NameRole::Text));
        if keyword.starts_with([':', '/']) {
            self.close();
        }
        if keyword == "@const" {
            return self.write("const ", rest, ";\n");
        }
        let clause = match keyword {
            "#each" => self.split(rest.clone(), " as "),
            "#await" => {
                (self.split(rest.clone(), " then ")).or(self.split(rest.clone(), " catch "))
            }
            "#snippet" => self.split(rest.start..rest.end.saturating_sub(1), "("),
            ":then" | ":catch" => Some((0..0, rest.clone())),
            _ => None,
        };
        let (source, names) = clause.unwrap_or((rest, 0..0));
        self.expression(source);
        if keyword.starts_with(['#', ':']) {
            let (names, key) = self.split(names.clone(), " (").unwrap_or((names, 0..0));
            self.closers.push(String::new());
            self.bind(names);
            let length = self.text[key.clone()].trim_end_matches(')').len();
            self.expression(key.start..key.start + length);
        }
    }

    /// The brackets let an object or a spread stand alone.
    fn expression(&mut self, bytes: Range<usize>) {
        if !bytes.is_empty() {
            self.write("[", bytes, "\n];\n");
        }
    }

    fn shorthand(&mut self, name: Range<usize>, role: NameRole) {
        self.shorthands.push((name.start, role));
        self.expression(name);
    }

    /// Brings the names of a pattern into scope, until the innermost element or block ends.
    fn bind(&mut self, pattern: Range<usize>) {
        self.write("((", pattern, ") => {\n");
        if let Some(closer) = self.closers.last_mut() {
            closer.insert_str(0, "});\n");
        }
    }

    fn close(&mut self) {
        self.script.extend(self.closers.pop());
    }

    fn write(&mut self, before: &str, bytes: Range<usize>, after: &str) {
        self.script += before;
        self.pieces.push((bytes.clone(), self.script.len()));
        self.script.extend([&self.text[bytes], after]);
    }

    /// Returns the bytes before and after the first `separator`.
    fn split(&self, bytes: Range<usize>, separator: &str) -> Option<(Range<usize>, Range<usize>)> {
        let at = bytes.start + self.text.get(bytes.clone())?.find(separator)?;
        Some((bytes.start..at, at + separator.len()..bytes.end))
    }

    /// Returns the bytes without the brackets around them, if they have those.
    fn inside(&self, bytes: Range<usize>, open: char, close: char) -> Range<usize> {
        let text = &self.text[bytes.clone()];
        match text.len() > 1 && text.starts_with(open) && text.ends_with(close) {
            true => bytes.start + 1..bytes.end - 1,
            false => bytes,
        }
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|it| it.is_alphanumeric() || "_$".contains(it))
}
