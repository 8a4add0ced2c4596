//! Matches paths against the `Read(…)` or `Edit(…)` rules of one Claude Code settings file.
//!
//! The rules are gitignore patterns, so an exception binds only its own file, and cannot reach into
//! a folder that is denied whole.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Area, ClaudeRules, Environment, fold, follow_links};

#[derive(Debug, Default)]
pub(crate) struct PathRules {
    /// Each folder that some rules start at, folded, with those rules.
    matchers: Vec<(PathBuf, Gitignore)>,
    /// The paths that the rules without wildcards name, which need not exist.
    pub literals: Vec<PathBuf>,
    pub areas: Vec<Area>,
}

impl PathRules {
    /// Compiles the rules that deny `tool` in each of `files`.
    pub fn new(files: &[ClaudeRules], tool: &str, environment: &Environment) -> Self {
        let mut compiled = Self::default();
        for rules in files {
            let mut builders: Vec<(PathBuf, GitignoreBuilder)> = Vec::new();
            for written in rules.denied_patterns(tool) {
                let citation = rules.cite(&format!("{tool}({written})"));
                for (base, line) in compiled.lines(rules, written, environment) {
                    let base = fold::path(&base);
                    let index = builders
                        .iter()
                        .position(|(known, _)| *known == base)
                        .unwrap_or(builders.len());
                    builders.extend(
                        (index == builders.len()).then(|| (base, GitignoreBuilder::new("."))),
                    );
                    // A pattern that does not parse matches nothing, as it does for git.
                    builders[index]
                        .1
                        .add_line(Some(citation.clone().into()), &fold::text(&line))
                        .ok();
                }
            }
            let built = builders
                .into_iter()
                .filter_map(|(base, it)| Some((base, it.build().ok()?)));
            compiled.matchers.extend(built);
        }
        compiled
    }

    /// Turns one rule into gitignore lines, each with the folder that it starts at.
    fn lines(
        &mut self,
        rules: &ClaudeRules,
        written: &str,
        environment: &Environment,
    ) -> Vec<(PathBuf, String)> {
        let (sign, pattern) = written
            .strip_prefix('!')
            .map_or(("", written), |rest| ("!", rest));
        let (bases, pattern) = if pattern.starts_with("//") {
            (vec!["/".into()], &pattern[1..])
        } else if pattern.starts_with("~/") {
            (Vec::from_iter(environment.home()), &pattern[1..])
        } else {
            let slash_base = rules
                .file
                .slash_base
                .clone()
                .filter(|_| pattern.starts_with('/'));
            (
                slash_base.map_or_else(|| rules.bases.clone(), |it| vec![it]),
                pattern.trim_start_matches("./"),
            )
        };
        let pattern = match pattern.strip_suffix("/**") {
            Some("") => "**",
            folder => folder.unwrap_or(pattern),
        };
        let line = format!("{sign}{}", pattern.replace('{', "[{]").replace('}', "[}]"));
        let is_literal =
            sign.is_empty() && !pattern.contains(['*', '?', '[', '\\']) && !pattern.contains("..");
        let mut lines = Vec::new();
        for base in bases
            .into_iter()
            .filter_map(|base| follow_links("/".into(), &base))
        {
            self.areas
                .extend(Area::of(&base, pattern).filter(|_| sign.is_empty()));
            let named = base.join(pattern.trim_matches('/'));
            if let Some(real) = follow_links("/".into(), &named).filter(|_| is_literal) {
                // A rule that names a link covers what the link leads to.
                lines.extend(
                    (real != named).then(|| ("/".into(), globset::escape(&real.to_string_lossy()))),
                );
                self.literals.push(real);
            }
            lines.push((base, line.clone()));
        }
        lines
    }

    pub fn is_empty(&self) -> bool {
        self.matchers.is_empty()
    }

    /// Cites the rule that denies a folded, absolute path, and returns the topmost path that it denies.
    pub fn matching<'p>(&self, path: &'p Path) -> Option<(&str, &'p Path)> {
        self.matchers.iter().find_map(|(base, matcher)| {
            let relative = path.strip_prefix(base).ok()?;
            let ancestors = relative
                .ancestors()
                .zip(path.ancestors())
                .filter(|(it, _)| *it != Path::new(""));
            let denied =
                ancestors.filter_map(|(it, absolute)| match matcher.matched(it, it != relative) {
                    ignore::Match::Ignore(glob) => Some((glob.from()?.to_str()?, absolute)),
                    _ => None,
                });
            denied.last()
        })
    }
}
