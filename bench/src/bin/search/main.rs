//! Measures search, the index and reads against ripgrep, `git grep`, tgrep and `cat`.

mod agents;
mod index;
mod patterns;
mod peers;
mod reads;
mod samples;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use testkit::Project;

use peers::Peers;

#[derive(Parser)]
struct Args {
    /// A git repository with everything committed
    tree: PathBuf,
    /// ripgrep 15
    #[arg(long, default_value = "rg")]
    rg: PathBuf,
    /// microsoft/tgrep, if it is to be measured
    #[arg(long)]
    tgrep: Option<PathBuf>,
    /// Only these parts
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
    /// Draws the patterns of `fresh` and `identifiers` [default: a new one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    /// How often ripgrep runs each fixed pattern; its best time counts
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Index,
    Identifiers,
    Fresh,
    Patterns,
    /// `git grep` and tgrep, command line against command line
    Peers,
    Reads,
    Agents,
    Scaling,
}

fn main() {
    let args = Args::parse();
    let wants = |part| args.only.is_empty() || args.only.contains(&part);
    let project = Project::at(&args.tree);
    let peers = Peers::new(&project, args.rg.clone());
    let seed = args.seed.unwrap_or_else(|| fastrand::u64(..1_000_000));
    let mut rng = fastrand::Rng::with_seed(seed);
    let files = peers.files();
    println!("{}; {} files; seed {seed}", peers.version(), files.len());
    let scan = peers.warm_up();

    if wants(Part::Index) {
        index::report(&project, &files, scan);
    }
    let mut rpc = project.indexed();
    // These two come first, so that nothing they need is mapped yet.
    if wants(Part::Identifiers) {
        patterns::drawn(
            "200 identifiers drawn at random",
            &mut rpc,
            &peers,
            &samples::identifiers(&files, &mut rng, 200),
        );
    }
    if wants(Part::Fresh) {
        patterns::drawn(
            "60 common strings and regexes drawn at random",
            &mut rpc,
            &peers,
            &samples::common(&files, &mut rng, 60),
        );
    }
    if wants(Part::Patterns) {
        patterns::fixed(&mut rpc, &peers, args.runs);
    }
    if wants(Part::Peers) {
        patterns::command_lines(&project, &peers, args.tgrep.as_deref());
    }
    if wants(Part::Reads) {
        reads::report(&project, &files);
    }
    if wants(Part::Agents) {
        agents::report(
            &project,
            &peers,
            &samples::identifiers(&files, &mut rng, 800),
        );
    }
    index::report_memory(&project);
    if wants(Part::Scaling) {
        index::scaling(&project, &files, &mut rng);
    }
}
