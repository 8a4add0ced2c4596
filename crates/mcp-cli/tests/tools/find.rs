//! The `find` tool, and `search.find`.

use testkit::{Project, Rpc, Value, json};

const POOL: &str = r#"import socket


class Pool:
    """Keeps connections for reuse."""

    def acquire(self, host):
        if len(self.busy) >= self.limit:
            raise Exhausted("all of the sockets are in use")
        return self.idle.pop()

    def evictIdle(self, now):
        self.idle = [it for it in self.idle if it.keep_alive > now]
"#;

fn project() -> Project {
    Project::with_files(&[
        ("net/pool.py", POOL),
        (
            "net/retry.go",
            "package net\n\n// Doubles the delay.\nfunc backoff(n int) int {\n\treturn 2 * n\n}\n",
        ),
        (
            "ui/widget.xyz",
            "procedure paint\n  draw the scrollbar thumb\nend\n",
        ),
        (
            "ui/usage.py",
            "def show():\n    print('use all sockets of the pool: are they in?')\n",
        ),
        (
            "tests/test_pool.py",
            "def test_evicting():\n    pool.evictIdle(5)\n    assert not pool.idle\n",
        ),
        (
            "docs/guide.md",
            "# Guide\n\n## Eviction\n\nThe pool evicts idle connections.\n",
        ),
        (
            ".github/workflows/ci.yml",
            "jobs:\n  check:\n    run: pytest pool\n",
        ),
    ])
}

fn results(rpc: &mut Rpc, query: &str) -> Vec<Value> {
    let mut reply = rpc.call("search.find", json!({ "query": query }));
    serde_json::from_value(reply["results"].take()).unwrap()
}

/// Returns the best result as `path#symbol`, or nothing.
fn best(rpc: &mut Rpc, query: &str) -> String {
    let text = |it: &Value| it.as_str().unwrap_or_default().to_owned();
    let place = |it: &Value| format!("{}#{}", text(&it["path"]), text(&it["symbol"]));
    results(rpc, query).first().map(place).unwrap_or_default()
}

#[test]
fn each_kind_of_evidence_leads_to_its_code() {
    let project = project();
    let mut rpc = project.rpc();
    for (query, expected) in [
        (
            "how are idle connections evicted",
            "net/pool.py#Pool.evictIdle",
        ),
        ("keepalive", "net/pool.py#Pool.evictIdle"),
        ("what doubles the delay", "net/retry.go#backoff"),
        (
            "I get 'all of the sockets are in use'",
            "net/pool.py#Pool.acquire",
        ),
        (
            "Crash\n  File \"C:\\app\\net\\pool.py\", line 10, in ?\nIndexError",
            "net/pool.py#Pool.acquire",
        ),
        ("scrollbar painting", "ui/widget.xyz#"),
        (
            "which tests cover evicting idle connections",
            "tests/test_pool.py#test_evicting",
        ),
        (
            "where is evicting idle connections documented",
            "docs/guide.md#Eviction",
        ),
        ("what does CI run for the pool", ".github/workflows/ci.yml#"),
    ] {
        let found = best(&mut rpc, query);
        assert!(found.starts_with(expected), "{query}: {found}");
    }
}

/// Lists the files of the results, in order.
fn files(rpc: &mut Rpc, query: &str) -> Vec<String> {
    let mut paths = Vec::new();
    for result in results(rpc, query) {
        let path = result["path"].as_str().unwrap().to_owned();
        paths.extend((!paths.contains(&path)).then_some(path));
    }
    paths
}

#[test]
fn what_the_best_file_imports_or_calls_now_comes_before_its_twin() {
    let project = Project::with_files(&[
        ("a.py", "def first(rows):\n    return rows.invoice\n"),
        ("b.py", "def other(rows):\n    return rows.invoice\n"),
    ]);
    let mut rpc = project.rpc();
    for (import, call, expected) in [
        ("import b", "len", ["b.py", "a.py"]),
        ("import a", "len", ["a.py", "b.py"]),
        ("", "other", ["b.py", "a.py"]),
        ("", "first", ["a.py", "b.py"]),
    ] {
        let text = format!("{import}\ndef export_invoice(it):\n    return {call}(it)\n");
        project.write("export.py", text);
        assert_eq!(
            files(&mut rpc, "export an invoice")[1..],
            expected,
            "{import}{call}"
        );
    }
}

#[test]
fn spelling_prefixes_and_tests_tell_twins_apart() {
    let code = |name| format!("class {name}:\n    def close(self):\n        self.flush()\n");
    let project = Project::with_files(&[
        ("disk/io.py", &code("Streamer")),
        ("net/io.py", &code("Stream")),
    ]);
    let mut rpc = project.rpc();
    for (query, expected) in [
        ("`Stream` is closed twice", "net/io.py"),
        ("`Streamer` is closed twice", "disk/io.py"),
        ("fix(net): flush before the disk closes", "net/io.py"),
        ("disk: flush before the net closes", "disk/io.py"),
        ("flush when the peer hangs up", "disk/io.py"),
    ] {
        assert_eq!(files(&mut rpc, query)[0], expected, "{query}");
    }
    project.write(
        "tests/net/test_peers.py",
        "def test_peer_hangs_up():\n    pass\n",
    );
    let found = files(&mut rpc, "flush when the peer hangs up");
    let rank = |path| found.iter().position(|it| it == path).unwrap();
    assert!(rank("net/io.py") < rank("disk/io.py"), "{found:?}");
}

#[test]
fn tests_inside_a_source_file_come_first_only_when_asked_for() {
    let text = "fn clamp_volume(it: u8) -> u8 {\n    it.min(9)\n}\n\n#[cfg(test)]\nmod tests {\n    \
        #[test]\n    fn a_loud_volume_is_clamped() {\n        assert_eq!(clamp_volume(11), 9);\n    }\n}\n";
    let project = Project::with_files(&[
        ("src/sound.rs", text),
        (
            "tests/cli.rs",
            "#[test]\nfn help() {\n    run(\"volume\");\n}\n",
        ),
    ]);
    let mut rpc = project.rpc();
    assert_eq!(
        best(&mut rpc, "clamping a loud volume"),
        "src/sound.rs#clamp_volume"
    );
    let found = best(&mut rpc, "which tests cover clamping the volume");
    assert!(found.ends_with("a_loud_volume_is_clamped"), "{found}");
}

#[test]
fn every_write_is_seen_at_once() {
    let project = project();
    let mut rpc = project.rpc();
    let word = |round: u8| {
        format!(
            "zq{}{}x",
            char::from(b'a' + round / 8),
            char::from(b'a' + round % 8)
        )
    };
    // These are enough rounds for the index to merge what the edits leave behind.
    for round in 0..48 {
        project.write(format!("new/{round}.txt"), "filler");
        assert_eq!(best(&mut rpc, &word(round)), "");
        project.write("a.txt", word(round));
        assert_eq!(best(&mut rpc, &word(round)), "a.txt#");
    }
    assert_eq!(best(&mut rpc, &word(46)), "");
    std::fs::rename(project.path("net/retry.go"), project.path("moved.go")).unwrap();
    assert_eq!(best(&mut rpc, "backoff"), "moved.go#backoff");
    std::fs::remove_file(project.path("moved.go")).unwrap();
    assert_eq!(best(&mut rpc, "backoff"), "");
    assert_eq!(best(&mut rpc, "keepalive"), "net/pool.py#Pool.evictIdle");
}

#[test]
fn denied_files_and_secrets_are_neither_shown_nor_ranked() {
    let project = project();
    project.write(".gitignore", ".env\n");
    project.commit("Start");
    project.write(
        "login.py",
        "def login():\n    return 'Qwzrlp4Xvnb3Tcyh1Kfgm'\n",
    );
    let mut rpc = project.rpc();
    assert_eq!(best(&mut rpc, "qwzrlp"), "login.py#login");
    project.write(".env", "API_TOKEN=Qwzrlp4Xvnb3Tcyh1Kfgm\n");
    assert_eq!(best(&mut rpc, "qwzrlp"), "");
    let text = rpc.tool("find", json!({"query": "login"})).ok();
    assert!(text.contains("return '[masked:API_TOKEN]'"), "{text}");
    project.configure("deny = [\"retry.go\"]");
    let text = rpc.tool("find", json!({"query": "backoff"})).ok();
    assert!(
        text.starts_with("no word") && text.contains("denied file"),
        "{text}"
    );
}

#[test]
fn a_long_function_is_cut_around_its_matches_and_only_shown_lines_may_be_replaced() {
    let filler = "    total = total + step(total)\n".repeat(400);
    let text = format!("def run(total):\n{filler}    flush(journal)\n{filler}");
    let project = Project::with_files(&[("a.py", &text)]);
    let mut agent = project.agent("one");
    let reply = agent
        .tool("find", json!({"query": "flushing the journal"}))
        .ok();
    assert!(reply.starts_with("==> a.py:1-802 #run"), "{reply}");
    assert!(
        reply.contains("def run(total):\n") && reply.contains("    flush(journal)\n"),
        "{reply}"
    );
    assert!(reply.contains("-801\n") && reply.len() < 5000, "{reply}");
    let replace = |path| json!({"path": path, "new": "    pass\n"});
    assert!(
        agent
            .tool("edit", replace("a.py:100"))
            .err()
            .contains("not been shown")
    );
    agent.tool("edit", replace("a.py:402")).ok();
}

#[test]
fn replies_keep_to_their_budget_and_list_valid_targets() {
    let project = Project::new();
    for number in 0..30 {
        let body = "    widget.resize(1)\n".repeat(number + 1);
        project.write(
            format!("m{number}.py"),
            format!("def resize_{number}(widget):\n{body}"),
        );
    }
    project.write("one_line.js", "resize(widget); ".repeat(5000));
    let mut rpc = project.rpc();
    for max in [100, 500, 2000] {
        let reply = rpc
            .tool("find", json!({"query": "resize a widget", "max": max}))
            .ok();
        assert!(reply.len() <= max * 4, "{max}: {reply}");
    }
    let reply = rpc
        .tool("find", json!({"query": "resize a widget", "max": 600}))
        .ok();
    let list = reply.split_once("not shown\n").unwrap().1;
    for row in list.lines().take_while(|it| !it.starts_with("==>")) {
        let (place, signature) = row.split_once(' ').unwrap();
        let text = rpc.tool("read", json!({"targets": [place]})).ok();
        assert!(
            text.contains(signature.trim_end_matches('…')),
            "{row}: {text}"
        );
    }
}

#[test]
fn any_encoding_is_found_and_what_is_left_out_is_counted() {
    let project = Project::new();
    let utf16 = "\u{feff}def wombat():\r\n    pass\r\n".encode_utf16();
    project.write("wide.py", Vec::from_iter(utf16.flat_map(u16::to_le_bytes)));
    project.write("old.py", b"def quokka():\n    return 'caf\xE9'\n");
    project.write("blob.bin", b"wombat\0\x01\x02\x03\x04");
    project.write("huge.txt", "wombat\n".repeat(700_000));
    let mut rpc = project.rpc();
    assert_eq!(best(&mut rpc, "wombats"), "wide.py#wombat");
    assert_eq!(best(&mut rpc, "CAFÉ"), "old.py#quokka");
    assert_eq!(
        rpc.call("search.find", json!({"query": "wombat"}))["omitted"],
        json!([{"reason": "binary", "count": 1}, {"reason": "too_large_to_rank", "count": 1, "examples": ["huge.txt"]}])
    );
    let too_long = json!({"query": "word ".repeat(60_000)});
    assert!(rpc.tool("find", too_long).err().contains("the limit is"));
}
