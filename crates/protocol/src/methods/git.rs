//! The `git` methods.

methods! {}
