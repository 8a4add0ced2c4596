//! A patch that fails writes nothing, and one that applies can be undone.

#![no_main]

use std::sync::LazyLock;

use edit::{EditContext, Editor};
use vfs::Vfs;

const FILES: [(&str, &str); 2] = [
    ("a.txt", "one\ntwo\nthree\n"),
    ("b.txt", "\u{FEFF}one\r\n\r\n  two"),
];

static PROJECT: LazyLock<(tempfile::TempDir, Vfs, Editor)> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("root");
    std::fs::create_dir(&root).unwrap();
    for (name, text) in FILES {
        std::fs::write(root.join(name), text).unwrap();
    }
    let vfs = Vfs::open(root, Default::default()).unwrap();
    let editor = Editor::open(vfs.root(), &folder.path().join("undo")).unwrap();
    (folder, vfs, editor)
});

libfuzzer_sys::fuzz_target!(|patch: &str| {
    let (_, vfs, editor) = &*PROJECT;
    let before = editor.last_edit(None);
    let applied = editor.apply_patch(
        &EditContext {
            vfs,
            caller: "fuzz",
            expected: &[],
            find_symbol: &|_, _, _| unreachable!("a patch names no symbol"),
            guard: None,
        },
        patch,
    );
    if let Some(transaction) = editor
        .last_edit(None)
        .filter(|last| applied.is_ok() && Some(*last) != before)
    {
        editor.undo(vfs, "fuzz", transaction).unwrap();
    }
    assert_eq!(vfs.root().read_dir().unwrap().count(), FILES.len());
    for (name, text) in FILES {
        assert_eq!(
            std::fs::read_to_string(vfs.root().join(name)).unwrap(),
            text
        );
    }
});
