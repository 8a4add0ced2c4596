//! The valid JavaScript and TypeScript that their grammars reject.

use crate::grammar::Gap;

#[rustfmt::skip]
pub const SHARED: &[Gap] = &[
    // Imports have phases and attributes, and may name anything.
    Gap::new(r"\bimport\s+(defer)\s*\*", ""),
    Gap::new(r"\bimport\s+(source)\s+[\w$]+\s+from\b", ""),
    Gap::new(r#"["'][ \t]*((?:with|assert)\s*\{[^{}]*\})"#, ""),
    Gap::new(r"[{,]\s*(?:type\s+)?([a-z]+)\s+as\s+[\w$]+\s*[,}]", "_"),
    Gap::new(r"\bas\s+([a-z]+)\s*[,}]", "_"),
    Gap::new(r"\b(accessor)[ \t]+[#\w$]", ""),
    Gap::new(r"\bfor\s*(?:await\s*)?\(\s*((?:await\s+)?using)\s+[\w$]+\s+of\b", "const"),
    Gap::new(r"\b(using)\s*[.=,)(]", "_"),
];

#[rustfmt::skip]
pub const TYPESCRIPT: &[Gap] = &[
    // Type parameters have a variance.
    Gap::new(r"[<,]\s*(in\s+out|in|out)\s+[\w$]+\s*(?:[,>=]|extends\b)", "").everywhere(),
    Gap::new(r"\bexport\s+(type)\s*\*", ""),
    // An imported module can stand wherever a type's name can.
    Gap::new(r#"\b(import\s*\(\s*["']{ROUND}\))"#, "_"),
    Gap::new(r"[\w$](<{ANGLE}>)`", ""),
    // A line break ends a member, even if the next one starts with type parameters.
    Gap::new(r#"(?:[\w$\])}"'`]|[^=]>)[ \t\r]*(\n)\s*<\s*[\w$]"#, ";").everywhere(),
    // Members, parameters and the parts of a tuple may be named like keywords.
    Gap::new(r"[\n{;,]\s*(?:readonly\s+)?(in|instanceof|abstract|accessor)\??\s*[:=]", "_"),
    Gap::new(r"[(\[,]\s*(?:\.\.\.)?(any|boolean|never|number|object|readonly|string|symbol|unknown)\s*(?:\??:|\)\s*=>)", "_"),
    Gap::new(r"\b(override)\s+abstract\b", "public"),
    Gap::new(r"^\s*(global)\s*\{", ""),
    Gap::lossy(r"\bexport\s+(default\s+(?:async\s+)?function\s*)[(<]", "function f"),
];
