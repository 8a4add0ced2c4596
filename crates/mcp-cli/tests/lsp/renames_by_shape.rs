//! Renames of members, where one type stands for another by its shape alone.

use testkit::{json, skip_unless_installed};

use crate::renames::{check, rename};
use crate::{LONG_WAITS, assert_has, edit, trusted};

const STRICT: (&str, &str) = ("tsconfig.json", r#"{"compilerOptions": {"strict": true}}"#);

fn lacks_typescript() -> bool {
    skip_unless_installed(&["typescript-language-server", "--version"])
}

#[test]
fn typescript_takes_along_the_members_that_must_match_and_no_others() {
    if lacks_typescript() {
        return;
    }
    let files = [
        STRICT,
        (
            "box.ts",
            "export interface Box { @: number }\nexport const weigh = (box: Box) => box.@;\n\
             export const count = (bag: { size: number }) => bag.size;\n",
        ),
        (
            "makers.ts",
            "export class Crate { @ = 1 }\nexport const loose = () => ({ @: 2 });\n\
             export const shown = new Crate().@ + new Blob().size;\n\
             export class Bag { size = 3 }\nexport const sack = () => ({ size: 4 });\n",
        ),
        // The types meet in a file that never has the name.
        (
            "main.ts",
            "import { count, weigh } from './box';\nimport { Bag, Crate, loose, sack } from './makers';\n\
             weigh(new Crate()); weigh(loose()); count(new Bag()); count(sack());\n\
             export const older: string = 1;\n",
        ),
        (
            "keys.ts",
            "import { Box } from './box';\nconst key = '@';\n\
             export const get = (box: Box) => box[key];\nexport const label = 'size';\n",
        ),
    ];
    let project = trusted(&[], LONG_WAITS);
    let reply = check(project, &files, "box.ts#Box.size", ["size", "weight"]);
    let followed = reply.lines().find(|it| it.starts_with("also renamed"));
    assert_has(
        followed.unwrap(),
        &["keys.ts:2", "makers.ts:1", "makers.ts:2"],
    );
    assert_has(&reply, &["no new errors"]);
}

#[test]
fn a_shorthand_key_that_must_match_keeps_its_variable() {
    if lacks_typescript() {
        return;
    }
    let text = "interface Box { size: number }\nconst size = 1;\nconst loose = { size };\n\
        export const box: Box = loose;\n";
    let project = trusted(&[STRICT, ("a.ts", text)], LONG_WAITS);
    rename(&mut project.agent("a"), "a.ts:1:size", "weight").ok();
    let expected = ["{ weight: number }\nconst size = 1;\nconst loose = { weight: size };"];
    assert_has(&project.read("a.ts"), &expected);
}

#[test]
fn a_name_that_a_library_needs_is_refused_unless_the_call_mends_that() {
    if lacks_typescript() {
        return;
    }
    let text = "interface Sized { length: number }\nexport const list: Sized = [1];\n";
    let project = trusted(&[STRICT, ("a.ts", text)], LONG_WAITS);
    let mut agent = project.agent("a");
    let refusal = rename(&mut agent, "a.ts#Sized.length", "count").err();
    assert_has(
        &refusal,
        &["would then report at a.ts:2", "Nothing was written"],
    );
    assert_eq!(project.read("a.ts"), text);

    let edits = json!([
        {"path": "a.ts#Sized.length", "rename": "count"},
        {"path": "a.ts", "old": "[1]", "new": "{ count: 1 }"},
    ]);
    assert_has(&edit(&mut agent, edits).ok(), &["no new errors"]);
}

#[test]
fn one_call_may_rename_both_of_two_members_that_must_match() {
    if lacks_typescript() {
        return;
    }
    let text =
        "interface A { size: 1 }\ninterface B { size: 1 }\nexport const f = (a: A): B => a;\n";
    let project = trusted(&[STRICT, ("a.ts", text)], LONG_WAITS);
    let edits = ["A", "B"]
        .map(|it| json!({"path": format!("a.ts#{it}.size"), "rename": it.to_lowercase()}));
    assert_has(
        &edit(&mut project.agent("a"), json!(edits)).err(),
        &["must match"],
    );
    let edits = ["A", "B"].map(|it| json!({"path": format!("a.ts#{it}.size"), "rename": "n"}));
    edit(&mut project.agent("a"), json!(edits)).ok();
    assert_eq!(project.read("a.ts"), text.replace("size", "n"));
}

#[test]
fn a_protocols_method_takes_along_the_classes_that_satisfy_it() {
    let files = [
        (
            "shapes.py",
            "from typing import Protocol\nclass Sized(Protocol):\n    def @(self) -> int: ...\n\
             def weigh(it: Sized):\n    return it.@()\n",
        ),
        (
            "main.py",
            "from shapes import weigh\nclass Box:\n    def @(self):\n        return 1\n\
             class Crate(Box):\n    def @(self):\n        return 2\n\
             class Bag:\n    def size(self):\n        return 3\n\
             weigh(Box()), Crate().@(), Bag().size()\n",
        ),
    ];
    let project = trusted(&[], LONG_WAITS);
    let reply = check(project, &files, "shapes.py#Sized.size", ["size", "weight"]);
    assert_has(&reply, &["also renamed, for the types to match: main.py:3"]);
}

#[test]
fn nothing_is_followed_that_would_break_the_program_unseen() {
    if lacks_typescript() {
        return;
    }
    let task = "from threading import Thread\nfrom typing import Protocol\n\
        class Task(Protocol):\n    def run(self) -> None: ...\n\
        class Worker(Thread):\n    def run(self): ...\ntask: Task = Worker()\n";
    let day = "export interface Sent { toJSON(): string }\n\
        class Day extends Date { toJSON() { return '' } }\nconst sent: Sent = new Day();\n";
    let job = "export interface Job { start(): number }\nclass Plain { start() { return 1 } }\n\
        class Odd extends Plain { fresh() { return 2 } }\nconst job: Job = new Plain();\nnew Odd().start();\n";
    let info =
        "import { stat } from 'legacy';\ninterface Info { bytes: 1 }\nconst it: Info = stat();\n";
    let files = [
        STRICT,
        ("task.py", task),
        ("day.ts", day),
        ("job.ts", job),
        ("info.ts", info),
        (
            "lib.d.ts",
            "declare module 'legacy' { export function stat(): { bytes: 1 } }\n",
        ),
    ];
    let project = trusted(&files, LONG_WAITS);
    let mut agent = project.agent("a");
    for (target, reason) in [
        (
            "task.py#Task.run",
            "task.py:6 overrides a member of a dependency",
        ),
        (
            "task.py#Worker.run",
            "task.py:6 overrides a member of a dependency",
        ),
        (
            "day.ts#Sent.toJSON",
            "day.ts:2 overrides a member of a dependency",
        ),
        ("job.ts#Job.start", "would collide"),
        ("info.ts#Info.bytes", "would then report at info.ts:3"),
    ] {
        assert_has(&rename(&mut agent, target, "fresh").err(), &[reason]);
    }
}

#[test]
fn an_older_error_stops_no_rename_and_other_edits_keep_types_apart() {
    if lacks_typescript() {
        return;
    }
    let text = "class Cart { total = 1 }\nnew Cart().totals;\ninterface Box { size: 1 }\n\
        interface Wire { size: 1 }\nexport const read = (it: Wire): Box => it;\n";
    let project = trusted(&[STRICT, ("a.ts", text)], LONG_WAITS);
    let mut agent = project.agent("a");
    rename(&mut agent, "a.ts#Cart.total", "amount").ok();
    let edits = json!([
        {"path": "a.ts#Box.size", "rename": "weight"},
        {"path": "a.ts", "old": "=> it", "new": "=> ({ weight: it.size })"},
    ]);
    edit(&mut agent, edits).ok();
    assert_has(
        &project.read("a.ts"),
        &["Box { weight: 1 }", "Wire { size: 1 }"],
    );
}

#[test]
fn a_key_that_may_stand_for_an_optional_member_is_listed() {
    if lacks_typescript() {
        return;
    }
    let text = "interface Options { url: 1; tries?: number }\nconst loose = { url: 1 as const, tries: 3 };\n\
        export const options: Options = loose;\ninterface Other { tries: 1 }\n";
    let project = trusted(&[STRICT, ("a.ts", text)], LONG_WAITS);
    let reply = rename(&mut project.agent("a"), "a.ts#Options.tries", "attempts").ok();
    assert!(
        reply.contains("may mean it:\na.ts:2 ") && !reply.contains("a.ts:4"),
        "{reply}"
    );
}

#[test]
fn an_object_literals_method_takes_along_the_types_that_it_must_match() {
    if lacks_typescript() {
        return;
    }
    let text = "interface Tag { @(): 1 }\nconst own: { @(): 1 } = {\n  @() { return 1 },\n};\n\
        export const tag: Tag = own;\n";
    let files = [STRICT, ("a.ts", text)];
    check(
        trusted(&[], LONG_WAITS),
        &files,
        "a.ts:3:make",
        ["make", "build"],
    );
}
