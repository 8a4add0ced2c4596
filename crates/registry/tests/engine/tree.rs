use crate::registry::{Error, FileChange, MAX_FILE_BYTES};
use crate::{Fixture, make_executable};

const MANIFEST: &str = "
files:
  - {name: run, type: write_invoke, handler: cat, input: {type: none}}
  - {name: inner, type: read_invoke, handler: date, hidden: true}
  - {name: notes, type: passthrough}
  - {name: about, type: readonly}
  - {name: how_to.md, type: readonly}
";

fn fixture() -> Fixture {
    let fixture = Fixture::with(MANIFEST);
    fixture.write("home/tools/t/about", "fixed");
    fixture.write("home/tools/t/notes", "shipped\n");
    fixture.write("home/tools/t/data/table", "abc");
    make_executable(&fixture.write("home/tools/t/script", "#!/bin/sh"));
    fixture
}

#[test]
fn folders_list_the_layout() {
    let fixture = fixture();
    let list = |path| {
        let entries = fixture.tree().entries(path).unwrap().into_iter();
        entries
            .map(|it| {
                format!(
                    "{}:{}",
                    it.name,
                    it.kind.map_or("folder", |kind| kind.as_str())
                )
            })
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        list(""),
        "create_tool.md:readonly how_to.md:readonly index.md:readonly system_prompt.md:readonly tools:folder"
    );
    assert_eq!(list("tools"), "t:folder");
    assert_eq!(
        list("tools/t"),
        "about:readonly anthropic_tools.json:readonly data:folder folder.yaml:readonly how_to.md:readonly \
         notes:passthrough run:write_invoke run.log:readonly schema.json:readonly script:write_invoke script.log:readonly"
    );
    assert_eq!(list("tools/t/data"), "table:passthrough");
    for entry in fixture.tree().entries("tools/t").unwrap() {
        if entry.kind.is_some_and(|kind| !kind.is_invokable()) {
            assert_eq!(
                entry.size as usize,
                fixture.page(&format!("tools/t/{}", entry.name)).len(),
                "{}",
                entry.name
            );
        }
    }
    for path in [
        "nope",
        "tools/nope",
        "tools/t/nope",
        "tools/t/inner",
        "tools/t/inner.log",
        "tools/t/../t/about",
    ] {
        assert!(
            matches!(fixture.tree().read(path, 0, 1), Err(Error::NotFound(_))),
            "{path}"
        );
        assert!(
            matches!(fixture.tree().entries(path), Err(Error::NotFound(_))),
            "{path}"
        );
    }
}

#[test]
fn appends_and_offsets_are_honoured_and_the_tools_folder_is_not_written() {
    let fixture = fixture();
    let write = |change| fixture.tree().write("tools/t/notes", change);
    assert_eq!(
        write(FileChange {
            data: b"more\n",
            ..FileChange::default()
        })
        .unwrap(),
        13
    );
    write(FileChange {
        data: b"SH",
        offset: Some(0),
        truncate: None,
    })
    .unwrap();
    assert_eq!(fixture.page("tools/t/notes"), "SHipped\nmore\n");
    assert_eq!(fixture.tree().read("tools/t/notes", 8, 2).unwrap(), b"mo");
    let too_far = write(FileChange {
        data: b"x",
        offset: Some(MAX_FILE_BYTES),
        truncate: Some(0),
    });
    assert!(matches!(too_far, Err(Error::TooLarge(_))));
    write(FileChange {
        data: b"!",
        offset: None,
        truncate: Some(2),
    })
    .unwrap();
    assert_eq!(fixture.page("tools/t/notes"), "SH!");
    assert_eq!(fixture.read("home/tools/t/notes"), "shipped\n");
}

#[test]
fn only_passthrough_files_can_be_written_or_truncated() {
    let fixture = fixture();
    let empty = FileChange {
        truncate: Some(0),
        ..FileChange::default()
    };
    for name in [
        "about",
        "folder.yaml",
        "schema.json",
        "how_to.md",
        "run",
        "run.log",
        "inner",
        "script",
    ] {
        assert!(
            matches!(
                fixture.tree().write(&format!("tools/t/{name}"), empty),
                Err(Error::Denied(_))
            ),
            "{name}"
        );
    }
    assert!(matches!(
        fixture.tree().write("index.md", empty),
        Err(Error::Denied(_))
    ));
    assert_eq!(fixture.page("tools/t/about"), "fixed");
}

#[test]
fn a_log_stays_until_the_next_call() {
    let fixture = fixture();
    assert_eq!(fixture.page("tools/t/run.log"), "");
    fixture.call("t/run", "unwanted");
    for _ in 0..2 {
        assert_eq!(
            fixture.page("tools/t/run.log"),
            "duration_ms: 0\nexit: error\nstderr: \n"
        );
    }
    fixture.call("t/run", "");
    assert!(fixture.page("tools/t/run.log").contains("exit: ok"));
}

#[test]
fn only_files_made_through_the_tree_can_be_removed() {
    let fixture = fixture();
    fixture
        .tree()
        .write("tools/t/data/new", FileChange::default())
        .unwrap();
    fixture.tree().remove("tools/t/data/new").unwrap();
    assert!(matches!(
        fixture.tree().remove("tools/t/data/new"),
        Err(Error::NotFound(_))
    ));
    for name in ["notes", "data/table", "schema.json"] {
        assert!(
            matches!(
                fixture.tree().remove(&format!("tools/t/{name}")),
                Err(Error::Denied(_))
            ),
            "{name}"
        );
    }
}
