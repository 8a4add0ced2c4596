//! Measures what further worktrees of one repository cost, with all their daemons running.

use std::path::{Path, PathBuf};

use clap::Parser;
use mcp_cli_bench::indexing::{clone_of, scan, start};
use mcp_cli_bench::{capture, megabytes, show_ratio, show_time, speedup, table};
use testkit::json;

/// Each further worktree has its own changes to this many files.
const CHANGED_FILES: usize = 40;

#[derive(Parser)]
struct Args {
    /// A git repository, which is cloned. Each worktree takes the space of its files
    tree: PathBuf,
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u8).range(2..))]
    worktrees: u8,
}

fn main() {
    let args = Args::parse();
    let mut project = clone_of(&args.tree);
    let listing = project.git(&["ls-files", "-z"]);
    let files = Vec::from_iter(listing.split_terminator('\0'));
    let (mut pids, mut rows) = (Vec::new(), Vec::new());
    for number in 1..=args.worktrees {
        if number > 1 {
            let root = project.scratch.join(format!("worktree-{number}"));
            project.git(&["worktree", "add", "-q", "--detach", root.to_str().unwrap()]);
            project.root = root;
            for path in fastrand::choose_multiple(&files, CHANGED_FILES) {
                if let Ok(bytes) = std::fs::read(project.path(path)) {
                    project.write(
                        path,
                        [bytes, format!("\nworktree {number}\n").into()].concat(),
                    );
                }
            }
        }
        let is_reported = number <= 2 || number == args.worktrees;
        if is_reported {
            // Writing the checkout back would otherwise take the cores from what is measured.
            capture(&mut project.command("sync"));
        }
        let (scan, ready) = (is_reported.then(|| scan(&project)), start(&project));
        project
            .rpc()
            .tool("grep", json!({"pattern": "return"}))
            .ok();
        pids.push(ready.pid);
        let pages: u64 = pids.iter().map(|pid| index_pages(*pid)).sum();
        rows.extend(scan.map(|scan| {
            (
                number,
                scan,
                ready.cost,
                folder_bytes(&project.state.join("cache/index")),
                pages,
            )
        }));
    }
    table(&[
        "Worktree",
        "Ready in",
        "Processor time",
        "In scans",
        "All indexes on disk",
        "Their pages in memory",
    ]);
    let (first_disk, first_pages) = (rows[0].3, rows[0].4);
    for (number, scan, cost, disk, pages) in rows {
        let grown = |now, first| {
            format!(
                "{} ({})",
                megabytes(now),
                show_ratio(now as f64 / first as f64)
            )
        };
        println!(
            "| {number} | {} | {} | {:.2} | {} | {} |",
            show_time(cost.wall),
            show_time(cost.processor),
            speedup(cost.processor, scan.processor),
            grown(disk, first_disk),
            grown(pages, first_pages),
        );
    }
}

fn folder_bytes(folder: &Path) -> u64 {
    let size = |path: PathBuf| match path.is_dir() {
        true => folder_bytes(&path),
        false => path.metadata().map_or(0, |it| it.len()),
    };
    folder
        .read_dir()
        .unwrap()
        .flatten()
        .map(|it| size(it.path()))
        .sum()
}

/// Returns a process's share of the resident pages of the segments that it has mapped.
fn index_pages(pid: u32) -> u64 {
    let maps = std::fs::read_to_string(format!("/proc/{pid}/smaps")).unwrap();
    let share = |after: &str| {
        after
            .split_once("\nPss:")?
            .1
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()
    };
    maps.split(".seg\n").skip(1).filter_map(share).sum::<u64>() << 10
}
