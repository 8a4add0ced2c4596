//! Socket, lifetime, dispatch and metrics.
