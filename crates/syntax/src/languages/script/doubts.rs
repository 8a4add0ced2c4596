//! Judges the imports that a bundler or the running program resolves, by rules that we do not read.

use std::sync::Arc;

use itertools::Itertools;
use vfs::RelPath;

use super::tsconfig::read_json;
use crate::import::Import;
use crate::language::CodeRules;
use crate::origin::Origin;
use crate::prefilter::word_offsets;
use crate::resolve::{Files, folders_above, join, stem};

const BUILT_IN_MODULES: &str = "assert async_hooks buffer child_process cluster console constants \
    crypto dgram diagnostics_channel dns domain events fs http http2 https inspector module net os \
    path perf_hooks process punycode querystring readline repl stream string_decoder timers tls \
    trace_events tty url util v8 vm wasi worker_threads zlib";
const DEPENDENCY_FIELDS: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "peerDependencies",
    "optionalDependencies",
];
const ENDINGS: [&str; 9] = [
    "", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte",
];
/// The name of a tool's settings file holds one of these.
const SETTINGS_NAMES: [&str; 6] = ["config", "rc", "webpack", "deno.", "import", "package.json"];
/// Settings that define aliases hold one of these.
const ALIAS_KEYS: [&str; 4] = ["alias", "Alias", "\"imports\"", "moduleNameMapper"];

/// The texts of the settings that define aliases, in a folder and above it.
struct AliasSettings(Vec<Arc<str>>);

/// Returns whether `specifier`, which looks like one of the package `name`, may be an alias instead.
pub fn may_be_alias(files: &Files, from: &RelPath, name: &str, specifier: &str) -> bool {
    let is_declared = folders_above(from).any(|folder| {
        let manifest = files.find(&folder, "package.json");
        let manifest = manifest.map(|it| read_json(files, &it)).unwrap_or_default();
        let mut versions = DEPENDENCY_FIELDS
            .iter()
            .filter_map(|it| manifest[it][name].as_str());
        versions.any(|it| !it.starts_with("file:") && !it.starts_with("link:"))
    });
    if is_declared || name.contains(':') || BUILT_IN_MODULES.split(' ').contains(&name) {
        return false;
    }
    let last = specifier.rsplit('/').next().unwrap_or(specifier);
    let has_file = |ending: &&str| {
        let paths = [format!("{last}{ending}"), format!("{last}/index{ending}")];
        paths.iter().any(|it| !files.ending_with(it).is_empty())
    };
    let first = specifier.split('/').next().unwrap_or(specifier);
    ENDINGS.iter().any(has_file)
        || (alias_settings(files, from).0.iter()).any(|it| has_key(it, first) || has_key(it, name))
}

pub fn may_lead_to(files: &Files, from: &RelPath, import: &Import, file: &RelPath) -> bool {
    let written = import.path.trim_start_matches(['"', '\'', '`']);
    let (start, rest) =
        written.split_at(written.find(['"', '\'', '`', '*']).unwrap_or(written.len()));
    let Some(specifier) = import.literal().filter(|_| !rest.starts_with('*')) else {
        let start = start.split("${").next().filter(|_| written != import.path);
        return computed_may_lead_to(files, from, start.unwrap_or_default(), file);
    };
    if specifier.starts_with(['.', '/']) {
        return false;
    }
    // The entry of one of the project's packages often names build output, and hides its source.
    let is_entry_of = |manifest: RelPath| read_json(files, &manifest)["name"] == specifier;
    let own = folders_above(file).find_map(|it| files.find(&it, "package.json"));
    let name = file.to_string();
    let names_file = |text: &Arc<str>| {
        let name = match stem(&name) {
            "index" => name.rsplit('/').nth(1).unwrap_or("index"),
            other => other,
        };
        has_key(text, specifier) && word_offsets(text, name).next().is_some()
    };
    own.is_some_and(is_entry_of) && CodeRules::of(file).is_some()
        || alias_settings(files, from).0.iter().any(names_file)
}

/// `start` is the part of the path that is known.
fn computed_may_lead_to(files: &Files, from: &RelPath, start: &str, file: &RelPath) -> bool {
    match start.rsplit_once('/') {
        Some((folder, _)) if start.starts_with('.') => {
            join(&from.parent(), folder).is_some_and(|it| file.is_within(&it))
        }
        Some((folder, _)) if let Some((_, last)) = folder.rsplit_once('/') => {
            file.as_path().iter().any(|it| it == last)
        }
        // Nothing is known, so it may be any code of the same package.
        _ => {
            let package = folders_above(from).find(|it| files.find(it, "package.json").is_some());
            Origin::of(from.as_path()) < Origin::Vendored
                && CodeRules::of(file).is_some()
                && file.is_within(&package.unwrap_or_default())
        }
    }
}

/// Returns whether `key` occurs as a whole string, an object's key or an anchored pattern.
fn has_key(text: &str, key: &str) -> bool {
    word_offsets(text, key).any(|at| {
        !text[..at].ends_with(['/', '.', '-'])
            && text[at + key.len()..].starts_with(['"', '\'', ':', '/'])
            || text[..at].ends_with('^')
    })
}

fn alias_settings(files: &Files, from: &RelPath) -> std::rc::Rc<AliasSettings> {
    /// Every file of the project that may hold a tool's settings.
    struct SettingsFiles(Vec<RelPath>);

    files.memo(&from.parent(), || {
        let all = files.memo(&RelPath::default(), || {
            let is_settings = |file: &&RelPath| {
                let name = String::from_utf8_lossy(file.file_name());
                let is_readable = [
                    ".js", ".mjs", ".cjs", ".ts", ".mts", ".json", ".jsonc", "rc",
                ];
                SETTINGS_NAMES.iter().any(|it| name.contains(it))
                    && is_readable.iter().any(|it| name.ends_with(it))
                    && !name.contains("lock")
            };
            SettingsFiles(
                files
                    .under(&RelPath::default())
                    .filter(is_settings)
                    .cloned()
                    .collect(),
            )
        });
        // Settings may also lie in a folder of their own, such as `config/`.
        let governs = |file: &&RelPath| from.is_within(&file.parent().parent());
        let texts = all.0.iter().filter(governs).filter_map(|file| {
            files.manifest(&file.parent(), str::from_utf8(file.file_name()).ok()?)
        });
        AliasSettings(
            texts
                .filter(|it| ALIAS_KEYS.iter().any(|key| it.contains(key)))
                .collect(),
        )
    })
}
