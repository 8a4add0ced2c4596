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
