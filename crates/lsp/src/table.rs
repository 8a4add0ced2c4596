//! The table of built-in servers.

use std::path::Path;

use serde_json::json;

use crate::spec::{Dialect, Spec, Toolchain};

const SCRIPTS: &[&str] = &[
    "typescript",
    "typescriptreact",
    "javascript",
    "javascriptreact",
];

impl Spec {
    /// `cache` is a folder that servers may write to, so that they build nothing in the project.
    pub fn built_in(cache: &Path) -> Vec<Spec> {
        let in_cache = |name: &str| cache.join(name).to_string_lossy().into_owned();
        let rust_analyzer = json!({
            // A check runs only when asked for, so that each result belongs to known bytes.
            "checkOnSave": false,
            "cargo": { "targetDir": in_cache("rust-analyzer") },
        });
        let lua = [
            "lua-language-server",
            &format!("--logpath={}", in_cache("lua/log")),
            &format!("--metapath={}", in_cache("lua/meta")),
        ];
        let from_vscode = "`npm install -g vscode-langservers-extracted`";
        let validate = json!({ "validate": true });
        vec![
            Spec {
                dialect: Dialect::RustAnalyzer,
                launcher: Some(include_str!("rust_analyzer.sh")),
                variables: vec![("MCP_CLI_RUST_CRATES".into(), in_cache("rust-crates"))],
                tracks_changes: true,
                settings: json!({ "rust-analyzer": rust_analyzer }),
                options: rust_analyzer,
                searches_project: true,
                // Cargo may need to write Cargo.lock.
                writes_project: true,
                follows_moves: true,
                ..row(
                    &["rust"],
                    &["rust-analyzer"],
                    "`rustup component add rust-analyzer rust-src`",
                )
            },
            Spec {
                index_needs: vec![
                    "compile_commands.json".into(),
                    "build/compile_commands.json".into(),
                ],
                guesses_definitions: true,
                install_hint: "install the clangd package".into(),
                ..row(
                    &["c", "cpp"],
                    &["clangd", "--limit-references=0", "--log=error"],
                    "",
                )
            },
            Spec {
                name: "pyright".into(),
                toolchain: Toolchain::Python,
                tracks_changes: true,
                ..row(
                    &["python"],
                    &["pyright-langserver", "--stdio"],
                    "`npm install -g pyright`",
                )
            },
            Spec {
                options: json!({ "pullDiagnostics": true }),
                tracks_changes: true,
                searches_project: true,
                ..row(
                    &["go"],
                    &["gopls"],
                    "`go install golang.org/x/tools/gopls@latest`",
                )
            },
            Spec {
                toolchain: Toolchain::NativeTypeScript,
                tracks_changes: true,
                follows_moves: true,
                ..row(SCRIPTS, &["tsc", "--lsp", "--stdio"], "`npm install`")
            },
            Spec {
                dialect: Dialect::Tsserver,
                options: json!({
                    "disableAutomaticTypingAcquisition": true,
                    // The syntax server would answer from one file while the project loads.
                    "tsserver": { "useSyntaxServer": "never" },
                }),
                toolchain: Toolchain::Tsserver,
                tracks_changes: true,
                follows_moves: true,
                ..row(
                    SCRIPTS,
                    &["typescript-language-server", "--stdio"],
                    "`npm install -g typescript-language-server typescript@5`",
                )
            },
            Spec {
                // Otherwise it first runs `bundle install`, which needs the network.
                variables: vec![("BUNDLE_GEMFILE".into(), "Gemfile".into())],
                finds_methods_by_name: true,
                ..row(&["ruby"], &["ruby-lsp"], "`gem install ruby-lsp`")
            },
            Spec {
                options: json!({
                    "storagePath": in_cache("intelephense"),
                    "globalStoragePath": in_cache("intelephense"),
                }),
                ..row(
                    &["php"],
                    &["intelephense", "--stdio"],
                    "`npm install -g intelephense`",
                )
            },
            building(row(
                &["csharp"],
                &["csharp-ls"],
                "`dotnet tool install --global csharp-ls`",
            )),
            building(row(
                &["kotlin"],
                &["kotlin-lsp", "--stdio"],
                "`brew install --cask kotlin-lsp`, or from github.com/Kotlin/kotlin-lsp",
            )),
            Spec {
                options: json!({ "backgroundIndexing": true }),
                answers_pull: true,
                ..building(row(&["swift"], &["sourcekit-lsp"], "the Swift toolchain"))
            },
            Spec {
                follows_moves: true,
                ..building(row(&["scala"], &["metals"], "`cs install metals`"))
            },
            Spec {
                // It ends at once if it cannot write its state and its analytics in the home folder.
                variables: vec![("ANALYZER_STATE_LOCATION_OVERRIDE".into(), in_cache("dart"))],
                publishes_only_changes: true,
                follows_moves: true,
                ..row(
                    &["dart"],
                    &[
                        "dart",
                        "--suppress-analytics",
                        "language-server",
                        "--protocol=lsp",
                    ],
                    "the Dart or Flutter SDK",
                )
            },
            building(row(
                &["elixir"],
                &["elixir-ls"],
                "`brew install elixir-ls`, or from github.com/elixir-lsp/elixir-ls",
            )),
            Spec {
                publishes_only_changes: true,
                ..row(
                    &["lua"],
                    &lua,
                    "`brew install lua-language-server`, or from luals.github.io",
                )
            },
            row(
                &["zig"],
                &["zls"],
                "`brew install zls`, or from github.com/zigtools/zls",
            ),
            Spec {
                // Otherwise a name is looked up only in the files that its own file sources.
                settings: json!({ "bashIde": { "includeAllWorkspaceSymbols": true } }),
                ..row(
                    &["shellscript"],
                    &["bash-language-server", "start"],
                    "`npm install -g bash-language-server`",
                )
            },
            Spec {
                diagnoses: false,
                ..row(
                    &["sql"],
                    &["sqls"],
                    "`go install github.com/sqls-server/sqls@latest`",
                )
            },
            row(
                &["proto"],
                &["buf", "lsp", "serve"],
                "`npm install -g @bufbuild/buf`",
            ),
            row(
                &["terraform", "terraform-vars"],
                &["terraform-ls", "serve"],
                "`brew install hashicorp/tap/terraform-ls`, or from releases.hashicorp.com",
            ),
            Spec {
                settings: json!({ "css": validate, "scss": validate, "less": validate }),
                ..row(
                    &["css", "scss", "less"],
                    &["vscode-css-language-server", "--stdio"],
                    from_vscode,
                )
            },
            Spec {
                settings: json!({ "html": {}, "css": validate, "javascript": {}, "js/ts": {} }),
                ..row(
                    &["html"],
                    &["vscode-html-language-server", "--stdio"],
                    from_vscode,
                )
            },
            Spec {
                // In hybrid mode, which is all that version 3 has, an editor must relay to tsserver.
                options: json!({ "vue": { "hybridMode": false } }),
                toolchain: Toolchain::TypeScriptSdk,
                answers_pull: true,
                tracks_changes: true,
                ..row(
                    &["vue"],
                    &["vue-language-server", "--stdio"],
                    "`npm install -g @vue/language-server@2 typescript@5`",
                )
            },
            row(
                &["svelte"],
                &["svelteserver", "--stdio"],
                "`npm install -g svelte-language-server`",
            ),
            Spec {
                toolchain: Toolchain::TypeScriptSdk,
                answers_pull: true,
                tracks_changes: true,
                ..row(
                    &["astro"],
                    &["astro-ls", "--stdio"],
                    "`npm install -g @astrojs/language-server typescript@5`",
                )
            },
        ]
    }
}

/// Describes a server that goes by its program's name, and is installed with `installer`.
fn row(language_ids: &[&str], command: &[&str], installer: &str) -> Spec {
    Spec {
        install_hint: format!("install it with {installer}"),
        ..Spec::serving(language_ids, command[0], command)
    }
}

/// Marks a server that runs the language's build tool, which keeps its state in the project.
fn building(spec: Spec) -> Spec {
    Spec {
        writes_project: true,
        ..spec
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_each_built_in_server_with_its_extensions() {
        let page = include_str!("../../../doc/language-servers.md");
        let row = |spec: &Spec| {
            let extensions = Vec::from_iter(spec.languages.iter().map(|it| &*it.0));
            format!("| `{}` | {} |", spec.name, extensions.join(" "))
        };
        let mut missing = Vec::from_iter(Spec::built_in(Path::new("/cache")).iter().map(row));
        missing.retain(|row| !page.contains(row));
        assert!(missing.is_empty(), "the table needs {missing:#?}");
    }
}
