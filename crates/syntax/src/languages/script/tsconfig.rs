//! Reads `paths` and `baseUrl` from `tsconfig.json`, through `extends` and `references`.

use std::rc::Rc;

use serde_json::Value;
use vfs::RelPath;

use crate::resolve::{Files, folders_above, join};

/// At most this many linked configurations are read, which also ends a loop of `extends`.
const MAX_CONFIGS: usize = 16;

#[derive(Default)]
pub struct Aliases {
    base_url: Option<RelPath>,
    /// The `paths` object, and the folder of the configuration that has it.
    paths: Option<(Value, RelPath)>,
}

impl Aliases {
    /// Reads the settings that govern `file`.
    pub fn of(files: &Files, file: &RelPath) -> Self {
        let config_in = |folder| files.find_first(&folder, &["tsconfig.json", "jsconfig.json"]);
        let mut pending = Vec::from_iter(folders_above(file).find_map(config_in));
        let mut aliases = Self::default();
        for _ in 0..MAX_CONFIGS {
            let Some(path) = pending.pop() else { break };
            let (folder, config) = (path.parent(), read_json(files, &path));
            let options = &config["compilerOptions"];
            let base_url = options["baseUrl"].as_str().and_then(|it| join(&folder, it));
            aliases.base_url = aliases.base_url.or(base_url);
            if aliases.paths.is_none() && options["paths"].is_object() {
                aliases.paths = Some((options["paths"].clone(), folder.clone()));
            }
            let referenced = items(&config["references"]).map(|reference| &reference["path"]);
            let links = referenced.chain(items(&config["extends"]));
            let find = |link: &str| files.find_first(&folder, &[link, &format!("{link}.json")]);
            pending.extend(links.filter_map(Value::as_str).filter_map(find));
        }
        aliases
    }

    /// Returns the paths that `specifier` may mean, in order, and whether it is surely an alias.
    /// The pattern `*` does not make it one, because packages match that too.
    pub fn expand(&self, specifier: &str) -> (Vec<RelPath>, bool) {
        let (mut found, mut is_alias) = (Vec::new(), false);
        if let Some((paths, folder)) = &self.paths
            && let Some((pattern, star)) = best_pattern(paths, specifier)
        {
            let base = self.base_url.as_ref().unwrap_or(folder);
            let targets = items(&paths[pattern]).filter_map(Value::as_str);
            found.extend(targets.filter_map(|it| join(base, &it.replace('*', star))));
            is_alias = pattern != "*";
        }
        found.extend(self.base_url.as_ref().and_then(|it| join(it, specifier)));
        (found, is_alias)
    }
}

/// Returns the key of `map` that matches `specifier` most closely, and the text that its `*` matches.
pub fn best_pattern<'a>(map: &'a Value, specifier: &'a str) -> Option<(&'a str, &'a str)> {
    let star_in = |pattern: &str| match pattern.split_once('*') {
        Some((before, after)) => specifier.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == specifier).then_some(""),
    };
    let patterns = map.as_object()?.keys();
    let matching = patterns.filter_map(|pattern| Some((pattern.as_str(), star_in(pattern)?)));
    matching.min_by_key(|(_, star)| star.len())
}

/// Reads JSON with comments. Returns `null` if the file cannot be read.
pub fn read_json(files: &Files, path: &RelPath) -> Rc<Value> {
    files.memo(path, || {
        let text = files.sources.text(path).unwrap_or_default();
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default()
    })
}

/// Returns the items of an array, or any other value as a single item.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    let single = std::slice::from_ref(value);
    value.as_array().map_or(single, Vec::as_slice).iter()
}
