//! Compares a tree with the same text cut into many more files.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use mcp_cli_bench::indexing::{settled_memory, start};
use mcp_cli_bench::{capture, median, show_ratio, show_time, table, time};
use testkit::{Project, json};

const SEARCHES: usize = 50;
/// No file gives more pieces than this, so that no folder grows huge.
const MAX_PIECES: usize = 200;

#[derive(Parser)]
struct Args {
    /// A git repository
    tree: PathBuf,
    #[arg(long, default_value_t = 500_000)]
    files: usize,
}

fn main() {
    let args = Args::parse();
    let (given, many) = (Project::at(&args.tree), Project::new());
    let listing = given.git(&["ls-files", "-z"]);
    let paths = Vec::from_iter(listing.split_terminator('\0'));
    let sizes = Vec::from_iter(
        paths
            .iter()
            .map(|it| given.path(it).metadata().map_or(0, |it| it.len() as usize)),
    );
    let pieces = |size: usize, piece_bytes: usize| size.div_ceil(piece_bytes).min(MAX_PIECES);
    let total = |piece_bytes| {
        sizes
            .iter()
            .map(|size| pieces(*size, piece_bytes))
            .sum::<usize>()
    };
    let mut piece_bytes = sizes.iter().sum::<usize>() / args.files + 1;
    while total(piece_bytes) < args.files && piece_bytes > 20 {
        piece_bytes -= piece_bytes / 100 + 1;
    }
    parallel::map(&paths, |path| {
        let bytes = std::fs::read(given.path(path)).unwrap_or_default();
        let piece_bytes = bytes
            .len()
            .div_ceil(pieces(bytes.len(), piece_bytes).max(1));
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
        for (index, piece) in bytes.chunks(piece_bytes.max(1)).enumerate() {
            many.write(format!("{folder}/{}/{index}-{name}", index % 4), piece);
        }
    });
    capture(&mut many.command("sync"));
    let stem = |path: &&str| Some(std::path::Path::new(path).file_stem()?.to_str()?.to_owned());
    let long_names = paths.iter().filter_map(stem).filter(|it| it.len() > 12);
    let names = fastrand::choose_multiple(long_names, SEARCHES);
    let [small, large] = [given, many].map(|project| measure(&project, &names));
    table(&[
        "For each file",
        &format!("{} files", small.0),
        &format!("{} files", large.0),
        "Ratio",
    ]);
    for (row, title) in ROWS.iter().enumerate() {
        let [small, large] = [small, large].map(|(files, figures)| figures[row] / files as f64);
        let show = |value: f64| match row < 4 {
            true => show_time(Duration::from_secs_f64(value)),
            false => format!("{value:.0} bytes"),
        };
        println!(
            "| {title} | {} | {} | {} |",
            show(small),
            show(large),
            show_ratio(large / small)
        );
    }
}

const ROWS: [&str; 7] = [
    "Building the index",
    "Its processor time",
    "Getting ready after a restart",
    "The `grep` tool, for a thousand names",
    "Memory at the build's peak",
    "Memory after the build",
    "The index on disk",
];

/// Returns the number of files, and a figure in seconds or bytes for each of [`ROWS`].
fn measure(project: &Project, names: &[String]) -> (u64, [f64; 7]) {
    capture(project.command("rg").args(["-c", "a_text_that_is_nowhere"]));
    let built = start(project);
    let settled = settled_memory(built.pid);
    project.stop();
    let (restarted, mut bridge) = (start(project), project.bridge(&[]));
    let search = |name| {
        time(|| {
            bridge
                .tool("grep", json!({"pattern": name, "fixed": true}))
                .ok()
        })
        .0
    };
    let searches = 1000 * median(names.iter().map(search).collect());
    let times = [
        built.cost.wall,
        built.cost.processor,
        restarted.cost.wall,
        searches,
    ];
    let [a, b, c, d] = times.map(|it| it.as_secs_f64());
    (
        built.files,
        [
            a,
            b,
            c,
            d,
            built.peak as f64,
            settled as f64,
            built.index_bytes as f64,
        ],
    )
}
