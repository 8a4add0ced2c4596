//! Times the other tools that read, each once for each of some files drawn at random.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use mcp_cli_bench::indexing::FILE_SET;
use mcp_cli_bench::{capture, geometric_mean, median, show_ratio, show_time, speedup, table, time};
use testkit::{Project, Value, json};

use crate::samples;

const CALLS: usize = 12;

pub fn report(project: &Project, files: &[PathBuf], rng: &mut Rng) {
    let is_source = |file: &&PathBuf| syntax::Language::of(file).is_some_and(|it| it.is_code());
    let fits = |file: &&PathBuf| {
        file.metadata()
            .is_ok_and(|it| (4000..20_000).contains(&it.len()))
    };
    let sources = Vec::from_iter(files.iter().filter(is_source).filter(fits).cloned());
    let names = [(); 2].map(|()| samples::identifiers(&sources, rng, CALLS));
    let mut paths = || {
        let relative = |file: &PathBuf| {
            file.strip_prefix(&project.root)
                .unwrap()
                .display()
                .to_string()
        };
        Vec::from_iter(
            rng.choose_multiple(&sources, CALLS)
                .into_iter()
                .map(relative),
        )
    };
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|it| it.to_string()));
    let rg = |arguments: &[&str]| words(&[&["rg"], &FILE_SET[..], arguments].concat());
    let read = |target: String| json!({"targets": [target]});
    let (_indexed, mut bridge) = (project.indexed(), project.bridge(&[]));
    table(&[
        "First call through the bridge",
        "Median time",
        "Beside",
        "Median time",
        "Faster",
    ]);
    let mut row = |[title, peer, tool]: [&str; 3],
                   items: &[String],
                   call: &dyn Fn(&str) -> (Value, Vec<String>)| {
        let once = |item: &String| {
            let (arguments, command) = call(item);
            let theirs = time(|| capture(project.command(&command[0]).args(&command[1..]))).0;
            (theirs, time(|| bridge.tool(tool, arguments)).0)
        };
        let (theirs, ours): (Vec<_>, Vec<_>) = items.iter().map(once).unzip();
        let ratios = Vec::from_iter(theirs.iter().zip(&ours).map(|(a, b)| speedup(*a, *b)));
        let [ours, theirs] = [ours, theirs].map(|it| show_time(median(it)));
        println!(
            "| {title} | {ours} | `{peer}` | {theirs} | {} |",
            show_ratio(geometric_mean(&ratios))
        );
    };
    row(["`read` of a file", "cat", "read"], &paths(), &|path| {
        (read(path.into()), words(&["cat", path]))
    });
    row(["`read` of a range", "sed -n", "read"], &paths(), &|path| {
        (
            read(format!("{path}:20-60")),
            words(&["sed", "-n", "20,60p", path]),
        )
    });
    row(
        ["`read` of a glob", "rg --files -g", "read"],
        &paths(),
        &|path| {
            let glob = format!("**/{}*", Path::new(path).file_stem().unwrap().display());
            (read(glob.clone()), rg(&["--files", "-g", &glob]))
        },
    );
    row(
        ["`read` of `#name`", "rg -nw", "read"],
        &names[0],
        &|name| (read(format!("#{name}")), rg(&["-nw", name])),
    );
    row(
        ["`code` with `op=refs`", "rg -nw", "code"],
        &names[1],
        &|name| (json!({"op": "refs", "target": name}), rg(&["-nw", name])),
    );
}
