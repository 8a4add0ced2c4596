//! Finds the instruction files that a client loads when its own tools touch a file.
//!
//! Those at and above the launch folder are loaded when the client starts, so they are left out.

use std::path::Path;

use protocol::methods::mcp::Client;
use vfs::{Globs, RelPath};

use crate::Request;

const RULES_FOLDER: &str = ".claude/rules";
/// Claude Code follows `@path` imports this deep.
const MAX_IMPORT_DEPTH: usize = 5;

pub struct InstructionFile {
    pub path: RelPath,
    pub text: String,
}

impl Request<'_> {
    /// Lists the files that this caller's client would load for `files`, outermost first.
    pub fn instructions_for(&self, files: &[RelPath]) -> Vec<InstructionFile> {
        // In each group, only the first name that exists is loaded.
        let groups: &[&[&str]] = match self.client {
            _ if self.caller.command_line => return Vec::new(),
            Some(Client::ClaudeCode) => &[
                &["CLAUDE.md", "AGENTS.md"],
                &[".claude/CLAUDE.md"],
                &["CLAUDE.local.md"],
            ],
            Some(Client::Gemini) => &[&["GEMINI.md"]],
            Some(Client::Opencode) => &[&["AGENTS.md", "CLAUDE.md"]],
            _ => return Vec::new(),
        };
        let files: Vec<_> = files
            .iter()
            .filter(|it| it.is_within(&self.launch) && !it.is_outside_root())
            .collect();
        let folders = files
            .iter()
            .flat_map(|file| file.as_path().ancestors().skip(1));
        let is_claude = self.client == Some(Client::ClaudeCode);
        let mut found = Vec::new();
        for folder in std::collections::BTreeSet::from_iter(folders) {
            let is_nested = !self.launch.as_path().starts_with(folder);
            for names in groups.iter().filter(|_| is_nested) {
                found.extend(
                    names
                        .iter()
                        .find_map(|name| self.instruction_file(&folder.join(name))),
                );
            }
            if is_claude {
                let paths = markdown_files(&self.root().join(folder).join(RULES_FOLDER));
                let rules = paths.iter().filter_map(|path| self.instruction_file(path));
                found.extend(
                    rules.filter(|it| applies(&it.text, folder, &files).unwrap_or(is_nested)),
                );
            }
        }
        if is_claude {
            found.extend(
                self.users_rules()
                    .into_iter()
                    .filter(|it| applies(&it.text, self.launch.as_path(), &files) == Some(true)),
            );
            self.add_imports(&mut found);
        }
        found
    }

    fn instruction_file(&self, path: &Path) -> Option<InstructionFile> {
        let location = self.vfs.resolve_path(path).ok()?;
        let text = vfs::text::decode(&self.vfs.read(&location).ok()?.bytes)
            .text
            .into_owned();
        Some(InstructionFile {
            path: location.path,
            text,
        })
    }

    /// The user wrote these for this client, so they are read though they lie outside the root.
    fn users_rules(&self) -> Vec<InstructionFile> {
        let folder = self
            .caller
            .environment
            .claude_folder()
            .map(|it| it.join("rules"));
        let read = |path: std::path::PathBuf| {
            let text = vfs::text::decode(&vfs::read_small(&path)?)
                .text
                .into_owned();
            Some(InstructionFile {
                path: RelPath::from_path(&path),
                text,
            })
        };
        folder
            .iter()
            .flat_map(|it| markdown_files(it))
            .filter_map(read)
            .collect()
    }

    /// Adds the files that these name as `@path`, outside code blocks.
    fn add_imports(&self, found: &mut Vec<InstructionFile>) {
        let mut done = 0;
        for _ in 0..MAX_IMPORT_DEPTH {
            let named = found[done..].iter().flat_map(|file| {
                let words = file
                    .text
                    .split("```")
                    .step_by(2)
                    .flat_map(str::split_whitespace);
                words.filter_map(|word| {
                    Some(file.path.parent().as_path().join(word.strip_prefix('@')?))
                })
            });
            let imported: Vec<_> = named
                .filter_map(|path| self.instruction_file(&path))
                .collect();
            done = found.len();
            for file in imported {
                found.extend(found.iter().all(|it| it.path != file.path).then_some(file));
            }
        }
    }
}

fn markdown_files(folder: &Path) -> Vec<std::path::PathBuf> {
    if !folder.is_dir() {
        return Vec::new();
    }
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .build();
    walk.flatten()
        .map(|it| it.into_path())
        .filter(|it| it.extension().is_some_and(|it| it == "md"))
        .collect()
}

/// Whether a rule's `paths:` match any of `files`, from `base`. Returns `None` for a rule without them.
fn applies(rule: &str, base: &Path, files: &[&RelPath]) -> Option<bool> {
    let front_matter = rule.strip_prefix("---")?.split("\n---").next()?;
    let (first, below) = front_matter
        .split_once("\npaths:")?
        .1
        .split_once('\n')
        .unwrap_or((front_matter.split_once("\npaths:")?.1, ""));
    let items = below
        .lines()
        .map_while(|line| line.trim_start().strip_prefix('-'));
    // The value is a list or a string, in which commas outside braces separate patterns.
    let mut depth = 0;
    let mut separates = |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0 && c == ','
    };
    let mut globs = Vec::new();
    for list in [first.trim().trim_start_matches('[').trim_end_matches(']')]
        .into_iter()
        .chain(items)
    {
        let patterns = list
            .split(&mut separates)
            .map(|it| it.trim().trim_matches(['"', '\'']).trim_end_matches('/'));
        globs.extend(
            patterns
                .filter(|it| !it.is_empty())
                .flat_map(|it| [it.to_owned(), format!("{it}/**")]),
        );
    }
    let globs = Globs::new((!globs.is_empty()).then_some(&globs)?).ok()?;
    let inside =
        |file: &&RelPath| Some(RelPath::from_path(file.as_path().strip_prefix(base).ok()?));
    Some(
        files
            .iter()
            .filter_map(inside)
            .any(|file| globs.matches(&file)),
    )
}
