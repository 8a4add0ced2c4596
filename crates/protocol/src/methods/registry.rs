//! The `registry` methods.

methods! {}
