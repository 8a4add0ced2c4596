//! Tells which files are code in a language that no grammar reads, and so can only be searched.

use vfs::RelPath;

use crate::language::{CodeRules, Language};
use crate::origin::Origin;

/// Files with these extensions hold data or prose, and import nothing.
const INERT_EXTENSIONS: &str = "adoc avif bin bmp cfg conf csv diff env eot gif gz ico ini jpeg \
    jpg json json5 jsonc jsonl lock log markdown md mod mp3 mp4 otf patch pdf png po properties \
    rst sum svg toml tsv ttf txt wasm webp woff woff2 xml yaml yml zip";
const COMMENT_STARTS: [&str; 7] = ["//", "/*", "* ", "# ", "<!--", "-- ", "; "];

/// Returns the extension, in lower case, of a file that may be code without a grammar. It is empty
/// if the file has none.
pub fn unparsed_extension(path: &RelPath) -> Option<String> {
    let extension = path.as_path().extension().unwrap_or_default();
    let extension = extension.to_string_lossy().to_lowercase();
    let is_inert = INERT_EXTENSIONS.split(' ').any(|it| it == extension)
        || extension.is_empty() && path.file_name().starts_with(b".")
        || Origin::of(path.as_path()) == Origin::Generated;
    (CodeRules::of(path).is_none() && !is_inert).then_some(extension)
}

pub fn is_comment(line: &str) -> bool {
    (COMMENT_STARTS.iter()).any(|it| line.trim_start().starts_with(it))
}

impl CodeRules {
    /// Returns whether a file of another language can use this one's code, by its name alone.
    pub fn has_foreign_user(&self, path: &RelPath) -> bool {
        // `config.h.in` is the template of a file in the language.
        let inner = path
            .as_path()
            .file_stem()
            .and_then(|it| Language::of(it.as_ref()));
        let extension = path.as_path().extension().unwrap_or_default();
        let mut extensions = self.foreign_users.extensions.iter();
        match extensions.any(|it| extension.eq_ignore_ascii_case(it)) {
            true => Origin::of(path.as_path()) != Origin::Generated,
            false => {
                inner.and_then(Language::code_rules) == Some(self)
                    && unparsed_extension(path).is_some()
            }
        }
    }

    /// Returns whether a file of another language, which starts with `text`, can use it.
    pub fn is_used_by(&self, path: &RelPath, text: &str) -> bool {
        let line = text.strip_prefix("#!").and_then(|it| it.lines().next());
        let mut words = line.unwrap_or_default().split([' ', '/']);
        let interpreters = self.foreign_users.interpreters;
        self.has_foreign_user(path)
            || path.as_path().extension().is_none()
                && words.any(|word| interpreters.iter().any(|it| word.starts_with(it)))
    }
}
