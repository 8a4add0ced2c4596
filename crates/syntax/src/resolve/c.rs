//! C and C++: the including folder, `compile_commands.json`, then `include` folders.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use vfs::RelPath;

use super::Resolved;
use super::files::{Files, folders_above, join};
use crate::imports::Import;

/// The `-I` folders of each compiled file, read on first use.
#[derive(Default)]
pub struct IncludeFolders(Option<HashMap<RelPath, Vec<RelPath>>>);

#[derive(Deserialize)]
struct CompileCommand {
    directory: String,
    file: String,
    #[serde(default)]
    command: String,
    #[serde(default)]
    arguments: Vec<String>,
}

impl IncludeFolders {
    pub fn resolve(&mut self, files: &Files, from: &RelPath, import: &Import) -> Resolved {
        let Some(path) = import.literal() else {
            return Resolved::Unresolved;
        };
        let is_quoted = import.path.starts_with('"');
        let compiled = self
            .0
            .get_or_insert_with(|| compile_commands(files))
            .get(from);
        let mut folders = is_quoted
            .then(|| from.parent())
            .into_iter()
            .chain(compiled.into_iter().flatten().cloned())
            .chain(folders_above(from).filter_map(|folder| join(&folder, "include")))
            .chain(folders_above(from).filter(|_| is_quoted));
        if let Some(file) = folders.find_map(|folder| files.find(&folder, path)) {
            return Resolved::file(Some(file));
        }
        // `<string.h>` is the system's, whatever a vendored library calls its own headers.
        let mut candidates = files.ending_with(path);
        let is_published = |file: &RelPath| file.as_path().iter().any(|part| part == "include");
        candidates.retain(|file| is_quoted || path.contains('/') && is_published(file));
        match candidates[..] {
            [] if !is_quoted => Resolved::External(path.to_owned()),
            [only] => Resolved::file(Some(only.clone())),
            _ => Resolved::Unresolved,
        }
    }
}

fn compile_commands(files: &Files) -> HashMap<RelPath, Vec<RelPath>> {
    let commands: Vec<CompileCommand> = ["compile_commands.json", "build/compile_commands.json"]
        .iter()
        .find_map(|name| serde_json::from_str(&files.manifest(&RelPath::default(), name)?).ok())
        .unwrap_or_default();
    let root = files.project.vfs.root();
    let entry = |command: &CompileCommand| {
        let in_project = |path: &str| {
            let full = Path::new(&command.directory).join(path);
            join(
                &RelPath::default(),
                full.strip_prefix(root).unwrap_or(&full).to_str()?,
            )
        };
        let listed = command.arguments.iter().map(String::as_str);
        let mut words = listed.chain(command.command.split_whitespace());
        let mut folders = Vec::new();
        while let Some(word) = words.next() {
            let attached = ["-I", "-isystem", "-iquote"]
                .iter()
                .find_map(|it| word.strip_prefix(it));
            let folder = attached.and_then(|it| {
                if it.is_empty() {
                    words.next()
                } else {
                    Some(it)
                }
            });
            folders.extend(folder.and_then(in_project));
        }
        Some((in_project(&command.file)?, folders))
    };
    commands.iter().filter_map(entry).collect()
}
