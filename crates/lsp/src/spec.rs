//! The table of built-in servers, and the description of any one server.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use syntax::LANGUAGES;

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub name: String,
    /// The program, then its arguments.
    pub command: Vec<String>,
    /// The extensions that the server serves, each with its LSP language id.
    pub languages: Vec<(String, String)>,
    pub dialect: Dialect,
    /// These are sent as `initializationOptions`.
    pub options: Value,
    /// These are the answers to `workspace/configuration`, by section.
    pub settings: Value,
    /// The server finds references in files that are not open.
    pub searches_project: bool,
    /// In code that it has not compiled, the server guesses a definition from the name.
    pub guesses_definitions: bool,
    /// The server indexes the project only if one of these files exists, unless the list is empty.
    pub index_needs: Vec<String>,
    /// The server may write in the project, which is otherwise read-only for it.
    pub writes_project: bool,
    pub install_hint: String,
}

/// The steps, beyond the protocol, by which an answer is known to be current.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Diagnostics are pulled if the server offers that, or else awaited by document version.
    Standard,
    /// The server reports when it has loaded, and leaves most errors to `cargo check`.
    RustAnalyzer,
    /// The server publishes diagnostics late and without a version, but passes requests on to tsserver.
    Tsserver,
}

impl Spec {
    /// Describes a server that follows the protocol and nothing more. An extension for which the
    /// table of languages has no language id is its own id.
    pub fn new(name: &str, command: &[impl AsRef<str>], extensions: &[impl AsRef<str>]) -> Spec {
        let with_id = |extension: &str| {
            let extension = extension.trim_start_matches('.');
            let known = language_ids().find(|(known, _)| *known == extension);
            (extension.into(), known.map_or(extension, |it| it.1).into())
        };
        Spec {
            name: name.into(),
            command: command.iter().map(|word| word.as_ref().into()).collect(),
            languages: extensions.iter().map(|it| with_id(it.as_ref())).collect(),
            dialect: Dialect::Standard,
            options: Value::Null,
            settings: Value::Null,
            searches_project: false,
            guesses_definitions: false,
            index_needs: Vec::new(),
            writes_project: false,
            install_hint: "install it".into(),
        }
    }

    /// Describes a server for every extension that has one of the language ids `ids`.
    fn serving(ids: &[&str], name: &str, command: &[&str]) -> Spec {
        let served = language_ids().filter(|(_, id)| ids.contains(id));
        Spec::new(name, command, &Vec::from_iter(served.map(|it| it.0)))
    }

    /// `cache` is a folder that servers may write to, so that they build nothing in the project.
    pub fn built_in(cache: &Path) -> Vec<Spec> {
        let install_with = |command: &str| format!("install it with `{command}`");
        let rust_analyzer = json!({
            // A check runs only when asked for, so that each result belongs to known bytes.
            "checkOnSave": false,
            "cargo": { "targetDir": cache.join("rust-analyzer").to_string_lossy() },
        });
        let clangd = ["clangd", "--limit-references=0", "--log=error"];
        vec![
            Spec {
                dialect: Dialect::RustAnalyzer,
                settings: json!({ "rust-analyzer": rust_analyzer }),
                options: rust_analyzer,
                searches_project: true,
                // Cargo may need to write Cargo.lock.
                writes_project: true,
                install_hint: install_with("rustup component add rust-analyzer rust-src"),
                ..Spec::serving(&["rust"], "rust-analyzer", &["rust-analyzer"])
            },
            Spec {
                index_needs: vec![
                    "compile_commands.json".into(),
                    "build/compile_commands.json".into(),
                ],
                guesses_definitions: true,
                install_hint: "install the clangd package".into(),
                ..Spec::serving(&["c", "cpp"], "clangd", &clangd)
            },
            Spec {
                install_hint: install_with("npm install -g pyright"),
                ..Spec::serving(&["python"], "pyright", &["pyright-langserver", "--stdio"])
            },
            Spec {
                options: json!({ "pullDiagnostics": true }),
                searches_project: true,
                install_hint: install_with("go install golang.org/x/tools/gopls@latest"),
                ..Spec::serving(&["go"], "gopls", &["gopls"])
            },
            Spec {
                dialect: Dialect::Tsserver,
                options: json!({
                    "disableAutomaticTypingAcquisition": true,
                    // The syntax server would answer from one file while the project loads.
                    "tsserver": { "useSyntaxServer": "never" },
                }),
                install_hint: install_with(
                    "npm install -g typescript-language-server typescript@5",
                ),
                ..Spec::serving(
                    &[
                        "typescript",
                        "typescriptreact",
                        "javascript",
                        "javascriptreact",
                    ],
                    "typescript-language-server",
                    &["typescript-language-server", "--stdio"],
                )
            },
        ]
    }

    /// Returns the LSP language id of a file, if this server serves it.
    pub fn language_of(&self, path: &Path) -> Option<&str> {
        let extension = path.extension()?;
        let (_, id) = self.languages.iter().find(|it| extension == &*it.0)?;
        Some(id)
    }

    pub(crate) fn serves(&self, path: &Path) -> bool {
        self.language_of(path).is_some()
    }

    /// Finds the server's program. Relative folders in `search_path` are skipped.
    pub fn program(&self, search_path: &OsStr) -> Option<PathBuf> {
        let program = self.command.first()?;
        let is_executable = |it: Metadata| it.is_file() && it.permissions().mode() & 0o111 != 0;
        std::env::split_paths(search_path)
            .map(|folder| folder.join(program))
            .find(|path| path.is_absolute() && path.metadata().is_ok_and(is_executable))
    }
}

/// Lists each extension that has an LSP language id in the table of languages, with that id.
fn language_ids() -> impl Iterator<Item = (&'static str, &'static str)> {
    let file_types = LANGUAGES.iter().flat_map(|language| language.file_types);
    file_types.flat_map(|it| {
        it.extensions
            .iter()
            .copied()
            .zip(it.lsp_id.into_iter().cycle())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_each_built_in_server_with_its_extensions() {
        let page = include_str!("../../../doc/language-servers.md");
        for spec in Spec::built_in(Path::new("/cache")) {
            let extensions = Vec::from_iter(spec.languages.iter().map(|it| &*it.0));
            let row = format!("| `{}` | {} |", spec.name, extensions.join(" "));
            assert!(page.contains(&row), "the table needs the row {row}");
        }
    }

    #[test]
    fn an_extension_has_the_id_of_its_language_or_else_is_its_own() {
        let spec = Spec::new("any", &["any"], &["h", ".jsx", "zig"]);
        let ids = ["a.h", "a.jsx", "a.zig"].map(|path| spec.language_of(Path::new(path)));
        assert_eq!(ids, ["c", "javascriptreact", "zig"].map(Some));
    }
}
