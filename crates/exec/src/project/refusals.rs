//! Finds in a command's output the hidden paths that it failed to read.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use policy::Hidden;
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

/// Lists the paths to grant. `hidden` is called only if some line reports a failure.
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

/// Says how the user can open the paths that [`refused_reads`] found, if there are any.
pub fn read_hint(refused: &[PathBuf]) -> Option<String> {
    let commands = Vec::from_iter(
        refused
            .iter()
            .map(|path| format!("`{}`", policy::allow_read_command(path))),
    );
    let cause = "credentials and denied files are hidden from commands";
    (!refused.is_empty()).then(|| {
        format!(
            "{cause}. If this is needed, the user can run {}",
            commands.join(", ")
        )
    })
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
