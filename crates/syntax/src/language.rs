//! The table of languages. A language is a grammar, query files and one row here.
//!
//! A symbols query captures a definition under the name of its [`Kind`](crate::Kind), with:
//!
//! | Capture | Marks |
//! | --- | --- |
//! | `@name` | the name |
//! | `@declarator` | a C declarator, somewhere inside which the name stands |
//! | `@body` | the node at whose start the signature ends |
//! | `@scope` | an owner that does not enclose the definition, such as a Go receiver |
//! | `@items` | a macro's argument, which is parsed again for definitions |

use std::path::Path;
use std::sync::OnceLock;

use tree_sitter::Query;
use vfs::RelPath;

/// Languages that import each other's files and follow the same rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Rust,
    Python,
    C,
    Script,
    Go,
    Java,
    Markdown,
}

/// A language that has an outline.
pub struct Language {
    /// The name that people know it by.
    pub name: &'static str,
    pub(crate) family: Family,
    extensions: &'static [&'static str],
    grammar: Option<fn() -> tree_sitter::Language>,
    pub(crate) symbols: LazyQuery,
    pub(crate) imports: LazyQuery,
    /// Nodes that belong to a definition when it is the only one they hold, such as `export`.
    pub(crate) wrappers: &'static [&'static str],
    /// Nodes that belong to the definition which follows them.
    pub(crate) attributes: &'static [&'static str],
    /// Comments and the text of strings: a name in these is no reference.
    pub(crate) prose: &'static [&'static str],
}

/// A query that is compiled on first use, since that takes longer than parsing most files.
pub(crate) struct LazyQuery {
    pub sources: &'static [&'static str],
    compiled: OnceLock<Query>,
}

impl LazyQuery {
    pub fn get(&self, grammar: &tree_sitter::Language) -> &Query {
        self.compiled.get_or_init(|| {
            Query::new(grammar, &self.sources.concat()).expect("a test compiles every query")
        })
    }
}

macro_rules! query {
    ($($file:literal),*) => {
        LazyQuery {
            sources: &[$(include_str!(concat!("../queries/", $file, ".scm"))),*],
            compiled: OnceLock::new(),
        }
    };
}

const SCRIPT_WRAPPERS: &[&str] = &[
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "expression_statement",
    "ambient_declaration",
];
const SCRIPT_PROSE: &[&str] = &["comment", "string_fragment", "regex", "jsx_text"];

static RUST: Language = Language {
    name: "Rust",
    family: Family::Rust,
    extensions: &["rs"],
    grammar: Some(|| tree_sitter_rust::LANGUAGE.into()),
    symbols: query!("rust/symbols"),
    imports: query!("rust/imports"),
    wrappers: &[],
    attributes: &["attribute_item"],
    prose: &[
        "line_comment",
        "block_comment",
        "string_content",
        "char_literal",
    ],
};

static PYTHON: Language = Language {
    name: "Python",
    family: Family::Python,
    extensions: &["py", "pyi", "pyw"],
    grammar: Some(|| tree_sitter_python::LANGUAGE.into()),
    symbols: query!("python/symbols"),
    imports: query!("python/imports"),
    wrappers: &["decorated_definition"],
    attributes: &[],
    prose: &["comment", "string_content"],
};

pub(crate) static C: Language = Language {
    name: "C",
    family: Family::C,
    extensions: &["c"],
    grammar: Some(|| tree_sitter_c::LANGUAGE.into()),
    symbols: query!("c/symbols"),
    imports: query!(),
    wrappers: &[],
    attributes: &[],
    prose: &[],
};

pub(crate) static CPP: Language = Language {
    name: "C++",
    family: Family::C,
    extensions: &[
        "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "ipp", "tcc", "cu", "cuh",
    ],
    grammar: Some(|| tree_sitter_cpp::LANGUAGE.into()),
    symbols: query!("c/symbols", "cpp/symbols"),
    imports: query!(),
    wrappers: &["template_declaration"],
    attributes: &[],
    prose: &[],
};

/// A `.h` file is read as [`C`] or as [`CPP`], by what it holds.
static HEADER: Language = Language {
    name: "C or C++",
    family: Family::C,
    extensions: &["h"],
    grammar: None,
    symbols: query!("c/symbols", "cpp/symbols"),
    imports: query!(),
    wrappers: &[],
    attributes: &[],
    prose: &[],
};

static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    family: Family::Script,
    extensions: &["js", "jsx", "mjs", "cjs"],
    grammar: Some(|| tree_sitter_javascript::LANGUAGE.into()),
    symbols: query!("javascript/symbols", "javascript/fields"),
    imports: query!("javascript/imports"),
    wrappers: SCRIPT_WRAPPERS,
    attributes: &[],
    prose: SCRIPT_PROSE,
};

static TYPESCRIPT: Language = Language {
    name: "TypeScript",
    family: Family::Script,
    extensions: &["ts", "mts", "cts"],
    grammar: Some(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
    symbols: query!("javascript/symbols", "typescript/symbols"),
    imports: query!("javascript/imports", "typescript/imports"),
    wrappers: SCRIPT_WRAPPERS,
    attributes: &["decorator"],
    prose: SCRIPT_PROSE,
};

static TSX: Language = Language {
    name: "TSX",
    family: Family::Script,
    extensions: &["tsx"],
    grammar: Some(|| tree_sitter_typescript::LANGUAGE_TSX.into()),
    symbols: query!("javascript/symbols", "typescript/symbols"),
    imports: query!("javascript/imports", "typescript/imports"),
    wrappers: SCRIPT_WRAPPERS,
    attributes: &["decorator"],
    prose: SCRIPT_PROSE,
};

static GO: Language = Language {
    name: "Go",
    family: Family::Go,
    extensions: &["go"],
    grammar: Some(|| tree_sitter_go::LANGUAGE.into()),
    symbols: query!("go/symbols"),
    imports: query!("go/imports"),
    wrappers: &["type_declaration", "const_declaration", "var_declaration"],
    attributes: &[],
    prose: &[
        "comment",
        "interpreted_string_literal",
        "raw_string_literal",
        "rune_literal",
    ],
};

static JAVA: Language = Language {
    name: "Java",
    family: Family::Java,
    extensions: &["java"],
    grammar: Some(|| tree_sitter_java::LANGUAGE.into()),
    symbols: query!("java/symbols"),
    imports: query!("java/imports"),
    wrappers: &["field_declaration", "constant_declaration"],
    attributes: &[],
    prose: &[
        "line_comment",
        "block_comment",
        "string_literal",
        "character_literal",
    ],
};

static MARKDOWN: Language = Language {
    name: "Markdown",
    family: Family::Markdown,
    extensions: &["md", "markdown", "mdx"],
    grammar: None,
    symbols: query!(),
    imports: query!(),
    wrappers: &[],
    attributes: &[],
    prose: &[],
};

static LANGUAGES: [&Language; 11] = [
    &RUST,
    &PYTHON,
    &C,
    &CPP,
    &HEADER,
    &JAVASCRIPT,
    &TYPESCRIPT,
    &TSX,
    &GO,
    &JAVA,
    &MARKDOWN,
];

impl Family {
    /// `None` for a file that holds no code that we know.
    pub fn of_code(path: &RelPath) -> Option<Self> {
        Language::of(path.as_path())
            .filter(|it| it.is_code())
            .map(|it| it.family)
    }
}

impl Language {
    /// The language of a file, by its extension, in either case.
    pub fn of(path: &Path) -> Option<&'static Language> {
        let extension = path.extension()?.to_str()?;
        let is_meant = |known: &&str| known.eq_ignore_ascii_case(extension);
        match extension {
            // C++ on Unix, but C where names were in capitals.
            "C" => Some(&HEADER),
            _ => LANGUAGES
                .into_iter()
                .find(|language| language.extensions.iter().any(is_meant)),
        }
    }

    /// False for documents, whose outline is their headings.
    pub fn is_code(&self) -> bool {
        self.family != Family::Markdown
    }

    pub(crate) fn grammar(&self) -> Option<tree_sitter::Language> {
        self.grammar.map(|grammar| grammar())
    }

    pub(crate) fn is(&self, other: &Language) -> bool {
        std::ptr::eq(self, other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_compiles_and_every_listed_node_exists() {
        for language in LANGUAGES {
            let Some(grammar) = language.grammar() else {
                continue;
            };
            language.symbols.get(&grammar);
            language.imports.get(&grammar);
            for kind in language.attributes {
                assert_ne!(grammar.id_for_node_kind(kind, true), 0, "{kind}");
            }
        }
    }
}
