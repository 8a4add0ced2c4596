//! Finds where a name is used as an identifier, outside comments and strings.
//!
//! Types play no part, so two methods of one name share their references.

use itertools::Itertools;
use vfs::RelPath;

use super::bindings::Bindings;
use super::context::{ParsedFile, Project, Result};
use crate::foreign::is_comment;
use crate::language::CodeRules;
use crate::languages::code_rules;
use crate::lines::Lines;
use crate::origin::Origin;
use crate::outline::Outline;
use crate::prefilter::{is_whole_with_hyphens, is_whole_word, last_word, word_offsets};
use crate::resolve::Sources;
use crate::spelling::Spelling;
use crate::symbol::{Kind, Symbol};

/// Files are read in batches of this many, until there are enough references.
const BATCH_FILES: usize = 32;
/// At most this many files are parsed for the mentions that a language server did not report.
const MAX_CHECKED_FILES: usize = 256;

/// A line that uses a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub path: RelPath,
    pub line: usize,
    pub text: String,
    /// The qualified name of the symbol that encloses the line.
    pub within: Option<String>,
}

#[derive(Debug, Default)]
pub struct References {
    /// The references are sorted by their file's [`Origin`], then by path and line.
    pub found: Vec<Reference>,
    /// The number of files that contain the word, but were not read because enough had been found.
    pub unread_files: usize,
    /// The files that contain the word, but could not be parsed.
    pub unparsed: Vec<RelPath>,
}

/// The lines that hold a name in files that could use it, but that no grammar reads.
#[derive(Debug, Default)]
pub struct ForeignUses {
    pub found: Vec<Reference>,
    /// The number of denied files that could use the name.
    pub denied: usize,
}

/// One use of an identifier, whose meaning is yet to be found.
#[derive(Clone, Debug)]
pub struct Usage {
    pub reference: Reference,
    pub offset: usize,
    /// One of the file's own imports binds the name.
    pub is_imported: bool,
}

#[derive(Debug, Default)]
pub struct Usages {
    pub found: Vec<Usage>,
    /// The files that contain the word, but were not parsed because there are too many.
    pub unread: Vec<RelPath>,
    pub unparsed: Vec<RelPath>,
}

impl Project<'_> {
    /// Returns more than `wanted` uses of the identifier `name`, or all that there are. Definitions
    /// and declarations are left out. With `like`, only files that could import that file count.
    /// `definitions` are those that the name stands for, as far as they are known.
    pub fn references(
        &self,
        name: &str,
        definitions: &[(&RelPath, &Symbol)],
        like: Option<&RelPath>,
        wanted: usize,
    ) -> Result<References> {
        let mut all = References::default();
        if name.is_empty() || name.contains('\n') {
            return Ok(all);
        }
        let language = like.and_then(|path| self.language_of(path));
        let counts = |rules| language.is_none_or(|it| it.code_rules() == Some(rules));
        let mut spellings = definitions.iter().map(|it| Spelling::of(it.0.as_path()));
        let is_qualified =
            !definitions.is_empty() && spellings.clone().all(|it| it.is_always_qualified);
        let mut files = match spellings.find(|it| it.ignores_case) {
            Some(spelling) => self.files_with(name, spelling)?,
            None => self.files_containing(&[setter_name(name).unwrap_or(name)])?,
        };
        files.retain(|path| self.rules_of(path).is_some_and(counts));
        files.sort_by_cached_key(Origin::sort_key);
        let mut batches = files.chunks(BATCH_FILES);
        while all.found.len() <= wanted
            && let Some(batch) = batches.next()
        {
            let found = self.find_in_each(batch, &mut all.unparsed, |it| self.uses_in(it, name));
            let is_other = |used: &Reference| {
                is_qualified && definitions.iter().all(|it| names_another(&used.text, it.1))
            };
            all.found
                .extend(found?.into_iter().filter(|it| !is_other(it)));
        }
        all.unread_files = batches.map(<[_]>::len).sum();
        Ok(all)
    }

    /// Returns the uses of `name` that could mean what `defining` files define, except on the lines
    /// that are known already.
    pub fn other_usages(
        &self,
        name: &str,
        defining: &[&RelPath],
        is_known: impl Fn(&RelPath, usize) -> bool + Sync,
    ) -> Result<Usages> {
        let (mut all, languages) = (Usages::default(), self.languages_of(defining));
        let mut files = self.files_containing(&[name])?;
        files.retain(|path| {
            self.rules_of(path)
                .is_some_and(|it| languages.contains(&it))
        });
        let mut files = self.find_in_each(&files, &mut all.unparsed, |path| {
            let text = self.read(path)?;
            let lines = Lines::new(&text);
            let has_other = word_offsets(&text, name).any(|at| !is_known(path, lines.line_at(at)));
            Ok(Vec::from_iter(has_other.then(|| path.clone())))
        })?;
        files.sort_by_cached_key(Origin::sort_key);
        all.unread = files.split_off(files.len().min(MAX_CHECKED_FILES));
        all.found = self.find_in_each(&files, &mut all.unparsed, |path| {
            let file = self.parse(path, self.read(path)?)?;
            let (lines, mut offsets) = (Lines::new(&file.text), self.offsets_of_uses(&file, name)?);
            offsets.retain(|&at| !is_known(path, lines.line_at(at)));
            let is_imported =
                match CodeRules::of_text(path, &file.text).filter(|_| !offsets.is_empty()) {
                    Some(rules) => Bindings::binds(self, &file, rules, name)?,
                    None => false,
                };
            let usage = |offset| Usage {
                reference: Reference::at(path, &lines, Some(&file.outline), lines.line_at(offset)),
                offset,
                is_imported,
            };
            Ok(offsets.into_iter().map(usage).collect())
        })?;
        Ok(all)
    }

    /// Looks for `name` where no grammar can. With no `defining` file, it may be of any language.
    pub fn foreign_uses(&self, name: &str, defining: &[&RelPath]) -> Result<ForeignUses> {
        if name.is_empty() || name.contains('\n') {
            return Ok(ForeignUses::default());
        }
        let languages = self.languages_of(defining);
        // Markup and scripts use the selector `.cart` as `cart`, and in a string.
        let has_rule = |path: &&RelPath| {
            self.outline(path)
                .find(name)
                .iter()
                .any(|it| it.kind == Kind::Rule)
        };
        let class = selected_name(name).filter(|_| defining.iter().any(has_rule));
        let name = class.unwrap_or(name);
        let mut files = self.files_containing(&[name])?;
        let is_searched =
            |path: &RelPath| CodeRules::of(path).is_some_and(|it| languages.contains(&it));
        files.retain(|path| match is_searched(path) {
            true => class.is_some(),
            false => languages.iter().any(|it| self.is_foreign_user(path, it)),
        });
        files.sort_by_cached_key(Origin::sort_key);
        let found = self.find_in_each(&files, &mut Vec::new(), |path| {
            let text = self.read(path)?;
            let lines = Lines::new(&text);
            let outline = class
                .filter(|_| is_searched(path))
                .map(|_| self.outline(path));
            let is_selector = |before: &str| {
                let holder = || outline.as_ref()?.enclosing(lines.line_at(before.len()));
                holder().is_some_and(|it| it.kind == Kind::Rule)
            };
            // `font-size` is not `size`, but `a->size` is.
            let is_whole = |&at: &usize| {
                let (before, after) = (&text[..at], &text[at + name.len()..]);
                match class {
                    Some(_) => is_whole_with_hyphens(path, before, after) && !is_selector(before),
                    None => !before
                        .strip_suffix('-')
                        .is_some_and(|it| it.ends_with(char::is_alphabetic)),
                }
            };
            let numbers = word_offsets(&text, name)
                .filter(is_whole)
                .map(|at| lines.line_at(at));
            let in_code = numbers.dedup().filter(|&it| !is_comment(lines.get(it)));
            Ok(in_code
                .map(|it| Reference::at(path, &lines, None, it))
                .collect())
        })?;
        let denied = self.denied_users(&languages);
        Ok(ForeignUses { found, denied })
    }

    pub(super) fn uses_in(&self, path: &RelPath, name: &str) -> Result<Vec<Reference>> {
        let file = self.parse(path, self.read(path)?)?;
        let (lines, offsets) = (Lines::new(&file.text), self.offsets_of_uses(&file, name)?);
        let numbers = offsets.into_iter().map(|at| lines.line_at(at)).dedup();
        let reference = |line| Reference::at(path, &lines, Some(&file.outline), line);
        Ok(numbers.map(reference).collect())
    }

    fn offsets_of_uses(&self, file: &ParsedFile, name: &str) -> Result<Vec<usize>> {
        let (path, text) = (&file.path, &*file.text);
        let non_code = self.syntax.non_code.analyse(path, text)?;
        let introduces =
            |it: &&Symbol| it.name == name && !it.kind.extends_type() && it.kind != Kind::Test;
        let symbols = file.outline.symbols().iter().filter(introduces);
        let defined_at: Vec<_> = symbols.map(|it| it.name_offset).collect();
        let rules = CodeRules::of_text(path, text);
        // Ruby calls the setter `price=` as `a.price = 1`.
        let setter = setter_name(name);
        let word = setter.unwrap_or(name);
        let is_whole_name = rules.map_or(is_whole_word as _, |it| it.is_whole_name);
        let is_use = |&at: &usize| {
            let (before, after) = (&text[..at], &text[at + word.len()..]);
            is_whole_name(path, before, after)
                && (!non_code.contains(at)
                    || rules.is_some_and(|it| (it.is_code_in_string)(before, after)))
                && !defined_at.contains(&at)
                && (setter.is_none() || before.ends_with(['.', ':']) && is_assignment(after))
        };
        let spelling = Spelling::of_text(path.as_path(), text);
        Ok(match spelling.ignores_case {
            true => spelling.offsets(text, word).filter(is_use).collect(),
            false => memchr::memmem::find_iter(text.as_bytes(), word)
                .filter(is_use)
                .collect(),
        })
    }

    /// Returns the rules of the files' languages, or of every language if there are no files.
    fn languages_of(&self, files: &[&RelPath]) -> Vec<&'static CodeRules> {
        let own = Vec::from_iter(files.iter().filter_map(|it| self.rules_of(it)));
        code_rules()
            .filter(|it| files.is_empty() || own.contains(it))
            .collect()
    }
}

/// Returns the `cart` of the selectors `.cart` and `#cart`.
fn selected_name(selector: &str) -> Option<&str> {
    let name = selector.strip_prefix(['.', '#'])?;
    let is_plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "-_".contains(c));
    (is_plain && !name.is_empty()).then_some(name)
}

fn setter_name(name: &str) -> Option<&str> {
    name.strip_suffix('=')
        .filter(|it| it.ends_with(|c: char| c.is_alphanumeric() || c == '_'))
}

/// Recognises `=` and `+=`, but not `==`, `=~` or `=>`.
fn is_assignment(after: &str) -> bool {
    let operator = after
        .trim_start_matches(' ')
        .trim_start_matches(['+', '-', '*', '/', '%', '|', '&', '^']);
    operator
        .strip_prefix('=')
        .is_some_and(|it| !it.starts_with(['=', '~', '>']))
}

/// In Terraform, `aws_subnet.main` is no use of `aws_vpc.main`. An output is named by its module.
fn names_another(line: &str, symbol: &Symbol) -> bool {
    let owner = symbol.scope.as_deref().and_then(|it| it.rsplit('.').next());
    word_offsets(line, &symbol.name).all(|at| {
        let receiver = line[..at].strip_suffix('.').map(last_word);
        receiver.is_some() && owner.is_some_and(|it| it != "output") && receiver != owner
    })
}

impl Reference {
    pub fn at(path: &RelPath, lines: &Lines, outline: Option<&Outline>, line: usize) -> Self {
        Self {
            path: path.clone(),
            line,
            text: lines.get(line).to_owned(),
            within: outline.and_then(|it| Some(it.qualified_name(it.enclosing(line)?))),
        }
    }
}
