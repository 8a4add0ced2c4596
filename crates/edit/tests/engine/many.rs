//! Calls with many edits, and calls that meet others.

use std::cell::Cell;

use mcp_cli_edit::{EditContext, Error, Item, LineIndex, MAX_EDITS, Part};

use crate::{Project, replace, write};

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// Picks an edit of `text` that may be exact or off by white space, unique or not.
fn random_edit(random: &mut fastrand::Rng, text: &str, serial: usize) -> Item {
    let start = text.floor_char_boundary(random.usize(..text.len()));
    let end = text.ceil_char_boundary(start + random.usize(1..70));
    let mut old = text[start..end].replace('\r', "");
    if random.u8(..4) == 0 {
        old = old.replace("\n  ", "\n\t");
    }
    let cut = old.floor_char_boundary(random.usize(..=old.len()));
    let new = match random.u8(..5) {
        0 => format!("{}é{serial}{}", &old[..cut], &old[cut..]),
        1 => format!("{old}\n  added {serial}\n"),
        2 => old[cut..].to_owned(),
        3 => format!("è{serial} {old}"),
        _ => format!("{}{serial}", &old[..cut]),
    };
    Item::Replace {
        path: "one".into(),
        part: Part::Whole,
        all: old.len() > 4 && random.u8(..6) == 0,
        old,
        new,
    }
}

#[test]
fn many_edits_in_one_call_do_what_they_do_one_at_a_time() {
    for (seed, end) in [(1, "\n"), (2, "\r\n"), (3, " ")] {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = numbered(900, |n| {
            format!("  let é{} = {};{end}", n % 7, n * 37 % 800)
        });
        let project = Project::new(&[("one", &text)]);
        let (mut accepted, mut refused) = (Vec::new(), None);
        while accepted.len() < 160 {
            let item = random_edit(&mut random, &project.read("one"), accepted.len());
            match project.edit(std::slice::from_ref(&item)) {
                Ok(_) => accepted.push(item),
                Err(error @ Error::Ambiguous(_)) => refused = Some((accepted.len(), item, error)),
                Err(_) => {}
            }
        }
        let expected = project.read("one");
        project.write("one", &text);
        let (count, item, error) = refused.unwrap();
        let failing = [&accepted[..count], &[item]].concat();
        let in_batch = project.refused(|it| it.edit(&failing));
        assert_eq!(in_batch.cause().to_string(), error.to_string());
        project.edit(&accepted).unwrap();
        assert_eq!(project.read("one"), expected);
    }
}

#[test]
fn twenty_thousand_edits_apply_however_they_are_placed() {
    const COUNT: usize = 20_000;
    let before = numbered(COUNT, |n| format!("fn f{n}() {{\n    old({n});\n}}\n"));
    let after = before.replace("old", "new");
    let project = Project::new(&[]);
    let check = |call: &dyn Fn() -> mcp_cli_edit::Result<mcp_cli_edit::Outcome>| {
        project.write("a", &before);
        assert_eq!(call().unwrap().files[0].changed_lines.len(), COUNT);
        assert!(project.read("a") == after);
    };
    let items: [&dyn Fn(usize) -> Item; 3] = [
        &|n| replace("a", &format!("old({n})"), &format!("new({n})")),
        &|n| replace("a", &format!("\told({n}); "), &format!("\tnew({n});")),
        &|n| {
            write(
                "a",
                Part::Lines(3 * n + 2..=3 * n + 2),
                &format!("    new({n});"),
            )
        },
    ];
    for item in items {
        check(&|| project.edit(&Vec::from_iter((0..COUNT).map(item))));
    }
    let hunks: [&dyn Fn(usize) -> String; 4] = [
        &|n| {
            format!(
                "@@ -{},1 +1,1 @@\n-    old({n});\n+    new({n});\n",
                n * 7919 % COUNT
            )
        },
        &|n| format!("@@ fn f{n}() {{\n-    old({n});\n+    new({n});\n"),
        &|n| {
            format!(
                "@@ fn f{0}(\n-    old({0});\n+    new({0});\n",
                COUNT - 1 - n
            )
        },
        &|n| format!("@@\n-\told({n});\n+\tnew({n});\n"),
    ];
    for hunk in hunks {
        check(&|| project.patch(&format!("*** Update File: a\n{}", numbered(COUNT, hunk))));
    }
}

#[test]
fn too_many_hunks_or_places_are_refused_with_the_limit() {
    let project = Project::new(&[("a", &"x".repeat(1_000_001))]);
    let patch = format!("*** Update File: a\n{}", "@@\n+y\n".repeat(MAX_EDITS + 1));
    let error = project.refused(|it| it.patch(&patch)).to_string();
    assert!(error.contains("may have 100000 hunks"), "{error}");
    let patch = "*** Update File: a\n@@\n+y\n".repeat(4001);
    let error = project.refused(|it| it.patch(&patch)).to_string();
    assert!(error.contains("may have 4000 file headers"), "{error}");
    let item = Item::Replace {
        path: "a".into(),
        part: Part::Whole,
        old: "x".into(),
        new: "y".into(),
        all: true,
    };
    let error = project.refused(|it| it.edit(&[item])).to_string();
    assert!(error.contains("over 1000000 times"), "{error}");
}

#[test]
fn a_long_text_that_nearly_matches_everywhere_gets_its_closest_lines() {
    let block = "  x = 1;\n".repeat(19_999) + "  y = 2;\n";
    let project = Project::new(&[("a", &block.repeat(10))]);
    let old = "x = 1;\n".repeat(20_000);
    let patch = format!("*** Update File: a\n@@\n{}", "-x = 1;\n".repeat(20_000));
    let by_item = project.refused(|it| it.edit(&[replace("a", &old, "")]));
    for error in [by_item, project.refused(|it| it.patch(&patch))] {
        let error = error.to_string();
        assert!(error.contains("first differs at line 20000"), "{error}");
    }
}

#[test]
fn a_call_that_is_being_planned_blocks_no_other_and_is_planned_again() {
    let project = Project::new(&[("a", "one\ntwo\n")]);
    let plans = Cell::new(0);
    let context = EditContext {
        guard: Some(&|_, _, _, _, _| {
            if plans.replace(plans.get() + 1) == 0 {
                project.edit(&[replace("a", "two", "2")])?;
            }
            Ok(())
        }),
        ..project.context()
    };
    let item = write("a", Part::Lines(1..=1), "1");
    project.editor.edit(&context, &[item]).unwrap();
    assert_eq!((plans.get(), &*project.read("a")), (2, "1\n2\n"));
}

#[test]
fn a_cancelled_call_stops_and_writes_nothing() {
    let project = Project::new(&[("a", "one\ntwo\n")]);
    let asked = Cell::new(0);
    let context = EditContext {
        guard: Some(&|_, _, _, _, _| {
            asked.set(asked.get() + 1);
            project.cancel.cancel();
            Ok(())
        }),
        ..project.context()
    };
    let items = [1, 2].map(|line| write("a", Part::Lines(line..=line), "x"));
    let error = project.refused(|it| it.editor.edit(&context, &items));
    assert!(matches!(error, Error::Cancelled), "{error}");
    assert_eq!(asked.get(), 1);
}

#[test]
fn an_alignment_covers_both_texts_and_pairs_only_equal_lines() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text =
        || String::from_iter((0..random.u8(..8)).flat_map(|_| random.choice(['a', 'b', '\n'])));
    for _ in 0..5000 {
        let (old, new) = (text(), text());
        let (before, after) = (LineIndex::new(&old), LineIndex::new(&new));
        let mut covered = (0, 0);
        for (here, there, same) in before.align(&after) {
            covered = (covered.0 + here.len(), covered.1 + there.len());
            assert!(
                !same || before.bodies(here).eq(after.bodies(there)),
                "{old:?} {new:?}"
            );
        }
        assert_eq!(covered, (before.count(), after.count()), "{old:?} {new:?}");
    }
}
