//! Bats, whose files are Bash but for the line that opens each test.

use std::ops::Range;

use vfs::RelPath;

use crate::grammar::Grammar;
use crate::import::{Import, Role};
use crate::parser::{Parsed, Parser, SyntaxError};
use crate::resolve::Files;
use crate::symbol::{Kind, RawOutline};
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, any_of, by_file, titles};
use crate::usage::Usage;

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role: |site| match (site.symbol?.kind, site.name()) {
        (Kind::Test, _) => Some(TestRole::Test),
        (_, "setup" | "setup_file" | "teardown" | "teardown_file") => {
            is_test_file(site.path).then_some(TestRole::Setup)
        }
        _ => None,
    },
    commands,
};

/// Holds the grammar of Bash.
pub struct Bats(pub &'static Grammar);

/// Yields the bytes of each `@test "title" `, up to its brace.
fn headers(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("@test ").filter_map(|(at, _)| {
        let margin = text[..at].trim_end_matches([' ', '\t']);
        let line = text[at..]
            .lines()
            .next()
            .filter(|_| margin.is_empty() || margin.ends_with('\n'))?;
        let quote = line[6..].chars().next().filter(|it| "\"'".contains(*it));
        let mut braces = line.match_indices(" {").map(|it| it.0);
        let brace =
            braces.find(|&it| it > 6 && quote.is_none_or(|quote| line[..it].ends_with(quote)))?;
        Some(at..at + brace + 1)
    })
}

/// Turns each test into a function, and keeps every offset.
fn as_bash(text: &str) -> String {
    let mut bash = text.to_owned();
    for header in headers(text) {
        let function = format!("{}() ", "t".repeat(header.len() - 3));
        bash.replace_range(header, &function);
    }
    bash
}

impl Parser for Bats {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        let (mut outline, headers) = (
            self.0.symbols(&as_bash(text))?,
            Vec::from_iter(headers(text)),
        );
        for symbol in &mut outline.symbols {
            if let Ok(at) = headers.binary_search_by_key(&symbol.name_offset, |it| it.start) {
                let title = text[headers[at].clone()]["@test".len()..].trim();
                let quoted = ['"', '\''].map(|it| title.strip_prefix(it)?.strip_suffix(it));
                symbol.name = quoted[0].or(quoted[1]).unwrap_or(title).to_owned();
                symbol.kind = Kind::Test;
            }
        }
        Ok(outline)
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let mut all = self.0.imports(&as_bash(text))?;
        all.extend(text.lines().zip(1..).filter_map(|(line, number)| {
            let path = line.trim().strip_prefix("load ")?;
            Some(Import::new(Role::Import, path, number))
        }));
        Ok(all)
    }

    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        let mut all = self.0.non_code(&as_bash(text))?;
        all.retain(|it| !it.is_empty());
        let is_in_code = |it: &Range<usize>| !all.iter().any(|other| other.contains(&it.start));
        let titles = Vec::from_iter(headers(text).filter(is_in_code));
        all.extend(titles);
        all.sort_by_key(|it| it.start);
        Ok(all)
    }

    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>> {
        self.0.syntax_errors(&as_bash(text))
    }

    fn usages(&self, text: &str, offsets: &[usize]) -> Parsed<Vec<Usage>> {
        self.0.usages(&as_bash(text), offsets)
    }

    fn fingerprint(&self) -> u64 {
        self.0.fingerprint()
    }
}

fn is_test_file(path: &RelPath) -> bool {
    path.as_bytes().ends_with(b".bats")
}

fn commands(_: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let root = RelPath::default();
    let command = |tests: Vec<TestSite>| {
        let filter = titles(&tests).map(|it| ["-f".to_owned(), format!("^({})$", any_of(it))]);
        let command = TestCommand::new(&root, ["bats"]).with(filter.into_iter().flatten());
        command.with([tests[0].path_from(&root)])
    };
    by_file(tests).map(command).collect()
}
