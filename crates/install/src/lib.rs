//! Registers the bridge in agents' configuration files.
