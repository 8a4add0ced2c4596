//! What a reply adds unasked, to save the next turn.

use testkit::{Project, json};

fn long_function(name: &str, lines: usize) -> String {
    let line = |n: usize| {
        format!(
            "    step_{n} = {n}\n{}",
            if n.is_multiple_of(9) { "\n" } else { "" }
        )
    };
    format!("def {name}():\n{}", String::from_iter((1..lines).map(line)))
}

#[test]
fn marks_give_true_numbers_and_can_be_pasted_into_an_edit() {
    for line_end in ["\n", "\r\n"] {
        let text = long_function("f", 90).replace('\n', line_end);
        let project = Project::with_files(&[("a.py", &text), ("a.txt", &text)]);
        let mut agent = project.agent("a");
        let reply = agent.tool("read", json!({"targets": "a.py"})).ok();
        let body = reply.split_once('\n').unwrap().1;
        let (mut number, mut known, mut lines) = (1, 1, text.lines());
        for line in body.lines() {
            if line.starts_with('[') {
                assert_eq!(line, format!("[line {number}]"));
                known = number;
            } else {
                assert_eq!(Some(line), lines.next());
                assert!(number - known < 16, "{reply}");
                number += 1;
            }
        }
        for plain in [
            json!({"targets": "a.py", "numbers": false}),
            json!({"targets": "a.txt"}),
        ] {
            assert!(agent.tool("read", plain).ok().ends_with(&text));
        }
        let new = body.replace("= 50", "= -50");
        agent
            .tool("edit", json!({"path": "a.py", "old": body, "new": new}))
            .ok();
        assert_eq!(project.read("a.py"), text.replace("= 50", "= -50"));
        agent
            .tool("edit", json!({"path": "a.py#f", "new": body}))
            .ok();
        assert_eq!(project.read("a.py"), text);
    }
}

#[test]
fn text_that_only_looks_like_a_mark_is_kept() {
    let project = Project::with_files(&[("a.py", "A = '''\n[line 7]\n'''\nB = 1\n")]);
    let mut agent = project.agent("a");
    agent
        .tool(
            "edit",
            json!({"path": "a.py", "old": "[line 7]\n'''", "new": "[line 7]\n[line 8]\nend'''"}),
        )
        .ok();
    assert_eq!(
        project.read("a.py"),
        "A = '''\n[line 7]\n[line 8]\nend'''\nB = 1\n"
    );
}

#[test]
fn a_symbol_comes_with_what_it_uses_and_who_uses_it() {
    let project = Project::with_files(&[
        (
            "tax.py",
            "def rate(region,\n         year):\n    return 2\n",
        ),
        (
            "cart.py",
            "from tax import rate\n\nclass Cart:\n    def total(self):\n        return rate('a', 1)\n",
        ),
        (
            "shop.py",
            "from cart import (\n    Cart,\n)\n\ndef pay():\n    return Cart().total()\n",
        ),
        (
            "other.py",
            "class Bill:\n    def total(self):\n        return 1\n\ndef show():\n    return Bill().total()\n",
        ),
    ]);
    let mut agent = project.agent("a");
    let reply = agent.tool("read", json!({"targets": "cart.py#total"})).ok();
    let expected = [
        "tax.py:1-3 def rate(region, year):",
        "#pay\n6: return Cart().total()",
        "others share",
        "1 file not read",
    ];
    assert!(
        expected.iter().all(|it| reply.contains(it)) && !reply.contains("Bill"),
        "{reply}"
    );
    let reply = agent.tool("read", json!({"targets": "#Cart"})).ok();
    assert!(
        reply.ends_with("shop.py\n#pay\n6: return Cart().total()\n"),
        "{reply}"
    );
    for alone in [
        json!({"targets": "#Cart", "callees": false}),
        json!({"targets": "#Cart", "max": 60}),
    ] {
        assert!(!agent.tool("read", alone).ok().contains("shop.py"));
    }
}

#[test]
fn few_hits_come_with_their_symbols_and_many_with_the_definition() {
    let project = Project::with_files(&[
        ("a.py", "def wanted():\n    secret = 1\n    return secret\n"),
        ("b.py", &long_function("long", 3000)),
    ]);
    let mut agent = project.agent("a");
    let reply = agent
        .tool("grep", json!({"pattern": "secret = |step_1500 "}))
        .ok();
    let expected = [
        "==> a.py:1-3 #wanted\ndef wanted():\n    secret = 1\n    return secret\n",
        "def long():\n… 2-",
        "    step_1510 = 1510\n",
    ];
    assert!(
        expected.iter().all(|it| reply.contains(it)) && reply.len() < 3000,
        "{reply}"
    );
    // What was shown may be replaced without another read.
    agent
        .tool(
            "edit",
            json!({"path": "a.py#wanted", "new": "def wanted():\n    return 2"}),
        )
        .ok();
    (0..30).for_each(|n| {
        project.write(
            format!("u{n}.py"),
            "def user():\n    wanted()\n    return 3\n",
        )
    });
    let reply = agent.tool("grep", json!({"pattern": "wanted"})).ok();
    assert!(
        reply.contains("return 2") && !reply.contains("return 3"),
        "{reply}"
    );
    for mut arguments in [
        json!({"body": false}),
        json!({"mode": "files"}),
        json!({"max": 40}),
    ] {
        arguments["pattern"] = "def long".into();
        assert!(!agent.tool("grep", arguments).ok().contains("step_"));
    }
}

#[test]
fn a_glob_gives_its_text_if_all_of_it_fits() {
    let project = Project::with_files(&[
        ("conf/a.ini", "a = 1\n"),
        ("conf/b.ini", "b = 2\n"),
        ("conf/c.log", &"c\n".repeat(20_000)),
    ]);
    let mut agent = project.agent("a");
    let mut read = |arguments| agent.tool("read", arguments).ok();
    assert_eq!(
        read(json!({"targets": "conf/*.ini"})),
        "==> conf/*.ini (2 paths)\n==> conf/a.ini:1-1\na = 1\n==> conf/b.ini:1-1\nb = 2\n"
    );
    assert_eq!(
        read(json!({"targets": "conf/*.ini", "fold": true})),
        "==> conf/*.ini (2 paths)\nconf/a.ini\nconf/b.ini\n"
    );
    assert_eq!(
        read(json!({"targets": "conf/*"})),
        "==> conf/* (3 paths)\nconf/a.ini\nconf/b.ini\nconf/c.log\n"
    );
}

#[test]
fn named_files_get_the_budget_before_maps() {
    let text = "0123456789\n".repeat(250);
    let project = Project::with_files(&[("a.txt", &text)]);
    (0..300).for_each(|n| project.write(format!("src/file_number_{n}.txt"), ""));
    let reply = project
        .agent("a")
        .tool("read", json!({"targets": ["src/", "a.txt"], "max": 1000}))
        .ok();
    assert!(
        reply.ends_with(&text) && reply.starts_with("==> src/") && reply.len() <= 3600,
        "{reply}"
    );
}

#[test]
fn an_edit_shows_its_lines_among_their_neighbours() {
    let text = String::from_iter((1..=40).map(|n| format!("line {n}\n")));
    let project = Project::with_files(&[("a.txt", &text)]);
    let long = String::from_iter((1..=30).map(|n| format!("new {n}\n")));
    let edits = json!([{"path": "a.txt", "old": "line 5\n", "new": "five\n"}, {"path": "a.txt:30", "insert": "after", "new": long}]);
    assert_eq!(
        project
            .agent("a")
            .tool("edit", json!({"edits": edits}))
            .ok(),
        "a.txt:5, a.txt:31-60 edited, +30 lines\n\
         ==> a.txt:3-7 of 70\nline 3\nline 4\nfive\nline 6\nline 7\n\
         ==> a.txt:29-62 of 70\nline 29\nline 30\nnew 1\nnew 2\n… 33-58\nnew 29\nnew 30\nline 31\nline 32\n"
    );
}

#[test]
fn a_search_that_is_cut_names_the_next_files_but_no_lockfile() {
    let many = "total = total + 1 # and a comment that takes some space\n".repeat(400);
    let project = Project::with_files(&[
        ("a.py", &many),
        ("b.py", "print(total)\n"),
        ("Cargo.lock", "total\n"),
        ("tests/test_b.py", "print(total)\nprint(total)\n"),
    ]);
    let mut agent = project.agent("a");
    let reply = agent.tool("grep", json!({"pattern": "total"})).ok();
    let next = reply.lines().nth_back(1);
    assert_eq!(next, Some("next: b.py (1), tests/test_b.py (2)"), "{reply}");
    let reply = agent.tool("grep", json!({"pattern": "total", "max": 200}));
    assert!(!reply.ok().contains("b.py"));
}

#[test]
fn a_guessed_path_is_answered_with_the_files_that_have_its_words() {
    let project = Project::with_files(&[
        ("src/de/mod.rs", ""),
        ("src/decode.rs", ""),
        ("tests/test_accounts.py", ""),
        ("tests/test_parameter_count.py", ""),
    ]);
    for (guess, nearest) in [
        ("tests/test_count.py", "tests/test_parameter_count.py"),
        ("src/de.rs", "src/de/mod.rs"),
    ] {
        let reply = project.agent("a").tool("read", json!({"targets": guess}));
        let reply = reply.err();
        assert!(reply.ends_with(&format!("Nearest: {nearest}")), "{reply}");
    }
}

#[test]
fn a_range_may_span_blank_lines_that_were_not_shown_but_no_others() {
    let project = Project::with_files(&[("a.txt", "a\n\n\nb\nc\nd\n")]);
    let mut agent = project.agent("a");
    let targets = ["a.txt:1", "a.txt:4", "a.txt:6"];
    for target in targets {
        agent.tool("read", json!({"targets": target})).ok();
    }
    let mut replace = |path: &str| agent.tool("edit", json!({"path": path, "new": "x\n"}));
    for unseen in ["a.txt:4-6", "a.txt:1-3", "a.txt:2"] {
        assert!(replace(unseen).err().contains("not been shown"), "{unseen}");
    }
    replace("a.txt:1-4").ok();
    assert_eq!(project.read("a.txt"), "x\nc\nd\n");
}

#[test]
fn a_large_project_lists_no_uses_unasked_until_it_is_indexed() {
    let project = Project::with_files(&[("a.py", "def f():\n    pass\n"), ("b.py", "f()\n")]);
    (0..5000).for_each(|it| project.write(format!("data/{it}.txt"), format!("{it}\n")));
    let mut agent = project.agent("a");
    let early = agent.tool("read", json!({"targets": ["a.py#f"]})).ok();
    // The index may be ready by then, but no reply leaves the uses out without saying so.
    assert_ne!(
        early.contains("until the index is ready"),
        early.contains("==> uses of f"),
        "{early}"
    );
    project.indexed();
    assert!(
        agent
            .tool("read", json!({"targets": ["a.py#f"]}))
            .ok()
            .contains("==> uses of f")
    );
}
