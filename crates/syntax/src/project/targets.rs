//! Indexes the files of a reverse walk by the names that an import may give them.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use vfs::RelPath;

use crate::import::Import;
use crate::import_table::{FileId, Table};
use crate::language::CodeRules;
use crate::languages::code_rules;
use crate::prefilter::{identifiers, is_identifier, last_word, word_offsets};
use crate::resolve::{Files, stem};

pub struct Target {
    pub id: FileId,
    pub path: RelPath,
    pub rules: Option<&'static CodeRules>,
}

impl Target {
    pub fn new(table: &Table, id: FileId) -> Self {
        let node = table.node(id);
        Self {
            id,
            path: node.path.clone(),
            rules: node.rules,
        }
    }
}

pub struct Targets<'a> {
    files: &'a [Target],
    by_name: HashMap<&'a str, Vec<&'a Target>>,
    /// The words on either side of the last dot in each file's name.
    endings: HashSet<(&'a str, &'a str)>,
    pub languages: Vec<&'static CodeRules>,
    /// Some of the files are not code.
    pub has_assets: bool,
    /// For each language, the files that it can import without holding any word of their paths.
    /// Each list is made on first use.
    nameless: Vec<(&'static CodeRules, OnceLock<Vec<RelPath>>)>,
}

impl<'a> Targets<'a> {
    pub fn new(files: &'a [Target]) -> Self {
        let mut targets = Self {
            files,
            by_name: HashMap::with_capacity(files.len()),
            endings: HashSet::with_capacity(files.len()),
            languages: Vec::new(),
            has_assets: files.iter().any(|it| it.rules.is_none()),
            nameless: code_rules().map(|it| (it, OnceLock::new())).collect(),
        };
        files.iter().for_each(|it| targets.add(it));
        targets
    }

    fn add(&mut self, file: &'a Target) {
        let rules = file.rules;
        let new = rules.filter(|it| !self.languages.contains(it));
        self.languages.extend(new);
        let parts = file.path.as_bytes().rsplit(|&byte| byte == b'/');
        let mut parts = parts.map(|it| str::from_utf8(it).unwrap_or_default());
        let name = parts.next().unwrap_or_default();
        self.endings.extend(around_dots(name).last());
        let own = stem(name);
        let is_folder = rules.is_some_and(|it| {
            it.folder_scope || it.resolver.as_ref().and_then(|it| it.folder_module) == Some(own)
        });
        let folder = is_folder.then(|| parts.next()).flatten().map(stem);
        // Sass imports `_colours.scss` as `colours`.
        let partial = own.strip_prefix('_');
        let names = [Some(own), folder.filter(|it| *it != own), partial];
        for name in names.into_iter().flatten().filter(|it| !it.is_empty()) {
            self.by_name.entry(name).or_default().push(file);
        }
    }

    pub fn names(&self) -> impl ExactSizeIterator<Item = &'a str> {
        self.by_name.keys().copied()
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn contains(&self, path: &RelPath) -> bool {
        let is_it = |it: &Target| it.path == *path;
        match stem(str::from_utf8(path.file_name()).unwrap_or_default()) {
            "" => self.files.iter().any(is_it),
            name => (self.by_name.get(name)).is_some_and(|it| it.iter().copied().any(is_it)),
        }
    }

    pub fn importable_by<'r>(
        &self,
        rules: &'r CodeRules,
    ) -> impl Iterator<Item = &'a Target> + use<'a, 'r> {
        let files = self.files.iter();
        files.filter(move |it| rules.can_import(&it.path, it.rules))
    }

    pub fn nameless_for(&self, project: &Files, rules: &CodeRules) -> &[RelPath] {
        let found = self.nameless.iter().find(|it| it.0 == rules);
        let Some(((_, list), resolver)) = found.zip(rules.resolver.as_ref()) else {
            return &[];
        };
        list.get_or_init(|| {
            let paths = self.importable_by(rules).map(|it| &it.path);
            let is_nameless = |it: &&RelPath| (resolver.word_in_importers)(project, it).is_none();
            paths.filter(is_nameless).cloned().collect()
        })
    }

    /// Returns whether an import that was not resolved may lead to one of the files.
    pub fn may_be_meant(
        &self,
        files: &Files,
        from: &RelPath,
        rules: &CodeRules,
        import: &Import,
    ) -> bool {
        let Some(resolver) = &rules.resolver else {
            return false;
        };
        let written = || [&import.path].into_iter().chain(&import.member);
        let fits = |file: &&Target| {
            let word = || (resolver.word_in_importers)(files, &file.path)?.to_str();
            rules.can_import(&file.path, file.rules)
                && word().is_none_or(|word| written().any(|it| it.contains(word)))
        };
        let is_name = |name: &str| self.by_name.get(name).is_some_and(|it| it.iter().any(fits));
        let has_name = match import.literal() {
            Some(path) => {
                let last = stem(path.trim_end_matches('/'));
                let bare = last.trim_start_matches(['@', '~', '#', '$']);
                is_name(last) || bare != last && is_name(bare)
            }
            None => (identifiers(&import.path).chain(import.member.as_deref())).any(is_name),
        };
        let may_lead_to =
            |it: &RelPath| it != from && (resolver.may_lead_to)(files, from, import, it);
        has_name || self.nameless_for(files, rules).iter().any(may_lead_to)
    }

    /// Yields the files that have a word of `line` for a name, some of them twice.
    pub fn named_in<'t>(&'t self, line: &'t str) -> impl Iterator<Item = &'a Target> + 't {
        let is_in_name = |c: char| c.is_alphanumeric() || "_-[]+".contains(c);
        let words = line.split(move |c| !is_in_name(c)).chain(identifiers(line));
        words
            .filter_map(|it| self.by_name.get(it))
            .flatten()
            .copied()
    }

    /// Returns false if `line` surely lacks the whole name of every file that has an extension.
    pub fn may_have_file_name(&self, line: &str) -> bool {
        around_dots(line).any(|it| self.endings.contains(&it))
    }
}

pub fn has_file_name(line: &str, file: &RelPath) -> bool {
    let name = String::from_utf8_lossy(file.file_name());
    line.contains(&*name) && word_offsets(line, &name).next().is_some()
}

fn around_dots(text: &str) -> impl Iterator<Item = (&str, &str)> {
    memchr::memchr_iter(b'.', text.as_bytes()).map(|at| {
        let after = text[at + 1..].split(|c| !is_identifier(c)).next();
        (last_word(&text[..at]), after.unwrap_or_default())
    })
}
