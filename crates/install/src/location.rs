//! Tells whether a program's path will outlast an upgrade and a cleared cache.

use std::path::{Component, Path};

/// Whether `program` will still be at this path after its package manager has upgraded it, or
/// has emptied its cache. A wrong "no" costs only a copy of the programs.
pub(crate) fn is_stable(program: &Path) -> bool {
    !names_version(program, protocol::VERSION)
        && !is_in_temporary_node_package(program)
        && !is_in_temporary_python_environment(program)
}

/// Whether `program` leads to the script in our npm package that starts `native`. A team's file
/// that names the bridge without a folder finds that script.
pub(crate) fn is_npm_launcher_of(program: &Path, native: &Path) -> bool {
    let script = program.canonicalize().unwrap_or_default();
    let package = script.ancestors().nth(2);
    let modules = package.filter(|it| it.ends_with("node_modules/mcp-cli-sidecar"));
    modules
        .and_then(Path::parent)
        .is_some_and(|it| native.starts_with(it))
}

/// Homebrew, pnpm, Nix and an unpacked archive have a folder for each version.
fn names_version(program: &Path, version: &str) -> bool {
    let path = program.to_string_lossy();
    let is_digit = |c: char| c.is_ascii_digit();
    path.match_indices(version).any(|(start, _)| {
        !path[..start].ends_with(is_digit) && !path[start + version.len()..].starts_with(is_digit)
    })
}

/// Only `npm install --global` upgrades in place, under `lib/node_modules`. Any other
/// `node_modules` is a project's, or the cache of `npx` or its like.
fn is_in_temporary_node_package(program: &Path) -> bool {
    let names: Vec<_> = program.components().map(Component::as_os_str).collect();
    let first = names.windows(2).find(|pair| pair[1] == "node_modules");
    first.is_some_and(|pair| pair[0] != "lib")
}

/// `uv tool install` and `pipx install` leave a record in the environments that they keep. Any
/// other is a project's, or the cache of `uvx` or `pipx run`.
fn is_in_temporary_python_environment(program: &Path) -> bool {
    let Some(environment) = program.ancestors().nth(2) else {
        return false;
    };
    let has = |name: &str| environment.join(name).exists();
    let is_kept = has("uv-receipt.toml") || has("pipx_metadata.json") && !has("../CACHEDIR.TAG");
    has("pyvenv.cfg") && !is_kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_matched_whole() {
        for (path, expected) in [
            ("/opt/homebrew/Cellar/x/0.1.0/bin/x", true),
            ("/opt/homebrew/Cellar/x/0.1.0_1/bin/x", true),
            ("/store/.pnpm/x@0.1.0/x", true),
            ("/downloads/x-0.1.0-linux-x86_64/bin/x", true),
            ("/nvm/versions/node/v20.1.0/lib/x", false),
            ("/tools/0.1.05/x", false),
        ] {
            assert_eq!(names_version(Path::new(path), "0.1.0"), expected, "{path}");
        }
    }
}
