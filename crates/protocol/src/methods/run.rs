//! The `run` methods.

methods! {}
