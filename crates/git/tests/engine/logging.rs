//! The log gives the reason for each full scan, and for each use of the `git` program.

use std::cell::RefCell;
use std::io::{self, Write};

use mcp_cli_git::BlameQuery;
use vfs::{Cancel, watch};

use crate::sandbox::Sandbox;

thread_local! {
    static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Keeps each thread's lines apart, because other tests run in this process too.
struct ThreadLog;

impl Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the lines about git that were logged since the last call.
fn take_log(repo: &Sandbox) -> String {
    let log = String::from_utf8(LOG.take()).unwrap();
    let lines = log.lines().filter(|line| line.contains("mcp_cli_git"));
    let lines = lines.map(|line| {
        let (level, rest) = line.trim().split_once(' ').unwrap();
        format!("{level} {}", rest.split_once(": ").unwrap().1)
    });
    let text = Vec::from_iter(lines).join("\n");
    text.replace(repo.root.to_str().unwrap(), "ROOT")
}

#[test]
fn each_full_scan_and_fallback_is_logged_with_its_reason() {
    let _turn = crate::sandbox::EVENT_QUEUE.lock();
    let repo = Sandbox::new("echo 1 > a; save first");
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .without_time()
        .with_writer(|| ThreadLog)
        .init();
    let scan = |reason| format!("INFO git status scans all of ROOT: {reason}");
    let fallback = |reason| format!("DEBUG falling back to the git program: {reason}");
    for (step, logged) in [
        ("true", scan("this is the first scan")),
        ("echo 2 > a; git remote add origin ../none", String::new()),
        (
            "echo b > .gitignore",
            scan("its top folder, or a rules file there, changed"),
        ),
        (
            "git config core.fileMode false",
            scan("the repository or its settings changed"),
        ),
        ("git add -N .gitignore", fallback("intent-to-add")),
        (
            "git reset -q; git config diff.renameLimit 99",
            fallback("a configured rename limit"),
        ),
    ] {
        repo.sh(step);
        repo.status();
        assert_eq!(take_log(&repo), logged, "{step}");
    }

    repo.sh("git config --unset diff.renameLimit");
    let unwatched = repo.beside("repo", watch::Backend::None);
    unwatched.status();
    take_log(&repo);
    unwatched.status();
    assert_eq!(
        take_log(&repo),
        "DEBUG git status scans all of ROOT: it is not watched"
    );
    let query = BlameQuery::default();
    repo.engine
        .blame(&"a".into(), &query, &Cancel::new())
        .unwrap();
    assert_eq!(take_log(&repo), fallback("its blame is faster"));
}
