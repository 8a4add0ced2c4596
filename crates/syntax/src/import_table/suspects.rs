//! Picks out the lines that may import a file, where no grammar and resolver can tell.

use std::sync::LazyLock;

use regex::Regex;

use crate::foreign::is_comment;
use crate::import::{Import, Role};
use crate::language::CodeRules;
use crate::prefilter::identifiers;

/// In most languages, an import has a word that starts with one of these.
const KEYWORD_STARTS: [&str; 5] = ["import", "cimport", "require", "include", "load"];
const KEYWORDS: [&str; 9] = [
    "from", "use", "using", "source", "extends", "open", "forward", "alias", "url",
];
const ATTRIBUTES: [&str; 2] = ["src=", "href="];
/// Matches the start of a call of a function that loads a file, given as a string.
pub const LOADER_CALL: &str = r"(?-u:(?:import|require|include|Worker|URL|mock)[\w.!]*[ \t]*\()";

static LOADER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"{LOADER_CALL}|(?-u:\b)mod \w+;")).expect("the pattern is valid")
});
static KEYWORD: LazyLock<Regex> = LazyLock::new(|| {
    let [starts, words, attributes] =
        [&KEYWORD_STARTS[..], &KEYWORDS, &ATTRIBUTES].map(|it| it.join("|"));
    let pattern = format!(r"(?-u:\b)(?:{starts}|(?:{words})(?-u:\b))|{attributes}");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Some lines of one file.
#[derive(Default)]
pub struct Suspects {
    /// The lines follow each other here, without their line ends.
    text: String,
    lines: Vec<Line>,
}

#[derive(Clone, Copy)]
struct Line {
    number: u32,
    offset: u32,
    length: u32,
    keyword_at: Option<u32>,
}

pub struct Suspect<'a> {
    pub text: &'a str,
    pub number: usize,
    /// The offset of the line in its file.
    pub offset: usize,
    /// The line from its first keyword or loader on, if it has one.
    pub from_keyword: Option<&'a str>,
}

impl Suspects {
    /// Keeps the lines of parsed code that call a loader or declare a module, but are not imports.
    pub fn in_code(text: &str, imports: &[Import]) -> Self {
        let mut found = Self::matching(&LOADER, text, |_| false);
        let is_import = |it: &&Import| it.role != Role::Mention;
        let mut numbers = Vec::from_iter(imports.iter().filter(is_import).map(|it| it.line));
        numbers.sort_unstable();
        found.retain(|line| numbers.binary_search(&line.number).is_err());
        found
    }

    /// Keeps the lines that may be imports, in a file that can use the code of `languages`.
    pub fn in_foreign(text: &str, languages: &[&CodeRules]) -> Self {
        let mut found = match languages.iter().any(|it| needs_no_keyword(it, "name")) {
            true => Self::by_line(text, languages),
            false => Self::matching(&KEYWORD, text, is_comment),
        };
        found.text.shrink_to_fit();
        found.lines.shrink_to_fit();
        found
    }

    fn by_line(text: &str, languages: &[&CodeRules]) -> Self {
        let (mut found, mut offset) = (Self::default(), 0);
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            let keyword_at = KEYWORD.find(line).map(|it| it.start());
            let counts = |rules: &&CodeRules| needs_no_keyword(rules, line);
            if !is_comment(line) && (keyword_at.is_some() || languages.iter().any(counts)) {
                found.push(line, number, offset, keyword_at);
            }
            offset += line.len();
        }
        found
    }

    fn matching(pattern: &Regex, text: &str, is_skipped: fn(&str) -> bool) -> Self {
        let (mut found, mut number, mut counted, mut next) = (Self::default(), 1, 0, 0);
        while let Some(at) = pattern.find_at(text, next).map(|it| it.start()) {
            let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
            next = text[at..].find('\n').map_or(text.len(), |it| at + it);
            number += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
            counted = start;
            if !is_skipped(&text[start..next]) {
                found.push(&text[start..next], number, start, Some(at - start));
            }
        }
        found
    }

    fn push(&mut self, line: &str, number: usize, offset: usize, keyword_at: Option<usize>) {
        let line = line.trim_end_matches(['\n', '\r']);
        self.text.push_str(line);
        self.lines.push(Line {
            number: number as u32,
            offset: offset as u32,
            length: line.len() as u32,
            keyword_at: keyword_at.map(|it| it as u32),
        });
    }

    fn retain(&mut self, keep: impl Fn(&Suspect) -> bool) {
        let all = std::mem::take(self);
        for line in all.iter().filter(keep) {
            let keyword_at = line.from_keyword.map(|it| line.text.len() - it.len());
            self.push(line.text, line.number, line.offset, keyword_at);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Suspect<'_>> {
        self.lines.iter().scan(&self.text[..], |rest, line| {
            let text;
            (text, *rest) = rest.split_at(line.length as usize);
            Some(Suspect {
                text,
                number: line.number as usize,
                offset: line.offset as usize,
                from_keyword: line.keyword_at.map(|at| &text[at as usize..]),
            })
        })
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn heap_bytes(&self) -> usize {
        self.text.capacity() + self.lines.capacity() * size_of::<Line>()
    }
}

/// Returns whether a line without a keyword can name a file of this language. An import's names
/// may be on lines of their own, unless the language imports by quoted paths.
pub fn needs_no_keyword(rules: &CodeRules, line: &str) -> bool {
    rules.foreign_users.need_no_import
        || !rules.imports_assets() && identifiers(&line.replace("\\n", "")).count() == 1
}
