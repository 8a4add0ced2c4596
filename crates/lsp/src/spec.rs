//! The description of one server.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;
use syntax::LANGUAGES;

/// A server's name, and its [`Spec::instance`].
pub(crate) type Key = (String, Option<PathBuf>);

#[derive(Debug, Clone, PartialEq)]
pub struct Spec {
    pub name: String,
    /// The program, then its arguments.
    pub command: Vec<String>,
    /// A shell script that starts the server, and gets its command line as its arguments.
    pub launcher: Option<&'static str>,
    /// The variables that the program gets besides the caller's.
    pub variables: Vec<(String, String)>,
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
    /// The server takes every method of a name for a reference, whatever its receiver.
    pub finds_methods_by_name: bool,
    /// The server is known to take a document's whole text as a change, and to answer a request for
    /// diagnostics from the current text of the other files too. Any other has documents reopened.
    pub tracks_changes: bool,
    /// The server indexes the project only if one of these files exists, unless the list is empty.
    pub index_needs: Vec<String>,
    /// The server may write in the project, which is otherwise read-only for it.
    pub writes_project: bool,
    /// The server reports errors.
    pub diagnoses: bool,
    /// The server answers a request for diagnostics although it does not offer to. What it publishes
    /// comes in stages, and the last cannot be told from the others.
    pub answers_pull: bool,
    /// The server publishes a document's diagnostics only when they differ from the last, or from none.
    pub publishes_only_changes: bool,
    /// The server is known to update a moved file's importers, so a move is worth starting it.
    pub follows_moves: bool,
    pub install_hint: String,
    pub toolchain: Toolchain,
    /// The Python environment or the TypeScript package that was found for the server.
    pub environment: Option<PathBuf>,
    /// A part of the project that has its own environment gets its own process, which this names.
    pub instance: Option<PathBuf>,
}

/// What a server takes from the project's own environment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Toolchain {
    /// Nothing, or the server finds it by itself.
    None,
    Python,
    /// The `tsserver.js` of TypeScript 6 or older.
    Tsserver,
    /// The `lib` folder of TypeScript 6 or older, without which the server does not start.
    TypeScriptSdk,
    /// The server is the project's own TypeScript 7 or later, and serves no other project.
    NativeTypeScript,
}

impl Toolchain {
    /// Returns whether a type can stand for another just by having the same members.
    pub(crate) fn matches_types_by_shape(self) -> bool {
        matches!(self, Self::Python | Self::Tsserver | Self::NativeTypeScript)
    }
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
            launcher: None,
            variables: Vec::new(),
            languages: extensions.iter().map(|it| with_id(it.as_ref())).collect(),
            dialect: Dialect::Standard,
            options: Value::Null,
            settings: Value::Null,
            searches_project: false,
            guesses_definitions: false,
            finds_methods_by_name: false,
            tracks_changes: false,
            index_needs: Vec::new(),
            writes_project: false,
            diagnoses: true,
            answers_pull: false,
            publishes_only_changes: false,
            follows_moves: false,
            install_hint: "install it".into(),
            toolchain: Toolchain::None,
            environment: None,
            instance: None,
        }
    }

    /// Describes a server for every extension that has one of the language ids `ids`.
    pub(crate) fn serving(ids: &[&str], name: &str, command: &[&str]) -> Spec {
        let served = language_ids().filter(|(_, id)| ids.contains(id));
        Spec::new(name, command, &Vec::from_iter(served.map(|it| it.0)))
    }

    /// Identifies the process that serves this description.
    pub(crate) fn key(&self) -> Key {
        (self.name.clone(), self.instance.clone())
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
    fn an_extension_has_the_id_of_its_language_or_else_is_its_own() {
        let spec = Spec::new("any", &["any"], &["h", ".jsx", "toy"]);
        let ids = ["a.h", "a.jsx", "a.toy"].map(|path| spec.language_of(Path::new(path)));
        assert_eq!(ids, ["c", "javascriptreact", "toy"].map(Some));
    }
}
