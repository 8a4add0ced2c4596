//! One call that answers the next question too: `callees`, `callers`, and a failure's `body`.

use testkit::{Project, json};

use crate::project;
use crate::symbols::headers;

fn callees(project: &Project, target: &str) -> String {
    let arguments = json!({ "targets": target, "callees": true });
    project.rpc().tool("read", arguments).ok()
}

/// The names of the symbols that are shown in full, after the target.
fn shown(text: &str) -> Vec<&str> {
    let names = headers(text)
        .into_iter()
        .filter_map(|it| it.split_once(" #"));
    names.skip(1).map(|(_, name)| name).collect()
}

#[test]
fn callees_come_from_the_file_and_its_imports_and_a_guess_gives_only_its_place() {
    let main = "\
from util import clean
import paths

LIMIT = 3

def unused(): pass

class Job:
    def run(self, queue):
        '''unused()'''
        self.check(LIMIT)  # unused()
        queue.push(clean(paths.join('unused()')), stranger())

    def check(self, limit): pass

class Queue:
    def push(self, item): pass
    def check(self): pass
";
    let project = Project::with_files(&[
        ("main.py", main),
        (
            "util.py",
            "def clean(text):\n    return text.strip()\ndef join(): pass\n",
        ),
        ("paths.py", "def join(path): pass\n"),
        ("other.py", "def clean(): pass\ndef stranger(): pass\n"),
    ]);
    let text = callees(&project, "#Job.run");
    assert_eq!(
        headers(&text)[1..],
        [
            "main.py:14-14 #Job.check",
            "main.py:4-4 #LIMIT",
            "util.py:1-2 #clean",
            "paths.py:1-1 #join",
            "perhaps used"
        ]
    );
    assert!(
        text.ends_with("main.py:17-17 #Queue.push\n[callees are matched by name, not by type]")
    );
    project.write("util.py", "\n\ndef clean(text): pass\n");
    assert!(callees(&project, "main.py:12").contains("==> util.py:3-3 #clean\n"));
}

#[test]
fn callees_are_found_in_every_language() {
    let project = Project::with_files(&[
        ("Cargo.toml", "[package]\nname = 'a'\n"),
        (
            "src/lib.rs",
            "mod b;\nfn rust() { Vec::new(); b::far(); b::B::make(); near!(); }\nmacro_rules! near { () => {} }\n",
        ),
        (
            "src/b.rs",
            "pub fn far() {}\npub struct B;\nimpl B {\n    fn make() {}\n    fn new() {}\n}\n",
        ),
        (
            "a.c",
            "static int near(void) { return 0; }\nint c(struct o *o)\n{\n\tif (near())\n\t\treturn far(o->other());\n}\n",
        ),
        ("b.c", "int far(int a)\n{\n}\nint other(void)\n{\n}\n"),
        (
            "a.ts",
            "import { far } from './b';\nfunction script() { far(); }\n",
        ),
        ("b.ts", "export const far = () => 1;\n"),
        ("a.go", "package a\nfunc golang() { far() }\n"),
        ("b.go", "package a\nfunc far() {}\n"),
        (
            "A.java",
            "class A {\n  void java() { near(); }\n  void near() {}\n}\n",
        ),
    ]);
    for (target, expected) in [
        ("#rust", &["far", "B.make", "near", "B"][..]),
        ("#c", &["near", "far"]),
        ("#script", &["far"]),
        ("#golang", &["far"]),
        ("#java", &["A.near"]),
    ] {
        let text = callees(&project, target);
        assert_eq!(shown(&text), expected, "{text}");
        assert!(!text.contains("perhaps"), "{text}");
    }
    assert!(callees(&project, "Cargo.toml").contains("; no symbols for Cargo.toml"));
}

#[test]
fn an_imported_name_means_only_what_its_import_leads_to() {
    let project = Project::with_files(&[
        (
            "a.py",
            "from util import other\nfrom json import load\nfrom pkg import deep\ndef py():\n    load(deep(), unnamed())\n",
        ),
        ("util.py", "def load(): pass\ndef unnamed(): pass\n"),
        ("pkg/__init__.py", "from .inner import deep\n"),
        ("pkg/inner.py", "def deep(): pass\n"),
        ("a.c", "void c(void)\n{\n\tclose(3);\n}\n"),
        ("b.c", "static int close(int a)\n{\n}\n"),
        (
            "a.tsx",
            "import {\n  pick,\n  Btn,\n} from './b';\nimport { load } from 'x';\nfunction tsx() { load(); return <Btn a={pick<number>(1)} />; }\n",
        ),
        (
            "b.tsx",
            "export function pick() {}\nexport function Btn() {}\nexport function load() {}\n",
        ),
    ]);
    let python = callees(&project, "#py");
    assert_eq!(shown(&python), ["deep"]);
    assert!(
        python.contains("==> perhaps used\nutil.py:2-2 #unnamed\n["),
        "{python}"
    );
    assert_eq!(shown(&callees(&project, "#c")), [""; 0]);
    assert_eq!(shown(&callees(&project, "#tsx")), ["Btn", "pick"]);
    assert!(callees(&project, ".").ends_with("[callees need a file, a range or a symbol]"));
}

#[test]
fn callees_that_do_not_fit_are_listed_and_then_counted() {
    let project = Project::new();
    let calls: String = (0..400).map(|n| format!("    helper_{n}()\n")).collect();
    let helpers: String = (0..400)
        .map(|n| format!("def helper_{n}():\n    pass\n"))
        .collect();
    project.write("a.py", format!("def main():\n{calls}{helpers}"));
    let text = callees(&project, "#main");
    let listed = text.lines().filter(|it| it.starts_with("a.py:")).count();
    let counted = format!("\n[{} more; ", 400 - shown(&text).len() - listed);
    assert!(listed > 0 && text.contains(&counted), "{text}");
    assert!(text.contains("    helper_399()\n"), "the target was cut");
}

#[test]
fn calls_in_c_past_the_number_looked_up_are_named() {
    let project = Project::new();
    let calls: String = (10..60).map(|n| format!("\tf{n}();\n")).collect();
    project.write("a.c", format!("void many(void)\n{{\n{calls}}}\n"));
    assert!(callees(&project, "#many").ends_with("; left out: #f58, #f59]"));
    (0..1000).for_each(|n| project.write(format!("notes/{n}"), "f10"));
    assert!(callees(&project, "#many").ends_with("; left out: #f10, #f58, #f59]"));
}

#[test]
fn callers_are_those_of_the_symbols_that_hold_the_hits() {
    let project = project();
    let mut rpc = project.rpc();
    project.write(
        "src/main.rs",
        "fn main() {\n    // skip()\n    Walker.skip();\n}\n",
    );
    let text = rpc
        .tool(
            "grep",
            json!({ "pattern": "^ +self.read_the", "callers": true }),
        )
        .ok();
    let expected = "1 hit in 1 file\n==> uses of src/walk.rs#Walker.skip\nsrc/main.rs\n#main\n3: Walker.skip();\n1 reference";
    assert!(text.contains(expected), "{text}");

    let outside = rpc
        .tool("grep", json!({ "pattern": "^use", "callers": true }))
        .ok();
    assert!(
        outside.contains("\ncallers were not looked for: "),
        "{outside}"
    );
    let counts = json!({ "pattern": "a", "callers": true, "mode": "count" });
    assert!(rpc.tool("grep", counts).err().contains("mode=lines"));
}

#[test]
fn every_cut_among_callers_names_the_call_that_goes_on() {
    let project = Project::new();
    let functions: String = (0..12)
        .map(|n| format!("def f{n}():\n    mark\n"))
        .collect();
    project.write("a.py", functions + &"f0()\n".repeat(900));
    let text = project
        .rpc()
        .tool("grep", json!({ "pattern": "mark", "callers": true }))
        .ok();
    assert!(
        text.contains("; code with op=refs, this target and skip="),
        "{text}"
    );
    assert!(
        text.ends_with(
            "of 12 symbols; code with op=refs gets those of a.py#f8, a.py#f9, a.py#f10, a.py#f11]"
        ),
        "{text}"
    );
}

#[test]
fn a_failure_brings_the_code_that_it_names_which_can_then_be_replaced() {
    let project = Project::with_files(&[
        (
            "app/main.py",
            "import sums\n\ndef main():\n    sums.total([])\n\nmain()\n",
        ),
        (
            "app/sums.py",
            "def total(items):\n    first = items[0]\n    return first\n\ndef other(): pass\n",
        ),
        (".env", "SECRET=1\n"),
        (".ignore", "built.c\n"),
        ("built.c", "int a;\n"),
    ]);
    let mut rpc = project.rpc();
    let mut run = |cmd: &str| {
        rpc.tool("run", json!({ "cmd": cmd, "cwd": "app", "body": true }))
            .ok()
    };
    let text = run("python3 -B main.py");
    assert_eq!(
        headers(&text),
        ["app/sums.py:1-3 of 5", "app/main.py:3-4 of 6"]
    );
    assert_eq!(
        headers(&run("echo 'sums.py:2:5: error'; false")),
        ["app/sums.py:1-3 of 5"]
    );
    for quiet in [
        "echo sums.py:2",
        "echo ../.env:1 built.c:1 /etc/ld.so.conf:1 sums.py:99; false",
    ] {
        assert_eq!(headers(&run(quiet)), [""; 0], "{quiet}");
    }
    let many = json!({ "cmd": "seq -f many.txt:%g 1 50 500; false", "body": true });
    project.write("many.txt", "line\n".repeat(500));
    assert_eq!(headers(&rpc.tool("run", many).ok()).len(), 4);
    project.write("app/my test.py", "import sums, unittest\nclass T(unittest.TestCase):\n    def test(self):\n        sums.total([])\n");
    let long = json!({ "cmd": "seq 9000; cd app; python3 -B -m unittest 'my test'", "body": true });
    let text = rpc.tool("run", long).ok();
    assert!(
        text.contains("\n  File \"app/sums.py\", line 2, in total\n    first = items[0]\n"),
        "{text}"
    );
    assert_eq!(
        headers(&text),
        ["app/sums.py:1-3 of 5", "app/my test.py:3-4 of 4"]
    );
    project.write("sums.py", "another = 1\nfile = 2\n");
    let moved = json!({ "cmd": "cd app; echo sums.py:2; false", "body": true });
    assert_eq!(rpc.tool("run", moved).ok(), "exit 1\nsums.py:2");
    let edit = json!({ "path": "app/sums.py#total", "new": "def total(items):\n    return 0\n" });
    rpc.tool("edit", json!({ "edits": [edit] })).ok();
}
