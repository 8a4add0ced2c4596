//! Compares outlines with other parsers' and `#name` with ripgrep, and counts the tokens of labels.

mod lookups;
mod oracles;
mod outlines;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use crate::outlines::Agreement;

#[derive(Parser)]
struct Args {
    /// The Linux source tree
    kernel: PathBuf,
    /// Run one part alone
    #[arg(long)]
    only: Option<Part>,
    /// List each symbol that an oracle has and the outline lacks
    #[arg(long)]
    misses: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Outlines,
    Lookups,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let kernel = args.kernel.canonicalize()?;
    let functions = oracles::kernel_functions(&kernel)?;
    if args.only != Some(Part::Lookups) {
        let corpora = [
            (
                "Python's standard library, against `ast`",
                &oracles::python_standard_library()?,
                Agreement::Range,
            ),
            (
                "This workspace's dependencies, against `syn`",
                &oracles::rust_dependencies()?,
                Agreement::Range,
            ),
            (
                "The kernel's `mm/`, `fs/` and `net/`, against ctags",
                &functions,
                Agreement::Name,
            ),
        ];
        outlines::report(&corpora, args.misses)?;
    }
    if args.only != Some(Part::Outlines) {
        lookups::report(&kernel, &functions)?;
    }
    Ok(())
}
