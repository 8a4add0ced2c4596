//! The part of a language's row that tells its tests, and says how to run them.

use std::collections::BTreeMap;

use itertools::Itertools;
use vfs::RelPath;

use crate::outline::Outline;
use crate::resolve::{Files, folders_above};
use crate::symbol::{Kind, Symbol};

pub(crate) struct TestRules {
    /// Returns whether a runner takes the file as a whole for a test, so that its top-level code counts.
    pub is_test_file: fn(&RelPath) -> bool,
    /// It is asked only about sites that have a symbol.
    pub role: fn(&TestSite) -> Option<TestRole>,
    /// Returns the commands that run these tests, and few others. None is known if it is empty.
    pub commands: fn(&Files, &[TestSite]) -> Vec<TestCommand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TestRole {
    /// A test, or a titled group of tests.
    Test,
    /// It runs around every test of its class, or else of its file.
    Setup,
    /// A test in its folder or below gets its result by naming it as a parameter.
    Fixture,
}

/// A symbol that may be a test, or a class or a whole file of tests.
#[derive(Clone, Copy)]
pub(crate) struct TestSite<'a> {
    pub path: &'a RelPath,
    pub text: &'a str,
    pub outline: &'a Outline,
    /// This is `None` for the whole file.
    pub symbol: Option<&'a Symbol>,
}

impl<'a> TestSite<'a> {
    pub fn at(self, symbol: &'a Symbol) -> Self {
        Self {
            symbol: Some(symbol),
            ..self
        }
    }

    pub fn name(&self) -> &'a str {
        self.symbol.map_or("", |it| &it.name)
    }

    /// Returns the attributes, decorators and modifiers that precede the name.
    pub fn header(&self) -> &'a str {
        let bytes = self
            .symbol
            .map_or(0..0, |it| it.bytes.start..it.name_offset);
        self.text.get(bytes).unwrap_or_default()
    }

    /// Returns the names of the enclosing symbols, outermost first, and then its own.
    pub fn names(&self) -> Vec<&'a str> {
        let outwards = std::iter::successors(self.symbol, |it| self.outline.parent(it));
        let mut names = outwards.map(|it| it.name.as_str()).collect_vec();
        names.reverse();
        names
    }

    /// Returns the file's path, with the symbol's line as in `a_spec.rb:7` unless that is a class.
    pub fn place_from(&self, folder: &RelPath) -> String {
        match self.symbol.filter(|it| !it.kind.is_type()) {
            Some(symbol) => format!("{}:{}", self.path_from(folder), symbol.name_line),
            None => self.path_from(folder),
        }
    }

    /// Returns the names of the types that are the site, hold it or, for a file, are in it.
    /// Nested ones are joined by `separator`.
    pub fn classes(&self, separator: &str) -> Vec<String> {
        let is_class = |it: &&Symbol| it.kind.is_type() || it.kind.extends_type();
        let name = |symbol: &'a Symbol| {
            let outwards = std::iter::successors(Some(symbol), |it| self.outline.parent(it));
            let names = outwards.filter(is_class).map(|it| &it.name).collect_vec();
            (!names.is_empty()).then(|| names.into_iter().rev().join(separator))
        };
        let is_outermost = |it: &&Symbol| !self.outline.ancestors(it).any(|it| is_class(&it));
        match self.symbol {
            Some(symbol) => Vec::from_iter(name(symbol)),
            None => (self
                .outline
                .symbols()
                .iter()
                .filter(is_outermost)
                .filter_map(name))
            .unique()
            .collect(),
        }
    }

    /// Returns the file's path as an argument of a command that runs in `folder`.
    pub fn path_from(&self, folder: &RelPath) -> String {
        relative(self.path, folder)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestCommand {
    /// The folder to run it in.
    pub folder: RelPath,
    /// The program and its arguments, without quotes.
    pub words: Vec<String>,
}

impl TestCommand {
    pub(crate) fn new(
        folder: &RelPath,
        words: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            folder: folder.clone(),
            words: words.into_iter().map(Into::into).collect(),
        }
    }

    pub(crate) fn with(mut self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.words.extend(words.into_iter().map(Into::into));
        self
    }
}

/// Returns the closest folder above `file` that has one of `names`.
pub(crate) fn nearest(files: &Files, file: &RelPath, names: &[&str]) -> Option<RelPath> {
    folders_above(file).find(|folder| files.find_first(folder, names).is_some())
}

/// Sorts tests into those that one command can run. A test without a key is left out.
pub(crate) fn grouped<'a, K: Ord>(
    tests: &[TestSite<'a>],
    key: impl Fn(&TestSite<'a>) -> Option<K>,
) -> BTreeMap<K, Vec<TestSite<'a>>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (key, test) in tests.iter().filter_map(|it| Some((key(it)?, *it))) {
        groups.entry(key).or_default().push(test);
    }
    groups
}

/// Yields the tests of each file.
pub(crate) fn by_file<'a>(
    tests: &[TestSite<'a>],
) -> impl Iterator<Item = Vec<TestSite<'a>>> + use<'a> {
    grouped(tests, |it| Some(it.path)).into_values()
}

/// The role of a symbol in a language whose tests are all titled blocks.
pub(crate) fn role_of_block(site: &TestSite) -> Option<TestRole> {
    (site.symbol?.kind == Kind::Test).then_some(TestRole::Test)
}

/// Returns the titles of the tests, unless one of them is no block, or has a computed title.
pub(crate) fn titles<'a>(tests: &[TestSite<'a>]) -> Option<Vec<&'a str>> {
    let title = |test: &TestSite<'a>| {
        let name = &test.symbol.filter(|it| it.kind == Kind::Test)?.name;
        (!name.contains(['$', '\\']) && test.text.contains(name)).then_some(name.as_str())
    };
    tests.iter().map(title).collect()
}

/// Returns the names of the tests, unless one of them is no function.
pub(crate) fn functions<'a>(tests: &[TestSite<'a>]) -> Option<Vec<&'a str>> {
    let name = |it: &TestSite<'a>| {
        it.symbol
            .filter(|it| it.kind.is_callable())
            .map(|_| it.name())
    };
    tests.iter().map(name).collect()
}

/// Returns `path` from `folder`, in a form that no program takes for an option.
pub(crate) fn relative(path: &RelPath, folder: &RelPath) -> String {
    let path = path.as_path();
    let rest = path.strip_prefix(folder.as_path()).unwrap_or(path);
    match rest.to_string_lossy() {
        rest if rest.starts_with(['-', '@']) => format!("./{rest}"),
        rest => rest.into_owned(),
    }
}

/// Returns a regular expression that matches any of `texts`, in every common dialect.
pub(crate) fn any_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let escape = |c| {
        let is_special = r"\^$.|?*+()[]{}/".contains(c);
        is_special.then_some('\\').into_iter().chain([c])
    };
    let escaped = |text: &str| String::from_iter(text.chars().flat_map(escape));
    texts.into_iter().unique().map(escaped).join("|")
}
