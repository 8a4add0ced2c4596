//! Divides C into top-level statements.
//!
//! Functions are recognised here, whatever macros annotate them (`__init`, `API(int)`,
//! `__releases(lock)`). Types and variables go to the grammar.

use std::ops::Range;

use super::headers;
use super::skeleton::Skeleton;
use super::tokens::Tokens;
use crate::symbol::{Kind, RawSymbol};

const BUILT_IN_TYPES: &[&str] = &[
    "void", "char", "short", "int", "long", "float", "double", "signed", "unsigned",
];
const SPECIFIERS: &[&str] = &[
    "static", "extern", "const", "volatile", "typedef", "inline", "struct", "union", "enum",
];
const NOT_FUNCTIONS: &[&str] = &[
    "__attribute__",
    "__attribute",
    "__declspec",
    "typeof",
    "__typeof__",
    "__typeof",
    "sizeof",
    "asm",
    "__asm__",
    "_Alignas",
    "_Atomic",
    "if",
    "for",
    "while",
    "switch",
    "return",
];

/// Adds the functions and prototypes to `found`, and returns the other declarations.
pub fn skeleton(tokens: &Tokens, found: &mut Vec<RawSymbol>) -> Skeleton {
    let mut reader = Reader {
        tokens,
        found,
        skeleton: Skeleton::default(),
        old_style: None,
    };
    let mut start = 0;
    while start < tokens.len() {
        start = reader.statement(start);
    }
    reader.skeleton
}

struct Reader<'a> {
    tokens: &'a Tokens<'a>,
    found: &'a mut Vec<RawSymbol>,
    skeleton: Skeleton,
    /// The start and name of the last K&R header, such as `int f(a) int a;`, whose body may follow.
    old_style: Option<(usize, usize)>,
}

impl Reader<'_> {
    /// Reads one statement, and returns the index after it.
    fn statement(&mut self, start: usize) -> usize {
        let tokens = self.tokens;
        if let Some(end) = self.bare_macro_end(start) {
            return end;
        }
        if let Some((symbol, end)) = headers::made_by_macro(tokens, start, start) {
            self.found.push(symbol);
            return end;
        }
        let mut is_data = false;
        for index in tokens.outer(start..tokens.len()) {
            match tokens.text(index) {
                "=" | "typedef" => is_data = true,
                "}" => return index + 1,
                "{" if tokens.text_before(index).starts_with('"') => return index + 1,
                "{" if !is_data => match self.function_name(start..index) {
                    Some((start, name)) => {
                        let close = tokens.block_end(index);
                        self.record(Kind::Function, start..close + 1, name, index);
                        return close + 1;
                    }
                    None if index == start => return tokens.block_end(index) + 1,
                    None => is_data = true,
                },
                ";" => {
                    self.declaration(start..index + 1, is_data);
                    return index + 1;
                }
                _ => {}
            }
        }
        tokens.len()
    }

    /// Returns the end of a macro call that is a statement of its own, with no semicolon.
    fn bare_macro_end(&self, start: usize) -> Option<usize> {
        let tokens = self.tokens;
        if !tokens.is_word(start) || is_keyword(tokens.text(start)) {
            return None;
        }
        let end = tokens.after_call(start);
        let is_call = end > start + 1;
        let is_list = tokens.text(end + 1) == "("
            && (tokens.is_capitals(end) || tokens.text(end) == tokens.text(start));
        let is_alone = match tokens.breaks_before(end) {
            0 => false,
            1 => is_call && (is_list || tokens.is_capitals(start) && tokens.text(end) == "static"),
            _ => is_call || tokens.is_capitals(start),
        };
        (is_alone && tokens.is_word(end)).then_some(end)
    }

    /// Returns the indices of the first token and of the name of the function with this header.
    fn function_name(&mut self, header: Range<usize>) -> Option<(usize, usize)> {
        let tokens = self.tokens;
        let start = header.start;
        if header.is_empty() {
            return self.old_style.take();
        }
        let outer = || tokens.outer(header.clone());
        let name = self.declared_function(header.clone()).or_else(|| {
            let call = outer().filter(|&index| self.is_call(index)).last();
            call.filter(|_| !outer().any(|index| is_aggregate_keyword(tokens.text(index))))
        })?;
        // `SYSCALL_DEFINE1(close, …) {` is known by its first argument.
        let is_made_by_macro = tokens.is_capitals(name)
            && (name == start || tokens.text_before(name) == ")")
            && tokens.is_word(name + 2)
            && matches!(tokens.text(name + 3), "," | ")")
            && !is_keyword(tokens.text(name + 2));
        Some((start, if is_made_by_macro { name + 2 } else { name }))
    }

    /// Returns the last name in `range` that is followed by what looks like parameters.
    fn declared_function(&self, range: Range<usize>) -> Option<usize> {
        let tokens = self.tokens;
        let name_at = |index: usize| {
            if self.is_call(index) {
                return self.are_parameters(index + 1).then_some(index);
            }
            if tokens.text(index) != "(" || tokens.text(tokens.after(index)) != "(" {
                return None;
            }
            // The name is in brackets, as in `int (name)(…)` and `void (*name(…))(…)`.
            let inner = (index + 1..tokens.len()).find(|&inner| tokens.text(inner) != "*")?;
            let is_bracketed = inner == index + 1 && tokens.text(inner + 1) == ")";
            (tokens.is_word(inner) && is_bracketed || self.is_call(inner)).then_some(inner)
        };
        tokens.outer(range).filter_map(name_at).last()
    }

    fn is_call(&self, index: usize) -> bool {
        let word = self.tokens.text(index);
        self.tokens.text(index + 1) == "("
            && self.tokens.is_word(index)
            && !NOT_FUNCTIONS.contains(&word)
            && !is_keyword(word)
    }

    /// Tells `(struct page *page)` and `(void)` from the arguments of an annotation.
    fn are_parameters(&self, open: usize) -> bool {
        let tokens = self.tokens;
        let close = tokens.after(open) - 1;
        let starts_parameter = |index: usize| {
            tokens.is_word(index)
                && (tokens.is_word(index + 1)
                    || tokens.text(index + 1) == "*"
                    || BUILT_IN_TYPES.contains(&tokens.text(index))
                    || tokens.text(index).ends_with("_t"))
        };
        tokens.text(open + 1) != "*"
            && (close == open + 1 || tokens.outer(open + 1..close).any(starts_parameter))
    }

    fn declaration(&mut self, statement: Range<usize>, is_data: bool) {
        let tokens = self.tokens;
        let start = statement.start;
        if !is_data {
            let has_type = |name| (start..name).any(|it| !SPECIFIERS.contains(&tokens.text(it)));
            if let Some(name) = self.declared_function(statement.clone()) {
                if has_type(name) {
                    self.prototypes(statement, name);
                }
                return;
            }
            let is_named_call = |&it: &usize| self.is_call(it) && tokens.text(it + 2) != "*";
            if let Some(call) = tokens.outer(statement.clone()).find(is_named_call) {
                if tokens.is_word(tokens.after_call(call)) {
                    self.old_style = Some((start, call));
                }
                if !tokens.text(call).starts_with("__") || !has_type(call) {
                    return;
                }
            }
        }
        self.hand_to_grammar(statement);
    }

    /// Records prototypes. In `int f(void), g(void);`, each covers only its own part.
    fn prototypes(&mut self, statement: Range<usize>, last_name: usize) {
        let tokens = self.tokens;
        let ends_part = |&index: &usize| matches!(tokens.text(index), "," | ";");
        let ends: Vec<_> = tokens.outer(statement.clone()).filter(ends_part).collect();
        if let [semicolon] = ends[..] {
            return self.record(Kind::Declaration, statement, last_name, semicolon);
        }
        let mut start = statement.start;
        for end in ends {
            if let Some(name) = self.declared_function(start..end) {
                self.record(Kind::Declaration, name..end, name, end);
            }
            start = end + 1;
        }
    }

    fn hand_to_grammar(&mut self, statement: Range<usize>) {
        let tokens = self.tokens;
        let is_typedef = tokens.text(statement.start) == "typedef";
        let can_drop_annotations = self.has_type_and_name(statement.clone());
        let mut index = statement.start;
        while index < statement.end {
            let follows_body = tokens.text_before(index) == "}" && !is_typedef;
            let text = tokens.text(index);
            let is_dropped = text.starts_with("__attribute")
                || is_annotation(text) && (can_drop_annotations || follows_body);
            index = match text {
                // In `__annotation (*name)(…)`, the brackets are not the annotation's arguments.
                _ if is_dropped && tokens.text(index + 2) == "*" => index + 1,
                _ if is_dropped => tokens.after_call(index),
                "{" if tokens.text_before(index) == "=" => {
                    self.skeleton.push_emptied(tokens, index)
                }
                "{" => self.push_aggregate_body(index, statement.start),
                _ => self.skeleton.push(tokens, index..index + 1),
            };
        }
    }

    /// Fields are not symbols, so a body matters only when it defines enum members or a type.
    fn push_aggregate_body(&mut self, open: usize, start: usize) -> usize {
        let tokens = self.tokens;
        let body = open..tokens.block_end(open) + 1;
        let defines_type = |index| match (tokens.text(index), tokens.text(index + 1)) {
            ("enum", "{") => true,
            (keyword, _) => is_aggregate_keyword(keyword) && tokens.text(index + 2) == "{",
        };
        let mut header = (start..open).rev().map(|index| tokens.text(index));
        let is_enum =
            header.find(|&text| is_aggregate_keyword(text) || text == "}") == Some("enum");
        if is_enum || body.clone().any(defines_type) {
            return self.skeleton.push(tokens, body);
        }
        self.skeleton.push_emptied(tokens, open)
    }

    /// Returns whether a statement still has a type and a name without its `__` words. Those may
    /// be annotations, but may also be the type or the name, as in `__u32 count` or `int __count`.
    fn has_type_and_name(&self, statement: Range<usize>) -> bool {
        let tokens = self.tokens;
        let (mut has_built_in, mut others) = (false, 0);
        let outer = tokens.outer(statement);
        for index in outer.take_while(|&it| tokens.text(it) != "=") {
            let text = tokens.text(index);
            let is_anonymous_body = text == "{" && is_aggregate_keyword(tokens.text_before(index));
            let is_name = tokens.is_word(index) && !is_keyword(text) && !is_annotation(text);
            has_built_in |= BUILT_IN_TYPES.contains(&text);
            others += usize::from(is_anonymous_body || is_name && tokens.text_before(index) != "[");
        }
        usize::from(has_built_in) + others >= 2
    }

    fn record(&mut self, kind: Kind, statement: Range<usize>, name: usize, signature_end: usize) {
        let tokens = self.tokens;
        let bytes = tokens.bytes(statement.start).start..tokens.bytes(statement.end - 1).end;
        let (spelling, name_offset) = (tokens.text(name).to_owned(), tokens.bytes(name).start);
        let mut symbol = RawSymbol::new(spelling, kind, bytes, name_offset);
        symbol.signature_end = tokens.bytes(signature_end - 1).start;
        self.found.push(symbol);
        self.old_style = None;
    }
}

fn is_keyword(word: &str) -> bool {
    BUILT_IN_TYPES.contains(&word) || SPECIFIERS.contains(&word)
}

fn is_aggregate_keyword(word: &str) -> bool {
    matches!(word, "struct" | "union" | "enum")
}

fn is_annotation(word: &str) -> bool {
    word.starts_with("__")
}
