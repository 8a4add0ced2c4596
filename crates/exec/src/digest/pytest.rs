//! Reads the output of pytest, with any `--tb` style and verbosity.

use super::findings::Findings;
use super::reader::{Reader, starts_with_any};

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    None,
    Progress,
    Failures,
    /// This is a traceback in pytest's own style, which quotes the source of each frame.
    Traceback,
    /// This is captured output, a doctest or a native traceback.
    Verbatim,
    Summary,
}

#[derive(Default)]
pub(super) struct Pytest {
    section: Section,
    /// This is the line that raised. It is shown only if the exception has no message.
    source_line: Option<String>,
}

impl Reader for Pytest {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        if let Some(title) = banner(line, '=') {
            return self.read_title(title, found);
        }
        match self.section {
            Section::Failures | Section::Traceback | Section::Verbatim => {
                self.read_failure(line, found)
            }
            Section::Summary => read_summary(line, found) || self.read_totals(line, found),
            Section::Progress if is_preamble(line) => {
                found.progress();
                true
            }
            Section::Progress | Section::None => read_progress(line, found),
        }
    }
}

impl Pytest {
    fn read_title(&mut self, title: &str, found: &mut Findings) -> bool {
        self.section = match title {
            "test session starts" => Section::Progress,
            "FAILURES" | "ERRORS" => Section::Failures,
            "short test summary info" => Section::Summary,
            _ => {
                self.section = Section::None;
                return self.read_totals(title, found);
            }
        };
        found.progress();
        true
    }

    fn read_totals(&mut self, text: &str, found: &mut Findings) -> bool {
        let totals = pattern!(r"^((?:[0-9]+ [a-z ]+(?:, )?)+|no tests ran) in [0-9.]+s");
        let Some(parts) = totals.captures(text) else {
            return false;
        };
        self.section = Section::None;
        found.total(&parts[1]);
        true
    }

    fn read_failure(&mut self, line: &str, found: &mut Findings) -> bool {
        if line.starts_with("_ _ _ ") {
            // This line only separates two frames.
        } else if let Some(title) = banner(line, '_') {
            self.section = match title.starts_with("[doctest]") {
                true => Section::Verbatim,
                false => Section::Traceback,
            };
            match title.strip_prefix("ERROR ") {
                Some(during) => {
                    let name = during.split_once(" of ").or(during.split_once(' '));
                    found.begin_test(name.map_or(during, |(_, name)| name), title);
                }
                None => found.begin_test(title, &format!("FAILED {title}")),
            }
        } else if self.section == Section::Failures {
            return false;
        } else if let Some(title) = banner(line, '-').filter(|title| title.starts_with("Captured "))
        {
            self.section = Section::Verbatim;
            found.detail(&format!("{title}:"));
        } else if line.starts_with("Traceback (most recent call last)") {
            self.section = Section::Verbatim;
        } else if self.section == Section::Traceback {
            read_traceback(line, &mut self.source_line, found);
        } else if pattern!(r"^[A-Za-z.]+(Error|Exception)(: |$)|: DocTestFailure$").is_match(line) {
            found.essential(line);
        } else if !line.contains("site-packages/") {
            found.detail(line);
        }
        true
    }
}

fn read_traceback(line: &str, source_line: &mut Option<String>, found: &mut Findings) {
    if let Some(message) = line.strip_prefix("E ") {
        let advice = [
            "Use -v",
            "Omitting ",
            "Differing items:",
            "...Full output truncated",
        ];
        let text = message.trim_start();
        if let Some(source) = source_line.take().filter(|_| !text.contains(' ')) {
            found.essential(&source);
        }
        if !starts_with_any(text, &advice) {
            // The indentation beyond pytest's own aligns the markers of a diff.
            let aligned = message.strip_prefix("      ").unwrap_or(text);
            let aligned = aligned.strip_prefix(" +  ").unwrap_or(aligned);
            let unprefixed = aligned.strip_prefix("AssertionError: ");
            let assertion = unprefixed.filter(|rest| rest.starts_with("assert "));
            found.essential(assertion.unwrap_or(aligned));
        }
    } else if let Some(source) = line.strip_prefix("> ").map(str::trim_start) {
        *source_line = Some(format!("> {source}"));
    } else if let Some(frame) =
        pattern!(r"^([^ ]+:[0-9]+):( in [^ ]+| [A-Za-z.]+| ?)$").captures(line)
    {
        let raised_here = !frame[2].trim().is_empty() && !frame[2].starts_with(" in ");
        if raised_here || !pattern!(r"/lib/python|site-packages/|^<").is_match(&frame[1]) {
            found.location(&frame[1]);
        }
    } else if !line.starts_with("    ") && !pattern!(r"^[A-Za-z0-9_]+ = ").is_match(line) {
        found.essential(line);
    }
}

fn read_summary(line: &str, found: &mut Findings) -> bool {
    let Some(rest) = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ")) else {
        return false;
    };
    found.mention(&test_name(rest.split(" - ").next().unwrap_or(rest)), line);
    true
}

fn read_progress(line: &str, found: &mut Findings) -> bool {
    if !line.ends_with("%]") {
        return false;
    }
    if let Some(failed) = pattern!(r"^(.*::.*) (FAILED|ERROR) +\[").captures(line) {
        let (id, result) = (&failed[1], &failed[2]);
        found.mention(&test_name(id), &format!("{result} {id}"));
        return true;
    }
    let passing = pattern!(r"^([^ ]+ )?[.FEsxX]+ +\[ *[0-9]+%\]$|::.* (PASSED|SKIPPED|XFAIL)");
    passing.is_match(line) && {
        found.progress();
        true
    }
}

fn is_preamble(line: &str) -> bool {
    let starts = [
        "platform ",
        "rootdir: ",
        "configfile: ",
        "plugins: ",
        "cachedir: ",
        "testpaths: ",
        "collect",
    ];
    starts_with_any(line, &starts)
}

/// Converts a node id to the name in its failure's header: `a.py::Class::test` becomes
/// `Class.test`.
fn test_name(id: &str) -> String {
    let name = id.split_once("::").map_or(id, |(_, name)| name);
    name.replace("::", ".")
}

/// Returns the title of a line such as `==== title ====`.
fn banner(line: &str, rule: char) -> Option<&str> {
    let inner = line.strip_prefix(rule)?.strip_suffix(rule)?;
    inner
        .trim_matches(rule)
        .strip_prefix(' ')?
        .strip_suffix(' ')
}
