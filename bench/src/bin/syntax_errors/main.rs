//! Counts the valid files that are called broken, and the mistakes that are found.

mod edits;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use mcp_cli_bench::table;
use syntax::{ErrorKind, Syntax, SyntaxError};

use crate::edits::{Edit, Sample};

/// Folders whose names hold one of these have files that are broken on purpose.
const SKIPPED_FOLDERS: &[&str] = &["testdata", "fixtures", "invalid", "tokenizedata", "lib2to3"];
/// A mistake counts as located if an error is reported within this many lines of it, or of the
/// partner of a lost bracket.
const NEARBY_LINES: usize = 2;

#[derive(Parser)]
struct Args {
    /// Folders of valid source files
    #[arg(required = true)]
    corpora: Vec<PathBuf>,
    /// Take a random sample of this many files for each grammar
    #[arg(long, default_value_t = 1200)]
    files: usize,
    /// Skip files larger than this many kilobytes
    #[arg(long, default_value_t = 100)]
    max_kb: u64,
    /// Run only this grammar, as the tables name it
    #[arg(long)]
    only: Vec<String>,
    /// Check each file as it is, and make no edits
    #[arg(long)]
    no_edits: bool,
    /// List each false alarm and each missed mistake
    #[arg(long)]
    misses: bool,
}

#[derive(Default)]
struct Counts {
    total: usize,
    certain: usize,
    possible: usize,
    located: usize,
}

impl Counts {
    fn add(&mut self, errors: &[SyntaxError], lines: &[usize]) {
        let is_certain = errors.iter().any(|it| it.kind != ErrorKind::Possible);
        self.total += 1;
        self.certain += usize::from(is_certain);
        self.possible += usize::from(!is_certain && !errors.is_empty());
        let is_near = |it: &SyntaxError| {
            lines
                .iter()
                .any(|&line| it.line.abs_diff(line) <= NEARBY_LINES)
        };
        self.located += usize::from(errors.iter().any(is_near));
    }

    fn share(&self, count: usize) -> String {
        match count {
            0 => "0".to_owned(),
            _ => format!("{count} ({:.2}%)", 100.0 * count as f64 / self.total as f64),
        }
    }

    fn alarms(&self) -> String {
        format!(
            "{} | {} | {}",
            self.total,
            self.share(self.certain),
            self.share(self.possible)
        )
    }

    fn detections(&self) -> String {
        let percent = |count| 100.0 * count as f64 / self.total.max(1) as f64;
        let [reported, certain, located] =
            [self.certain + self.possible, self.certain, self.located].map(percent);
        format!(
            "{} | {reported:.1}% | {certain:.1}% | {located:.1}%",
            self.total
        )
    }
}

#[derive(Default)]
struct Results {
    unedited: Counts,
    valid_edits: Counts,
    mistakes: Counts,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut by_grammar = BTreeMap::new();
    for corpus in &args.corpora {
        collect(corpus, &args, &mut by_grammar)?;
    }
    by_grammar.retain(|name, _| args.only.is_empty() || args.only.iter().any(|it| it == name));
    let mut by_mistake = BTreeMap::new();
    let results = Vec::from_iter(
        by_grammar
            .into_iter()
            .map(|(name, paths)| (name, measure(paths, &args, &mut by_mistake))),
    );

    table(&[
        "Grammar",
        "Valid edits",
        "Called broken",
        "Possible error",
        "Whole files",
        "Called broken",
        "Possible error",
    ]);
    for (name, it) in &results {
        println!(
            "| {name} | {} | {} |",
            it.valid_edits.alarms(),
            it.unedited.alarms()
        );
    }
    table(&[
        "Grammar or mistake",
        "Mistakes",
        "Reported",
        "As certain",
        "Within two lines",
    ]);
    let grammars = results.iter().map(|(name, it)| (name, &it.mistakes));
    for (name, counts) in grammars.chain(&by_mistake) {
        println!("| {name} | {} |", counts.detections());
    }
    Ok(())
}

fn collect(
    folder: &Path,
    args: &Args,
    found: &mut BTreeMap<&'static str, Vec<PathBuf>>,
) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, metadata) = (entry.path(), entry.metadata()?);
        let name = entry.file_name().to_string_lossy().into_owned();
        if metadata.is_dir() && !SKIPPED_FOLDERS.iter().any(|it| name.contains(it)) {
            collect(&path, args, found)?;
        } else if metadata.is_file()
            && (1..=args.max_kb * 1000).contains(&metadata.len())
            && let Some(grammar) = grammar_of(&path)
        {
            found.entry(grammar).or_default().push(path);
        }
    }
    Ok(())
}

fn grammar_of(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()? {
        "tsx" => "TSX",
        "h" if fs::read_to_string(path).ok()?.contains("\nnamespace ") => "C++",
        "h" => "C",
        "json" => "JSON",
        "yaml" | "yml" => "YAML",
        "toml" => "TOML",
        _ => syntax::Language::of(path).filter(|it| it.is_code())?.name,
    })
}

/// The errors that were reported after an edit, without the edited text.
struct Trial {
    name: &'static str,
    lines: [usize; 2],
    errors: Vec<SyntaxError>,
}

fn measure(
    mut paths: Vec<PathBuf>,
    args: &Args,
    by_mistake: &mut BTreeMap<&'static str, Counts>,
) -> Results {
    paths.sort();
    fastrand::Rng::with_seed(1).shuffle(&mut paths);
    let texts = paths
        .iter()
        .filter_map(|it| Some((it, fs::read_to_string(it).ok()?)));
    let files = Vec::from_iter(texts.take(args.files).zip(0..));
    let syntax = Syntax::new(None);
    let mut results = Results::default();
    for [unedited, valid, mistake] in parallel::map(&files, |((path, text), seed)| {
        try_file(&syntax, path, text, *seed, args)
    }) {
        for (counts, trial) in [
            (&mut results.unedited, &unedited),
            (&mut results.valid_edits, &valid),
            (&mut results.mistakes, &mistake),
        ] {
            trial
                .iter()
                .for_each(|it| counts.add(&it.errors, &it.lines));
        }
        if let Some(it) = mistake {
            by_mistake
                .entry(it.name)
                .or_default()
                .add(&it.errors, &it.lines);
        }
    }
    results
}

/// Creates the file, then makes an edit that keeps it valid, and then one that breaks it.
fn try_file(
    syntax: &Syntax,
    path: &Path,
    text: &str,
    seed: u64,
    args: &Args,
) -> [Option<Trial>; 3] {
    let check = |before: &str, edit: Edit, is_valid: bool| {
        let errors = syntax::new_syntax_errors(path, before, &edit.text).unwrap_or_default();
        if args.misses && errors.is_empty() != is_valid {
            let (line, report) = errors
                .first()
                .map_or((edit.line, "missed".to_owned()), |it| {
                    (it.line, format!("{:?} {}", it.kind, it.message))
                });
            let code = edit.text.lines().nth(line - 1).unwrap_or_default().trim();
            println!(
                "{}: {}:{line} {report}: {code:.120}",
                edit.name,
                path.display()
            );
        }
        Trial {
            name: edit.name,
            lines: [edit.line, edit.other_line],
            errors,
        }
    };
    let creation = Edit {
        name: "whole file",
        text: text.to_owned(),
        line: 1,
        other_line: 1,
    };
    let created = Some(check("", creation, true));
    if args.no_edits {
        return [created, None, None];
    }
    let (sample, mut random) = (
        Sample::new(syntax, path, text),
        fastrand::Rng::with_seed(seed),
    );
    let valid = sample
        .valid_edit(&mut random)
        .map(|it| check(text, it, true));
    [
        created,
        valid,
        sample.mistake(&mut random).map(|it| check(text, it, false)),
    ]
}
