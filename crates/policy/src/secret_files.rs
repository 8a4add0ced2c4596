//! The files that hold secrets, by name.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// These words in an env file's name mark it as one that is meant to be shared.
const TEMPLATE_WORDS: [&str; 3] = ["example", "sample", "template"];
const PRIVATE_KEYS: [&str; 3] = ["id_rsa", "id_ecdsa", "id_ed25519"];
/// Package managers and build tools read these. A name with a folder counts only in that folder.
const PROGRAM_SETTINGS: &[&str] = &[
    ".bundle/config",
    ".bunfig.toml",
    ".cargo/config.toml",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".composer/auth.json",
    ".condarc",
    ".envrc",
    ".envrc.local",
    ".envrc.private",
    ".flaskenv",
    ".gem/credentials",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".yarnrc",
    ".yarnrc.yml",
    "bunfig.toml",
    "composer/auth.json",
    "gradle.properties",
    "local.properties",
    "nuget.config",
    "pip.conf",
    "pip.ini",
    "pnpm/rc",
    "pypoetry/auth.toml",
    "settings.xml",
    "uv.toml",
];

/// Whether this is an env file or a package manager's settings. Commands may read such a file even
/// where the agent is denied it, and the secrets in it are masked instead.
pub fn is_needed_by_programs(path: &Path) -> bool {
    let name = lower_name(path);
    let is_named = |listed: &str| match listed.strip_suffix(&*name) {
        Some("") => true,
        Some(folder) => folder.strip_suffix('/') == path.parent().map(lower_name).as_deref(),
        None => false,
    };
    // A walk asks this of every file, and the last letter rules most of the list out.
    let ends_alike = |it: &&&str| it.as_bytes().last() == name.as_bytes().last();
    is_env_name(&name)
        || PROGRAM_SETTINGS
            .iter()
            .filter(ends_alike)
            .any(|it| is_named(it))
}

/// Whether this file's values are read, to be masked. A template's are only examples.
pub fn holds_secrets(path: &Path) -> bool {
    is_needed_by_programs(path) && !is_template(&lower_name(path))
}

/// Whether every caller is denied this file, unless the user allows it.
pub(crate) fn is_denied_by_default(path: &Path) -> bool {
    let name = name_of(path);
    PRIVATE_KEYS.contains(&&*name) || (is_env_name(&name) && !is_template(&name))
}

fn is_env_name(name: &str) -> bool {
    let starts_name = |stem| {
        let rest = name.strip_prefix(stem);
        rest.is_some_and(|rest: &str| rest.is_empty() || rest.starts_with(['.', '-', '_', '~']))
    };
    starts_name(".env")
        || starts_name(".dev.vars")
        || name.ends_with(".env")
        || name.ends_with(".env.local")
}

fn is_template(name: &str) -> bool {
    name.split(['.', '-', '_'])
        .any(|word| TEMPLATE_WORDS.contains(&word))
}

fn name_of(path: &Path) -> Cow<'_, str> {
    let mut parts = path.as_os_str().as_bytes().rsplit(|&byte| byte == b'/');
    String::from_utf8_lossy(parts.find(|it| !it.is_empty()).unwrap_or_default())
}

fn lower_name(path: &Path) -> Cow<'_, str> {
    match name_of(path) {
        name if name.bytes().any(|it| it.is_ascii_uppercase()) => name.to_ascii_lowercase().into(),
        name => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_sorted_by_their_names() {
        for (paths, denied, needed, read) in [
            (
                ".env a/.env.local .env-prod .dev.vars .dev.vars.staging deploy/prod.env",
                true,
                true,
                true,
            ),
            (
                ".env.example .env.local.sample example.env .dev.vars.example",
                false,
                true,
                false,
            ),
            (
                ".envrc .npmrc /h/.cargo/credentials.toml NuGet.Config",
                false,
                true,
                true,
            ),
            ("id_rsa", true, false, false),
            (
                "env.rs .environment vite.env.d.ts /h/.aws/credentials /h/.codex/auth.json config /",
                false,
                false,
                false,
            ),
        ] {
            for path in paths.split(' ').map(Path::new) {
                let found = (
                    is_denied_by_default(path),
                    is_needed_by_programs(path),
                    holds_secrets(path),
                );
                assert_eq!(found, (denied, needed, read), "{path:?}");
            }
        }
    }
}
