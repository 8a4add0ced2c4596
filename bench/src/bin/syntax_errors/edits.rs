//! Makes random edits that keep a file valid, and others that break it.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use regex::Regex;
use syntax::{Lines, Symbol, Syntax};

const CODE: &str = "c h cc cpp hpp go java js mjs cjs jsx ts tsx py rs \
    cs dart ex exs kt lua php proto rb scala swift tf zig";

/// Each has a name, the extensions that it applies to, a pattern, and what replaces its group.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    ("A closing bracket is lost", CODE, r"([)\]}])", ""),
    ("An opening bracket is lost", CODE, r"[^$]([(\[{])", ""),
    ("A closing quote is lost", CODE, r#"[(=] ?["'][\w .]+(["'])[,;)]"#, ""),
    ("An operator is doubled", CODE, r"\w( = )\w", " = = "),
    ("A semicolon is lost", "c cc cpp java rs", r"(?m)^\s+[\w ]+ = [\w.()]+(;)\n\s+[a-z]", ""),
    ("A comma is lost", CODE, r"\w\([a-z]\w*\.\w+(,) [a-z]\w*[,)]", ""),
    ("A block's end is lost", "rb ex exs lua sh", r"(?m)^[ \t]*(end|fi|done|esac)$", ""),
    ("A closing brace is lost", "css scss less sh vue svelte astro", r"(?m)^(\})$", ""),
    ("A closing bracket is lost", "sql", r"(?m)^(\));$", ""),
    ("A line is indented", "py", r"(?m)^ *[\w.]+ = [\w.]+\n() *[\w.]+ = ", " "),
    ("A colon is lost", "py", r"(?m)^ *(?:def|if|for|class) [^#\n]*(:)$", ""),
    ("Data loses a comma", "json", r#"(?m)(,)\n *""#, ""),
    ("Data loses a bracket", "json toml yaml yml", r#"(?m)^ *[\w"-]+(?::| =) \[[^\[\]#\n]*(\]),?$"#, ""),
    ("Data loses a quote", "json toml yaml yml", r#"(?m)^ *[\w"-]+(?::| =) "[\w .-]+("),?$"#, ""),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    Vec::from_iter(
        MISTAKES
            .iter()
            .map(|it| Regex::new(it.2).expect("the pattern is valid")),
    )
});

pub struct Edit {
    pub name: &'static str,
    pub text: String,
    pub line: usize,
    /// The line of the bracket that lost its partner, or else the edit's own.
    pub other_line: usize,
}

pub struct Sample<'a> {
    text: &'a str,
    extension: &'a str,
    lines: Lines<'a>,
    non_code: Vec<Range<usize>>,
    /// The functions that have their lines to themselves.
    functions: Vec<Symbol>,
}

impl<'a> Sample<'a> {
    pub fn new(syntax: &Syntax, path: &'a Path, text: &'a str) -> Self {
        let (outline, lines) = (
            syntax.outline(path, text).unwrap_or_default(),
            Lines::new(text),
        );
        let stands_alone = |it: &&Symbol| {
            let own = text.get(it.bytes.clone()).unwrap_or_default();
            it.kind.is_callable()
                && lines.slice(it.start_line, it.end_line).trim() == own
                && !own.contains("\n#")
        };
        Self {
            text,
            extension: path
                .extension()
                .and_then(|it| it.to_str())
                .unwrap_or_default(),
            non_code: syntax.non_code(path, text).unwrap_or_default(),
            functions: outline
                .symbols()
                .iter()
                .filter(stands_alone)
                .cloned()
                .collect(),
            lines,
        }
    }

    fn splice(&self, name: &'static str, bytes: Range<usize>, new: &str) -> Edit {
        Edit {
            name,
            text: [&self.text[..bytes.start], new, &self.text[bytes.end..]].concat(),
            line: self.lines.line_at(bytes.start),
            other_line: self.lines.line_at(bytes.start),
        }
    }

    /// Returns false in comments, strings and preprocessor lines.
    fn is_code(&self, offset: usize) -> bool {
        let line = self.lines.line_at(offset);
        let next = self.non_code.partition_point(|it| it.end <= offset);
        !self
            .non_code
            .get(next)
            .is_some_and(|it| it.contains(&offset))
            && !self.lines.get(line).trim_start().starts_with('#')
            && !self.lines.get(line - 1).ends_with('\\')
    }

    /// Returns the offset of the bracket that pairs with the one at `offset`.
    fn partner(&self, offset: usize) -> Option<usize> {
        let mut open = Vec::new();
        let brackets = self.text.match_indices(['(', '[', '{', ')', ']', '}']);
        for (at, bracket) in brackets.filter(|it| self.is_code(it.0)) {
            match "([{".contains(bracket) {
                true => open.push(at),
                false if at == offset => return open.pop(),
                false if open.pop() == Some(offset) => return Some(at),
                false => {}
            }
        }
        None
    }

    /// Tries the kinds of edit in a random order, and returns the first that the file allows.
    pub fn valid_edit(&self, random: &mut Rng) -> Option<Edit> {
        let mut kinds = [
            Self::insert_line,
            Self::rename,
            Self::copy_function,
            Self::delete_function,
        ];
        random.shuffle(&mut kinds);
        kinds.iter().find_map(|kind| kind(self, random))
    }

    fn insert_line(&self, random: &mut Rng) -> Option<Edit> {
        let lines = (1..=self.lines.count())
            .filter(|&it| it == 1 || !self.lines.get(it - 1).ends_with('\\'));
        let start = self.lines.start_of(random.choice(Vec::from_iter(lines))?);
        let line = match self.extension {
            "py" | "pyi" | "toml" | "rb" | "ex" | "exs" | "sh" | "bash" => "# A note (on this.\n",
            "lua" | "sql" => "-- A note (on this.\n",
            other if CODE.split(' ').any(|it| it == other) => "// A note (on this.\n",
            _ => "\n",
        };
        Some(self.splice("a line is inserted", start..start, line))
    }

    fn rename(&self, random: &mut Rng) -> Option<Edit> {
        let name = &random.choice(&self.functions)?.name;
        // A short name in lower case may be a keyword too.
        if name.len() < 4 || !name.contains(|c: char| c == '_' || c.is_uppercase()) {
            return None;
        }
        let pattern = Regex::new(&format!(r"(?-u:\b){}(?-u:\b)", regex::escape(name))).ok()?;
        Some(Edit {
            name: "a function is renamed",
            text: pattern.replace_all(self.text, "${0}2").into_owned(),
            line: 1,
            other_line: 1,
        })
    }

    fn function_lines(&self, function: &Symbol) -> Range<usize> {
        self.lines.start_of(function.start_line)..self.lines.start_of(function.end_line + 1)
    }

    /// Picks a function that a blank line precedes, and so is no part of a larger statement.
    fn whole_function(&self, random: &mut Rng) -> Option<&Symbol> {
        let is_whole = |it: &&Symbol| {
            let above = syntax::comment_above(&self.lines, it.start_line).unwrap_or(it.start_line);
            let is_last_in_object = self.text[it.bytes.end..]
                .trim_start()
                .starts_with(['}', ')']);
            self.lines.get(above - 1).trim().is_empty() && !is_last_in_object
        };
        random.choice(Vec::from_iter(self.functions.iter().filter(is_whole)))
    }

    fn copy_function(&self, random: &mut Rng) -> Option<Edit> {
        let bytes = self.function_lines(self.whole_function(random)?);
        let copy = format!("{}\n", &self.text[bytes.clone()]);
        Some(self.splice("a function is copied", bytes.start..bytes.start, &copy))
    }

    fn delete_function(&self, random: &mut Rng) -> Option<Edit> {
        let function = self.whole_function(random)?;
        // A Python block must not be left empty.
        let margin = &self.text[self.lines.start_of(function.start_line)..function.bytes.start];
        let rest = if self.extension.starts_with("py") {
            format!("{margin}pass\n")
        } else {
            String::new()
        };
        Some(self.splice(
            "a function is deleted",
            self.function_lines(function),
            &rest,
        ))
    }

    pub fn mistake(&self, random: &mut Rng) -> Option<Edit> {
        let mut kinds = Vec::from_iter(MISTAKES.iter().zip(PATTERNS.iter()));
        kinds.retain(|(it, _)| it.1.split(' ').any(|it| it == self.extension));
        random.shuffle(&mut kinds);
        kinds.into_iter().find_map(|(&(name, _, _, new), pattern)| {
            let mut found = Vec::from_iter(pattern.captures_iter(self.text));
            random.shuffle(&mut found);
            let is_in_code = |it: &&regex::Captures| {
                let whole = it.get_match();
                self.is_code(whole.start()) && self.is_code(whole.end() - 1)
            };
            let place = found.iter().find(is_in_code)?.get(1)?.range();
            let partner = self.partner(place.start).filter(|_| new.is_empty());
            Some(Edit {
                other_line: self.lines.line_at(partner.unwrap_or(place.start)),
                ..self.splice(name, place, new)
            })
        })
    }
}
