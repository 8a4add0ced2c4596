//! Tells the format of a data file from its name.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Json,
    Yaml,
    Toml,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.file_name()?.to_str()? {
            "Cargo.lock" | "Pipfile" | "pdm.lock" | "poetry.lock" | "uv.lock" => {
                return Some(Self::Toml);
            }
            "Pipfile.lock" | "bun.lock" | "composer.lock" | "deno.lock" | "flake.lock" => {
                return Some(Self::Json);
            }
            ".clang-format" | ".clang-tidy" | "CITATION.cff" | "pubspec.lock" => {
                return Some(Self::Yaml);
            }
            _ => {}
        }
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "jsonc" | "ipynb" | "geojson" | "webmanifest" | "code-workspace" => {
                Some(Self::Json)
            }
            "yaml" | "yml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }
}

/// Returns whether the file's symbols are keys.
pub fn has_keys(path: &Path) -> bool {
    Format::of(path).is_some()
}
