//! Times status, diff, log and blame against the `git` program, and checks each answer.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use mcp_cli_bench::{
    capture, geometric_mean, median, median_time, show_ratio, show_time, speedup, table, time,
    tokens,
};
use testkit::{Project, Rpc, Value, json};

const EDITS: usize = 11;
const HISTORY_FILES: usize = 6;
const HISTORY_RUNS: usize = 3;

#[derive(Parser)]
struct Args {
    /// A large repository with no changes, such as Linux. Files are edited, and put back
    #[arg(long)]
    tree: Option<PathBuf>,
    /// A repository with 5,000 commits or more. It is only read
    #[arg(long)]
    history: Option<PathBuf>,
    /// Watchman's program, if git is also to be measured with it as its fsmonitor
    #[arg(long)]
    watchman: Option<PathBuf>,
    /// Chooses the files
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let mut rng = fastrand::Rng::with_seed(args.seed);
    if let Some(root) = &args.tree {
        after_one_edit(&Project::at(root), args.watchman.as_deref(), &mut rng)?;
    }
    if let Some(root) = &args.history {
        let project = Project::at(root);
        history(&project, &mut rng)?;
        old_revision(&project)?;
        reply_sizes(&project);
    }
    processes()
}

fn git(project: &Project, arguments: &[&str]) -> (Duration, String) {
    let (took, output) = time(|| capture(project.command("git").args(arguments)));
    (took, String::from_utf8_lossy(&output).into_owned())
}

fn field(list: &Value, name: &str) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(|item| Some(item[name].as_str()?.to_owned()))
        .collect()
}

/// Lists and searches an early commit. Neither side has a cache for that.
fn old_revision(project: &Project) -> Result<()> {
    let commits = git(project, &["rev-list", "--first-parent", "HEAD"]).1;
    let commits: Vec<_> = commits.lines().collect();
    let rev = commits
        .get(commits.len() / 4)
        .context("there are no commits")?;
    let mut rpc = project.indexed();
    let scan = json!({"rev": rev, "glob": "*.c", "limit": 1_000_000});
    let grep = json!({"rev": rev, "pattern": "return", "mode": "files", "limit": 1_000_000});
    let rows: [(&str, &[&str], &str, Value); 2] = [
        ("`git ls-tree -r`", &["ls-tree", "-r", rev], "fs.scan", scan),
        (
            "`git grep -c`",
            &["grep", "-Ic", "return", rev],
            "search.grep",
            grep,
        ),
    ];
    table(&[
        "At an old revision",
        "git",
        "mcp-cli",
        "Faster",
        "Git's files",
        "Ours",
    ]);
    for (name, arguments, method, params) in rows {
        let is_counted = |line: &&str| method != "fs.scan" || line.ends_with(".c");
        let their_files = git(project, arguments).1.lines().filter(is_counted).count();
        let our_files = rpc.call(method, params.clone())["files"]
            .as_array()
            .map_or(0, Vec::len);
        let theirs = median_time(HISTORY_RUNS, || git(project, arguments));
        let ours = median_time(HISTORY_RUNS, || rpc.call(method, params.clone()));
        let (theirs, ours, ratio) = (
            show_time(theirs),
            show_time(ours),
            show_ratio(speedup(theirs, ours)),
        );
        println!("| {name} | {theirs} | {ours} | {ratio} | {their_files} | {our_files} |");
    }
    Ok(())
}

/// Puts a file back when dropped.
struct Edit(PathBuf, Vec<u8>);

impl Edit {
    fn new(file: PathBuf) -> Result<Self> {
        let original = fs::read(&file)?;
        let edit = Self(file, original);
        fs::write(&edit.0, [&edit.1[..], b"/* edited */\n"].concat())?;
        Ok(edit)
    }
}

impl Drop for Edit {
    fn drop(&mut self) {
        if let Err(error) = fs::write(&self.0, &self.1) {
            eprintln!("cannot restore {}: {error}", self.0.display());
        }
    }
}

/// A watchman of its own, and git's sample hook for it.
struct Watchman {
    server: std::process::Child,
    /// This is the setting that names the hook.
    fsmonitor: String,
}

impl Watchman {
    fn start(project: &Project, program: &Path) -> Result<Self> {
        let (folder, program) = (project.scratch.join("watchman"), program.canonicalize()?);
        let socket = folder.join("socket");
        project.git(&["init", "-q", &folder.to_string_lossy()]);
        // Some versions ignore `WATCHMAN_SOCK`, and would leave a server of their own behind.
        let client = folder.join("watchman");
        let (program_path, socket_path) = (program.display(), socket.display());
        let script = format!(
            "#!/bin/sh\nexec '{program_path}' --no-spawn --sockname '{socket_path}' \"$@\"\n"
        );
        fs::write(&client, script)?;
        fs::set_permissions(&client, fs::Permissions::from_mode(0o755))?;
        let hook = folder.join(".git/hooks/fsmonitor-watchman.sample");
        ensure!(hook.exists(), "git's templates lack the hook for watchman");
        let mut command = project.command(&program);
        command
            .args(["--foreground", "--no-save-state", "--sockname"])
            .arg(&socket);
        for name in ["logfile", "pidfile", "statefile"] {
            command.arg(format!("--{name}")).arg(folder.join(name));
        }
        let server = command.stdin(Stdio::null()).spawn()?;
        let (shown, hook) = (folder.display(), hook.display());
        let fsmonitor = format!("core.fsmonitor=PATH='{shown}':$PATH '{hook}'");
        let watchman = Self { server, fsmonitor };
        testkit::wait_until("watchman watches", || {
            let reply = capture(project.command(&client).arg("watch").arg(&project.root));
            String::from_utf8_lossy(&reply).contains("\"watch\"")
        });
        Ok(watchman)
    }
}

impl Drop for Watchman {
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}

fn after_one_edit(
    project: &Project,
    watchman: Option<&Path>,
    rng: &mut fastrand::Rng,
) -> Result<()> {
    const STATUS: [&str; 3] = ["status", "--porcelain", "-uall"];
    ensure!(git(project, &STATUS).1.is_empty(), "the tree has changes");
    let listing = git(project, &["grep", "-Il", "-z", "-m1", "."]).1;
    let files: Vec<_> = listing.split_terminator('\0').collect();
    let mut rpc = project.indexed();
    let first = time(|| rpc.call("git.status", json!({}))).0;

    let cached_status = [
        &[
            "-c",
            "core.untrackedCache=true",
            "-c",
            "status.showUntrackedFiles=all",
        ][..],
        &STATUS,
    ]
    .concat();
    let mut bridge = project.bridge(&[]);
    let watchman = watchman
        .map(|it| Watchman::start(project, it))
        .transpose()?;
    let watched_status =
        (watchman.as_ref()).map(|it| [&["-c", &it.fsmonitor][..], &cached_status].concat());
    let mut rows: Vec<(&str, &str, &[&str])> = vec![
        ("`git status --porcelain -uall`", "git.status", &STATUS),
        (
            "`git diff HEAD`",
            "git.diff",
            &["diff", "--abbrev=7", "HEAD"],
        ),
        (
            "the same status, with git's untracked cache",
            "git.status",
            &cached_status,
        ),
    ];
    rows.extend(watched_status.as_deref().map(|it| {
        (
            "the same, with watchman as its fsmonitor too",
            "git.status",
            it,
        )
    }));
    println!(
        "{} text files. The daemon's first status took {}.",
        files.len(),
        show_time(first)
    );
    table(&["After one edit", "git", "The `git` tool", "Faster"]);
    for (name, method, arguments) in rows {
        // Git refreshes a copy of the index and fills its cache there, so the tree's own stays as it is.
        let index = project.scratch.join("index");
        fs::copy(
            project.path(git(project, &["rev-parse", "--git-path", "index"]).1.trim()),
            &index,
        )?;
        let run = |arguments: &[&str]| {
            capture(
                project
                    .command("git")
                    .env("GIT_INDEX_FILE", &index)
                    .args(arguments),
            )
        };
        // The second run finds watchman's watch, and records its clock.
        run(arguments);
        run(arguments);
        let (mut theirs, mut ours) = (Vec::new(), Vec::new());
        for _ in 0..EDITS {
            let path = files[rng.usize(..files.len())];
            let _edit = Edit::new(project.path(path))?;
            let op = method.trim_start_matches("git.");
            let (took, shown) = time(|| bridge.tool("git", json!({"op": op})).ok());
            ensure!(shown.contains(path), "the tool's {op} lacks {path}");
            let reply = rpc.call(method, json!({}));
            let (peer, output) = time(|| run(&[&["--no-optional-locks"], arguments].concat()));
            let output = String::from_utf8_lossy(&output).into_owned();
            let same = match method {
                "git.diff" => reply["patch"] == output,
                _ => field(&reply["entries"], "path") == [path] && output.lines().count() == 1,
            };
            ensure!(same, "{method} differs from git after an edit of {path}");
            theirs.push(peer);
            ours.push(took);
        }
        let (theirs, ours) = (median(theirs), median(ours));
        println!(
            "| {name} | {} | {} | {} |",
            show_time(theirs),
            show_time(ours),
            show_ratio(speedup(theirs, ours))
        );
    }

    Ok(())
}

/// Draws files from recent commits, so that busy files are as likely as they are in real work.
fn busy_files(project: &Project, rng: &mut fastrand::Rng) -> Result<Vec<String>> {
    let changed = git(project, &["log", "-1000", "--format=", "--name-only"]).1;
    let mut changed: Vec<_> = changed
        .lines()
        .filter(|path| project.path(path).is_file())
        .collect();
    rng.shuffle(&mut changed);
    let mut seen = std::collections::HashSet::new();
    let files: Vec<_> = changed
        .into_iter()
        .filter(|path| seen.insert(*path))
        .take(HISTORY_FILES)
        .map(str::to_owned)
        .collect();
    ensure!(!files.is_empty(), "the repository has no history");
    Ok(files)
}

/// Returns the commit of each line.
fn blamed_lines(reply: &Value) -> Vec<String> {
    let hunks = reply["hunks"].as_array().into_iter().flatten();
    let line = |hunk: &Value, end: &str| hunk[end].as_u64().unwrap_or(0);
    hunks
        .flat_map(|hunk| {
            (line(hunk, "start_line")..=line(hunk, "end_line"))
                .filter_map(|_| hunk["id"].as_str().map(str::to_owned))
        })
        .collect()
}

fn history(project: &Project, rng: &mut fastrand::Rng) -> Result<()> {
    let files = busy_files(project, rng)?;
    println!(
        "\n{} commits. Files: {}.",
        git(project, &["rev-list", "--count", "HEAD"]).1.trim(),
        files.join(", ")
    );
    table(&[
        "Question",
        "git, median",
        "First call ÷ git",
        "Worst file",
        "Repeated, faster",
        "Worst file",
    ]);
    let rows: [(&str, &str, Option<usize>, &[&str]); 3] = [
        ("Blame", "git.blame", None, &["blame", "--root", "-ls"]),
        (
            "A file's last 20 commits",
            "git.log",
            Some(20),
            &["log", "--follow", "--format=%H %aN %aI %s", "-20"],
        ),
        (
            "A file's whole log",
            "git.log",
            Some(1 << 20),
            &["log", "--follow", "--format=%H %aN %aI %s"],
        ),
    ];
    for (name, method, limit, arguments) in rows {
        let (mut peers, mut firsts, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
        let mut times = vec![[Vec::new(), Vec::new(), Vec::new()]; files.len()];
        for _ in 0..HISTORY_RUNS {
            // A new daemon remembers nothing.
            project.stop();
            let mut rpc = project.indexed();
            for (path, times) in files.iter().zip(&mut times) {
                let params = limit.map_or_else(
                    || json!({"path": path}),
                    |limit| json!({"path": path, "limit": limit}),
                );
                let (peer, output) = git(project, &[arguments, &["--", path]].concat());
                let (first, _) = ask(&mut rpc, method, &params)?;
                let (again, reply) = ask(&mut rpc, method, &params)?;
                let ids = if limit.is_some() {
                    field(&reply["commits"], "id")
                } else {
                    blamed_lines(&reply)
                };
                ensure!(
                    output
                        .lines()
                        .filter_map(|line| line.split(' ').next())
                        .eq(&ids),
                    "{method} of {path} differs from git"
                );
                times
                    .iter_mut()
                    .zip([peer, first, again])
                    .for_each(|(list, took)| list.push(took));
            }
        }
        for [peer, first, again] in times.into_iter().map(|lists| lists.map(median)) {
            peers.push(peer);
            firsts.push(speedup(first, peer));
            repeats.push(speedup(peer, again));
        }
        let figures = [
            geometric_mean(&firsts),
            firsts.iter().copied().fold(0.0, f64::max),
            geometric_mean(&repeats),
            repeats.iter().copied().fold(f64::MAX, f64::min),
        ];
        println!(
            "| {name} | {} | {} |",
            show_time(median(peers)),
            figures.map(show_ratio).join(" | ")
        );
    }
    Ok(())
}

/// Times a call up to the reply's last byte, as git is timed. Neither time includes parsing.
fn ask(rpc: &mut Rpc, method: &str, params: &Value) -> Result<(Duration, Value)> {
    let (took, frame) = time(|| {
        rpc.send(method, params.clone())
            .and_then(|_| rpc.receive_frame())
    });
    Ok((
        took,
        serde_json::from_slice::<Value>(&frame?)?["result"].take(),
    ))
}

/// Only replies that hold everything are compared, so no saving comes from a cut.
fn reply_sizes(project: &Project) {
    let mut rpc = project.rpc();
    let mut sums = [
        ("`git log -20`", 0, 0),
        ("`git log -20 --oneline`", 0, 0),
        ("`git show`", 0, 0),
        ("`git blame -L1,100`", 0, 0),
    ];
    for commit in git(project, &["rev-list", "-30", "--no-merges", "HEAD"])
        .1
        .lines()
    {
        let changed = git(
            project,
            &[
                "show",
                "--format=",
                "--name-only",
                "--diff-filter=M",
                commit,
            ],
        )
        .1;
        let path = changed.lines().next().unwrap_or_default();
        let questions: [(&[&str], _); 4] = [
            (&["log", "-20", commit], json!({"op": "log", "rev": commit})),
            (
                &["log", "-20", "--oneline", commit],
                json!({"op": "log", "rev": commit}),
            ),
            (&["show", commit], json!({"op": "show", "rev": commit})),
            (
                &["blame", "-L1,100", commit, "--", path],
                json!({"op": "blame", "rev": commit, "path": format!("{path}:1-100")}),
            ),
        ];
        for ((arguments, call), (_, theirs, ours)) in questions.into_iter().zip(&mut sums) {
            let reply = rpc.tool("git", call);
            let was_cut = arguments[0] != "log" && reply.text.contains(" shown;");
            if !reply.is_error && !was_cut {
                *theirs += tokens(&git(project, arguments).1);
                *ours += tokens(&reply.text);
            }
        }
    }
    table(&["Tokens, over 30 commits", "git", "The tool", "Change"]);
    for (name, theirs, ours) in sums {
        println!(
            "| {name} | {theirs} | {ours} | {:+.0}% |",
            (ours as f64 / theirs as f64 - 1.0) * 100.0
        );
    }
}

/// Counts the daemon's `execve` calls under strace. Blame is there to show that the count can rise.
fn processes() -> Result<()> {
    let project = Project::with_files(&[("a.txt", "1\n")]);
    project.commit("First");
    project.write("a.txt", "2\n");
    let trace = project.scratch.join("trace");
    let mut strace = project.command("strace");
    strace
        .args(["-f", "-e", "trace=execve", "-o"])
        .arg(&trace)
        .arg(testkit::program("mcp-cli-daemon"))
        .arg("--root")
        .arg(&project.root);
    let mut daemon = strace
        .stderr(Stdio::null())
        .spawn()
        .context("counting processes needs strace")?;
    testkit::wait_until("the daemon listens", || {
        Rpc::connect(&project.socket()).is_ok()
    });
    let count =
        |trace: &Path| fs::read_to_string(trace).map(|text| text.matches("execve(").count());
    let mut rpc = project.rpc();
    table(&["Call", "`execve`"]);
    for op in ["status", "diff", "log", "show", "blame"] {
        let before = count(&trace)?;
        rpc.tool("git", json!({"op": op, "path": "a.txt"})).ok();
        println!("| {op} | {} |", count(&trace)? - before);
    }
    project.stop();
    daemon.wait()?;
    Ok(())
}
