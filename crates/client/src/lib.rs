//! Finds, starts and reconnects to a daemon.
