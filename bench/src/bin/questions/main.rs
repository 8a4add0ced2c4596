//! Measures `find`: how often it gives the right code, and how quickly. See `doc/benchmarks.md`.

mod accuracy;
mod baseline;
mod history;
mod speed;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Print a question for each recent commit that fixes one source file, as JSON lines
    Make {
        /// The folder that holds each clone as OWNER/NAME
        clones: PathBuf,
        /// OWNER/NAME
        #[arg(required = true)]
        repositories: Vec<String>,
        /// How many questions to take from each
        #[arg(long, default_value_t = 60)]
        count: usize,
    },
    /// Ask each file's questions of `search.find`, and of plain BM25
    Score {
        /// The folder that holds each clone as OWNER/NAME
        clones: PathBuf,
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Time first and warm questions in each tree, and measure the memory that they add
    Speed {
        #[arg(required = true)]
        trees: Vec<PathBuf>,
    },
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Make {
            clones,
            repositories,
            count,
        } => (repositories.iter()).try_for_each(|it| history::print_questions(&clones, it, count)),
        Command::Score { clones, files } => accuracy::run(&clones, &files),
        Command::Speed { trees } => {
            speed::run(&trees);
            Ok(())
        }
    }
}
