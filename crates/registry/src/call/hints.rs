//! Explains a handler's failure by what its manifest does not declare.
//!
//! The proxy reports the hosts that it refuses, but the kernel reports nothing, so the handler's own
//! messages are read. A path in them counts only if the handler's profile really rules it out.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use exec::{Level, Network, Refusal};
use policy::HostRule;
use regex::Regex;

use super::confine::{CallContext, Confinement};
use crate::grants::{PROJECT, ToolGrants, below_project, expand_home};
use crate::readable::{Readable, is_within, project_of, with_tilde};
use crate::tool::Tool;
use crate::{disk, manifest};

const MAX_LINES: usize = 200;
const MAX_HINTS: usize = 4;
const WHERE_TO_WRITE: &str = "Write under $MCP_CLI_STATE or $TMPDIR, or add the folder to `sandbox.fs.write`, where `$MCP_CLI_ROOT` is the project";

macro_rules! patterns {
    ($($name:ident = $pattern:expr;)*) => {
        $(static $name: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));)*
    };
}

patterns! {
    REFUSED = "(?i)(read-only file system|resource busy)|permission denied";
    QUOTED = r#"(?:^|[ (])['"‘`]([^'"’`]+)['"’]"#;
    WRITING = "(?i)creat|writ|touch|mkdir|remove|move|rename";
    DATABASE = "unable to open database|attempt to write a readonly database";
    NOT_FOUND = r"(?m)([^\s:'‘’]+)['’]?: (?:(?:command )?not found|No such file or directory|Permission denied)$";
    OFFLINE = "(?i)network is unreachable|name resolution|could(n't| not) (resolve|connect)|\
        failed to (connect|lookup)|unable to resolve|name or service not known|dial (tcp|udp)|\
        error connecting to|fetch failed|(socket|connect|urlopen).*(not permitted|refused)|EAI_AGAIN|ENOTFOUND|ECONNREFUSED";
    UNPROXIED = "(?i)network is unreachable|name resolution|could(n't| not) resolve|EAI_AGAIN|ENETUNREACH";
    HOST = r"(?:resolve host:|connect(?:ing)? to|ENOTFOUND|EAI_AGAIN|lookup|host=) ?'?([\w-]+(?:\.[\w-]+)+)(?: port (\d+))?";
    URL = r"https?://([\w-]+(?:\.[\w-]+)+)(?::(\d+))?";
    ENTERS_PROJECT = r#"(cd|-C) +"?\$\{?MCP_CLI_ROOT\}?"?(\s|;|$)"#;
}

/// One run of a handler.
pub(super) struct Attempt<'a> {
    pub tool: &'a Tool,
    pub confinement: &'a Confinement,
    pub context: CallContext<'a>,
    /// This is empty for an executable that is not declared.
    pub handler: &'a str,
    pub exit_code: Option<i32>,
    pub refusals: &'a [Refusal],
}

impl Attempt<'_> {
    /// Returns a line for each refusal that `messages` show. Each line starts with a line end.
    pub(super) fn explain_refusals(&self, messages: &str) -> String {
        let level = self.context.sandbox.isolation().level;
        let mut hints = Vec::new();
        if matches!(self.exit_code, Some(126 | 127)) {
            hints.extend(self.missing_program(messages));
        }
        if level != Level::Unconfined && hints.is_empty() {
            let lines = messages.lines().filter(|line| REFUSED.is_match(line));
            hints.extend(
                lines
                    .take(MAX_LINES)
                    .filter_map(|line| self.refused_path(line, level)),
            );
            if hints.is_empty() && DATABASE.is_match(messages) {
                hints.push(format!(
                    "SQLite creates its journal beside the database, so that folder must be writable. {WHERE_TO_WRITE}"
                ));
            }
            hints.extend(self.refused_network(messages));
        }
        let mut lines: Vec<String> = Vec::new();
        for line in hints.iter().map(|hint| format!("\nsandbox: {hint}")) {
            if lines.len() < MAX_HINTS && !lines.contains(&line) {
                lines.push(line);
            }
        }
        if lines.iter().any(|line| line.contains("`sandbox.")) {
            let path = self.tool.dir.join(manifest::FILE_NAME);
            lines.push(format!("\nThe manifest is {}", path.display()));
        }
        lines.concat()
    }

    fn missing_program(&self, messages: &str) -> Option<String> {
        let env = self.context.policy.environment();
        let program = &NOT_FOUND.captures_iter(messages).last()?[1];
        // A relative path means something else once the handler has left its folder.
        let is_relative = program.contains('/') && !program.starts_with('/');
        if program == "livefolders" {
            return Some(
                "`livefolders` is supplied only where the manifest has an `mcp` block".into(),
            );
        } else if is_relative && self.handler.contains("cd ") {
            return None;
        }
        Readable::by_handler(self.tool, env).program_problem(self.tool, program, env)
    }

    fn refused_network(&self, messages: &str) -> Vec<String> {
        // `curl -s` fails without a word.
        let is_silent = messages.trim().is_empty() && self.handler.contains("curl ");
        let has_symptom = OFFLINE.is_match(messages) || is_silent;
        let has_proxy = self.context.sandbox.isolation().has_loopback;
        let hint = match self.confinement.profile.network {
            Network::Host => return Vec::new(),
            Network::Loopback if has_proxy => {
                // Any port that was tried is listed, so one counts only if a connection failed.
                let is_evident = |it: &&Refusal| has_symptom || matches!(it, Refusal::Host(_));
                let hints = refused_hosts(&self.tool.grants, self.refusals.iter().filter(is_evident));
                if !hints.is_empty() || !UNPROXIED.is_match(messages) {
                    return hints;
                }
                "hosts are reached only through the proxy in $HTTPS_PROXY; have the program use it, or set `sandbox.network: true`".into()
            }
            _ if !has_symptom => return Vec::new(),
            _ if !has_proxy => "the network was refused, and single hosts cannot be opened on this system; set `sandbox.network: true`".into(),
            _ => {
                let named = HOST.captures(messages).or_else(|| URL.captures(self.handler));
                let host = named.map_or("the host".into(), |found| match found.get(2) {
                    Some(port) => format!("`{}:{}`", &found[1], port.as_str()),
                    None => format!("`{}`", &found[1]),
                });
                format!("the network was refused; add {host} to `sandbox.hosts`, or set `sandbox.network: true`")
            }
        };
        vec![hint]
    }

    fn refused_path(&self, line: &str, level: Level) -> Option<String> {
        let (tool, profile) = (self.tool, &self.confinement.profile);
        let symptom = REFUSED.captures(line)?;
        let is_read_only = symptom.get(1).is_some();
        let Some(named) = path_in(line, symptom.get_match().start()) else {
            return is_read_only.then(|| format!("a write was refused. {WHERE_TO_WRITE}"));
        };
        let start = match ENTERS_PROJECT.is_match(self.handler) {
            true => &tool.layout.root,
            false => &tool.dir,
        };
        // Where there is a guard, it knows which folder a relative name was in.
        let mut guarded = self.refusals.iter().filter_map(|it| it.path());
        let path = guarded.rfind(|it| it.ends_with(named)).map(PathBuf::from);
        let path = path.unwrap_or_else(|| disk::resolve(&start.join(named)));
        let is_writable = is_within(&path, profile.write.iter().filter(|it| it.exists()));
        if is_within(&path, &profile.protect) && is_writable {
            return Some(format!(
                "{named} is protected, since it could run outside the sandbox"
            ));
        } else if is_writable || is_within(&path, &profile.deny) {
            return None;
        }
        let is_readable = is_within(&path, &profile.read);
        // Without mounts, a refused write fails just as a refused read does.
        let has_mounts = level == Level::Full && cfg!(target_os = "linux");
        let words = line.replace(named, "");
        if is_read_only
            || !has_mounts && (is_readable || !path.exists() || WRITING.is_match(&words))
        {
            Some(self.refused_write(named, &path))
        } else if is_readable || is_within(&path, &profile.hide) || !path.exists() {
            None
        } else {
            let key = with_tilde(&path);
            Some(format!(
                "reading {named} was refused; add `{key}` to `sandbox.fs.read`"
            ))
        }
    }

    fn refused_write(&self, named: &str, path: &Path) -> String {
        let (tool, refused) = (self.tool, format!("writing {named} was refused"));
        if is_within(path, [&tool.dir, &tool.layout.home]) {
            return format!(
                "{refused}. A handler starts in its own folder, which is read-only. {WHERE_TO_WRITE}"
            );
        }
        let locate = |declared: &PathBuf| match below_project(declared) {
            Some(rest) => tool.layout.root.join(rest),
            None => disk::resolve(&tool.dir.join(expand_home(declared))),
        };
        let mut declared = tool.manifest.sandbox.fs.write.iter();
        if let Some(declared) = declared.find(|it| path.starts_with(locate(it))) {
            let is_in_project = below_project(declared).is_some();
            let cause = match locate(declared).exists() {
                _ if is_in_project && project_of(tool).is_none() => {
                    "is a home folder here; call the tool from a project"
                }
                true => "is protected or hidden here",
                false if is_in_project => {
                    "does not exist; create it, or end it with `/` if it is a folder"
                }
                false => "does not exist; create it",
            };
            return format!(
                "{refused}. `{}` in `sandbox.fs.write` {cause}",
                declared.display()
            );
        }
        // Only what exists can be granted, and a new file needs its folder.
        let existing = path.ancestors().find(|it| it.exists()).unwrap_or(path);
        let key = match project_of(tool).and_then(|root| existing.strip_prefix(root).ok()) {
            Some(rest) => PathBuf::from_iter(Path::new(PROJECT).join(rest).iter())
                .display()
                .to_string(),
            None if existing == disk::resolve("/tmp".as_ref()) => {
                return format!("{refused}; use $TMPDIR, or add `/tmp` to `sandbox.fs.write`");
            }
            None => with_tilde(existing),
        };
        match &*key {
            "/" | "~/" => format!(
                "{refused}; create it, and add `{}` to `sandbox.fs.write`",
                with_tilde(path)
            ),
            _ => format!("{refused}; add `{key}` to `sandbox.fs.write`"),
        }
    }
}

/// Says which hosts were refused, once for each.
pub(super) fn refused_hosts<'a>(
    grants: &ToolGrants,
    refusals: impl IntoIterator<Item = &'a Refusal>,
) -> Vec<String> {
    let hosts = refusals.into_iter().filter_map(|refusal| match refusal {
        Refusal::Host(host) => Some(host.clone()),
        Refusal::Port(port) => HostRule::exactly("127.0.0.1", *port),
        _ => None,
    });
    let hosts = BTreeSet::from_iter(hosts.filter(|it| !grants.may_reach(it)));
    let hint = |host| format!("the host {host} was refused; add `{host}` to `sandbox.hosts`");
    hosts.into_iter().take(MAX_HINTS).map(hint).collect()
}

/// Finds the path that a message is about: the last in quotes, or else the one before the symptom.
fn path_in(line: &str, symptom_start: usize) -> Option<&str> {
    if let Some(quoted) = QUOTED.captures_iter(line).last() {
        return Some(quoted.get(1)?.as_str());
    }
    let before = &line[..symptom_start];
    let field = before.strip_suffix(": ").or(before.strip_suffix(" ("))?;
    let field = field.rsplit(": ").next()?;
    match field.find(" /") {
        _ if field.starts_with('/') => Some(field),
        Some(space) => Some(&field[space + 1..]),
        None => field.rsplit(' ').next(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_found_in_each_programs_wording() {
        for line in [
            "/bin/sh: 1: cannot create /a b/c: Read-only file system",
            "bash: line 1: /a b/c: Read-only file system",
            "cat: '/a b/c': Permission denied",
            "cp: cannot create regular file ‘/a b/c’: Read-only file system",
            "python3: can't open file '/a b/c': [Errno 13] Permission denied",
            "OSError: [Errno 30] Read-only file system: '/a b/c'",
            "Error: EROFS: read-only file system, open '/a b/c'",
            "open /a b/c: read-only file system",
            "java.io.FileNotFoundException: /a b/c (Permission denied)",
        ] {
            let symptom = REFUSED.find(line).unwrap().start();
            assert_eq!(path_in(line, symptom), Some("/a b/c"), "{line}");
        }
    }
}
