//! Transcripts of every tool, method and command, from the real programs.
//!
//! A change that should not be visible to users leaves `transcripts/` as it is. After one that
//! should, run `INSTA_UPDATE=always cargo test -p mcp-cli --test snapshots` and review the diff.
//! `transcript.rs` describes the scripts.

mod code;
mod command_line;
mod edit;
mod find;
mod fixture;
mod git;
mod grep;
mod mcp;
mod read;
mod registry;
mod rpc;
mod run;
mod transcript;
mod worktrees;
