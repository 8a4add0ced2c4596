//! The operations, each with the input that it is given at a size.

use testkit::{Output, Project, Value, json};

pub struct Operation {
    /// The name says what N counts.
    pub name: &'static str,
    pub size: usize,
    pub prepare: fn(&Project, usize) -> Call,
}

pub struct Call {
    /// This call is made first, and is not measured.
    pub first: Option<(&'static str, Value)>,
    pub method: &'static str,
    pub params: Value,
    /// A reply without this text did not do the job.
    pub expected: &'static str,
}

fn rpc(method: &'static str, params: Value, expected: &'static str) -> Call {
    Call {
        first: None,
        method,
        params,
        expected,
    }
}

fn tool(name: &str, arguments: Value, expected: &'static str) -> Call {
    rpc(
        "mcp.call",
        json!({"name": name, "arguments": arguments}),
        expected,
    )
}

impl Call {
    fn after(self, first: Call) -> Call {
        Call {
            first: Some((first.method, first.params)),
            ..self
        }
    }
}

const fn row(name: &'static str, size: usize, prepare: fn(&Project, usize) -> Call) -> Operation {
    Operation {
        name,
        size,
        prepare,
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

pub fn log_lines(count: usize) -> String {
    lines(count, |n| {
        format!("2031-04-05T10:11:12Z INFO request id={n:09} status=200 ms=3\n")
    })
}

/// Writes `a.py`, in which function `n` starts at line `3 * n + 1`.
fn functions(project: &Project, count: usize) {
    project.write(
        "a.py",
        lines(count, |n| format!("def f{n}():\n    return old({n})\n\n")),
    );
}

/// Writes modules that all use `lib.shared`.
fn modules(project: &Project, count: usize) {
    project.write("lib.py", "def shared():\n    return 1\n");
    for n in 0..count {
        let text = format!("from lib import shared\n\ndef use{n}():\n    return shared() + {n}\n");
        project.write(format!("p{}/m{n}.py", n / 50), text);
    }
}

fn changed_modules(project: &Project, count: usize) {
    modules(project, count);
    project.commit("first");
    (0..count).for_each(|n| project.write(format!("p{}/m{n}.py", n / 50), format!("x = {n}\n")));
}

/// Makes a history in which each commit changes one line of `a.txt`.
fn commits(project: &Project, count: usize) {
    project.git(&["init", "-q", "-b", "main"]);
    let stream = lines(count, |n| {
        let text = lines(100, |line| format!("{line} {}\n", (n + line) / 100));
        let head = format!("commit refs/heads/main\ncommitter b <b@example.invalid> {n} +0000");
        format!(
            "{head}\ndata 1\nc\nM 644 inline a.txt\ndata {}\n{text}\n",
            text.len()
        )
    });
    Output::of(
        project.command("git").args(["fast-import", "--quiet"]),
        stream.as_bytes(),
    )
    .ok();
    project.git(&["reset", "-q", "--hard"]);
}

fn items(project: &Project, count: usize, item: impl Fn(usize) -> Value) -> Value {
    functions(project, count);
    json!({"edits": Vec::from_iter((0..count).map(item))})
}

fn edits(project: &Project, count: usize, item: impl Fn(usize) -> Value) -> Call {
    tool("edit", items(project, count, item), " edited")
}

fn replacement(old: String, new: String) -> Value {
    json!({"path": "a.py", "old": old, "new": new})
}

fn exact(n: usize) -> Value {
    replacement(format!("old({n})"), format!("new({n})"))
}

fn hunks(project: &Project, count: usize, header: impl Fn(usize) -> String, indent: &str) -> Call {
    functions(project, count);
    let hunk = |n| {
        format!(
            "{}\n-{indent}return old({n})\n+{indent}return new({n})\n",
            header(n)
        )
    };
    let patch = format!(
        "*** Begin Patch\n*** Update File: a.py\n{}*** End Patch\n",
        lines(count, hunk)
    );
    tool("edit", json!({"patch": patch}), " edited")
}

fn read(target: &str, expected: &'static str) -> Call {
    tool("read", json!({"targets": [target]}), expected)
}

fn run(cmd: String, expected: &'static str) -> Call {
    tool("run", json!({"cmd": cmd, "wait": 280}), expected)
}

#[rustfmt::skip]
pub const OPERATIONS: &[Operation] = &[
    row("read: 200 ranges of a log of N lines", 300_000, |project, n| {
        project.write("a.log", log_lines(n));
        let targets = (1..=200).map(|it| format!("a.log:{}-{}", it * (n / 201), it * (n / 201) + 1));
        tool("read", json!({"targets": Vec::from_iter(targets)}), "status=200")
    }),
    row("read: lines 5-6 of N newlines", 20_000_000, |project, n| {
        project.write("a.txt", "\n".repeat(n));
        read("a.txt:5-6", "a.txt:5-6 of")
    }),
    row("read: N targets", 2000, |project, n| {
        functions(project, n);
        tool("read", json!({"targets": Vec::from_iter((0..n).map(|it| format!("a.py#f{it}")))}), "old(0)")
    }),
    row("read: a fold of N functions", 5000, |project, n| { functions(project, n); read("a.py", "def f1()") }),
    row("read: a name with N definitions in a file", 2000, |project, n| {
        project.write("a.py", lines(n, |it| format!("class C{it}:\n    def run(self):\n        pass\n")));
        read("a.py#run", "definitions of run")
    }),
    row("read: a map of N files", 2000, |project, n| { modules(project, n); read(".", "lib.py") }),
    row("read: a glob over N files", 2000, |project, n| { modules(project, n); read("**/m*.py", "m0.py") }),
    row("read: `#name` among N files", 2000, |project, n| { modules(project, n); read("#shared", "return 1") }),
    row("read: a mistyped path among N files", 2000, |project, n| { modules(project, n); read("p0/n1.py", "not exist") }),
    row("fs.read: N lines without noise", 100_000, |project, n| {
        project.write("a.log", log_lines(n));
        rpc("fs.read", json!({"path": "a.log", "strip_noise": true, "end_line": 10}), "total_lines")
    }),
    row("fs.scan: N files", 2000, |project, n| { modules(project, n); rpc("fs.scan", json!({"limit": n}), "lib.py") }),
    row("grep: hits in N files", 2000, |project, n| { modules(project, n); tool("grep", json!({"pattern": "shared", "body": true}), "hits in") }),
    row("grep: skipping N hits", 4_000_000, |project, n| {
        project.write("a.txt", "x\n".repeat(n + 5));
        tool("grep", json!({"pattern": "x", "skip": n}), "the last 5 of")
    }),
    row("grep: a pattern of N alternatives", 500, |project, n| {
        functions(project, 5000);
        let pattern = Vec::from_iter((0..n).map(|it| format!("f{it}\\("))).join("|");
        tool("grep", json!({"pattern": pattern}), "def f0")
    }),
    row("search.grep: N hits with context", 5000, |project, n| {
        project.write("a.log", log_lines(10 * n));
        rpc("search.grep", json!({"pattern": "0 status", "context": 2, "limit": n}), "before")
    }),
    row("code: refs in N files", 1000, |project, n| { modules(project, n); tool("code", json!({"op": "refs", "target": "lib.py#shared"}), "shared()") }),
    row("code: N refs in one file", 2000, |project, n| {
        project.write("a.py", "def shared():\n    pass\n".to_owned() + &lines(n, |it| format!("def f{it}():\n    shared()\n")));
        tool("code", json!({"op": "refs", "target": "a.py#shared"}), "shared()")
    }),
    row("code: N importers", 1000, |project, n| { modules(project, n); tool("code", json!({"op": "rdeps", "target": "lib.py"}), "m0.py") }),
    row("code: N imports", 1000, |project, n| {
        modules(project, n);
        project.write("a.py", lines(n, |it| format!("import p{}.m{it}\n", it / 50)));
        tool("code", json!({"op": "deps", "target": "a.py"}), "m0.py")
    }),
    row("code: diagnostics of N functions", 5000, |project, n| { functions(project, n); tool("code", json!({"op": "diagnostics", "target": "a.py"}), "error") }),
    row("git: status of N changed files", 1000, |project, n| { changed_modules(project, n); tool("git", json!({"op": "status"}), "p0/") }),
    row("git: diff of N files", 1000, |project, n| { changed_modules(project, n); tool("git", json!({"op": "diff"}), "p0/") }),
    row("git: diff of N hunks", 2000, |project, n| {
        let text = |word| lines(n, |it| format!("def f{it}():\n{}    return {word}({it})\n", "    step()\n".repeat(8)));
        project.write("a.py", text("old"));
        project.commit("first");
        project.write("a.py", text("new"));
        tool("git", json!({"op": "diff"}), "a.py")
    }),
    row("git: the end of a log of N commits", 1000, |project, n| { commits(project, n); tool("git", json!({"op": "log", "path": "a.txt", "skip": n - 2}), " c") }),
    row("git: blame after N commits", 1000, |project, n| { commits(project, n); tool("git", json!({"op": "blame", "path": "a.txt"}), "a.txt") }),
    row("edit: after N newlines", 3_000_000, |project, n| {
        project.write("a.txt", "\n".repeat(n) + "old\n");
        tool("edit", json!({"path": "a.txt", "old": "old", "new": "new"}), " edited")
    }),
    row("edit: N exact edits", 2000, |project, n| edits(project, n, exact)),
    row("edit: N edits off by white space", 2000, |project, n| {
        edits(project, n, |it| replacement(format!("def f{it}():\n\treturn old({it})"), format!("def f{it}():\n\treturn new({it})")))
    }),
    row("edit: N edits, each of the last one's text", 2000, |project, n| {
        let text = |step| if step == 0 { "old(0)".into() } else { format!("step({step})") };
        edits(project, n, |it| replacement(text(it), text(it + 1)))
    }),
    row("edit: N edits within ranges", 2000, |project, n| {
        edits(project, n, |it| json!({"path": format!("a.py:{}", 3 * it + 2), "old": "old", "new": "new"}))
    }),
    row("edit: N edits within symbols", 2000, |project, n| {
        edits(project, n, |it| json!({"path": format!("a.py#f{it}"), "old": "old", "new": "new"}))
    }),
    row("edit: N edits of one long line", 2000, |project, n| {
        let call = edits(project, n, exact);
        project.write("a.py", lines(n, |it| format!("value{it} = old({it}); ")));
        call
    }),
    row("fs.edit: N ranges replaced", 2000, |project, n| {
        let item = |it| json!({"path": format!("a.py:{}", 3 * it + 2), "new": "    pass"});
        rpc("fs.edit", items(project, n, item), "modified")
    }),
    row("edit: one `old` in N places", 50_000, |project, n| {
        project.write("a.log", log_lines(n).replace('\n', "\r\n"));
        tool("edit", json!({"path": "a.log", "old": "ms=3\n", "new": "ms=4\n\n", "all": true}), " edited")
    }),
    row("edit: an `old` of N lines that nearly matches", 2000, |project, n| {
        project.write("a.txt", ("    x = 1;\n".repeat(n - 1) + "    y = 2;\n").repeat(100));
        tool("edit", json!({"path": "a.txt", "old": "x = 1;\n".repeat(n), "new": ""}), "closest")
    }),
    row("edit: N numbered hunks", 2000, |project, n| hunks(project, n, |it| format!("@@ -{0} +{0} @@", 3 * it + 2), "    ")),
    row("edit: N misnumbered hunks", 2000, |project, n| hunks(project, n, |it| format!("@@ -{0} +{0} @@", it * 7919 % n), "    ")),
    row("edit: N anchored hunks", 2000, |project, n| hunks(project, n, |it| format!("@@ def f{it}("), "    ")),
    row("edit: N hunks off by white space", 2000, |project, n| hunks(project, n, |_| "@@".into(), "\t")),
    row("edit: N headers for one file of 4,000 functions", 400, |project, n| {
        let header = |it| format!("{}@@", if it > 0 { "*** Update File: a.py\n" } else { "" });
        let call = hunks(project, n, header, "    ");
        functions(project, 4000);
        call
    }),
    row("edit: N files moved", 100, |project, n| {
        modules(project, n);
        let item = |it| json!({"path": format!("p{}/m{it}.py", it / 50), "to": format!("q/m{it}.py")});
        tool("edit", json!({"edits": Vec::from_iter((0..n).map(item))}), "moved from")
    }),
    row("edit: undoing N edits", 2000, |project, n| tool("edit", json!({"undo": true}), "undid").after(edits(project, n, exact))),
    row("run: N lines of output", 500_000, |_, n| run(format!("seq {n}"), "exit 0")),
    row("run: N errors", 20_000, |_, n| run(format!("seq -f 'a.c:%.0f:1: error: expected a name' {n}; exit 1"), "a.c:1:1")),
    row("run: one line of N bytes", 5_000_000, |_, n| run(format!("head -c {n} /dev/zero | tr '\\0' x"), "exit 0")),
    row("run: deleting N files", 1000, |project, n| { modules(project, n); run("rm -r p*".into(), "exit 0") }),
    row("edit: undoing a command that deleted N files", 500, |project, n| {
        modules(project, n);
        tool("edit", json!({"undo": true, "job": "1"}), "undid").after(run("rm -r p*".into(), ""))
    }),
];
