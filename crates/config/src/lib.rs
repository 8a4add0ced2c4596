//! Where state lives, and what config.toml says.
