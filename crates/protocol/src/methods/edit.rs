//! The `edit` methods.

methods! {}
