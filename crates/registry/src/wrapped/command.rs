//! Works out how a wrapped server is started.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces `$NAME`, `${NAME}` and `$(echo $NAME)` where `value_of` knows the name.
/// No shell is involved, so a value stays one argument.
pub(crate) fn expand<'a>(argument: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> String {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)\$\(echo \$(\w+)\)|\$\{(\w+)\}|\$(\w+)").expect("the pattern is valid")
    });
    let replace = |found: &Captures| {
        let (whole, [name]) = found.extract();
        value_of(name).unwrap_or(whole).to_owned()
    };
    VARIABLE.replace_all(argument, replace).into_owned()
}

/// Lists what must be readable to run `command` wherever the user installed it, such as `npx` under
/// nvm, `uvx` in `~/.local/bin` or a virtualenv's `python`.
///
/// A program for which `is_suspect` holds is skipped.
pub(crate) fn installation(
    command: &str,
    path: impl Iterator<Item = PathBuf>,
    is_suspect: impl Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let candidates: Vec<PathBuf> = match command.find('/') {
        None => path.map(|folder| folder.join(command)).collect(),
        Some(0) => vec![command.into()],
        Some(_) => Vec::new(),
    };
    let executable = |it: std::fs::Metadata| it.is_file() && it.permissions().mode() & 0o111 != 0;
    let usable = |it: &PathBuf| it.metadata().is_ok_and(executable) && !is_suspect(it);
    let Some(program) = candidates.into_iter().find(usable) else {
        return Vec::new();
    };
    let real = crate::disk::resolve(&program);
    let mut paths = vec![real.clone()];
    if !command.contains('/') {
        paths.extend(program.parent().map(PathBuf::from));
    }
    let folders = [program.parent(), real.parent()].into_iter().flatten();
    for bin in folders.filter(|folder| folder.ends_with("bin")) {
        paths.extend(["bin", "lib", "pyvenv.cfg"].map(|part| bin.with_file_name(part)));
    }
    paths
}
