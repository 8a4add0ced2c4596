//! Tests the editor on real files, without a daemon.

mod files;
mod many;
mod patches;
mod text;
mod undo;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use mcp_cli_edit::{EditContext, Editor, Error, Item, Outcome, Part, Result};
use tempfile::TempDir;
use vfs::{Cancel, Location, Vfs};

struct Project {
    vfs: Vfs,
    editor: Editor,
    cancel: Cancel,
    folder: TempDir,
}

/// Takes a symbol's name for its whole text, which lets a test say exactly where one lies.
fn find_literal(_: &Location, text: &str, name: &str) -> Result<Range<usize>> {
    let at = text.find(name).expect("the symbol's text is in the file");
    Ok(at..at + name.len())
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Project {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("root")).unwrap();
        let vfs = Vfs::open(folder.path().join("root"), Default::default()).unwrap();
        let editor = Editor::open(vfs.root(), &folder.path().join("undo")).unwrap();
        let project = Project {
            vfs,
            editor,
            cancel: Cancel::new(),
            folder,
        };
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        project
    }

    fn restart(&mut self) {
        self.editor = Editor::open(self.vfs.root(), &self.folder.path().join("undo")).unwrap();
    }

    fn path(&self, path: &str) -> PathBuf {
        self.vfs.root().join(path)
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn context(&self) -> EditContext<'_> {
        EditContext {
            vfs: &self.vfs,
            caller: "test",
            expected: &[],
            find_symbol: &find_literal,
            find_comment: |_, _, _| None,
            find_annotations: |_, _, _| None,
            find_literals: |_, _| Vec::new(),
            guard: None,
            cancel: &self.cancel,
            around_write: &|write| write(),
        }
    }

    fn edit(&self, items: &[Item]) -> Result<Outcome> {
        self.editor.edit(&self.context(), items)
    }

    fn patch(&self, patch: &str) -> Result<Outcome> {
        self.editor.apply_patch(&self.context(), patch)
    }

    fn undo(&self) -> Result<Outcome> {
        self.editor.undo(
            &self.vfs,
            "test",
            self.editor
                .last_edit(Some("test"))
                .expect("an edit to undo"),
        )
    }

    /// Returns every file outside `.git`, with its bytes and whether it is executable.
    fn snapshot(&self) -> BTreeMap<PathBuf, (String, bool)> {
        let mut files = BTreeMap::new();
        let mut folders = vec![self.vfs.root().to_path_buf()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                if path.is_file() {
                    files.insert(
                        path.clone(),
                        (
                            fs::read(&path).unwrap().escape_ascii().to_string(),
                            mode(&path) & 0o100 != 0,
                        ),
                    );
                } else if path.is_dir() && !path.ends_with(".git") {
                    folders.push(path);
                }
            }
        }
        files
    }

    /// Returns the error of a call, and checks that the call wrote nothing.
    fn refused(&self, call: impl FnOnce(&Project) -> Result<Outcome>) -> Error {
        let before = self.snapshot();
        let error = call(self).expect_err("the call should fail");
        assert_eq!(self.snapshot(), before, "after: {error}");
        error
    }
}

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o7777
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn replace(path: &str, old: &str, new: &str) -> Item {
    Item::Replace {
        path: path.into(),
        part: Part::Whole,
        old: old.into(),
        new: new.into(),
        all: false,
    }
}

fn write(path: &str, part: Part, new: &str) -> Item {
    Item::Write {
        path: path.into(),
        part,
        new: new.into(),
    }
}

fn rename(path: &str, to: &str) -> Item {
    Item::Move {
        path: path.into(),
        to: to.into(),
    }
}

fn delete(path: &str) -> Item {
    Item::Delete { path: path.into() }
}
