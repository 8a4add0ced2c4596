//! Reads cargo's progress lines, and the output of Rust's test harness.

use super::findings::Findings;
use super::reader::{Reader, starts_with_any};

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    None,
    /// This follows `failures:`, which heads both the captured outputs and the list of names.
    Failures,
    Captured,
    /// This is a panic's message, outside any captured output.
    Panic,
    CapturedPanic,
}

#[derive(Default)]
pub(super) struct Cargo {
    section: Section,
    testing: bool,
    in_backtrace: bool,
    /// This is the file and line of the last panic.
    panic_location: String,
}

impl Reader for Cargo {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        self.read_harness(line, found)
            || self.read_failure(line, found)
            || read_progress(line, found)
    }
}

impl Cargo {
    fn is_captured(&self) -> bool {
        matches!(self.section, Section::Captured | Section::CapturedPanic)
    }

    fn read_harness(&mut self, line: &str, found: &mut Findings) -> bool {
        let captured = self.is_captured();
        if !captured
            && line.starts_with("running ")
            && pattern!(r"^running [0-9]+ tests?$").is_match(line)
        {
            (self.testing, self.section) = (true, Section::None);
            found.progress();
        } else if line == "failures:" && self.testing {
            self.section = Section::Failures;
        } else if let Some(counts) = line.strip_prefix("test result: ").filter(|_| !captured) {
            (self.testing, self.section) = (false, Section::None);
            let tells = |part: &&str| !part.starts_with("0 ") && !part.starts_with("finished");
            let told: Vec<_> = counts.split("; ").filter(tells).collect();
            if told != ["ok. 0 passed"] {
                found.total(&format!("test result: {}", told.join("; ")));
            }
        } else if !self.testing || captured {
            return false;
        } else if let Some(test) = line.strip_prefix("test ")
            && let Some((name, result)) = test.split_once(" ... ")
        {
            self.section = Section::None;
            match result {
                "FAILED" => found.mention(name.trim_end_matches(" - should panic"), line),
                _ if result == "ok" || result.starts_with("ignored") => found.progress(),
                _ => return false,
            }
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            found.mention(name, line);
        } else {
            return pattern!(r"^[.i]+( [0-9]+/[0-9]+)?$").is_match(line);
        }
        true
    }

    fn read_failure(&mut self, line: &str, found: &mut Findings) -> bool {
        let captured = self.is_captured();
        let header = line
            .strip_prefix("---- ")
            .and_then(|l| l.strip_suffix(" stdout ----"));
        if let Some(name) = header.filter(|_| captured || self.section == Section::Failures) {
            self.section = Section::Captured;
            found.begin_test(name, &format!("FAILED {name}"));
        } else if line.starts_with("thread '")
            && let Some(panic) = pattern!(r"^thread '(.*?)'.* (panicked at .*?):?$").captures(line)
        {
            if captured {
                found.location(&panic[2]);
                self.section = Section::CapturedPanic;
            } else {
                found.begin_test(&panic[1], &format!("{} {}", &panic[1], &panic[2]));
                self.section = Section::Panic;
            }
            let location = panic[2].trim_start_matches("panicked at ");
            self.panic_location = without_column(location).to_owned();
            self.in_backtrace = false;
        } else {
            match self.section {
                Section::None => return false,
                Section::Failures => return line.is_empty() || line.starts_with("    "),
                Section::Captured => found.add(starts_with_any(line, &["Error: ", "note: "]), line),
                Section::Panic | Section::CapturedPanic => self.read_panic(line, captured, found),
            }
        }
        true
    }

    fn read_panic(&mut self, line: &str, captured: bool, found: &mut Findings) {
        let last = line.starts_with("note: ") && line.contains("RUST_BACKTRACE");
        if last && captured {
            self.section = Section::Captured;
        } else if last || (line.is_empty() && !captured) {
            self.section = Section::None;
        } else if line == "stack backtrace:" {
            self.in_backtrace = true;
        } else if !self.in_backtrace {
            found.essential(line);
        } else if let Some(location) = line.trim_start().strip_prefix("at ./") {
            // Only frames in the project have a relative path.
            if without_column(location) != self.panic_location {
                found.detail(&format!("at {location}"));
            }
        } else if !line.starts_with(' ') {
            found.detail(line);
        }
    }
}

fn without_column(location: &str) -> &str {
    location.rsplit_once(':').map_or(location, |(line, _)| line)
}

fn read_progress(line: &str, found: &mut Findings) -> bool {
    const VERBS: &[&str] = &[
        "    Blocking ",
        "    Checking ",
        "   Compiling ",
        "   Doc-tests ",
        " Documenting ",
        "  Downloaded ",
        " Downloading ",
        "       Fresh ",
        "     Running ",
        "        PASS [",
    ];
    if starts_with_any(line, VERBS) {
        found.progress();
        return true;
    }
    let closing = [
        "error: test failed",
        "error: doctest failed",
        "error: could not compile",
    ];
    if starts_with_any(line, &closing) {
        found.total(line);
        return true;
    }
    line.starts_with("    Finished `")
        || line.starts_with("For more information about")
        || line.starts_with("Some errors have detailed explanations")
        || (line.starts_with("warning: `") && line.contains(") generated "))
}
