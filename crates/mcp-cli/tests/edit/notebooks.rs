//! Reading, searching and editing notebooks by cell.

use fastrand::Rng;
use testkit::{Output, Project, Rpc, Value, json};

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn code(id: &str, source: &str, outputs: Value) -> Value {
    let source = Vec::from_iter(source.split_inclusive('\n'));
    json!({"cell_type": "code", "execution_count": 1, "id": id, "metadata": {}, "outputs": outputs, "source": source})
}

fn notebook(cells: Value) -> Value {
    let metadata = json!({"language_info": {"name": "python", "version": "3.11.1"}});
    json!({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
}

fn sample() -> String {
    let log = Vec::from_iter((1..=900).map(|it| format!("step {it}\n")));
    let figure = json!({"image/png": PIXEL, "text/plain": ["<Figure>"]});
    let cells = json!([
        {"cell_type": "markdown", "id": "intro", "metadata": {}, "source": ["# Sales"]},
        code("load", "import csv\nrows = load(\"sales.csv\")", json!([{"name": "stdout", "output_type": "stream", "text": log}])),
        code("plot", "plot(rows)", json!([{"data": figure, "metadata": {}, "output_type": "display_data"}])),
    ]);
    format!("{:#}\n", notebook(cells))
}

fn read(agent: &mut Rpc, target: &str) -> String {
    agent.tool("read", json!({"targets": [target]})).ok()
}

fn sources(text: &str) -> Vec<String> {
    let notebook: Value = serde_json::from_str(text).unwrap();
    let source = |cell: &Value| match &cell["source"] {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        text => text.as_str().unwrap().to_owned(),
    };
    notebook["cells"]
        .as_array()
        .unwrap()
        .iter()
        .map(source)
        .collect()
}

#[test]
fn a_notebook_reads_as_cells_and_each_cut_names_a_target() {
    let project = Project::with_files(&[("n.ipynb", &sample())]);
    let mut agent = project.agent("a");
    let text = read(&mut agent, "n.ipynb");
    assert!(
        text.contains("-- #cell2 code\nimport csv\nrows = load(\"sales.csv\")\n"),
        "{text}"
    );
    assert!(
        text.contains("step 900") && !text.contains("step 500") && !text.contains(&PIXEL[..20]),
        "{text}"
    );
    let rest = text
        .split_once("cut; read ")
        .unwrap()
        .1
        .split_once(']')
        .unwrap()
        .0;
    assert!(read(&mut agent, rest).contains("step 500\n"));
    assert_eq!(
        read(&mut agent, "n.ipynb#intro"),
        "==> n.ipynb#cell1 markdown\n# Sales\n"
    );
    assert!(read(&mut agent, "n.ipynb#rows").starts_with("==> n.ipynb#cell2:2-2"));
    assert!(read(&mut agent, "n.ipynb:1-").contains("\"cell_type\""));
    assert!(read(&mut agent, "n.ipynb#metadata.language_info").contains("3.11.1"));
    let arguments = json!({"name": "read", "arguments": {"targets": ["n.ipynb#cell3.output"]}});
    assert_eq!(
        project.bridge(&[]).request("tools/call", arguments)["content"][1]["data"],
        PIXEL
    );
    assert!(
        agent
            .tool("read", json!({"targets": ["n.ipynb#cell4"]}))
            .err()
            .contains("3 cells")
    );

    let (mut target, mut all) = ("n.ipynb".to_owned(), String::new());
    let cells = (0..60).map(|it| code(&format!("c{it}"), &format!("value_{it} = 1"), json!([])));
    project.write("n.ipynb", notebook(cells.collect()).to_string());
    loop {
        let page = agent
            .tool("read", json!({"targets": [target], "max": 200}))
            .ok();
        all += &page;
        let Some((_, next)) = page.split_once("; read ") else {
            break;
        };
        target = next.trim_end_matches(']').to_owned();
    }
    assert_eq!(
        (
            all.matches("value_").count(),
            all.contains("[cut after cell")
        ),
        (60, true)
    );
}

#[test]
fn grep_matches_the_text_of_cells_now_and_at_a_revision() {
    let project = Project::with_files(&[("a.txt", "x\n")]);
    let mut agent = project.agent("a");
    let mut grep = |arguments: Value| agent.tool("grep", arguments).ok();
    let pattern = r#"^rows = load\("sales.csv"\)$"#;
    assert!(grep(json!({"pattern": pattern})).starts_with("no hits"));
    project.write("n.ipynb", sample());
    project.commit("Add a notebook");
    let hit = "#cell2\n2: rows = load(\"sales.csv\")\n1 hit";
    for path in ["", "n.ipynb", "n.ipynb#cell2", "n.ipynb@HEAD", "@HEAD"] {
        let found = grep(json!({"pattern": pattern, "path": path}));
        assert!(found.contains(hit), "{path}: {found}");
    }
    assert!(
        grep(json!({"pattern": "rows|step 900", "skip": 1}))
            .starts_with("n.ipynb#cell2.output\n900: step 900\nn.ipynb#cell3\n")
    );
    let found = grep(json!({"pattern": "iVBOR"}));
    assert!(
        found.starts_with("no hits") && found.contains("path=n.ipynb:1-"),
        "{found}"
    );
    project.write("n.ipynb", sample().replace("sales.csv", "costs.csv"));
    assert!(grep(json!({"pattern": pattern})).starts_with("no hits"));
}

#[test]
fn text_that_only_the_json_has_is_a_hit_over_rpc_and_a_note_in_the_tool() {
    let project = Project::with_files(&[("n.ipynb", &sample())]);
    project.commit("Add a notebook");
    let mut agent = project.agent("a");
    for (pattern, total) in [("iVBOR", 1), ("^import csv$", 0)] {
        let found = agent.call("search.grep", json!({"pattern": pattern, "rev": "HEAD"}));
        assert_eq!(found["total"], total, "{pattern}");
    }
    let mut grep = |arguments: Value| agent.tool("grep", arguments).ok();
    let found = grep(json!({"pattern": "iVBOR", "path": "@HEAD"}));
    assert!(
        found.ends_with("path=n.ipynb@HEAD:1- searches that"),
        "{found}"
    );
    assert!(grep(json!({"pattern": "iVBOR", "path": "n.ipynb@HEAD:1-"})).ends_with("1 hit"));
    // A hint promises only what a second search would show.
    assert!(!grep(json!({"pattern": "ivbor"})).contains("ignore_case"));
    assert!(grep(json!({"pattern": "^IMPORT csv$"})).ends_with("1 hit with ignore_case"));
}

#[test]
fn old_and_new_apply_to_sources_and_undo_restores_the_bytes() {
    let original = sample();
    let project = Project::with_files(&[("n.ipynb", &original)]);
    let mut agent = project.agent("a");
    let mut edit = |old: &str, new: &str| {
        agent.tool("edit", json!({"path": "n.ipynb", "old": old, "new": new}))
    };
    let reply = edit("csv\nrows = load(\"sales", "csv\nrows = load(\"costs").ok();
    assert!(reply.starts_with("n.ipynb#cell2:2 edited"), "{reply}");
    assert_eq!(
        project.read("n.ipynb"),
        original.replace("sales.csv", "costs.csv")
    );
    assert!(
        edit("rows", "data")
            .err()
            .contains("n.ipynb#cell2:2, n.ipynb#cell3:1")
    );
    assert!(
        edit("plot(rowz)", "")
            .err()
            .contains("closest text is n.ipynb#cell3:1")
    );
    assert!(edit("step 77", "\"").err().contains("in an output"));
    edit("\"version\": \"3.11.1\"", "\"version\": \"3.12\"").ok();
    for _ in 0..2 {
        agent.tool("edit", json!({"undo": true})).ok();
    }
    assert_eq!(project.read("n.ipynb"), original);
}

#[test]
fn the_guard_follows_cells_and_refuses_one_that_changed() {
    let project = Project::with_files(&[("n.ipynb", &sample())]);
    let mut agent = project.agent("a");
    let delete = json!({"path": "n.ipynb#cell3", "delete": true});
    assert!(
        agent
            .tool("edit", delete)
            .err()
            .contains("read n.ipynb#cell3:1")
    );
    read(&mut agent, "n.ipynb");
    let reply = agent
        .tool(
            "edit",
            json!({"path": "n.ipynb#cell2", "insert": "before", "new": "a = 1"}),
        )
        .ok();
    assert!(
        reply.starts_with("n.ipynb#cell2 added; 4 cells now"),
        "{reply}"
    );
    let edits = json!([{"path": "n.ipynb#cell2", "new": "a = 2"}, {"path": "n.ipynb#cell3:1", "new": "import os"}]);
    agent.tool("edit", json!({"edits": edits})).ok();
    assert_eq!(
        sources(&project.read("n.ipynb"))[1..3],
        ["a = 2", "import os\nrows = load(\"sales.csv\")"]
    );
    project.write(
        "n.ipynb",
        project.read("n.ipynb").replace("plot(rows)", "draw(rows)"),
    );
    let error = agent
        .tool("edit", json!({"path": "n.ipynb#cell4", "new": "x"}))
        .err();
    assert!(error.contains("+draw(rows)"), "{error}");
}

#[test]
fn a_secret_is_masked_and_kept_even_where_json_escapes_it() {
    let secret = "mk_7Qw2Zr9Lp4/Xv8Nb3Tc6Yh1";
    let cell = code("a", &format!("key = '{secret}'"), json!([]));
    for spelling in [secret.to_owned(), secret.replace('/', "\\/")] {
        let text = notebook(json!([cell]))
            .to_string()
            .replace(secret, &spelling);
        let project = Project::with_files(&[
            ("n.ipynb", &text),
            (".env", &format!("API_TOKEN={secret}\n")),
        ]);
        let mut agent = project.agent("a");
        assert!(read(&mut agent, "n.ipynb").contains("key = '[masked:API_TOKEN]'"));
        assert!(
            agent
                .tool("grep", json!({"pattern": "Lp4/X"}))
                .ok()
                .starts_with("no hits")
        );
        agent
            .tool(
                "edit",
                json!({"path": "n.ipynb#cell1", "new": "token = '[masked:API_TOKEN]'"}),
            )
            .ok();
        assert_eq!(
            sources(&project.read("n.ipynb")),
            [format!("token = '{secret}'")]
        );
        agent
            .tool(
                "edit",
                json!({"path": "n.ipynb", "insert": "after", "new": "[masked:API_TOKEN]"}),
            )
            .err();
    }
}

#[test]
fn a_broken_notebook_is_read_searched_and_mended_as_text() {
    let broken = sample().replace("\"intro\",", "\"intro\"");
    let project = Project::with_files(&[("n.ipynb", &broken)]);
    let mut agent = project.agent("a");
    assert!(read(&mut agent, "n.ipynb").contains("its JSON breaks at line 6"));
    assert!(
        agent
            .tool("grep", json!({"pattern": "Sales"}))
            .ok()
            .contains("\"# Sales\"")
    );
    let error = agent
        .tool("edit", json!({"path": "n.ipynb#cell1", "new": "x"}))
        .err();
    assert!(error.contains("its JSON breaks at line 6"), "{error}");
    agent
        .tool(
            "edit",
            json!({"path": "n.ipynb", "insert": "after", "new": "x = 1"}),
        )
        .err();
    agent
        .tool(
            "edit",
            json!({"path": "n.ipynb", "old": "\"intro\"", "new": "\"intro\","}),
        )
        .ok();
    assert_eq!(project.read("n.ipynb"), sample());
}

/// Writes a notebook as one of several programs would.
fn spell(notebook: &Value, style: u64) -> String {
    let pretty = format!("{notebook:#}\n");
    let indented = |unit: &str| {
        let line = |it: &str| unit.repeat((it.len() - it.trim_start().len()) / 2) + it.trim_start();
        String::from_iter(pretty.split_inclusive('\n').map(line))
    };
    match style % 4 {
        0 => indented(" "),
        1 => indented("\t").replace('\n', "\r\n"),
        2 => pretty
            .replace('é', "\\u00e9")
            .replace('😀', "\\ud83d\\ude00"),
        _ => notebook.to_string(),
    }
}

#[test]
fn random_edits_give_valid_notebooks_that_are_spelt_as_before() {
    const LINES: [&str; 6] = [
        "x = 1\n",
        "\n",
        "say(\"é\")\n",
        "\t'\\n' 😀\n",
        "# %% title\n",
        "end",
    ];
    let project = Project::new();
    let (mut rpc, mut results) = (project.rpc(), Vec::new());
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let source =
            |rng: &mut Rng| String::from_iter((0..rng.usize(1..4)).map(|_| LINES[rng.usize(..6)]));
        let mut expected = Vec::new();
        let mut before = notebook(
            (0..rng.usize(..4))
                .map(|it| code(&format!("c{it}"), &source(rng), json!([])))
                .collect(),
        );
        before["metadata"]["title"] = "é".into();
        for cell in before["cells"].as_array_mut().unwrap() {
            if seed % 3 == 0 {
                cell["source"] = String::from_iter(
                    cell["source"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .filter_map(Value::as_str),
                )
                .into();
            }
            if seed % 5 == 0 {
                cell.as_object_mut().unwrap().shift_remove("id");
            }
        }
        before["nbformat_minor"] = if seed % 5 == 0 { 4 } else { 5 }.into();
        let text = spell(&before, seed);
        project.write("n.ipynb", &text);

        let mut edits = Vec::new();
        for (old, number) in sources(&text).into_iter().zip(1..) {
            let (path, new) = (format!("n.ipynb#cell{number}"), source(rng) + "!");
            let (edit, now) = match rng.usize(..5) {
                0 => (json!({"path": path, "delete": true}), vec![]),
                1 => (json!({"path": path, "new": new}), vec![new]),
                2 => (
                    json!({"path": path, "insert": "before", "new": new}),
                    vec![new, old],
                ),
                3 => (
                    json!({"path": path, "insert": "after", "new": format!("# %% [markdown]\n{new}")}),
                    vec![old, new],
                ),
                _ => (json!({"path": path, "new": old}), vec![old]),
            };
            edits.push(edit);
            expected.extend(now);
        }
        edits.push(json!({"path": "n.ipynb", "insert": "after", "new": "last()"}));
        expected.push("last()".to_owned());
        rpc.call("fs.edit", json!({"edits": edits}));

        let edited = project.read("n.ipynb");
        assert_eq!(sources(&edited), expected, "seed {seed}");
        let after: Value = serde_json::from_str(&edited).unwrap();
        assert_eq!(edited, spell(&after, seed), "seed {seed}");
        assert_eq!(after["metadata"], before["metadata"]);
        results.push(after);
    }
    // nbformat only warns of a missing or repeated id.
    let script = "import json, sys, warnings, nbformat\nwarnings.simplefilter('error')\n\
                  for it in json.load(sys.stdin): nbformat.validate(it)";
    let python = std::env::var("MCP_CLI_TEST_PYTHON").unwrap_or("python3".into());
    if !testkit::skip_unless_installed(&[&python, "-c", "import nbformat"]) {
        Output::of(
            project.command(python).args(["-c", script]),
            Value::from(results).to_string().as_bytes(),
        )
        .ok();
    }
}

#[test]
fn a_whole_notebook_can_be_written_as_cells() {
    let project = Project::new();
    let mut agent = project.agent("a");
    let write = |new: &str| json!({"path": "n.ipynb", "new": new});
    agent
        .tool("edit", write("# %% [markdown]\n# Title\n# %%\nx = 1\n"))
        .ok();
    assert_eq!(sources(&project.read("n.ipynb")), ["# Title", "x = 1"]);

    project.write(
        "n.ipynb",
        project.read("n.ipynb").replace("python3", "other"),
    );
    read(&mut agent, "n.ipynb");
    agent.tool("edit", write("# %%\ny = 2\n")).ok();
    let text = project.read("n.ipynb");
    assert_eq!(sources(&text), ["y = 2"]);
    assert!(text.contains("\"other\""), "{text}");
}

fn cells_after(cell: &Value, edits: Value) -> Value {
    let notebook = json!({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4});
    let project = Project::with_files(&[("m.ipynb", &notebook.to_string())]);
    project.rpc().call("fs.edit", json!({"edits": edits}));
    project.read("m.ipynb").parse::<Value>().unwrap()["cells"].take()
}

#[test]
fn the_lines_of_an_old_are_those_from_before_the_call() {
    let cell = json!({"cell_type": "raw", "metadata": {}, "source": "a = 1\nb = 1\nc = 1"});
    for (other, expected) in [
        (
            json!({"path": "m.ipynb#cell1:2", "insert": "before", "new": "z = 1"}),
            "a = 1\nz = 1\nb = 9\nc = 1",
        ),
        (
            json!({"path": "m.ipynb#cell1:1", "new": ""}),
            "b = 9\nc = 1",
        ),
        (
            json!({"path": "m.ipynb", "old": "a = 1", "new": "1\n1"}),
            "1\n1\nb = 9\nc = 1",
        ),
    ] {
        let edits = json!([other, {"path": "m.ipynb#cell1:2", "old": "1", "new": "9"}]);
        assert_eq!(cells_after(&cell, edits)[0]["source"], expected);
    }
}

#[test]
fn a_split_cells_attachments_stay_with_their_link() {
    let link = "![a](attachment:a.png)";
    let attachments = json!({"a.png": {"image/png": "AAAA"}});
    let cell = json!({"cell_type": "markdown", "attachments": attachments, "metadata": {}, "source": link});
    let new = format!("# %%\nimport a\n# %% [markdown]\nIntro\n# %% [markdown]\n{link}\n# %%\nb");
    let cells = cells_after(&cell, json!([{"path": "m.ipynb#cell1", "new": new}]));
    let sources = Vec::from_iter(cells.as_array().unwrap().iter().map(|it| &it["source"]));
    assert_eq!(sources, ["import a", "Intro", link, "b"]);
    assert_eq!(cells[2], cell);
}

#[test]
fn an_objects_address_gives_way_to_its_html() {
    let data = json!({"text/plain": "<pandas.Styler at 0x7f>", "text/html": "<td>needle</td>"});
    let outputs = json!([{"output_type": "display_data", "metadata": {}, "data": data}]);
    let cell = json!({"cell_type": "code", "metadata": {}, "source": "a", "outputs": outputs});
    let notebook = json!({"cells": [cell], "nbformat": 4, "nbformat_minor": 4});
    let project = Project::with_files(&[("m.ipynb", &notebook.to_string())]);
    assert!(project.cli(&["read", "m.ipynb"]).ok().contains("needle"));
}
