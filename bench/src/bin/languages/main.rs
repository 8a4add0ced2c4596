//! Compares the outlines of a project's files with the definitions that another parser finds.

mod references;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use mcp_cli_bench::table;
use syntax::{Language, Outline, Symbol, Syntax};

use crate::references::Expected;

#[derive(Parser)]
struct Args {
    /// A language's name and a folder of its code, as in `Ruby=jekyll`
    #[arg(required = true)]
    projects: Vec<String>,
    /// List each definition that the reference has and the outline lacks
    #[arg(long)]
    misses: bool,
}

#[derive(Default)]
struct Score {
    expected: usize,
    misses: Vec<String>,
    definitions: usize,
    /// The project-wide lookup takes the lines of these definitions for mere uses.
    prefiltered_out: Vec<String>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    table(&[
        "Language",
        "Project",
        "Reference",
        "Files",
        "Definitions",
        "Found",
        "That `#name` may pass over",
    ]);
    for project in &args.projects {
        let (language, folder) = project.split_once('=').context("give LANGUAGE=FOLDER")?;
        let (folder, mut files) = (Path::new(folder).canonicalize()?, Vec::new());
        collect(&folder, language, &mut files)?;
        let (reference, mut expected) = references::definitions(language, &files)?;
        let (syntax, mut score) = (Syntax::new(None), Score::default());
        for path in &files {
            let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
            let outline = syntax.outline(path, &text).unwrap_or_default();
            score.add(
                path,
                &text,
                &outline,
                &expected.remove(path).unwrap_or_default(),
            );
        }
        println!(
            "| {language} | {} | {reference} | {} | {} | {:.2}% | {} of {} |",
            folder.file_name().unwrap_or_default().display(),
            files.len(),
            score.expected,
            100.0 - 100.0 * score.misses.len() as f64 / score.expected as f64,
            score.prefiltered_out.len(),
            score.definitions,
        );
        for line in score
            .misses
            .iter()
            .chain(&score.prefiltered_out)
            .filter(|_| args.misses)
        {
            eprintln!("{line}");
        }
    }
    Ok(())
}

fn collect(folder: &Path, language: &str, found: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let (path, kind) = entry.and_then(|it| Ok((it.path(), it.file_type()?)))?;
        if kind.is_dir() && !path.ends_with(".git") {
            collect(&path, language, found)?;
        } else if kind.is_file()
            && let Ok(text) = fs::read_to_string(&path)
            && Language::of_text(&path, &text).is_some_and(|it| it.name == language)
        {
            found.push(path);
        }
    }
    Ok(())
}

impl Score {
    fn add(&mut self, path: &Path, text: &str, outline: &Outline, expected: &[Expected]) {
        let lines = syntax::Lines::new(text);
        let describe = |line, what: &str| {
            format!(
                "{}:{line} {what}: {:.120}",
                path.display(),
                lines.get(line).trim()
            )
        };
        self.expected += expected.len();
        for wanted in expected {
            if !outline
                .symbols()
                .iter()
                .any(|it| agrees(outline, it, wanted))
            {
                let what = format!("missed {} to {:?}", wanted.name, wanted.last);
                self.misses.push(describe(wanted.line, &what));
            }
        }
        let language = Language::of_text(path, text);
        for symbol in outline
            .symbols()
            .iter()
            .filter(|it| it.kind.is_definition())
        {
            self.definitions += 1;
            let (line, word) = (
                lines.get(symbol.name_line),
                syntax::Name::new(&symbol.name).word(),
            );
            if !language.is_some_and(|it| it.line_may_define(line, word)) {
                let what = format!("passed over {}", symbol.name);
                self.prefiltered_out.push(describe(symbol.name_line, &what));
            }
        }
    }
}

/// The reference's name must lead to the symbol, its line must be in the symbol's header, and its
/// last line, if it gives one, must be the symbol's.
fn agrees(outline: &Outline, symbol: &Symbol, wanted: &Expected) -> bool {
    let bare = |name: &str| name.replace([' ', '"', '\'', '`'], "");
    let has_name = || {
        let (own, wanted) = (bare(&symbol.name), bare(&wanted.name));
        own == wanted || own == syntax::Name::new(&wanted).last
    };
    (symbol.start_line..=symbol.name_line).contains(&wanted.line)
        && wanted.last.is_none_or(|it| it == symbol.end_line)
        && (has_name() || outline.find(&wanted.name).contains(&symbol))
}
