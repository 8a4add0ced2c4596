//! A hot daemon that reads, searches, edits and runs for coding agents.
