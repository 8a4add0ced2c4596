//! The `lsp` methods.

methods! {}
