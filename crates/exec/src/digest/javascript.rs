//! Reads the output of jest and vitest, and the TAP that `node --test` writes to a pipe.

use super::findings::Findings;
use super::reader::{Reader, starts_with_any};

/// Further lines of a message, which are usually a diff, count as detail.
const MESSAGE_LINES: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Runner {
    Jest,
    Vitest,
}

#[derive(Default)]
pub(super) struct Jest {
    open: Option<Runner>,
    message_lines: usize,
}

impl Reader for Jest {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        let jest = line
            .strip_prefix("  ● ")
            .filter(|title| *title != "Console");
        let vitest = line.strip_prefix(" FAIL  ");
        if let Some(title) = jest.or(vitest) {
            let (runner, separator) = match jest {
                Some(_) => (Runner::Jest, " › "),
                None => (Runner::Vitest, " > "),
            };
            let name = title.rsplit(separator).next().unwrap_or(title);
            found.begin_test(name, &format!("FAILED {title}"));
            (self.open, self.message_lines) = (Some(runner), 0);
            return true;
        }
        self.open = self.open.filter(|runner| match runner {
            Runner::Jest => line.is_empty() || line.starts_with("    "),
            Runner::Vitest => !line.starts_with('⎯') && !line.starts_with(" Test Files "),
        });
        if self.open.is_some() {
            self.read_failure(line, found);
            return true;
        }
        read_status(line, found)
    }
}

impl Jest {
    fn read_failure(&mut self, line: &str, found: &mut Findings) {
        let trimmed = line.trim_start();
        if trimmed.starts_with("at ") || trimmed.starts_with("❯ ") {
            if !line.contains("node_modules/") && !line.contains("node:") {
                found.essential(trimmed);
            }
        } else if pattern!(r"^> +[0-9]+ \|").is_match(trimmed) {
            found.detail(trimmed);
        } else if !trimmed.is_empty() && !pattern!(r"^[0-9]* ?\|").is_match(trimmed) {
            self.message_lines += 1;
            let in_jest = self.open == Some(Runner::Jest);
            let line = if in_jest { &line[4..] } else { line };
            found.add(self.message_lines <= MESSAGE_LINES, line);
        }
    }
}

fn read_status(line: &str, found: &mut Findings) -> bool {
    let trimmed = line.trim_start();
    let starts = |starts: &[&str]| starts_with_any(line, starts);
    if let Some(name) = trimmed.strip_prefix("✕ ").or(trimmed.strip_prefix("× ")) {
        let name = pattern!(r" \(?[0-9.]+ ?m?s\)?$|^.* > ").replace_all(name, "");
        found.mention(&name, trimmed);
    } else if starts(&[
        "Test Suites: ",
        "Tests:  ",
        " Test Files  ",
        "      Tests  ",
    ]) {
        found.total(&line.split_whitespace().collect::<Vec<_>>().join(" "));
    } else if (line.starts_with(' ') && trimmed.starts_with("✓ "))
        || (line.starts_with("PASS ") && pattern!(r"\.[cm]?[jt]sx?\b").is_match(line))
        || starts(&[
            "Snapshots:   ",
            "Time:        ",
            "Ran all test suites",
            " RUN  v",
            "   Start at  ",
            "   Duration  ",
        ])
    {
        found.progress();
    } else {
        return line.starts_with('⎯') && !line.contains("Unhandled");
    }
    true
}

#[derive(Default)]
pub(super) struct Tap {
    started: bool,
    /// Whether the last test failed, while its YAML block may still follow.
    block: Option<bool>,
}

impl Reader for Tap {
    fn read(&mut self, line: &str, found: &mut Findings) -> bool {
        if line.starts_with("TAP version ") {
            self.started = true;
            return true;
        } else if !self.started {
            return false;
        }
        let trimmed = line.trim_start();
        if let Some(result) = pattern!(r"^(not )?ok [0-9]+ (?:- )?(.*)").captures(trimmed) {
            let failed = result.get(1).is_some() && !line.contains("# TODO");
            if failed {
                found.begin_test(&result[2], &format!("FAILED {}", &result[2]))
            } else {
                found.progress()
            }
            self.block = Some(failed);
        } else if let Some(failed) = self.block.filter(|_| line.starts_with("  ")) {
            let filler = pattern!(
                r"^(---|\.\.\.)$|^(duration_ms|type|failureType|code|name|operator|stack):|node:"
            );
            if failed && !filler.is_match(trimmed) {
                found.essential(trimmed);
            }
            self.block = self.block.filter(|_| trimmed != "...");
        } else if pattern!(r"^# (pass|fail) [0-9]").is_match(line) {
            found.total(line);
        } else {
            self.block = None;
            return pattern!(r"^# Subtest: |^1\.\.|^# [a-z_]+ [0-9.]+$").is_match(trimmed);
        }
        true
    }
}
