//! Tells from one line of code, in any language, that it only imports something.
//!
//! A mistake only moves a hit further down the list.

const MAX_LINE_BYTES: usize = 500;
const KEYWORDS: [&str; 9] = [
    "alias",
    "export",
    "from",
    "import",
    "include",
    "require",
    "require_relative",
    "use",
    "using",
];

/// Whether a pattern with this word may be looking for imports.
pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

pub(crate) fn is_import(line: &[u8]) -> bool {
    let text = line.trim_ascii();
    let (first, rest) = split_word(text);
    let has = |part: &str| memchr::memmem::find(rest, part.as_bytes()).is_some();
    let names_module = || has("from '") || has("from \"");
    let is_import = match first {
        b"import" | b"@import" | b"@use" | b"#include" | b"#import" => starts_name(rest),
        b"#" => split_word(rest).0 == b"include",
        b"from" => has(" import "),
        b"export" | b"}" => names_module(),
        b"pub" | b"pub(crate)" | b"pub(super)" => split_word(rest).0 == b"use",
        b"use" | b"using" => {
            starts_name(rest) && !has("=") && matches!(text.last(), Some(b';' | b'{'))
        }
        b"require" | b"require_relative" | b"require_once" | b"alias" => {
            starts_name(rest) && !has("=")
        }
        b"const" | b"let" | b"var" | b"local" => has("= require") || has("= @import("),
        // Go lists its imports one to a line, in quotes and with no comma.
        [b'"', path @ .., b'"'] => {
            rest.is_empty() && line.starts_with(b"\t\"") && path.contains(&b'/')
        }
        _ => false,
    };
    is_import && text.len() <= MAX_LINE_BYTES
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = text.iter().position(u8::is_ascii_whitespace);
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// Tells `import x` from a variable of that name, as in `import = 1`.
fn starts_name(rest: &[u8]) -> bool {
    let is_start = |byte: &u8| byte.is_ascii_alphabetic() || b"_{*<'\"\\".contains(byte);
    rest.first().is_some_and(is_start)
}

#[cfg(test)]
mod tests {
    #[test]
    fn imports_are_told_from_their_look_alikes() {
        let imports = [
            "import os.path",
            "    from .a import b",
            "import { A } from './a';",
            "} from \"./a\";",
            "export * from './a'",
            "const a = require('a');",
            "# include <linux/fs.h>",
            "pub(crate) use crate::a::{",
            "using System.Text;",
            "require_relative 'a'",
            "\t\"example.org/a\"",
        ];
        let others = [
            "import_all(a)",
            "import = 1",
            "export function a() {",
            "using (var a = b()) {",
            "using Id = int;",
            "use the cache",
            "\t\"a/b\",",
            "// import a",
        ];
        for line in imports.iter().chain(&others) {
            assert_eq!(
                super::is_import(line.as_bytes()),
                imports.contains(line),
                "{line}"
            );
        }
    }
}
