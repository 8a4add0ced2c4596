//! Reads `paths` and `baseUrl` from `tsconfig.json`, through `extends` and `references`.

use serde_json::{Map, Value};
use vfs::RelPath;

use super::files::{Files, folders_above, join};

/// Also ends a loop of `extends`.
const MAX_CONFIGS: usize = 16;

#[derive(Default)]
pub struct Aliases {
    pub base_url: Option<RelPath>,
    /// With the folder of the file that lists them.
    paths: Option<(RelPath, Map<String, Value>)>,
}

impl Aliases {
    /// The settings that govern `file`.
    pub fn of(files: &Files, file: &RelPath) -> Self {
        let nearest = folders_above(file).find_map(|folder| {
            ["tsconfig.json", "jsconfig.json"]
                .iter()
                .find_map(|name| files.find(&folder, name))
        });
        let mut aliases = Self::default();
        let mut pending = Vec::from_iter(nearest);
        for _ in 0..MAX_CONFIGS {
            let Some(path) = pending.pop() else { break };
            let folder = path.parent();
            let config = read_json(files, &path);
            let options = &config["compilerOptions"];
            let base_url = options["baseUrl"]
                .as_str()
                .and_then(|url| join(&folder, url));
            let paths = options["paths"]
                .as_object()
                .map(|paths| (folder.clone(), paths.clone()));
            aliases = Self {
                base_url: aliases.base_url.or(base_url),
                paths: aliases.paths.or(paths),
            };

            let referenced = items(&config["references"]).map(|reference| &reference["path"]);
            let linked = referenced
                .chain(items(&config["extends"]))
                .filter_map(Value::as_str);
            pending.extend(linked.filter_map(|link| {
                files
                    .find(&folder, link)
                    .or_else(|| files.find(&folder, &format!("{link}.json")))
            }));
        }
        aliases
    }

    /// Where the best pattern in `paths` sends `specifier`, in order; `None` if none fits.
    pub fn expand(&self, specifier: &str) -> Option<Vec<RelPath>> {
        let (folder, paths) = self.paths.as_ref()?;
        let (pattern, star) = best_pattern(paths, specifier)?;
        let base = self.base_url.as_ref().unwrap_or(folder);
        let targets = items(&paths[pattern]).filter_map(Value::as_str);
        let found: Vec<_> = targets
            .filter_map(|it| join(base, &it.replace('*', star)))
            .collect();
        Some(found)
    }

    /// Whether only the catch-all `*` fits, which packages fit too.
    pub fn only_catches_all(&self, specifier: &str) -> bool {
        let best = self
            .paths
            .as_ref()
            .and_then(|(_, paths)| best_pattern(paths, specifier));
        best.is_some_and(|(pattern, _)| pattern == "*")
    }
}

/// The key that fits `specifier` with the shortest `*`, and what that `*` stands for.
pub fn best_pattern<'a, 'b>(
    patterns: &'a Map<String, Value>,
    specifier: &'b str,
) -> Option<(&'a str, &'b str)> {
    let star_in = |pattern: &str| match pattern.split_once('*') {
        Some((before, after)) => specifier.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == specifier).then_some(""),
    };
    let fitting = patterns
        .keys()
        .filter_map(|pattern| Some((pattern.as_str(), star_in(pattern)?)));
    fitting.min_by_key(|(_, star)| star.len())
}

/// JSON with comments; `null` if the file cannot be read.
pub fn read_json(files: &Files, path: &RelPath) -> Value {
    let text = files.project.text(path).unwrap_or_default();
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
}
