//! The n-gram index and grep.
