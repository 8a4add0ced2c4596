//! The `search` methods.

use crate::dispatch::Methods;

pub(super) fn register(_methods: &mut Methods) {}
