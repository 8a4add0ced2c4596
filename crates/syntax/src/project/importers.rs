//! Finds by their text the lines that may import a file, where no grammar and resolver can tell.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use vfs::RelPath;

use super::context::{Project, Result, WORDS_PER_SEARCH};
use super::foreign::{is_comment, unparsed_extension};
use super::references::Reference;
use crate::import::{Import, Role};
use crate::language::CodeRules;
use crate::lines::Lines;
use crate::prefilter::{identifiers, word_offsets};
use crate::resolve::{Files, Resolved, Sources, stem};

/// In most languages, an import has a word that starts with one of these.
const KEYWORD_STARTS: [&str; 5] = ["import", "cimport", "require", "include", "load"];
const KEYWORDS: [&str; 9] = [
    "from", "use", "using", "source", "extends", "open", "forward", "alias", "url",
];
const ATTRIBUTES: [&str; 2] = ["src=", "href="];
/// The name of a function that loads a file, given as a string, holds one of these.
const LOADERS: &str = "import|require|include|Worker|URL|mock";

/// With more names than this, as for a large folder, one search for any name is quicker.
const MAX_SEARCHED_NAMES: usize = 256;

/// The files that were asked about, under each name that an import may give them.
pub struct Targets<'a> {
    files: &'a BTreeSet<RelPath>,
    by_name: BTreeMap<String, Vec<&'a RelPath>>,
    languages: Vec<&'static CodeRules>,
}

impl<'a> Targets<'a> {
    pub fn new(files: &'a BTreeSet<RelPath>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        let mut languages = Vec::new();
        for file in files {
            let (path, rules) = (file.to_string(), CodeRules::of(file));
            let own = stem(&path);
            let is_folder = rules.is_some_and(|it| {
                it.folder_scope || it.resolver.as_ref().and_then(|it| it.folder_module) == Some(own)
            });
            let folder = path.rsplit('/').nth(1).filter(|_| is_folder).map(stem);
            // Sass imports `_colours.scss` as `colours`.
            let partial = own.strip_prefix('_').filter(|_| rules.is_none());
            for name in [Some(own), folder, partial].into_iter().flatten().unique() {
                by_name.entry(name.to_owned()).or_default().push(file);
            }
            languages.extend(rules.filter(|it| !languages.contains(it)));
        }
        by_name.remove("");
        Self {
            files,
            by_name,
            languages,
        }
    }

    pub fn languages(&self) -> &[&'static CodeRules] {
        &self.languages
    }

    /// Returns whether an import that was not resolved may lead to one of the files.
    pub fn may_be_meant(
        &self,
        files: &Files,
        from: &RelPath,
        rules: &CodeRules,
        import: &Import,
    ) -> bool {
        let is_name = |name: &str| self.by_name.contains_key(name);
        let has_name = match import.literal() {
            Some(path) => {
                let last = stem(path.trim_end_matches('/'));
                is_name(last) || is_name(last.trim_start_matches(['@', '~', '#', '$']))
            }
            None => (identifiers(&import.path).chain(import.member.as_deref())).any(is_name),
        };
        let resolver = rules.resolver.as_ref();
        let may_lead_to =
            |file| resolver.is_some_and(|it| (it.may_lead_to)(files, from, import, file));
        has_name || self.files.iter().any(|it| it != from && may_lead_to(it))
    }

    fn named_in<'t>(&'t self, line: &'t str) -> impl Iterator<Item = &'a RelPath> + 't {
        let is_in_name = |c: char| c.is_alphanumeric() || "_-[]+".contains(c);
        let words = line.split(move |c| !is_in_name(c)).chain(identifiers(line));
        words
            .filter_map(|it| self.by_name.get(it))
            .flatten()
            .copied()
    }
}

impl Project<'_> {
    /// Returns the lines that may import one of `targets`, in files that no grammar reads.
    pub(super) fn foreign_importers(
        &self,
        files: &Files,
        targets: &Targets,
    ) -> Result<Vec<Reference>> {
        let names = targets.by_name.keys().map(String::as_str).collect_vec();
        let mut candidates = match names.len() {
            ..=MAX_SEARCHED_NAMES => BTreeSet::from_iter(self.files_containing(&names)?),
            _ => files.under(&RelPath::default()).cloned().collect(),
        };
        // Where an importer need not hold the file's name, as through an alias, all are read.
        let is_unsure = |rules: &CodeRules| {
            rules.resolver.as_ref().is_some_and(|resolver| {
                let is_nameless = |it| (resolver.word_in_importers)(files, it).is_none();
                targets.files.iter().any(is_nameless)
            })
        };
        for rules in targets.languages.iter().filter(|it| is_unsure(it)) {
            let all = files.under(&RelPath::default());
            candidates.extend(all.filter(|it| rules.has_foreign_user(it)).cloned());
        }
        let mut found = Vec::new();
        for path in candidates
            .iter()
            .filter(|it| unparsed_extension(it).is_some())
        {
            let Ok(text) = self.read(path) else { continue };
            let mut languages = targets.languages.iter().copied();
            let rules = languages.find(|it| self.is_foreign_user(path, it));
            let imports = |it| !is_comment(it) && may_import(files, path, rules, it, targets);
            let first = text.lines().position(imports);
            found.extend(first.map(|at| Reference::at(path, &Lines::new(&text), None, at + 1)));
        }
        self.check_cancelled()?;
        Ok(found)
    }

    /// Returns the lines of parsed code that load one of `targets` otherwise than by an import:
    /// through a function such as `importlib.import_module`, or inside a macro.
    pub(super) fn indirect_importers(&self, targets: &Targets) -> Result<Vec<Reference>> {
        let mut found = Vec::new();
        let batches = targets.by_name.keys().chunks(WORDS_PER_SEARCH);
        let batches = batches
            .into_iter()
            .map(|names| names.map(|it| regex_syntax::escape(it)).join("|"));
        let alternatives = match targets.by_name.len() {
            ..=MAX_SEARCHED_NAMES => batches.collect(),
            _ => vec![r"(?-u:[\w-]+)".to_owned()],
        };
        for names in alternatives {
            let pattern = format!(
                r#"(?-u:(?:{LOADERS})[\w.!]*\s*\().*["'`/.](?:{names})["'`.]|(?-u:\b)mod (?:{names});"#
            );
            for (path, matches) in self.search.lines(&pattern, usize::MAX)? {
                let Some(rules) = CodeRules::of(&path) else {
                    continue;
                };
                let Ok(text) = self.read(&path) else { continue };
                let Ok(non_code) = self.syntax.non_code.analyse(&path, &text) else {
                    continue;
                };
                let (lines, imports) = (Lines::new(&text), self.imports(&path));
                let is_loaded = |line: &str, file: &RelPath| match CodeRules::of(file) {
                    Some(other) => other == rules && *file != path,
                    None => has_file_name(line, file),
                };
                let loads = |(line, number): &(&str, usize)| {
                    let start = lines.start_of(*number) + line.len() - line.trim_start().len();
                    matches.iter().any(|it| it.trim() == line.trim())
                        && !non_code.contains(start)
                        && !imports
                            .iter()
                            .any(|it| it.role != Role::Mention && it.line == *number)
                        && targets.named_in(line).any(|file| is_loaded(line, file))
                };
                let first = text.lines().zip(1..).find(loads);
                found.extend(first.map(|(_, line)| Reference::at(&path, &lines, None, line)));
            }
        }
        Ok(found)
    }
}

/// Judges one line of the file `from`, which can use the code that follows `rules`, if any.
fn may_import(
    files: &Files,
    from: &RelPath,
    rules: Option<&'static CodeRules>,
    line: &str,
    targets: &Targets,
) -> bool {
    let is_keyword = |word: &str| {
        KEYWORDS.contains(&word) || KEYWORD_STARTS.iter().any(|it| word.starts_with(it))
    };
    let has_keyword =
        identifiers(line).any(is_keyword) || ATTRIBUTES.iter().any(|it| line.contains(it));
    let mut named = targets.named_in(line).filter(|it| *it != from);
    let Some(rules) = rules else {
        return has_keyword
            && named.any(|it| CodeRules::of(it).is_none() || has_file_name(line, it));
    };
    // A quoted path is tried under the language's own rules, which may show that it leads elsewhere.
    let mut leads_elsewhere = false;
    let resolver = rules
        .resolver
        .as_ref()
        .filter(|it| has_keyword && it.imports_assets);
    if let Some(resolver) = resolver {
        for quoted in line
            .split(['"', '\''])
            .skip(1)
            .step_by(2)
            .filter(|it| !it.is_empty())
        {
            let import = Import::new(Role::Import, &format!("\"{quoted}\""), 0);
            match (resolver.resolve)(files, from, &import) {
                Resolved::Files(found) if found.iter().any(|it| targets.files.contains(it)) => {
                    return true;
                }
                Resolved::Unresolved if targets.may_be_meant(files, from, rules, &import) => {
                    return true;
                }
                Resolved::Files(_) => leads_elsewhere = true,
                Resolved::External(_) | Resolved::Unresolved => {}
            }
        }
    }
    // An import's names may also be on lines of their own.
    let is_one_name = !rules.resolver.as_ref().is_some_and(|it| it.imports_assets)
        && identifiers(&line.replace("\\n", "")).count() == 1;
    (has_keyword || is_one_name || rules.foreign_users.need_no_import)
        && !leads_elsewhere
        && named.next().is_some()
}

fn has_file_name(line: &str, file: &RelPath) -> bool {
    let name = String::from_utf8_lossy(file.file_name());
    word_offsets(line, &name).next().is_some()
}
