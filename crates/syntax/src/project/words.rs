//! Finds names in a text, with how each is used, for callers that act on single occurrences.

use std::ops::Range;
use std::sync::Arc;

use vfs::RelPath;

use super::context::{Project, Result, word_pattern};
use super::mentions::Source;
use crate::engine::NonCode;
use crate::error::Error;
use crate::language::CodeRules;
use crate::languages::recognise_text;
use crate::origin::Origin;
use crate::spelling::Spelling;
use crate::usage::{NameRole, Usage};

/// One occurrence of a name.
#[derive(Clone, Debug)]
pub struct Word {
    pub offset: usize,
    pub name: String,
    /// The word before `.`, `->` or `::`. It is empty if the receiver is some other expression.
    pub receiver: Option<String>,
    pub is_called: bool,
    /// The name is itself the receiver of the next.
    pub is_qualifier: bool,
    /// This is false in a comment or a string. All of a text that no grammar reads counts as code.
    pub is_code: bool,
}

/// The occurrences of one name in one file.
pub struct Occurrences {
    pub path: RelPath,
    pub text: Arc<str>,
    pub words: Vec<Word>,
    /// A grammar told the file's code from its comments and strings.
    pub is_parsed: bool,
}

impl Occurrences {
    /// Returns the usage of each word.
    pub(super) fn usages(&self) -> Result<Vec<Usage>> {
        let offsets = Vec::from_iter(self.words.iter().map(|it| it.offset));
        let recognised = recognise_text(self.path.as_path(), &self.text).ok_or(Error::NoGrammar);
        let usages = recognised.and_then(|it| Ok(it.1.parser.usages(&self.text, &offsets)?));
        usages.map_err(|error| error.in_file(&self.path))
    }

    /// Drops the words that mean a parameter or a local variable, and corrects `is_code` by the
    /// syntax around the others.
    pub fn drop_locals(&mut self) {
        let mut usages = self.usages().unwrap_or_default().into_iter();
        self.words.retain_mut(|word| {
            let usage = usages.next().unwrap_or_default();
            word.is_code = word.is_in_code(&usage);
            !word.is_code || word.receiver.is_some() || usage.means_local().is_none()
        });
    }
}

impl Word {
    pub(super) fn is_in_code(&self, usage: &Usage) -> bool {
        usage.role == NameRole::Use || self.is_code && usage.role != NameRole::Text
    }

    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.name.len()
    }

    pub fn is_on_self(&self) -> bool {
        let receiver = self.receiver.as_deref();
        matches!(receiver, Some("self" | "Self" | "this" | "$this" | "cls"))
    }
}

struct Scanner<'a> {
    text: &'a str,
    source: Source<'a>,
    non_code: Option<Arc<NonCode>>,
    rules: Option<&'static CodeRules>,
}

impl Scanner<'_> {
    fn word(&self, range: Range<usize>) -> Word {
        let (before, after) = (&self.text[..range.start], &self.text[range.end..]);
        let is_text = (self.non_code.as_ref()).is_some_and(|it| it.contains(range.start));
        let mention = self.source.mention(range.start, range.len());
        Word {
            offset: range.start,
            name: self.text[range].to_owned(),
            receiver: mention.receiver.map(str::to_owned),
            is_called: mention.is_called && !mention.lacks_brackets,
            is_qualifier: [".", "::", "->"].iter().any(|it| after.starts_with(it)),
            is_code: !is_text
                || self
                    .rules
                    .is_some_and(|it| (it.is_code_in_string)(before, after)),
        }
    }
}

impl Project<'_> {
    /// Returns the names in some whole lines of `text`, without the numbers.
    pub fn words(&self, path: &RelPath, text: &str, bytes: Range<usize>) -> Vec<Word> {
        let (scanner, spelling) = (
            self.scanner(path, text),
            Spelling::of_text(path.as_path(), text),
        );
        let (mut at, mut found) = (bytes.start, Vec::new());
        while let Some(skipped) = text[at..bytes.end].find(|c| spelling.is_letter(c)) {
            let start = at + skipped;
            at = start + spelling.length(&text[start..bytes.end]);
            let name = &text[start..at];
            if spelling.is_identifier(name) && name.contains(|c| c != '-') {
                found.push(scanner.word(start..at));
            }
        }
        found
    }

    pub fn occurrences_in(&self, path: &RelPath, text: Arc<str>, name: &str) -> Occurrences {
        let scanner = self.scanner(path, &text);
        // A marker holds the name of the variable whose value it hides.
        let offsets = Spelling::of_text(path.as_path(), &text)
            .offsets(&text, name)
            .filter(|&at| !text[..at].ends_with("[masked:"));
        Occurrences {
            path: path.clone(),
            words: offsets
                .map(|at| scanner.word(at..at + name.len()))
                .collect(),
            is_parsed: scanner.non_code.is_some(),
            text: text.clone(),
        }
    }

    /// Lists the files that may hold `name`: code first, and source before tests.
    pub fn files_with(&self, name: &str, spelling: &Spelling) -> Result<Vec<RelPath>> {
        let flags = if spelling.ignores_case { "(?i)" } else { "" };
        let mut files = self
            .search
            .files(&format!("{flags}{}", word_pattern(name)))?;
        files.sort_by_cached_key(|it| (CodeRules::of(it).is_none(), Origin::sort_key(it)));
        Ok(files)
    }

    /// Finds `name` in each of `files`. One that cannot be read is added to `unread`.
    pub fn occurrences(
        &self,
        name: &str,
        files: &[RelPath],
        unread: &mut Vec<RelPath>,
    ) -> Result<Vec<Occurrences>> {
        self.find_in_each(files, unread, |path| {
            let found = self.occurrences_in(path, self.read(path)?, name);
            Ok(Vec::from_iter(
                Some(found).filter(|it| !it.words.is_empty()),
            ))
        })
    }

    fn scanner<'t>(&self, path: &'t RelPath, text: &'t str) -> Scanner<'t> {
        let rules = CodeRules::of_text(path, text);
        Scanner {
            text,
            source: Source::new(path, text),
            non_code: rules.and_then(|_| self.syntax.non_code.analyse(path, text).ok()),
            rules,
        }
    }
}
