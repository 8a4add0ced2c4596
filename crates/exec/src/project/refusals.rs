//! Works out which grants a failed command lacked.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use policy::{Grant, Hidden, Policy};
use regex::Regex;

const MAX_LINES: usize = 50;
const MAX_PATHS: usize = 3;

/// These programs do not name the folder of credentials that they missed.
const INDIRECT: &[(&str, &str)] = &[
    ("(publickey", ".ssh"),
    ("Unable to locate credentials", ".aws"),
    ("No secret key", ".gnupg"),
];

/// A file in a hidden folder seems not to exist.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let symptoms = "(?i-u:permission denied|no such file|not permitted|resource busy)|EACCES|ENOENT|Unable to locate credentials|No secret key";
    Regex::new(symptoms).expect("the pattern is valid")
});

static REFUSED_WRITE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i-u:read-only file ?system|permission denied|resource busy)|EROFS|EACCES")
        .expect("the pattern is valid")
});
static REFUSED_CONNECTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i-u:connect|refused|permission denied|agent)|EACCES")
        .expect("the pattern is valid")
});

/// Lists the hidden paths that `output` shows a failure to read. `hidden` is called only if some line reports a failure.
pub fn refused_reads(
    output: &str,
    cwd: &Path,
    hidden: impl FnOnce() -> Option<Hidden>,
) -> Vec<PathBuf> {
    let Some(hidden) = FAILURE.is_match(output).then(hidden).flatten() else {
        return Vec::new();
    };
    let mut refused = Vec::new();
    for line in output
        .lines()
        .filter(|line| FAILURE.is_match(line))
        .take(MAX_LINES)
    {
        let path = named_in(line, cwd, &hidden).or_else(|| {
            let (_, name) = INDIRECT
                .iter()
                .find(|(symptom, _)| line.contains(symptom))?;
            hidden.secrets.iter().find(|it| it.ends_with(name)).cloned()
        });
        refused.extend(path.filter(|it| !refused.contains(it) && refused.len() < MAX_PATHS));
    }
    refused
}

/// Chooses the refusals that explain `output`, from the `candidates` that the sandbox saw.
pub fn likely_causes(
    candidates: Vec<Grant>,
    output: &str,
    has_failed: bool,
    policy: &Policy,
) -> Vec<Grant> {
    let is_named = |grant: &Grant| match grant {
        Grant::Host(rule) => output.contains(&rule.host()),
        _ => Path::new(&grant.value())
            .file_name()
            .is_some_and(|it| output.contains(&*it.to_string_lossy())),
    };
    let (grants, listening) = (
        policy.grants(),
        LazyCell::new(|| crate::os::listeners(None)),
    );
    let (shows_write, shows_connection) = (
        REFUSED_WRITE.is_match(output),
        REFUSED_CONNECTION.is_match(output),
    );
    let is_plausible = |grant: &Grant| match grant {
        Grant::Host(rule) => !grants.hosts.iter().any(|it| it.covers(rule)),
        Grant::Port(port) => {
            has_failed
                && (shows_connection || output.is_empty())
                && !grants.loopback.iter().any(|it| it.port() == *port)
                && listening.iter().any(|(it, _)| it.port() == *port)
        }
        _ if policy.read_only => false,
        Grant::Socket(path) => {
            has_failed
                && (shows_connection || output.is_empty())
                && policy::is_socket(path)
                && !is_system_socket(path)
        }
        Grant::Write(path) => shows_write && may_be_granted(path, policy),
        Grant::Read(_) => false,
    };
    let (named, others): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .filter(is_plausible)
        .partition(is_named);
    // Programs go on after many refusals, so one that the output does not name counts only as the last.
    let chosen = if named.is_empty() && has_failed {
        Vec::from_iter(others.into_iter().next_back())
    } else {
        named
    };
    let mut causes = Vec::new();
    for grant in chosen.into_iter().map(|it| widened(it, policy)) {
        causes.extend((!causes.contains(&grant) && causes.len() < MAX_PATHS).then_some(grant));
    }
    causes
}

/// The C library tries these for every name that it looks up, and does without them.
fn is_system_socket(path: &Path) -> bool {
    ["/run/nscd", "/run/systemd", "/var/lib/sss"]
        .iter()
        .any(|it| path.starts_with(it))
}

fn may_be_granted(path: &Path, policy: &Policy) -> bool {
    let is_denied = policy
        .edit_deny_list()
        .into_iter()
        .chain([policy.deny_list()])
        .any(|it| it.denies(path));
    !is_denied && !path.iter().any(|name| name == "__pycache__")
}

/// A new file needs its folder, unless that would open the whole home folder.
fn widened(grant: Grant, policy: &Policy) -> Grant {
    let is_broad = |folder: &Path| {
        policy.root().starts_with(folder)
            || policy
                .environment()
                .home()
                .is_some_and(|it| it.starts_with(folder))
    };
    match &grant {
        Grant::Write(path)
            if !path.exists()
                && !path.starts_with(policy.root())
                && !grant.value().ends_with('/') =>
        {
            path.parent()
                .filter(|it| !is_broad(it))
                .map_or(grant.clone(), |it| Grant::Write(it.into()))
        }
        _ => grant,
    }
}

fn named_in(line: &str, cwd: &Path, hidden: &Hidden) -> Option<PathBuf> {
    let line = line.replace(r"'\''", "'");
    let fields = line
        .split(": ")
        .flat_map(|field| [field, field.trim_matches(['\'', '"'])]);
    let quoted = [&['\''][..], &['"'], &['‘', '’']]
        .into_iter()
        .flat_map(|marks| line.split(marks).skip(1));
    let words = line.split([' ', '\'', '"', '`', ',', ':', '(', ')', '=']);
    let names = Vec::from_iter(
        fields
            .chain(quoted)
            .chain(words)
            .filter(|name| !["", ".", "/"].contains(name)),
    );
    let exact = names
        .iter()
        .find_map(|name| hidden.cause_for(&cwd.join(name).canonicalize().ok()?));
    // The command may have changed folder, and then only the end of the path is known.
    exact.or_else(|| {
        let ends = names
            .iter()
            .filter(|name| line.contains("denied") && !cwd.join(name).exists());
        let mut ends = ends
            .map(|name| name.trim_start_matches("./").trim_start_matches("../"))
            .filter(|end| !end.is_empty());
        ends.find_map(|end| {
            hidden
                .denied
                .iter()
                .chain(&hidden.secrets)
                .find(|it| it.ends_with(end))
                .cloned()
        })
    })
}
