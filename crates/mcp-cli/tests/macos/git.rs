//! A Mac's clone has a warm status, which agrees with git's.

use std::collections::BTreeSet;

use testkit::{Rpc, json};

use crate::Mac;

fn clone(files: &[(&str, &str)]) -> Option<(Mac, Rpc)> {
    let mac = Mac::new(files)?;
    mac.sh("git init -q --template=; git config core.precomposeUnicode true; git config maintenance.auto false");
    assert_eq!(mac.sh("git config core.ignoreCase"), "true\n");
    mac.project.commit("first");
    let rpc = mac.project.agent("agent");
    let report = mac.project.cli(&["status"]).ok();
    assert!(report.contains("libgit2"), "{report}");
    Some((mac, rpc))
}

fn status(rpc: &mut Rpc) -> BTreeSet<String> {
    let reply = rpc.call("git.status", json!({}));
    let entries = reply["entries"].as_array().unwrap().iter();
    let text = |it: &testkit::Value| it.as_str().unwrap().to_owned();
    entries
        .map(|it| format!("{} {}", text(&it["xy"]), text(&it["path"])))
        .collect()
}

#[test]
fn the_status_is_gits_whatever_the_case_on_disk() {
    let Some((mac, mut rpc)) = clone(&[
        ("a.txt", "a\n"),
        ("lib/b.txt", "b\n"),
        ("lib/deep/c.txt", "c\n"),
        (".gitignore", "*.log\nbuild/\n"),
        (".gitattributes", "*.TXT text\n"),
    ]) else {
        return;
    };
    for step in [
        "echo x >NEW.LOG; mkdir BUILD; echo x >BUILD/out",
        "git add -f build/out; git commit -qm built; mv BUILD Build",
        "echo y >Build/out",
        "mv a.txt A.TXT",
        "echo changed >A.TXT",
        "echo a >A.TXT",
        "git rm -q --cached a.txt",
        "git reset -q",
        "mv lib LIB",
        "echo changed >LIB/deep/c.txt; echo new >LIB/new",
        "echo c >LIB/deep/c.txt; mv LIB/new LIB/NEW",
        "printf 'b\\r\\n' >LIB/b.txt; git add lib/b.txt 2>&1; touch LIB/b.txt",
        "rm A.TXT LIB/NEW",
        "mv LIB lib; rm -r lib/deep",
    ] {
        mac.sh(step);
        let gits = mac.sh("GIT_OPTIONAL_LOCKS=0 git status --porcelain -uall");
        let gits = BTreeSet::from_iter(gits.lines().map(str::to_owned));
        assert_eq!(status(&mut rpc), gits, "{step}");
    }
}

/// Linux's git composes no names, so these results are written by hand.
#[test]
fn decomposed_names_on_disk_are_the_indexs_composed_ones() {
    let (composed, decomposed) = ("\u{e9}t\u{e9}", "e\u{301}te\u{301}");
    let Some((mac, mut rpc)) = clone(&[(&format!("{composed}/{composed}"), "old\n")]) else {
        return;
    };
    let (modified, untracked) = (
        format!(" M {composed}/{composed}"),
        format!("?? {composed}2"),
    );
    for (step, expected) in [
        ("mv C/C C/D; mv C D", vec![]),
        ("echo changed >D/D", vec![modified.clone()]),
        ("echo new >D2", vec![modified.clone(), untracked]),
        ("rm D2", vec![modified]),
        ("echo old >D/D", vec![]),
    ] {
        mac.sh(&step.replace('C', composed).replace('D', decomposed));
        assert_eq!(Vec::from_iter(status(&mut rpc)), expected, "{step}");
    }
    let log = rpc.tool(
        "git",
        json!({"op": "log", "path": format!("{decomposed}/{decomposed}")}),
    );
    assert!(log.ok().contains("first"));
}
