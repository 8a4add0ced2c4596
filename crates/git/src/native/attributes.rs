//! The `.gitattributes` that decide how a worktree file is stored and shown.

use std::collections::HashMap;
use std::rc::Rc;

use bstr::ByteSlice;
use gix_glob::Pattern;

use super::index::Index;
use super::objects::Objects;
use crate::layout::Layout;
use crate::paths;
use crate::probe::Settings;

#[derive(Clone, Debug, PartialEq, Eq)]
enum State {
    Set,
    Unset,
    Unspecified,
    Value(Vec<u8>),
}

type Assignments = Vec<(Vec<u8>, State)>;

#[derive(Default)]
struct Rules {
    folder: Vec<u8>,
    patterns: Vec<(Pattern, Assignments)>,
    macros: Vec<(Vec<u8>, Assignments)>,
}

impl Rules {
    fn parse(folder: &[u8], text: &[u8]) -> Rc<Self> {
        let mut rules = Self {
            folder: folder.to_vec(),
            ..Self::default()
        };
        for line in paths::rule_lines(text)
            .map(<[u8]>::trim_ascii)
            .filter(|line| !line.starts_with(b"#"))
        {
            let (pattern, rest) = paths::unquote(line).unwrap_or_else(|| {
                let (pattern, rest) =
                    line.split_at(line.find_byteset(b" \t").unwrap_or(line.len()));
                (pattern.to_vec(), rest)
            });
            let assignments = rest
                .fields_with(|c| c.is_ascii_whitespace())
                .map(|word| match word.split_once_str("=") {
                    _ if word.starts_with(b"-") => (word[1..].to_vec(), State::Unset),
                    _ if word.starts_with(b"!") => (word[1..].to_vec(), State::Unspecified),
                    Some((name, value)) => (name.to_vec(), State::Value(value.to_vec())),
                    None => (word.to_vec(), State::Set),
                });
            if let Some(name) = pattern.strip_prefix(b"[attr]") {
                // Only files that apply to the whole worktree may define macros.
                rules.macros.extend(
                    folder
                        .is_empty()
                        .then(|| (name.to_vec(), assignments.collect())),
                );
            } else if let Some(pattern) =
                Pattern::from_bytes(&pattern).filter(|pattern| !pattern.is_negative())
            {
                rules.patterns.push((pattern, assignments.collect()));
            }
        }
        Rc::new(rules)
    }
}

/// How a file's bytes change on their way into the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    None,
    /// CRLF becomes LF.
    Text,
    /// CRLF becomes LF if the file looks like text, and was not stored with CRLF.
    Auto,
    /// A filter, `ident` or `working-tree-encoding`: only the `git` program can tell.
    External,
}

pub struct Treatment {
    pub conversion: Conversion,
    /// Whether a diff treats the file as binary, where the attributes decide that.
    pub binary: Option<bool>,
}

/// Reads each attributes file at most once, so it is good for one request.
pub struct Attributes<'a> {
    layout: &'a Layout,
    settings: &'a Settings,
    index: &'a Index,
    objects: &'a Objects<'a>,
    outer: Vec<Rc<Rules>>,
    info: Rc<Rules>,
    by_folder: HashMap<Vec<u8>, Rc<Rules>>,
}

impl<'a> Attributes<'a> {
    pub fn new(
        layout: &'a Layout,
        settings: &'a Settings,
        index: &'a Index,
        objects: &'a Objects<'a>,
    ) -> Self {
        let texts = settings.outer_attributes.iter().map(Vec::as_slice);
        let outer = [&b"[attr]binary -diff -merge -text"[..]]
            .into_iter()
            .chain(texts)
            .map(|text| Rules::parse(b"", text));
        let info = Rules::parse(b"", &settings.info_attributes);
        Self {
            layout,
            settings,
            index,
            objects,
            outer: outer.collect(),
            info,
            by_folder: HashMap::new(),
        }
    }

    pub fn of(&mut self, path: &[u8]) -> Treatment {
        let found = self.collect(path);
        let get = |name: &str| {
            found
                .get(name.as_bytes())
                .filter(|state| **state != State::Unspecified)
        };
        let filtered = matches!(get("filter"), Some(State::Value(name)) if self.settings.filters.contains(name));
        let conversion = match get("text").or(get("crlf")) {
            _ if filtered || get("ident") == Some(&State::Set) => Conversion::External,
            _ if matches!(get("working-tree-encoding"), Some(State::Value(_))) => {
                Conversion::External
            }
            Some(State::Unset) => Conversion::None,
            Some(State::Set) => Conversion::Text,
            Some(State::Value(value)) if value == b"input" => Conversion::Text,
            Some(State::Value(value)) if value == b"auto" => Conversion::Auto,
            _ if matches!(get("eol"), Some(State::Value(end)) if end == b"lf" || end == b"crlf") => {
                Conversion::Text
            }
            _ if self.settings.autocrlf => Conversion::Auto,
            _ => Conversion::None,
        };
        let binary = match get("diff") {
            Some(State::Unset) => Some(true),
            Some(State::Set) => Some(false),
            _ => None,
        };
        Treatment { conversion, binary }
    }

    /// Goes from the strongest rule to the weakest; the first to name an attribute decides it.
    fn collect(&mut self, path: &[u8]) -> HashMap<Vec<u8>, State> {
        let mut files = vec![self.info.clone()];
        let mut folder = path;
        while !folder.is_empty() {
            folder = paths::split(folder).0;
            files.push(self.rules_in(folder));
        }
        files.extend(self.outer.iter().rev().cloned());

        let mut found = HashMap::new();
        for file in &files {
            let rules = file
                .patterns
                .iter()
                .filter(|(pattern, _)| paths::matches(pattern, &file.folder, path, false));
            let mut pending: Vec<_> = rules.flat_map(|(_, assignments)| assignments).collect();
            while let Some((name, state)) = pending.pop() {
                if found.contains_key(name) {
                    continue;
                }
                found.insert(name.clone(), state.clone());
                let mut macros = files.iter().flat_map(|file| file.macros.iter().rev());
                if *state == State::Set
                    && let Some((_, expansion)) = macros.find(|(defined, _)| defined == name)
                {
                    pending.extend(expansion);
                }
            }
        }
        found
    }

    fn rules_in(&mut self, folder: &[u8]) -> Rc<Rules> {
        let load = || {
            let path = paths::join(folder, b".gitattributes");
            let staged = || {
                self.objects
                    .blob(self.index.at(&path).first()?.item.id)
                    .ok()?
            };
            Rules::parse(
                folder,
                &paths::read_rules(&self.layout.on_disk(&path), false)
                    .or_else(staged)
                    .unwrap_or_default(),
            )
        };
        self.by_folder
            .entry(folder.to_vec())
            .or_insert_with(load)
            .clone()
    }
}
