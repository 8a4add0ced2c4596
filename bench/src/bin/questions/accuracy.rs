//! Asks questions with known answers. One daemon for each repository follows the checkouts.

use std::collections::BTreeMap;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread::ScopedJoinHandle;

use anyhow::{Context, Result};
use mcp_cli_bench::{median, table, tokens};
use regex::Regex;
use syntax::Lines;
use testkit::{Project, Value, json};

use crate::baseline::{Baseline, Place};
use crate::history::{git, is_source};

/// Results count for "Line" while they fit this. Each costs its bytes and a header.
const BUDGET_BYTES: usize = 20_000;
const HEADER_BYTES: usize = 40;

struct Question {
    commit: String,
    query: String,
    gold: BTreeMap<String, Vec<usize>>,
}

struct Outcome {
    /// First, top five and line.
    ours: [bool; 3],
    baseline: [bool; 3],
    /// The tool's default reply shows a gold line.
    is_in_reply: bool,
    reply_tokens: usize,
}

pub fn run(clones: &Path, files: &[PathBuf]) -> Result<()> {
    table(&[
        "Questions",
        "Count",
        "First",
        "Top five",
        "Line",
        "BM25: first",
        "Top five",
        "Line",
        "Line in the tool's reply",
        "Its median tokens",
    ]);
    for file in files {
        let mut all = Vec::new();
        let repositories = std::thread::scope(|scope| {
            let threads = Vec::from_iter(load(file)?.into_iter().map(|(name, questions)| {
                scope.spawn(move || Ok((ask(&clones.join(&name), questions)?, name)))
            }));
            let join = |it: ScopedJoinHandle<_>| it.join().unwrap_or_else(|it| resume_unwind(it));
            threads.into_iter().map(join).collect::<Result<Vec<_>>>()
        })?;
        for (outcomes, repository) in repositories {
            print_row(&repository, &outcomes);
            all.extend(outcomes);
        }
        print_row(
            &format!("**{}**", file.file_stem().unwrap_or_default().display()),
            &all,
        );
    }
    Ok(())
}

fn load(file: &Path) -> Result<BTreeMap<String, Vec<Question>>> {
    let text =
        std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut repositories = BTreeMap::<_, Vec<_>>::new();
    for line in text.lines() {
        let row: Value = serde_json::from_str(line)?;
        let field = |name| {
            row[name]
                .as_str()
                .map(str::to_owned)
                .with_context(|| format!("a question has no {name}"))
        };
        repositories
            .entry(field("repo")?)
            .or_default()
            .push(Question {
                commit: field("commit")?,
                query: field("query")?,
                gold: serde_json::from_value(row["gold"].clone())?,
            });
    }
    Ok(repositories)
}

fn ask(clone: &Path, mut questions: Vec<Question>) -> Result<Vec<Outcome>> {
    let project = Project::new();
    let (root, source) = (&project.root, clone.canonicalize()?);
    git(
        root,
        &[
            "clone",
            "-q",
            "--shared",
            "--no-checkout",
            &source.to_string_lossy(),
            ".",
        ],
    )?;
    questions.sort_by_cached_key(|it| git(root, &["log", "-1", "--format=%cI", &it.commit]).ok());
    let (mut rpc, mut baseline, mut outcomes) = (project.rpc(), Baseline::new(), Vec::new());
    for question in questions {
        git(root, &["checkout", "-q", "-f", &question.commit])?;
        let arguments = json!({"query": question.query});
        let results = rpc.call("search.find", arguments.clone())["results"].take();
        let places = Vec::from_iter(results.as_array().into_iter().flatten().map(|it| Place {
            path: it["path"].as_str().unwrap_or_default().to_owned(),
            first: it["start_line"].as_u64().unwrap_or(0) as usize,
            last: it["end_line"].as_u64().unwrap_or(0) as usize,
        }));
        let mut paths = Vec::new();
        for place in &places {
            paths.extend((!paths.contains(&place.path)).then(|| place.path.clone()));
        }
        let reply = rpc.tool("find", arguments).ok();
        let tree = git(
            root,
            &["ls-tree", "-r", "--format=%(objectname) %(path)", "HEAD"],
        )?;
        let blobs = tree.lines().filter_map(|it| it.split_once(' '));
        let sources = blobs
            .filter(|it| is_source(it.1))
            .map(|(blob, path)| (path, blob));
        let (plain_paths, plain_places) = baseline.find(root, &sources.collect(), &question.query);
        outcomes.push(Outcome {
            ours: question.judge(root, &paths, &places),
            baseline: question.judge(root, &plain_paths, &plain_places),
            is_in_reply: shown_places(&reply)?
                .iter()
                .any(|it| question.has_line_in(it)),
            reply_tokens: tokens(&reply),
        });
    }
    Ok(outcomes)
}

impl Question {
    fn has_line_in(&self, place: &Place) -> bool {
        let mut lines = self.gold.get(&place.path).into_iter().flatten();
        lines.any(|it| (place.first..=place.last).contains(it))
    }

    fn judge(&self, root: &Path, paths: &[String], places: &[Place]) -> [bool; 3] {
        let is_among = |count| {
            paths
                .iter()
                .take(count)
                .any(|it| self.gold.contains_key(it))
        };
        let (mut left, mut texts) = (BUDGET_BYTES, BTreeMap::new());
        let mut fitting = places.iter().filter(|place| {
            let read = || {
                String::from_utf8_lossy(&std::fs::read(root.join(&place.path)).unwrap_or_default())
                    .into_owned()
            };
            let text = texts.entry(place.path.clone()).or_insert_with(read);
            let cost = Lines::new(text).slice(place.first, place.last).len() + HEADER_BYTES;
            left.checked_sub(cost).inspect(|it| left = *it).is_some()
        });
        [
            is_among(1),
            is_among(5),
            fitting.any(|it| self.has_line_in(it)),
        ]
    }
}

/// Reads from a reply's headers and cuts which lines it shows.
fn shown_places(reply: &str) -> Result<Vec<Place>> {
    let mut places = Vec::<Place>::new();
    for found in Regex::new(r"(?m)^(?:==> (\S+):|… )(\d+)-(\d+)")?.captures_iter(reply) {
        let (first, last) = (found[2].parse()?, found[3].parse()?);
        let place = match (found.get(1), places.last_mut()) {
            (Some(path), _) => Place {
                path: path.as_str().to_owned(),
                first,
                last,
            },
            (None, Some(cut)) => Place {
                path: cut.path.clone(),
                first: last + 1,
                last: std::mem::replace(&mut cut.last, first - 1),
            },
            (None, None) => continue,
        };
        places.push(place);
    }
    Ok(places)
}

fn print_row(name: &str, outcomes: &[Outcome]) {
    let share = |test: &dyn Fn(&Outcome) -> bool| {
        let count = outcomes.iter().filter(|it| test(it)).count();
        format!("{:.0}%", 100.0 * count as f64 / outcomes.len() as f64)
    };
    let ours = [0, 1, 2].map(|at| share(&|it| it.ours[at])).join(" | ");
    let baseline = [0, 1, 2].map(|at| share(&|it| it.baseline[at])).join(" | ");
    let tokens = median(outcomes.iter().map(|it| it.reply_tokens).collect());
    let (count, in_reply) = (outcomes.len(), share(&|it| it.is_in_reply));
    println!("| {name} | {count} | {ours} | {baseline} | {in_reply} | {tokens} |");
}
