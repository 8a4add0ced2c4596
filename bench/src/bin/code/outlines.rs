//! Compares outlines with an oracle's symbols, and measures folding on the same files.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use mcp_cli_bench::{median, median_time, show_ratio, speedup, table, time};
use syntax::{Detail, Kind, Lines, Symbol, Syntax, fold, may_define, render};
use testkit::{Project, json};

use crate::oracles::{Corpus, Expected};

const LARGE_FILE_LINES: usize = 1000;
const REPEATS: u32 = 20;
/// This many of a corpus's large files are also outlined through a daemon.
const FILES_OVER_RPC: usize = 40;

/// Says what must agree for a symbol to count as found.
#[derive(Clone, Copy)]
pub enum Agreement {
    /// The name, the first line and the last line must agree.
    Range,
    /// The name and its line must agree.
    Name,
}

#[derive(Default)]
struct Score {
    expected: usize,
    misses: Vec<String>,
    /// These have the right lines, but are named after a macro's argument instead of the macro.
    renamed: usize,
    definitions: usize,
    /// The project-wide lookup takes the lines of these definitions for mere uses.
    prefiltered_out: Vec<String>,
    /// Holds each large file's folded size, divided by its whole size.
    fold_ratios: Vec<f64>,
    /// Holds each large file's time for a first outline, divided by that for a repeated one.
    repeat_speedups: Vec<f64>,
}

pub fn report(corpora: &[(&str, &Corpus, Agreement)], list_misses: bool) -> Result<()> {
    table(&[
        "Corpus",
        "Symbols",
        "Found",
        "Definitions that `#name` may pass over",
        "Folded size",
        "Repeated outline",
        "The same over RPC",
    ]);
    for &(title, corpus, agreement) in corpora {
        let score = compare(corpus, agreement);
        let percent = |part: usize| format!("{:.3}%", 100.0 * part as f64 / score.expected as f64);
        let found = score.expected - score.misses.len();
        let renamed = if score.renamed > 0 {
            format!(
                " ({} with those named otherwise)",
                percent(found + score.renamed)
            )
        } else {
            String::new()
        };
        println!(
            "| {title} | {} | {}{renamed} | {} of {} | {:.0}% | {} | {} |",
            score.expected,
            percent(found),
            score.prefiltered_out.len(),
            score.definitions,
            100.0 * median(score.fold_ratios.clone()),
            show_ratio(median(score.repeat_speedups.clone())),
            show_ratio(repeat_speedup_over_rpc(corpus)?),
        );
        if list_misses {
            score
                .misses
                .iter()
                .for_each(|miss| eprintln!("missed {miss}"));
            score
                .prefiltered_out
                .iter()
                .for_each(|line| eprintln!("passed over {line}"));
        }
    }
    Ok(())
}

/// Returns the median over large files. Each time includes the socket, the read and the JSON.
fn repeat_speedup_over_rpc(corpus: &Corpus) -> Result<f64> {
    let project = Project::new();
    let mut paths: Vec<_> = corpus.keys().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut paths);
    let mut names = Vec::new();
    for path in paths {
        let bytes = fs::read(path)?;
        if names.len() < FILES_OVER_RPC
            && bytes.iter().filter(|&&byte| byte == b'\n').count() >= LARGE_FILE_LINES
        {
            let name = Path::new(&names.len().to_string())
                .with_extension(path.extension().unwrap_or_default());
            project.write(&name, bytes);
            names.push(name);
        }
    }
    let mut rpc = project.indexed();
    let ratios = names.iter().map(|name| {
        let mut outline = || {
            rpc.send("code.outline", json!({ "path": name }))
                .and_then(|_| rpc.receive_frame())
        };
        let (first, reply) = time(&mut outline);
        anyhow::ensure!(
            String::from_utf8(reply?)?.contains("\"symbols\""),
            "no outline for {name:?}"
        );
        Ok(speedup(first, median_time(REPEATS as usize, outline)))
    });
    Ok(median(ratios.collect::<Result<_>>()?))
}

fn compare(corpus: &Corpus, agreement: Agreement) -> Score {
    let syntax = Syntax::new(None);
    let files: Vec<_> = corpus.iter().collect();
    let tallies = parallel::map(&files, |(path, expected)| {
        file(&syntax, path, expected, agreement)
    });
    tallies
        .into_iter()
        .fold(Score::default(), |mut total, score| {
            total.expected += score.expected;
            total.renamed += score.renamed;
            total.definitions += score.definitions;
            total.misses.extend(score.misses);
            total.prefiltered_out.extend(score.prefiltered_out);
            total.fold_ratios.extend(score.fold_ratios);
            total.repeat_speedups.extend(score.repeat_speedups);
            total
        })
}

fn file(syntax: &Syntax, path: &Path, expected: &[Expected], agreement: Agreement) -> Score {
    let text = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    let lines = Lines::new(&text);
    let started = Instant::now();
    let outline = syntax.outline(path, &text).unwrap_or_default();
    let first_parse = started.elapsed();

    let mut score = Score {
        expected: expected.len(),
        ..Default::default()
    };
    for wanted in expected {
        let has_lines = |symbol: &&Symbol| match agreement {
            Agreement::Range => (symbol.start_line, symbol.end_line) == (wanted.first, wanted.last),
            Agreement::Name => symbol.kind == Kind::Function && symbol.name_line == wanted.first,
        };
        let placed: Vec<_> = outline.symbols().iter().filter(has_lines).collect();
        if !placed.iter().any(|symbol| symbol.name == wanted.name) {
            let is_argument =
                |it: &&Symbol| text[..it.name_offset].ends_with(&format!("{}(", wanted.name));
            score.renamed += usize::from(placed.iter().any(is_argument));
            score.misses.push(format!(
                "{}:{}-{} {}",
                path.display(),
                wanted.first,
                wanted.last,
                wanted.name
            ));
        }
    }
    for symbol in outline
        .symbols()
        .iter()
        .filter(|symbol| symbol.kind.is_definition())
    {
        score.definitions += 1;
        let line = lines.get(symbol.name_line);
        if !may_define(path, line, &symbol.name) {
            score.prefiltered_out.push(format!(
                "{}:{} {}: {line}",
                path.display(),
                symbol.name_line,
                symbol.name
            ));
        }
    }
    if lines.count() >= LARGE_FILE_LINES {
        let folded = render(&lines, &fold(&lines, &outline, Detail::Signatures, &[]));
        score
            .fold_ratios
            .push(folded.len() as f64 / text.len() as f64);
        let started = Instant::now();
        (0..REPEATS).for_each(|_| drop(std::hint::black_box(syntax.outline(path, &text))));
        score
            .repeat_speedups
            .push(first_parse.div_duration_f64(started.elapsed() / REPEATS));
    }
    score
}
