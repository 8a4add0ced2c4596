use crate::registry::{Change, Error, MAX_FILE_BYTES};
use crate::{World, make_executable};

const MANIFEST: &str = "
files:
  - {name: run, type: write_invoke, handler: cat, input: {type: none}}
  - {name: inner, type: read_invoke, handler: date, hidden: true}
  - {name: notes, type: passthrough}
  - {name: about, type: readonly}
  - {name: how_to.md, type: readonly}
";

fn world() -> World {
    let world = World::with(MANIFEST);
    world.write("home/tools/t/about", "fixed");
    world.write("home/tools/t/notes", "shipped\n");
    world.write("home/tools/t/data/table", "abc");
    make_executable(&world.write("home/tools/t/script", "#!/bin/sh"));
    world
}

#[test]
fn folders_list_the_layout() {
    let world = world();
    let list = |path| {
        let entries = world.tree().entries(path).unwrap().into_iter();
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
    for entry in world.tree().entries("tools/t").unwrap() {
        if entry.kind.is_some_and(|kind| !kind.is_invokable()) {
            assert_eq!(
                entry.size as usize,
                world.page(&format!("tools/t/{}", entry.name)).len(),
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
            matches!(world.tree().read(path, 0, 1), Err(Error::NotFound(_))),
            "{path}"
        );
        assert!(
            matches!(world.tree().entries(path), Err(Error::NotFound(_))),
            "{path}"
        );
    }
}

#[test]
fn appends_and_offsets_are_honoured_and_the_tools_folder_is_not_written() {
    let world = world();
    let write = |change| world.tree().write("tools/t/notes", change);
    assert_eq!(
        write(Change {
            data: b"more\n",
            ..Change::default()
        })
        .unwrap(),
        13
    );
    write(Change {
        data: b"SH",
        offset: Some(0),
        truncate: None,
    })
    .unwrap();
    assert_eq!(world.page("tools/t/notes"), "SHipped\nmore\n");
    assert_eq!(world.tree().read("tools/t/notes", 8, 2).unwrap(), b"mo");
    let too_far = write(Change {
        data: b"x",
        offset: Some(MAX_FILE_BYTES),
        truncate: Some(0),
    });
    assert!(matches!(too_far, Err(Error::TooLarge(_))));
    write(Change {
        data: b"!",
        offset: None,
        truncate: Some(2),
    })
    .unwrap();
    assert_eq!(world.page("tools/t/notes"), "SH!");
    assert_eq!(world.read("home/tools/t/notes"), "shipped\n");
}

#[test]
fn only_passthrough_files_can_be_written_or_truncated() {
    let world = world();
    let empty = Change {
        truncate: Some(0),
        ..Change::default()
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
                world.tree().write(&format!("tools/t/{name}"), empty),
                Err(Error::Denied(_))
            ),
            "{name}"
        );
    }
    assert!(matches!(
        world.tree().write("index.md", empty),
        Err(Error::Denied(_))
    ));
    assert_eq!(world.page("tools/t/about"), "fixed");
}

#[test]
fn a_log_stays_until_the_next_call() {
    let world = world();
    assert_eq!(world.page("tools/t/run.log"), "");
    world.call("t/run", "unwanted");
    for _ in 0..2 {
        assert_eq!(
            world.page("tools/t/run.log"),
            "duration_ms: 0\nexit: error\nstderr: \n"
        );
    }
    world.call("t/run", "");
    assert!(world.page("tools/t/run.log").contains("exit: ok"));
}

#[test]
fn only_files_made_through_the_tree_can_be_removed() {
    let world = world();
    world
        .tree()
        .write("tools/t/data/new", Change::default())
        .unwrap();
    world.tree().remove("tools/t/data/new").unwrap();
    assert!(matches!(
        world.tree().remove("tools/t/data/new"),
        Err(Error::NotFound(_))
    ));
    for name in ["notes", "data/table", "schema.json"] {
        assert!(
            matches!(
                world.tree().remove(&format!("tools/t/{name}")),
                Err(Error::Denied(_))
            ),
            "{name}"
        );
    }
}
