//! Resolves includes through the including folder, `compile_commands.json` and `include` folders.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use vfs::RelPath;

use crate::import::Import;
use crate::resolve::{Files, Resolved, folders_above, join};

const INCLUDE_FLAGS: [&str; 3] = ["-I", "-isystem", "-iquote"];
/// The headers of ISO C, and the common ones of POSIX.
const SYSTEM_HEADERS: &str = "assert complex ctype dirent dlfcn errno fcntl fenv float getopt \
    inttypes limits locale math netdb poll pthread sched setjmp signal stdalign stdarg stdatomic \
    stdbool stddef stdint stdio stdlib string strings termios threads time unistd wchar wctype";

#[derive(Deserialize)]
struct CompileCommand {
    directory: String,
    file: String,
    #[serde(default)]
    command: String,
    #[serde(default)]
    arguments: Vec<String>,
}

pub fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(path) = import.literal() else {
        return Resolved::Unresolved;
    };
    let is_quoted = import.path.starts_with('"');
    let configured = files.memo(&RelPath::default(), || include_folders(files));
    let mut folders = (is_quoted.then(|| from.parent()).into_iter())
        .chain(configured.get(from).into_iter().flatten().cloned())
        .chain(folders_above(from).filter_map(|folder| join(&folder, "include")))
        .chain(folders_above(from).filter(|_| is_quoted));
    if let Some(file) = folders.find_map(|folder| files.find(&folder, path)) {
        return Resolved::file(Some(file));
    }
    // `<string.h>` is the system's header, even if a vendored library has one of that name.
    let mut candidates = files.ending_with(path);
    let may_be_own = !candidates.is_empty() && !is_system_header(path);
    let is_public = |file: &RelPath| file.as_path().iter().any(|part| part == "include");
    candidates.retain(|file| is_quoted || path.contains('/') && is_public(file));
    match candidates[..] {
        [] if !is_quoted && !may_be_own => Resolved::External(path.to_owned()),
        [only] => Resolved::file(Some(only.clone())),
        _ => Resolved::Unresolved,
    }
}

fn is_system_header(path: &str) -> bool {
    match path.split_once('/') {
        Some((folder, _)) => ["sys", "arpa", "net", "netinet"].contains(&folder),
        // The headers of C++ have no extension.
        None => path.split_once('.').is_none_or(|(name, extension)| {
            extension == "h" && SYSTEM_HEADERS.split(' ').any(|it| it == name)
        }),
    }
}

/// Returns the `-I` folders of each file in `compile_commands.json`.
fn include_folders(files: &Files) -> HashMap<RelPath, Vec<RelPath>> {
    let root = RelPath::default();
    let commands: Vec<CompileCommand> = ["compile_commands.json", "build/compile_commands.json"]
        .iter()
        .find_map(|name| serde_json::from_str(&files.manifest(&root, name)?).ok())
        .unwrap_or_default();
    let entry = |command: &CompileCommand| {
        let in_project = |path: &str| {
            let full = Path::new(&command.directory).join(path);
            let relative = full.strip_prefix(files.sources.root()).unwrap_or(&full);
            join(&root, relative.to_str()?)
        };
        let listed = command.arguments.iter().map(String::as_str);
        let mut words = listed.chain(command.command.split_whitespace());
        let mut folders = Vec::new();
        while let Some(word) = words.next() {
            match INCLUDE_FLAGS.iter().find_map(|it| word.strip_prefix(it)) {
                Some("") => folders.extend(words.next().and_then(in_project)),
                attached => folders.extend(attached.and_then(in_project)),
            }
        }
        Some((in_project(&command.file)?, folders))
    };
    commands.iter().filter_map(entry).collect()
}
