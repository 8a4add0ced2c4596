//! Symbols, folding and imports, from tree-sitter.
