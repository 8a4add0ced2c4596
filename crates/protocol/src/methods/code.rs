//! The `code` methods.

methods! {}
