//! Resident language servers.
