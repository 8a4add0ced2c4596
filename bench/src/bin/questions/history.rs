//! Makes questions from a project's history: a fix's subject, asked of its parent.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use regex::Regex;
use serde_json::json;
use syntax::{Language, Origin};

const MIN_WORDS: usize = 4;
/// A larger change is a rewrite, whose subject does not point to a place.
const MAX_CHANGED_LINES: usize = 60;
const FIX: &str = r"(?i)\b(fix\w*|bug|correct\w*|handle|avoid|prevent|don'?t|do not|crash|leak)\b";
const CHORE: &str = r"(?i)\b(typos?|spelling|grammar|docs?|javadocs?|documentation|comments?|lint\w*|clippy|warnings?|format\w*|whitespace|style|tests?|build|ci|links?|revert|chore|merge)\b";

pub fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new("git")
        .arg("-C")
        .arg(folder)
        .args(arguments)
        .output()?;
    let problem = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "git {arguments:?} failed in {}: {problem}",
        folder.display()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub fn is_source(path: &str) -> bool {
    let path = Path::new(path);
    let is_code =
        Language::of(path).is_some_and(Language::is_code) || syntax::is_unparsed_source(path);
    is_code && Origin::of(path) == Origin::Source
}

pub fn print_questions(clones: &Path, repository: &str, count: usize) -> Result<()> {
    let (clone, fix, chore) = (
        clones.join(repository),
        Regex::new(FIX)?,
        Regex::new(CHORE)?,
    );
    let number = Regex::new(r"\s*\(#\d+\)")?;
    let log = git(
        &clone,
        &["log", "--no-merges", "--min-parents=1", "--format=%H %P %s"],
    )?;
    let mut left = count;
    for line in log.lines() {
        let [commit, parent, subject] = Vec::from_iter(line.splitn(3, ' '))[..] else {
            continue;
        };
        let subject = number.replace_all(subject, "");
        if subject.split(' ').count() < MIN_WORDS
            || !fix.is_match(&subject)
            || chore.is_match(&subject)
        {
            continue;
        }
        let names = git(
            &clone,
            &["diff", "--no-renames", "--name-status", parent, commit],
        )?;
        let changed = names.lines().filter_map(|it| it.split_once('\t'));
        let [("M", path)] = Vec::from_iter(changed.filter(|it| is_source(it.1)))[..] else {
            continue;
        };
        let Some(lines) =
            touched_lines(&git(&clone, &["diff", "-U0", parent, commit, "--", path])?)
        else {
            continue;
        };
        let id = format!("{repository}@{}", &commit[..10]);
        let gold = json!({ path: lines });
        println!(
            "{}",
            json!({"id": id, "repo": repository, "commit": parent, "query": subject, "gold": gold})
        );
        left -= 1;
        if left == 0 {
            break;
        }
    }
    Ok(())
}

/// Lists the old lines that a small patch replaces, and the line above each insertion.
fn touched_lines(patch: &str) -> Option<Vec<usize>> {
    let mut lines = Vec::new();
    for header in patch.lines().filter_map(|it| it.strip_prefix("@@ -")) {
        let range = header.split(' ').next()?;
        let (first, count) = range.split_once(',').unwrap_or((range, "1"));
        let (first, count) = (
            first.parse::<usize>().ok()?.max(1),
            count.parse::<usize>().ok()?,
        );
        lines.extend(first..first + count.max(1));
    }
    let changed = patch
        .lines()
        .filter(|it| it.starts_with(['+', '-']))
        .count();
    (!lines.is_empty() && changed <= MAX_CHANGED_LINES).then_some(lines)
}
