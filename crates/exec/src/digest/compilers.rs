//! Reads the diagnostics of rustc, gcc, clang, tsc, the Go compiler, linkers and make.

use super::findings::{Findings, Severity};
use super::reader::Reader;

#[derive(Default)]
pub(super) struct Compilers {
    open: bool,
    /// Whether a `note:` or `help:` has begun, whose locations are not the diagnostic's own.
    in_note: bool,
}

impl Reader for Compilers {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        if let Some((severity, headline)) = headline(line) {
            found.begin(severity, &headline);
            (self.open, self.in_note) = (true, false);
            return true;
        }
        self.open = self.open && self.read_body(line, found);
        if !self.open && line.starts_with("make") && line.contains(": *** ") {
            found.total(line);
            return true;
        }
        self.open || line.contains(": In function ")
    }
}

impl Compilers {
    fn read_body(&mut self, line: &str, found: &mut Findings) -> bool {
        let trimmed = line.trim_start();
        if line.starts_with("note: ") || line.starts_with("help: ") || line.contains(": note: ") {
            self.in_note = true;
            found.detail(line);
        } else if trimmed == "|" || trimmed.starts_with("= note: `#[") {
            // An empty gutter and the name of a lint are dropped.
        } else if trimmed.starts_with("--> ") && !self.in_note {
            found.essential(line);
        } else if line.starts_with([' ', '\t'])
            || pattern!(r"^[0-9]+ +[|+~-]|^\.\.\.").is_match(line)
        {
            // rustc puts the expected and the found type in the label under the source.
            let labelled = pattern!(r"\^ +[a-z`]").is_match(line) && !self.in_note;
            found.add(labelled, line);
        } else {
            return false;
        }
        true
    }
}

fn headline(line: &str) -> Option<(Severity, String)> {
    if !line.contains(": ") {
        return None;
    }
    let severity = |word: &str| match word {
        "warning" => Severity::Warning,
        _ => Severity::Failure,
    };
    let plain = pattern!(
        r"^(?:[^ :]+(?::[0-9]+){0,2}(?::| -) )?(?:fatal )?(error|warning)(?:\[[^ ]+\]| TS[0-9]+)?: "
    );
    if line.contains("error") || line.contains("warning") {
        // tsc's `file(line,column)` is rewritten, because `read` does not accept it as a target.
        if let Some(parts) =
            pattern!(r"^([^ ].*?)\(([0-9]+),([0-9]+)\)(: (error|warning) TS.*)").captures(line)
        {
            let headline = format!("{}:{}:{}{}", &parts[1], &parts[2], &parts[3], &parts[4]);
            return Some((severity(&parts[5]), headline));
        }
        if let Some(parts) = plain.captures(line) {
            return Some((severity(&parts[1]), line.to_owned()));
        }
    }
    let unlabelled =
        pattern!(r"^[^ :]+\.go:[0-9]+:[0-9]+: |: (undefined reference to|multiple definition of) ");
    unlabelled
        .is_match(line)
        .then(|| (Severity::Failure, line.to_owned()))
}
