//! Measures the tools that search and read, as an agent calls them, against the programs that it
//! would run instead.

mod agents;
mod index;
mod labels;
mod patterns;
mod peers;
mod reads;
mod samples;
mod tools;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use mcp_cli_bench::indexing::settled_memory;
use mcp_cli_bench::megabytes;
use testkit::Project;

use patterns::Trials;
use peers::{Indexed, Peers};

const COLD_STARTS: usize = 7;

#[derive(Parser)]
struct Args {
    /// A git repository with everything committed
    tree: PathBuf,
    /// The program of microsoft/tgrep, if it is to be measured
    #[arg(long)]
    tgrep: Option<PathBuf>,
    /// A folder with zoekt-index and zoekt-webserver, if they are to be measured
    #[arg(long)]
    zoekt: Option<PathBuf>,
    /// Only these parts
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
    /// Draws the patterns and the files [default: a new one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    /// How many identifiers are drawn. Half as many other patterns are
    #[arg(long, default_value_t = 84)]
    identifiers: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The `grep` tool, on patterns drawn at random
    Drawn,
    /// The `grep` tool and counts over RPC, on fixed patterns
    Fixed,
    Tools,
    Cold,
    Index,
    Reads,
    Agents,
    Labels,
}

fn main() {
    let args = Args::parse();
    let wants = |part| args.only.is_empty() || args.only.contains(&part);
    let project = Project::at(&args.tree);
    let mut peers = Peers::new(&project);
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let (rng, files) = (&mut fastrand::Rng::with_seed(seed), peers.files());
    println!("{}; {} files; seed {seed}", peers.version(), files.len());
    // This fills the page cache.
    peers.ripgrep("a_text_that_is_nowhere");

    if wants(Part::Cold) {
        index::cold_start(
            &project,
            &peers,
            &samples::identifiers(&files, rng, COLD_STARTS),
        );
    }
    if wants(Part::Index) {
        index::report(&project, &files);
    }
    // These come before any other search, so that nothing they need is mapped or parsed yet.
    if wants(Part::Drawn) || wants(Part::Fixed) {
        let tgrep = args.tgrep.iter().map(|it| Indexed::tgrep(&project, it));
        let zoekt = args.zoekt.iter().map(|it| Indexed::zoekt(&project, it));
        peers.indexed = tgrep.chain(zoekt).collect();
        let identifiers = samples::identifiers(&files, rng, args.identifiers);
        let common = samples::common(&files, rng, args.identifiers / 2);
        let mut trials = Trials::new(&project, &peers);
        if wants(Part::Drawn) {
            trials.drawn(&identifiers, &common);
        }
        if wants(Part::Fixed) {
            trials.fixed();
        }
        trials.compare_indexes();
        let memory = megabytes(settled_memory(project.daemon_pid()));
        println!("\nAfter these searches, the daemon held {memory} of anonymous memory.");
    }
    peers.indexed.clear();
    if wants(Part::Tools) {
        tools::report(&project, &files, rng);
    }
    if wants(Part::Reads) {
        reads::report(&project, &files);
    }
    if wants(Part::Agents) {
        project.indexed();
        agents::report(&project, &peers, &samples::identifiers(&files, rng, 800));
    }
    if wants(Part::Labels) {
        labels::report(&files, rng);
    }
}
