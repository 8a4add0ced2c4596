//! Go: `go.mod`, its `replace` lines, and `go.work`. An import leads to all of a package's files.

use vfs::RelPath;

use super::Resolved;
use super::files::{Files, folders_above, join};
use crate::imports::Import;

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(path) = import.literal() else {
        return Resolved::Unresolved;
    };
    let in_module = |(name, root): (String, RelPath)| {
        let rest = path
            .strip_prefix(&name)
            .filter(|it| it.is_empty() || it.starts_with('/'))?;
        Some((name.len(), join(&root, &format!(".{rest}"))))
    };
    let folder = match modules(files, from).into_iter().filter_map(in_module).max() {
        Some((_, folder)) => folder,
        None if path.starts_with('.') => join(&from.parent(), path),
        None => return Resolved::External(path.to_owned()),
    };
    let mut package = folder.map_or(Vec::new(), |folder| files.inside(&folder, ".go"));
    package.retain(|file| !file.as_bytes().ends_with(b"_test.go"));
    if package.is_empty() {
        Resolved::Unresolved
    } else {
        Resolved::Files(package)
    }
}

pub fn is_module_root(files: &Files, folder: &RelPath) -> bool {
    files.find(folder, "go.mod").is_some()
}

/// The names and folders of the project's modules that `from` can import.
fn modules(files: &Files, from: &RelPath) -> Vec<(String, RelPath)> {
    let named = |root: RelPath| {
        let manifest = files.manifest(&root, "go.mod")?;
        let name = directives(&manifest, "module")
            .first()?
            .first()?
            .to_string();
        Some((name, root))
    };
    let mut modules = Vec::new();
    for name in ["go.mod", "go.work"] {
        let nearest = folders_above(from).find_map(|it| Some((files.manifest(&it, name)?, it)));
        let Some((manifest, folder)) = nearest else {
            continue;
        };
        modules.extend(named(folder.clone()));
        for words in directives(&manifest, "use") {
            modules.extend(join(&folder, words[0]).and_then(named));
        }
        for words in directives(&manifest, "replace") {
            if let [module, .., "=>", target] = words[..]
                && target.starts_with('.')
            {
                modules.extend(join(&folder, target).map(|root| (module.to_owned(), root)));
            }
        }
    }
    modules
}

/// The words of each `keyword` line, whether it stands alone or in a bracketed block.
fn directives<'a>(manifest: &'a str, keyword: &str) -> Vec<Vec<&'a str>> {
    let mut found = Vec::new();
    let mut block = None;
    for line in manifest.lines() {
        let code = line.split("//").next().unwrap_or(line);
        let words: Vec<_> = code
            .split_whitespace()
            .map(|word| word.trim_matches('"'))
            .collect();
        match words[..] {
            [opened, "("] => block = Some(opened),
            [")"] => block = None,
            [_, ..] if block == Some(keyword) => found.push(words),
            [first, _, ..] if block.is_none() && first == keyword => {
                found.push(words[1..].to_vec())
            }
            _ => {}
        }
    }
    found
}
