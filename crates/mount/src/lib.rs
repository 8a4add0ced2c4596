//! The tool registry as a FUSE filesystem.
