//! Language servers through the real daemon. Each server's answers are tested in the lsp crate.

mod definitions;
mod environments;
mod importers;
mod moves;
mod published;
mod renames;
mod renames_by_name;
mod renames_by_shape;
mod stale;

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use testkit::{Project, Rpc, Value, json, wait_until};

const SHAPES: &str = "class Box:\n    def size(self) -> int:\n        return 1\n\nclass Bag:\n    def size(self) -> int:\n        return 2\n";
const MAIN: &str = "from shapes import Bag, Box\n\ndef boxes():\n    return Box().size()\n\ndef bags():\n    return Bag().size()\n";
/// Long enough for a loaded machine.
const LONG_WAITS: &str =
    "[lsp]\nwait = 120\nloading_wait = 120\nedit_wait = 120\nrename_wait = 600\n";

fn trusted(files: &[(&str, &str)], config: &str) -> Project {
    let project = Project::with_files(files);
    project.configure(config);
    project.cli(&["trust", "--yes"]).ok();
    project
}

fn code(agent: &mut Rpc, op: &str, target: &str) -> String {
    agent.tool("code", json!({"op": op, "target": target})).ok()
}

fn edit(agent: &mut Rpc, edits: Value) -> testkit::ToolText {
    agent.tool("edit", json!({"edits": edits}))
}

#[track_caller]
fn assert_has(reply: &str, parts: &[&str]) {
    for part in parts {
        assert!(reply.contains(part), "{part:?} is not in:\n{reply}");
    }
}

fn status(agent: &mut Rpc, name: &str) -> Value {
    let servers = agent.call("daemon.status", json!({}))["language_servers"].take();
    servers
        .as_array()
        .unwrap()
        .iter()
        .find(|server| server["name"] == name)
        .unwrap()
        .clone()
}

/// The processes that run in this test's own root and have `word` in their command line.
fn processes(project: &Project, word: &str) -> Vec<u32> {
    if cfg!(target_os = "macos") {
        let script = r#"for pid in $(/usr/sbin/lsof -t -a -d cwd -- "$0"); do
            if [ $pid != $$ ] && ps -ww -o args= -p $pid | grep -qF -- "$1"; then echo $pid; fi
        done"#;
        let mut shell = project.command("sh");
        shell.current_dir("/").args(["-c", script]);
        let pids = testkit::Output::of(shell.arg(&project.root).arg(word), b"").stdout;
        return pids.lines().map(|pid| pid.parse().unwrap()).collect();
    }
    let ours = |pid: &u32| {
        let in_root =
            fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd == project.root);
        in_root
            && fs::read(format!("/proc/{pid}/cmdline"))
                .is_ok_and(|line| String::from_utf8_lossy(&line).contains(word))
    };
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter(ours)
        .collect()
}

#[test]
fn references_go_through_an_imports_alias() {
    let files = [
        ("db.py", "def connect(): ...\n"),
        ("api.py", "from db import connect as dial\ndial()\n"),
        (
            "main.py",
            "from api import dial\nfrom db import connect\ndial()\nwith connect as it:\n    it\n",
        ),
    ];
    let project = trusted(&files, LONG_WAITS);
    let found = project
        .agent("a")
        .call("code.references", json!({"target": "db.py#connect"}));
    let places = found["references"].as_array().unwrap().iter();
    let places =
        Vec::from_iter(places.map(|it| format!("{}:{}", it["path"].as_str().unwrap(), it["line"])));
    assert_eq!(
        places.join(" "),
        "api.py:1 api.py:2 main.py:1 main.py:2 main.py:3 main.py:4"
    );
}

#[test]
fn nothing_starts_without_trust_and_the_reply_says_so() {
    let project = Project::with_files(&[
        ("shapes.py", SHAPES),
        ("main.py", MAIN),
        ("bad.py", "def f(:\n"),
        ("a.pl", "1\n"),
    ]);
    let mut agent = project.agent("a");
    let found = agent.call("code.references", json!({"target": "shapes.py#Box.size"}));
    assert_eq!(
        (
            &found["precise"],
            found["references"].as_array().unwrap().len()
        ),
        (&json!(false), 2)
    );
    assert!(code(&mut agent, "refs", "shapes.py#Box.size").contains("mcp-cli trust"));

    let reply = code(&mut agent, "diagnostics", "main.py");
    assert!(
        reply.starts_with("0 syntax errors in main.py; types were not checked")
            && reply.contains("mcp-cli trust"),
        "{reply}"
    );
    assert!(code(&mut agent, "diagnostics", "a.pl").contains("no language server"));
    let bad = agent.call("code.diagnostics", json!({"path": "bad.py"}));
    assert_eq!(
        [
            &bad["diagnostics"][0]["source"],
            &bad["diagnostics"][0]["line"],
            &bad["precise"]
        ],
        [&json!("tree-sitter"), &json!(1), &json!(false)]
    );
    assert_eq!(
        agent.fail("code.diagnostics", json!({})).kind,
        "not_a_repository"
    );
    assert!(
        processes(&project, "pyright").is_empty()
            && status(&mut agent, "pyright")["state"] == "untrusted"
    );
}

#[test]
fn one_warm_pyright_serves_every_agent() {
    let project = trusted(&[("shapes.py", SHAPES), ("main.py", MAIN)], LONG_WAITS);
    project.commit("first");
    let (mut first, mut second) = (project.agent("a"), project.agent("b"));
    let cold = first
        .tool(
            "edit",
            json!({"edits": [{"path": "main.py", "old": "def bags", "new": "def sacks"}]}),
        )
        .ok();
    assert!(
        cold.starts_with("main.py:6 edited\n") && !cold.contains("pyright"),
        "an edit starts no server: {cold}"
    );

    let exact = "main.py\n#boxes\n4: return Box().size()\n1 reference to size in 1 file (exact, from pyright)";
    assert_eq!(code(&mut first, "refs", "shapes.py#Box.size"), exact);
    let started = processes(&project, "pyright");
    assert_eq!(
        second.call("code.references", json!({"target": "shapes.py#Bag.size"}))["precise"],
        true
    );
    assert_eq!(processes(&project, "pyright"), started);

    project.write("main.py", format!("{MAIN}wrong: int = 'é😀' + 1\n"));
    let found = second.call("code.diagnostics", json!({}))["diagnostics"].take();
    assert_eq!(
        [&found[0]["path"], &found[0]["line"], &found[0]["severity"]],
        [&json!("main.py"), &json!(8), &json!("error")]
    );

    let reply = second
        .tool(
            "edit",
            json!({"edits": [{"path": "main.py", "old": "Box().size()", "new": "Box().weight()"}]}),
        )
        .ok();
    let errors: Vec<_> = reply
        .lines()
        .skip_while(|it| !it.contains("new errors"))
        .skip(1)
        .collect();
    assert!(
        errors.len() == 1 && errors[0].starts_with("main.py:4") && errors[0].contains("weight"),
        "{reply}"
    );
    assert!(
        second
            .tool("edit", json!({"undo": true}))
            .ok()
            .ends_with("pyright: no new errors in the edited files")
    );
    project.write("main.py", MAIN);
    assert_eq!(
        code(&mut first, "diagnostics", "main.py"),
        "0 errors in main.py (pyright)"
    );

    assert!(
        status(&mut first, "pyright")["memory_bytes"]
            .as_u64()
            .unwrap()
            > 0
    );
    for command in ["status", "doctor"] {
        let shown = project.cli(&[command]).stdout;
        assert!(
            shown
                .lines()
                .any(|line| line.contains("pyright") && line.contains("MB")),
            "{shown}"
        );
    }
    project.kill_daemon();
    wait_until("the server has ended", || {
        processes(&project, "pyright").is_empty()
    });
}

#[test]
fn a_killed_or_hung_clangd_costs_one_message_and_leaves_nothing_in_the_project() {
    let project = trusted(&[("a.c", "int f(void) { return missing; }\n")], LONG_WAITS);
    project.write(
        "compile_commands.json",
        json!([{"directory": project.root, "file": "a.c", "command": "cc -c a.c"}]).to_string(),
    );
    let mut agent = project.agent("a");
    let finds_it = |agent: &mut Rpc| {
        assert!(code(agent, "diagnostics", "a.c").starts_with("a.c:1 error: Use of undeclared"))
    };
    finds_it(&mut agent);
    assert!(code(&mut agent, "refs", "a.c#f").contains("exact, from clangd"));
    assert_eq!(project.root.read_dir().unwrap().count(), 2);

    let server = processes(&project, "clangd")[0];
    kill_process(Pid::from_raw(server as i32).unwrap(), Signal::STOP).unwrap();
    project.configure("[lsp]\nwait = 0.3\nhang_timeout = 600\n");
    project.write("a.c", "int f(void) { return missing + 1; }\n");
    let reply = code(&mut agent, "diagnostics", "a.c");
    assert!(
        reply.starts_with("not ready") && reply.contains("clangd is not answering"),
        "{reply}"
    );
    // Were it waited for again, these would outlast the test.
    project.configure("[lsp]\nwait = 600\nhang_timeout = 600\n");
    assert_eq!(
        agent.fail("code.diagnostics", json!({"path": "a.c"})).kind,
        "timeout"
    );
    assert!(code(&mut agent, "refs", "a.c#f").contains("clangd is not answering"));

    project.configure("[lsp]\nhang_timeout = 0\n");
    assert_eq!(status(&mut agent, "clangd")["state"], "failed");
    project.configure(LONG_WAITS);
    finds_it(&mut agent);
    wait_until("the hung server has ended", || !testkit::is_alive(server));

    testkit::kill(processes(&project, "clangd")[0]);
    wait_until("the daemon has noticed", || {
        status(&mut agent, "clangd")["state"] == "failed"
    });
    let mut reply = String::new();
    wait_until("the back-off is over", || {
        reply = code(&mut agent, "diagnostics", "a.c");
        !reply.contains("clangd ended (signal 9")
    });
    assert!(reply.starts_with("a.c:1 error"), "{reply}");
}

#[test]
fn a_configured_server_is_confined_and_is_not_restarted_in_a_loop() {
    let project = trusted(&[("a.toy", "")], "");
    let script = format!(
        "touch written {}/escaped 2>/dev/null; echo 'error: no licence' >&2; exit 3",
        project.scratch.display()
    );
    project.configure(&format!(
        "{LONG_WAITS}[lsp.servers.toy]\ncommand = ['sh', '-c', {script:?}]\nextensions = ['toy']\n"
    ));
    let mut agent = project.agent("a");
    assert!(
        code(&mut agent, "diagnostics", "a.toy")
            .ends_with("toy ended (exit 3: error: no licence); a call now restarts it")
    );
    assert!(code(&mut agent, "diagnostics", "a.toy").contains("; a call in "));
    assert!(!project.path("written").exists() && !project.scratch.join("escaped").exists());
    assert!(project.cli(&["doctor"]).stdout.contains("[WARN] toy"));

    project.configure("[lsp.servers.toy]\ncommand = ['no-such-server']\nextensions = ['toy']\n");
    assert!(code(&mut agent, "diagnostics", "a.toy").contains("toy is not on PATH"));
}

#[test]
fn an_idle_server_is_stopped() {
    let project = trusted(
        &[("a.c", "int f;\n")],
        &format!("{LONG_WAITS}idle_timeout = 0.5\n"),
    );
    let mut agent = project.agent("a");
    wait_until("clangd answers", || {
        code(&mut agent, "diagnostics", "a.c") == "0 errors in a.c (clangd)"
    });
    wait_until("it has ended", || processes(&project, "clangd").is_empty());
    assert_eq!(status(&mut agent, "clangd")["state"], "stopped");
}

#[test]
fn past_a_limit_the_reply_says_what_was_left_out() {
    let project = trusted(
        &[("huge.c", &"int a;\n".repeat(700_000))],
        &format!("{LONG_WAITS}servers.pyright.enabled = false"),
    );
    (0..201).for_each(|n| project.write(format!("many/{n}.py"), "1\n"));
    let mut agent = project.agent("a");
    let reply = code(&mut agent, "diagnostics", "many");
    assert!(reply.contains("left out 1 file"), "{reply}");
    assert!(code(&mut agent, "diagnostics", "huge.c").contains("not sent files over 4 MiB"));
}

#[test]
fn a_flood_of_changes_restarts_the_server_and_many_files_need_an_index() {
    let project = trusted(&[("a.c", "int f(void) { return 1; }\n")], LONG_WAITS);
    let mut agent = project.agent("a");
    assert!(code(&mut agent, "refs", "a.c#f").contains("exact"));
    let first = processes(&project, "clangd");
    (0..65).for_each(|n| project.write(format!("{n}.c"), "int f(void);\nint (*g)(void) = f;\n"));
    assert!(code(&mut agent, "refs", "a.c#f").contains("clangd needs compile_commands.json"));
    wait_until("the first server has ended", || {
        !testkit::is_alive(first[0])
    });
}

#[test]
fn diagnostics_of_a_symbol_or_a_range_leave_out_the_rest_of_the_file() {
    let source = "int f(void) {\n    return one;\n}\nint g(void) {\n    return two;\n}\nint h(void) { return 0; }\n";
    let project = trusted(&[("a.c", source)], LONG_WAITS);
    let mut agent = project.agent("a");
    for (target, shown) in [("a.c#g", "a.c#g"), ("#g", "a.c#g"), ("a.c:4-", "a.c:4-7")] {
        let reply = code(&mut agent, "diagnostics", target);
        let end = format!("1 error in {shown} (clangd)\n1 error elsewhere in a.c");
        assert!(
            reply.starts_with("a.c:5 error") && reply.ends_with(&end) && !reply.contains("a.c:2"),
            "{reply}"
        );
    }
    assert!(code(&mut agent, "diagnostics", "a.c#h").starts_with("0 errors in a.c#h"));
    assert_eq!(
        agent.call("code.diagnostics", json!({"path": "a.c#f"}))["total"],
        1
    );
    for target in ["a.c#absent", "a.c:9"] {
        agent
            .tool("code", json!({"op": "diagnostics", "target": target}))
            .err();
    }
}

/// `wait` would outlast the test, so only the shorter waits can end these calls.
#[test]
fn refs_and_edits_have_shorter_waits_of_their_own() {
    let project = trusted(
        &[
            ("a.c", "int f(void) { return 1; }\n"),
            ("a.py", "def f():\n    pass\n"),
        ],
        LONG_WAITS,
    );
    let mut agent = project.agent("a");
    assert!(code(&mut agent, "diagnostics", "a.c").starts_with("0 errors"));
    project.configure(
        "[lsp]\nwait = 9999\nhang_timeout = 9999\nloading_wait = 0.1\nedit_wait = 0.1\n\
         [lsp.servers.mute]\ncommand = ['sleep', '9999']\nextensions = ['py']\n",
    );
    let reply = code(&mut agent, "refs", "a.py#f");
    assert!(
        reply.contains("mute") && !reply.contains("exact, from"),
        "{reply}"
    );

    let server = processes(&project, "clangd")[0];
    kill_process(Pid::from_raw(server as i32).unwrap(), Signal::STOP).unwrap();
    let reply = agent
        .tool("edit", json!({"path": "a.c", "old": "1", "new": "2"}))
        .ok();
    assert!(
        reply.contains("clangd did not answer within 0.1 s"),
        "{reply}"
    );
}

#[test]
fn a_name_with_too_many_definitions_is_answered_from_syntax() {
    let project = trusted(&[], LONG_WAITS);
    let define = |n| project.write(format!("{n}.c"), "static int f(void) { return f(); }\n");
    (0..8).for_each(define);
    let mut agent = project.agent("a");
    assert!(code(&mut agent, "refs", "#f").contains("exact, from clangd"));
    define(8);
    assert!(code(&mut agent, "refs", "#f").contains("name one, as path#"));
}

/// Checks the references to `target`: each line that ends in `yes` is one, and each that ends in
/// `maybe` is unconfirmed. No other is listed.
fn check_references(server: &[&str], target: &str, files: &[(&str, &str)]) {
    if testkit::skip_unless_installed(server) {
        return;
    }
    let project = trusted(files, LONG_WAITS);
    let mut agent = project.agent("a");
    let mut result = Value::Null;
    wait_until("the server answers", || {
        result = agent.call("code.references", json!({"target": target}));
        !result["note"].as_str().unwrap().contains("ask again")
    });
    for (field, mark) in [("references", "yes"), ("unconfirmed", "maybe")] {
        let found = result[field].as_array().into_iter().flatten();
        let mut found = Vec::from_iter(found.map(|it| it["text"].as_str().unwrap()));
        let lines = files.iter().flat_map(|(_, text)| text.lines());
        let mut expected = Vec::from_iter(lines.filter(|it| it.ends_with(mark)));
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{field}: {result:#}");
    }
    let reply = code(&mut agent, "refs", target);
    assert!(
        reply.contains("==> unconfirmed") && !reply.contains("exact"),
        "{reply}"
    );
}

#[test]
fn pyright_leaves_untyped_receivers_unconfirmed() {
    let main = "from shapes import Bag, Box\nBox().size() # yes\nBag().size()\n\
        def f(thing, size):\n    thing.size() # maybe\n    return size, 'size' # size\n";
    let files = [
        ("shapes.py", SHAPES),
        ("main.py", main),
        ("fast.pyx", "box.size() # maybe\n"),
    ];
    check_references(&["pyright", "--version"], "shapes.py#Box.size", &files);
}

#[test]
fn clangd_leaves_inactive_branches_unconfirmed() {
    let main = "#include \"a.h\"\nint f(void) {\n  int n = size(); // yes\n#ifdef OTHER\n  n += size(); // maybe\n#endif\n  return n;\n}\n\
        int g(int size) {\n  return size;\n}\n#ifdef OTHER\nint h(void) { return size(); } // maybe\n#endif\n";
    let files = [
        ("a.h", "int size(void);\n"),
        ("a.c", "#include \"a.h\"\nint size(void) { return 1; }\n"),
        ("main.c", main),
    ];
    check_references(&["clangd", "--version"], "a.c#size", &files);
}

#[test]
fn tsserver_leaves_vue_files_and_unresolved_imports_unconfirmed() {
    let files = [
        ("tsconfig.json", "{}"),
        ("a.ts", "export function size() { return 1; }\n"),
        (
            "b.ts",
            "import { size } from './a'; // yes\nsize(); // yes\n({ size: 1 }).size;\n",
        ),
        (
            "c.ts",
            "import { size } from '@/a'; // maybe\nsize(); // maybe\n",
        ),
        ("d.ts", "export const f = (size: number) => ({ size });\n"),
        (
            "e.ts",
            "export const g = (thing: any) => thing.size(); // maybe\n",
        ),
        (
            "App.vue",
            "<script>\nimport { size } from './a' // maybe\n</script>\n",
        ),
    ];
    check_references(
        &["typescript-language-server", "--version"],
        "a.ts#size",
        &files,
    );
}

#[test]
fn rust_analyzer_leaves_inactive_code_unconfirmed() {
    let library = "pub struct A;\nimpl A { pub fn size(&self) -> u8 { 1 } }\npub struct B { pub size: u8 }\n\
        pub fn f() -> u8 { A.size() } // yes\npub fn g(b: B) -> u8 { b.size }\n#[cfg(windows)]\nmod windows;\n";
    let files = [
        (
            "Cargo.toml",
            "[package]\nname = \"a\"\nedition = \"2021\"\n",
        ),
        ("src/lib.rs", library),
        (
            "src/windows.rs",
            "fn h() -> u8 { crate::A.size() } // maybe\n",
        ),
    ];
    check_references(&["rust-analyzer", "--version"], "src/lib.rs#A.size", &files);
}

#[test]
fn gopls_leaves_files_outside_the_build_unconfirmed() {
    let library = "package a\ntype A struct{}\nfunc (A) Size() int { return 1 }\ntype B struct{ Size int }\n\
        var X = A{}.Size() // yes\nvar Y = B{}.Size\n";
    let files = [
        ("go.mod", "module a\n\ngo 1.20\n"),
        ("a.go", library),
        (
            "b.go",
            "//go:build special\n\npackage a\nvar Z = A{}.Size() // maybe\n",
        ),
    ];
    check_references(&["gopls", "version"], "a.go#A.Size", &files);
}

/// Works on each request for diagnostics, without a word, for as long as the file `busy` exists.
const BUSY_SERVER: &str = r#"
import json, os, sys
while line := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(line.split()[1])))
    if "id" not in message:
        continue
    while message["method"] == "textDocument/diagnostic" and os.path.exists("busy"):
        pass
    result = {"capabilities": {"diagnosticProvider": {}}, "kind": "full", "items": []}
    body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.flush()
"#;

#[test]
fn a_busy_server_is_left_to_work_but_a_stopped_one_is_restarted() {
    let server = "[lsp.servers.toy]\ncommand = ['python3', 'busy.py']\nextensions = ['toy']\n";
    let files = [("busy.py", BUSY_SERVER), ("a.toy", "")];
    let project = trusted(&files, &format!("{LONG_WAITS}{server}"));
    let configure = |times: &str| project.configure(&format!("{times}{server}"));
    let mut agent = project.agent("a");
    assert!(code(&mut agent, "diagnostics", "a.toy").starts_with("0 errors"));
    project.write("busy", "");
    configure("[lsp]\nwait = 0.3\nhang_timeout = 600\n");
    wait_until("it is at work", || {
        let reply = code(&mut agent, "diagnostics", "a.toy");
        assert!(reply.starts_with("not ready"), "{reply}");
        status(&mut agent, "toy")["state"] == "busy"
    });
    // It stays silent for longer than the timeout.
    configure("[lsp]\nhang_timeout = 2\n");
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(status(&mut agent, "toy")["state"], "busy");

    (processes(&project, "busy.py").into_iter()).for_each(testkit::suspend);
    wait_until("it is given up", || {
        status(&mut agent, "toy")["state"] == "failed"
    });
    fs::remove_file(project.path("busy")).unwrap();
    configure(LONG_WAITS);
    wait_until("it is restarted", || {
        code(&mut agent, "diagnostics", "a.toy").starts_with("0 errors")
    });
}

#[test]
fn a_newly_installed_package_is_seen() {
    if testkit::skip_unless_installed(&["pyright", "--version"]) {
        return;
    }
    let files = [
        (".ignore", ".venv\n"),
        (
            "pyrightconfig.json",
            r#"{"venvPath": ".", "venv": ".venv"}"#,
        ),
        ("main.py", "import fresh\n"),
    ];
    let (project, packages) = (
        trusted(&files, LONG_WAITS),
        ".venv/lib/python3.11/site-packages",
    );
    project.write(format!("{packages}/other.py"), "");
    let mut agent = project.agent("a");
    assert!(code(&mut agent, "diagnostics", "main.py").contains("fresh"));
    project.write(format!("{packages}/fresh/__init__.py"), "");
    let reply = code(&mut agent, "diagnostics", "main.py");
    assert!(!reply.contains("fresh"), "{reply}");
}

#[test]
fn a_read_only_callers_server_writes_nothing_in_the_project() {
    let server = "[lsp.servers.toy]\ncommand = ['touch', 'written']\nextensions = ['toy']\nwrites_project = true\n";
    let project = trusted(&[("a.toy", "")], &format!("{LONG_WAITS}{server}"));
    let arguments = json!({"op": "diagnostics", "target": "a.toy"});
    for read_only in [true, false] {
        let call =
            json!({"name": "code", "arguments": arguments, "context": {"read_only": read_only}});
        project.agent("a").call("mcp.call", call);
        assert_eq!(project.path("written").exists(), !read_only);
    }
}
