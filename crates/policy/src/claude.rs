//! Finds Claude Code's settings files, and reads their permission rules.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Environment;

#[cfg(not(target_os = "macos"))]
const MANAGED_FOLDER: &str = "/etc/claude-code";
#[cfg(target_os = "macos")]
const MANAGED_FOLDER: &str = "/Library/Application Support/ClaudeCode";
/// What rules call our server, as `install` registers it and as the plugin does.
const OUR_SERVERS: [&str; 2] = ["mcp__mcp-cli", "mcp__plugin_mcp-cli_mcp-cli"];

/// Where a settings file lies, and where its rules that begin with one slash start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingsFile {
    pub path: PathBuf,
    /// With `None`, those rules start at the launch folder, as relative ones do.
    pub slash_base: Option<PathBuf>,
}

impl SettingsFile {
    /// Lists the project's files that Claude Code reads when it is launched in `launch`.
    pub fn of_project(launch: &Path) -> Vec<Self> {
        let local = |folder: &Path| folder.join(".claude/settings.local.json");
        let top = Some(worktree::project_of(launch)).filter(|top| *top != launch);
        let paths = [launch.join(".claude/settings.json"), local(launch)]
            .into_iter()
            .chain(top.map(local));
        paths
            .map(|path| Self {
                path,
                slash_base: None,
            })
            .collect()
    }

    /// Lists the user's own file and the administrator's, which bind Claude Code alone.
    pub fn of_user(environment: &Environment) -> Vec<Self> {
        let own = environment
            .claude_folder()
            .map(|folder| Self::named(folder.join("settings.json")));
        let managed = Path::new(MANAGED_FOLDER);
        let fragments = managed
            .join("managed-settings.d")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let fragments = fragments
            .map(|it| it.path())
            .filter(|it| it.extension().is_some_and(|it| it == "json"));
        let managed = [managed.join("managed-settings.json")]
            .into_iter()
            .chain(fragments);
        own.into_iter()
            .chain(managed.map(|path| Self {
                path,
                slash_base: None,
            }))
            .collect()
    }

    /// Describes a file whose rules start at its own folder, as one given with `--settings` does.
    pub fn named(path: PathBuf) -> Self {
        Self {
            slash_base: path.parent().map(Path::to_owned),
            path,
        }
    }
}

/// The permission rules of one settings file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClaudeRules {
    pub file: SettingsFile,
    /// Relative rules start at each of these: the launch folder, and its place in another worktree.
    pub bases: Vec<PathBuf>,
    deny: Vec<String>,
    ask: Vec<String>,
}

impl ClaudeRules {
    pub fn parse(file: SettingsFile, bases: Vec<PathBuf>, text: &str) -> Self {
        let json = serde_json::from_str::<Value>(text);
        let rules = |key: &str| -> Vec<String> {
            match &json {
                Ok(json) => {
                    let listed = json["permissions"][key].as_array().into_iter().flatten();
                    listed
                        .filter_map(|rule| Some(rule.as_str()?.trim().to_owned()))
                        .collect()
                }
                // A typo must not lift the rules, so every string between this key and the next list counts.
                Err(_) => {
                    let parts = text.split('"').skip_while(|part| *part != key).skip(1);
                    parts
                        .take_while(|part| !["allow", "ask", "deny"].contains(part))
                        .map(str::to_owned)
                        .collect()
                }
            }
        };
        Self {
            file,
            bases,
            deny: rules("deny"),
            ask: rules("ask"),
        }
    }

    /// Lists the patterns of the rules that deny `tool`, such as `a` for `Read(a)`.
    pub(crate) fn denied_patterns<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a str> {
        self.deny
            .iter()
            .filter_map(move |rule| pattern_of(rule, tool))
    }

    /// Names a rule and its file, for a refusal.
    pub(crate) fn cite(&self, rule: &str) -> String {
        format!("the rule {rule} in {}", self.file.path.display())
    }

    /// Finds the rule that denies a simple command, given as its words.
    pub(crate) fn denying_command(&self, words: &[String]) -> Option<String> {
        let command = words.join(" ");
        let matches = |pattern: &&str| {
            // A final `:*` or ` *` also matches the command with no further words.
            let prefix = pattern
                .strip_suffix(":*")
                .or_else(|| pattern.strip_suffix(" *"));
            match prefix {
                Some(prefix) => {
                    wildcard_match(prefix, &command)
                        || wildcard_match(&format!("{prefix} *"), &command)
                }
                // `Bash(*)` is another way to write the bare tool's name, which binds only that tool.
                None => *pattern != "*" && wildcard_match(pattern, &command),
            }
        };
        self.denied_patterns("Bash")
            .find(matches)
            .map(|pattern| self.cite(&format!("Bash({pattern})")))
    }

    /// Finds the rule that denies one of our own tools.
    pub(crate) fn denying_tool(&self, tool: &str) -> Option<String> {
        let matches = |rule: &&String| {
            OUR_SERVERS.iter().any(|server| {
                let name = format!("{server}__{tool}");
                rule == server || rule.starts_with("mcp__") && wildcard_match(rule, &name)
            })
        };
        self.deny.iter().find(matches).map(|rule| self.cite(rule))
    }

    /// Describes each rule that does not bind our tools as fully as its author would expect.
    pub fn not_fully_enforced(&self) -> Vec<String> {
        let path_of = |rule| pattern_of(rule, "Read").or_else(|| pattern_of(rule, "Edit"));
        let names_our_tool = |rule: &str| {
            let mut rests = OUR_SERVERS.iter().filter_map(|it| rule.strip_prefix(it));
            rests.any(|rest| rest.starts_with("__"))
        };
        let denies_run = self.denying_tool("run").is_some();
        let denied = self.deny.iter().filter_map(|rule| {
            let limit = if pattern_of(rule, "Bash").is_some_and(|it| it != "*") {
                "is checked against each command given to run, but not against what a script or a program then starts"
            } else if path_of(rule).is_some_and(|it| it.contains('{') || it.starts_with("../")) {
                "matches nothing, as in Claude Code. Write it without braces or ../"
            } else if pattern_of(rule, "Write").is_some() {
                "does nothing, as in Claude Code. Write it as Edit(…)"
            } else if names_our_tool(rule) && rule.ends_with(')') {
                "is not enforced, since a rule for an MCP tool takes no pattern. Use Read(…), Edit(…) or Bash(…)"
            } else if names_our_tool(rule) && !denies_run {
                "turns that tool off, but a command given to run can do the same work"
            } else {
                return None;
            };
            Some((rule, limit))
        });
        let asked = self
            .ask
            .iter()
            .filter(|rule| path_of(rule).or_else(|| pattern_of(rule, "Bash")).is_some());
        let asked = asked.map(|rule| {
            (
                rule,
                "asks only for Claude Code's own tools. Move it to deny to bind ours",
            )
        });
        denied
            .chain(asked)
            .map(|(rule, limit)| format!("{rule} in {} {limit}.", self.file.path.display()))
            .collect()
    }
}

fn pattern_of<'a>(rule: &'a str, tool: &str) -> Option<&'a str> {
    Some(
        rule.strip_prefix(tool)?
            .strip_prefix('(')?
            .strip_suffix(')')?
            .trim(),
    )
    .filter(|it| !it.is_empty())
}

/// Whether `text` matches a pattern in which `*` is any text, and nothing else is special.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text
        .strip_prefix(head)
        .and_then(|text| text.strip_suffix(tail));
    inner
        .and_then(|inner| {
            middle
                .split('*')
                .try_fold(inner, |left, part| Some(left.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_administrators_file_is_among_the_users() {
        let files = SettingsFile::of_user(&Environment::default());
        let path = Path::new(MANAGED_FOLDER).join("managed-settings.json");
        assert!(files.contains(&SettingsFile {
            path,
            slash_base: None
        }));
    }

    #[test]
    fn a_file_that_is_not_json_keeps_its_denials_and_gains_none() {
        let text = r#"{"permissions": {"deny": ["Read(a)", "Read(b)",], "allow": ["Read(c)"]}"#;
        let rules = ClaudeRules::parse(SettingsFile::named("/s.json".into()), Vec::new(), text);
        assert_eq!(Vec::from_iter(rules.denied_patterns("Read")), ["a", "b"]);
    }
}
