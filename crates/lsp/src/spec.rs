//! The table of servers.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub name: String,
    /// The program, then its arguments.
    pub command: Vec<String>,
    /// File extensions, each with its LSP language id.
    pub languages: Vec<(String, String)>,
    pub dialect: Dialect,
    /// Sent as `initializationOptions`.
    pub options: Value,
    /// Answers `workspace/configuration`, by section.
    pub settings: Value,
    /// Whether it finds references in files that are not open, without being pointed to them.
    pub searches_project: bool,
    /// It indexes the project only if one of these exists. Empty if it needs none.
    pub index_needs: Vec<String>,
    /// Otherwise it sees the project read-only.
    pub writes_project: bool,
    pub install_hint: String,
}

/// What must be done beyond the protocol to know that an answer is current.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Diagnostics are pulled if the server offers that, or else awaited by document version.
    Standard,
    /// Reports when it has loaded, and leaves most errors to `cargo check`.
    RustAnalyzer,
    /// Publishes diagnostics late and without a version, but passes requests on to tsserver.
    Tsserver,
}

impl Spec {
    /// A server of which nothing special is known. Each extension is its own language id.
    pub fn new(name: &str, command: &[impl AsRef<str>], extensions: &[impl AsRef<str>]) -> Spec {
        let extensions = extensions
            .iter()
            .map(|extension| extension.as_ref().trim_start_matches('.'));
        Spec {
            name: name.into(),
            command: command.iter().map(|word| word.as_ref().into()).collect(),
            languages: extensions
                .map(|extension| (extension.into(), language_id(extension).into()))
                .collect(),
            dialect: Dialect::Standard,
            options: Value::Null,
            settings: Value::Null,
            searches_project: false,
            index_needs: Vec::new(),
            writes_project: false,
            install_hint: "install it".into(),
        }
    }

    /// `cache` is a folder that servers may write to, so that they build nothing in the project.
    pub fn built_in(cache: &Path) -> Vec<Spec> {
        let rust_analyzer = json!({
            // A check runs only when asked for, so that each result belongs to known bytes.
            "checkOnSave": false,
            "cargo": { "targetDir": cache.join("rust-analyzer").to_string_lossy() },
        });
        vec![
            Spec {
                dialect: Dialect::RustAnalyzer,
                settings: json!({ "rust-analyzer": rust_analyzer }),
                options: rust_analyzer,
                searches_project: true,
                // Cargo may need to write Cargo.lock.
                writes_project: true,
                install_hint: "install it with `rustup component add rust-analyzer rust-src`"
                    .into(),
                ..Spec::new("rust-analyzer", &["rust-analyzer"], &["rs"])
            },
            Spec {
                index_needs: vec![
                    "compile_commands.json".into(),
                    "build/compile_commands.json".into(),
                ],
                install_hint: "install the clangd package".into(),
                ..Spec::new(
                    "clangd",
                    &["clangd", "--limit-references=0", "--log=error"],
                    &["c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"],
                )
            },
            Spec {
                install_hint: "install it with `npm install -g pyright`".into(),
                ..Spec::new(
                    "pyright",
                    &["pyright-langserver", "--stdio"],
                    &["py", "pyi"],
                )
            },
            Spec {
                options: json!({ "pullDiagnostics": true }),
                searches_project: true,
                install_hint: "install it with `go install golang.org/x/tools/gopls@latest`".into(),
                ..Spec::new("gopls", &["gopls"], &["go"])
            },
            Spec {
                dialect: Dialect::Tsserver,
                // The syntax server would answer from one file while the project loads.
                options: json!({ "disableAutomaticTypingAcquisition": true, "tsserver": { "useSyntaxServer": "never" } }),
                install_hint:
                    "install it with `npm install -g typescript-language-server typescript@5`"
                        .into(),
                ..Spec::new(
                    "typescript-language-server",
                    &["typescript-language-server", "--stdio"],
                    &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
                )
            },
        ]
    }

    pub fn language_of(&self, path: &Path) -> Option<&str> {
        let extension = path.extension()?;
        self.languages
            .iter()
            .find(|(known, _)| extension == known.as_str())
            .map(|(_, id)| id.as_str())
    }

    pub(crate) fn serves(&self, path: &Path) -> bool {
        self.language_of(path).is_some()
    }

    /// Finds the program. Relative folders of `search_path` are passed over.
    pub fn program(&self, search_path: &OsStr) -> Option<PathBuf> {
        let program = Path::new(self.command.first()?);
        let runs = |path: &PathBuf| {
            path.is_absolute()
                && path
                    .metadata()
                    .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        std::env::split_paths(search_path)
            .map(|folder| folder.join(program))
            .find(runs)
    }
}

fn language_id(extension: &str) -> &str {
    match extension {
        "rs" => "rust",
        "h" => "c",
        "cc" | "cxx" | "hh" | "hpp" | "hxx" => "cpp",
        "py" | "pyi" => "python",
        "ts" | "mts" | "cts" => "typescript",
        "tsx" => "typescriptreact",
        "js" | "mjs" | "cjs" => "javascript",
        "jsx" => "javascriptreact",
        other => other,
    }
}
