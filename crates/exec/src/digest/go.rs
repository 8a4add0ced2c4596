//! Reads the output of `go test`, with and without `-v`.

use super::findings::{Findings, Severity};
use super::reader::Reader;

const MAX_HELD_LINES: usize = 2000;

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    None,
    /// Under `-v`, this test logs before its result is known.
    Running(String),
    Failure,
    Panic,
}

#[derive(Default)]
pub(super) struct Go {
    section: Section,
    /// Each entry pairs a test that has no result yet with a line that it logged.
    held: Vec<(String, String)>,
}

impl Reader for Go {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        self.read_result(line, found) || self.read_body(line, found)
    }

    fn finish(&mut self, found: &mut Findings) {
        for (_, line) in self.held.drain(..) {
            found.other(&line, line.len());
        }
    }
}

impl Go {
    fn read_result(&mut self, line: &str, found: &mut Findings) -> bool {
        let trimmed = line.trim_start();
        if line.starts_with("=== ")
            && let Some(parts) = pattern!(r"^=== (?:RUN|CONT|NAME|PAUSE) +(.*)").captures(line)
        {
            self.section = Section::Running(parts[1].to_owned());
            found.progress();
        } else if trimmed.starts_with("--- ")
            && let Some(parts) = pattern!(r"^--- (PASS|SKIP|FAIL): ([^ ]+)").captures(trimmed)
        {
            let name = &parts[2];
            let logged = self.held.extract_if(.., |(test, _)| test == name);
            if &parts[1] == "FAIL" {
                self.section = Section::Failure;
                found.begin_test(name, &format!("FAIL {name}"));
                logged.for_each(|(_, line)| found.essential(line.trim_start()));
            } else {
                self.section = Section::None;
                logged.for_each(|(_, line)| found.other(&line, line.len()));
            }
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: all goroutines") {
            match self.section {
                Section::Failure => found.essential(line),
                _ => found.begin(Severity::Failure, line),
            }
            self.section = Section::Panic;
        } else if line.starts_with("ok  \t") || line.starts_with("FAIL\t") {
            self.section = Section::None;
            found.total(line);
        } else if line.starts_with("?   \t") {
            found.progress();
        } else if line == "PASS" || line == "FAIL" {
            self.section = Section::None;
        } else {
            return false;
        }
        true
    }

    fn read_body(&mut self, line: &str, found: &mut Findings) -> bool {
        let indented = line.starts_with("    ");
        match &self.section {
            Section::Running(test) if indented && self.held.len() < MAX_HELD_LINES => {
                self.held.push((test.clone(), line.to_owned()));
            }
            Section::Failure if indented => found.essential(line.trim_start()),
            Section::Panic if line.starts_with('\t') => {
                if !pattern!(r"/src/(runtime|testing)/|_testmain\.go").is_match(line) {
                    found.essential(line.trim_start().split(" +0x").next().unwrap_or(line));
                }
            }
            Section::Panic
                if pattern!(r"^$|^goroutine |^created by |^\[signal |\)$").is_match(line) => {}
            Section::Running(_) | Section::None => return false,
            Section::Failure | Section::Panic => {
                self.section = Section::None;
                return false;
            }
        }
        true
    }
}
