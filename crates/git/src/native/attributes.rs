//! Looks up the `.gitattributes` that decide how a worktree file is stored and diffed.

use std::collections::HashMap;
use std::path::PathBuf;

use gix_attributes::search::{MetadataCollection, Outcome};
use gix_attributes::{Search, StateRef};

use super::request::Request;
use crate::object::{SUBMODULE, SYMLINK};
use crate::{disk, paths, probe};

const BUILT_IN_MACROS: &[u8] = b"[attr]binary -diff -merge -text";

/// How a file's bytes change on their way into the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    None,
    /// CRLF becomes LF.
    Text,
    /// CRLF becomes LF if the file looks like text, and was not stored with CRLF.
    Auto,
    /// A filter, `ident` or `working-tree-encoding` applies, which only the `git` program can run.
    External,
}

/// Reads each attributes file at most once, so it must not outlive its request.
pub struct Attributes<'a> {
    request: &'a Request<'a>,
    /// The names of the attributes, and the macros, in the files read so far.
    names: MetadataCollection,
    /// The rules of the system and the user, which are the weakest.
    global: Search,
    by_folder: HashMap<Vec<u8>, Search>,
    /// The rules of `info/attributes`, which are the strongest.
    info: Search,
}

impl<'a> Attributes<'a> {
    pub fn new(request: &'a Request<'a>) -> Self {
        // The last definition of a macro wins, so the weakest file is parsed first.
        let mut names = MetadataCollection::default();
        let [system, user] = &request.settings.global_attributes;
        let global = parse(&[BUILT_IN_MACROS, system, user], true, &mut names);
        let top = load(request, b"", &mut names);
        Self {
            request,
            global,
            by_folder: HashMap::from([(Vec::new(), top)]),
            info: parse(&[&request.settings.info_attributes], true, &mut names),
            names,
        }
    }

    pub fn conversion(&mut self, path: &[u8], mode: u32) -> Conversion {
        use StateRef::{Set, Unset, Unspecified, Value};
        if matches!(mode, SYMLINK | SUBMODULE) {
            return Conversion::None;
        }
        let names = [
            "filter",
            "ident",
            "working-tree-encoding",
            "text",
            "crlf",
            "eol",
        ];
        let outcome = self.look_up(path, &names);
        let mut states = outcome.iter_selected().map(|found| found.assignment.state);
        let [filter, ident, encoding, text, crlf, eol] =
            names.map(|_| states.next().unwrap_or(Unspecified));
        let text = if text == Unspecified { crlf } else { text };
        let is = |state: StateRef<'_>, value: &[u8]| state == StateRef::from_bytes(value);
        let settings = self.request.settings;
        let mut filters = settings
            .filters
            .iter()
            .map(|(key, _)| probe::filter_name(key));
        let is_filtered = filters.any(|name| name.is_some_and(|name| is(filter, name)));
        match text {
            _ if is_filtered || ident == Set || matches!(encoding, Value(_)) => {
                Conversion::External
            }
            Unset => Conversion::None,
            Set => Conversion::Text,
            _ if is(text, b"auto") => Conversion::Auto,
            _ if is(text, b"input") || is(eol, b"lf") || is(eol, b"crlf") => Conversion::Text,
            _ if settings.autocrlf => Conversion::Auto,
            _ => Conversion::None,
        }
    }

    /// Returns whether a diff treats the file as binary, or `None` if its content decides.
    pub fn is_binary(&mut self, path: &[u8]) -> Option<bool> {
        let outcome = self.look_up(path, &["diff"]);
        let state = outcome.iter_selected().next()?.assignment.state;
        matches!(state, StateRef::Set | StateRef::Unset).then_some(state == StateRef::Unset)
    }

    /// Applies the files from the strongest to the weakest. The first to name an attribute wins.
    fn look_up(&mut self, path: &[u8], names: &[&str]) -> Outcome {
        for folder in paths::parents(path) {
            let rules = self.by_folder.entry(folder.to_vec());
            rules.or_insert_with(|| load(self.request, folder, &mut self.names));
        }
        let mut outcome = Outcome::default();
        outcome.initialize_with_selection(&self.names, names);
        let case = self.request.settings.case();
        let mut apply = |rules: &Search, folder: &[u8]| {
            let path = paths::strip(path, folder).unwrap_or(path).into();
            rules.pattern_matching_relative_path(path, case, Some(false), &mut outcome);
        };
        apply(&self.info, b"");
        paths::parents(path).for_each(|folder| apply(&self.by_folder[folder], folder));
        apply(&self.global, b"");
        outcome
    }
}

/// Reads a folder's `.gitattributes` from the worktree, or else from the index.
fn load(request: &Request<'_>, folder: &[u8], names: &mut MetadataCollection) -> Search {
    let path = paths::join(folder, b".gitattributes");
    let on_disk = disk::read_config(&request.caller.layout.on_disk(&path), false);
    let text = on_disk.ok().or_else(|| {
        let staged = request.index.at(&path).first()?;
        request.objects.blob(staged.object.id).ok()?
    });
    // Only a file that applies to the whole worktree may define macros.
    parse(&[&text.unwrap_or_default()], folder.is_empty(), names)
}

fn parse(texts: &[&[u8]], allow_macros: bool, names: &mut MetadataCollection) -> Search {
    let mut rules = Search::default();
    for text in texts {
        rules
            .add_patterns_buffer(text, PathBuf::new(), None, names, allow_macros)
            .expect("only resolving a root can fail, and none is given");
    }
    rules
}
