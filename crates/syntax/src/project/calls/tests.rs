//! Finds the tests that reach some symbols, and the commands that run them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use vfs::RelPath;

use super::graph::{Call, Graph};
use super::reader::Gaps;
use crate::language::CodeRules;
use crate::languages::code_rules;
use crate::outline::Outline;
use crate::project::context::{Definition, ParsedFile, Project, Result};
use crate::project::dependencies::Direction;
use crate::resolve::Files;
use crate::symbol::{Kind, Symbol};
use crate::testing::{TestCommand, TestRole, TestSite};

/// A test file is taken to reach a file that it imports within this many steps.
const MAX_IMPORT_STEPS: usize = 4;
/// A route with more steps by name than this is more often wrong than right.
const MAX_GUESSES: usize = 2;
/// The search ends with the step that brings the tests to this many.
const ENOUGH_TESTS: usize = 20;
/// It also ends this many steps beyond the first certain test.
const STEPS_BEYOND: usize = 2;

/// How far to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    All,
    /// The search for each symbol ends with its nearest tests, reads few files, and may call a
    /// certain step one by name.
    Nearest,
}

impl Reach {
    fn max_steps(self) -> usize {
        if self == Self::All { 8 } else { 4 }
    }

    fn max_files(self) -> usize {
        if self == Self::All { 600 } else { 64 }
    }
}

#[derive(Clone)]
pub struct ReachingTest {
    pub path: RelPath,
    pub outline: Arc<Outline>,
    /// A test, or a class or group of them. This is `None` for all the file's tests.
    pub symbol: Option<Symbol>,
    /// The number of calls or imports between the test and what was asked about.
    pub steps: usize,
    /// What the test calls or imports first, then what that does, without what was asked about.
    pub through: Vec<String>,
    pub is_certain: bool,
    text: Arc<str>,
}

#[derive(Default)]
pub struct ReachingTests {
    /// The tests are sorted by steps, then with the certain ones first, then by place.
    pub found: Vec<ReachingTest>,
    pub gaps: Gaps,
}

/// How a symbol reaches one of those that were asked about.
#[derive(Clone)]
struct Route {
    /// Indexes the symbols that were asked about.
    start: usize,
    steps: usize,
    through: Vec<String>,
    /// The number of steps that go by name.
    guesses: usize,
}

impl ReachingTest {
    fn new(file: &ParsedFile, symbol: Option<&Symbol>, route: Route) -> Self {
        Self {
            path: file.path.clone(),
            outline: file.outline.clone(),
            symbol: symbol.cloned(),
            steps: route.steps,
            through: route.through,
            is_certain: route.guesses == 0,
            text: file.text.clone(),
        }
    }

    fn site(&self) -> TestSite<'_> {
        TestSite {
            path: &self.path,
            text: &self.text,
            outline: &self.outline,
            symbol: self.symbol.as_ref(),
        }
    }

    /// Returns whether running this also runs `other`, which is not the same.
    fn covers(&self, other: &Self) -> bool {
        self.path == other.path
            && match (&self.symbol, &other.symbol) {
                (_, None) => false,
                (None, Some(_)) => true,
                (Some(a), Some(b)) => {
                    a.name_offset != b.name_offset && a.bytes.contains(&b.name_offset)
                }
            }
    }
}

struct Search<'a> {
    graph: Graph<'a>,
    reach: Reach,
    /// A file's top-level code has no offset.
    visited: HashSet<(RelPath, Option<usize>)>,
    /// The symbols that were asked about and have a test, by their indexes.
    tested: HashSet<usize>,
    all: ReachingTests,
}

impl Project<'_> {
    /// Returns the tests that reach any of `targets` through calls.
    pub fn tests_reaching(&self, targets: &[Definition], reach: Reach) -> Result<ReachingTests> {
        let mut search = Search {
            graph: Graph::new(self, reach.max_files(), reach == Reach::All),
            reach,
            visited: HashSet::default(),
            tested: HashSet::default(),
            all: ReachingTests::default(),
        };
        let route = |start, guesses, through: Vec<_>| Route {
            start,
            steps: 0,
            through,
            guesses,
        };
        let starts = targets.iter().enumerate();
        search.run(
            starts
                .map(|(at, it)| (it.clone(), route(at, 0, Vec::new())))
                .collect(),
        )?;
        // A method such as `drop` or `__eq__` runs without being named, wherever its type is used.
        let mut owners = Vec::new();
        for (at, target) in targets.iter().enumerate() {
            let is_implicit = target.symbol.name.starts_with("__")
                || target
                    .parent()
                    .is_some_and(|it| it.kind == Kind::Impl && it.scope.is_some())
                || (target
                    .text
                    .get(target.symbol.bytes.start..target.symbol.name_offset))
                .is_some_and(|it| it.to_lowercase().contains("override"));
            if let Some(owner) = target
                .owner()
                .filter(|_| is_implicit && !search.tested.contains(&at))
            {
                let types = self.definitions_among(owner, target.rules())?.found;
                let types = crate::name::prefer(types, |it| it.path == target.path);
                owners.extend(
                    types
                        .into_iter()
                        .map(|it| (it, route(at, 1, vec![owner.to_owned()]))),
                );
            }
        }
        search.run(owners)?;
        let mut all = search.all;
        all.found.sort_by_cached_key(|it| {
            let offset = it.symbol.as_ref().map(|it| it.name_offset);
            (it.steps, !it.is_certain, it.path.clone(), offset)
        });
        Ok(all)
    }

    /// Returns the tests that reach a file's symbols or, if none does, the test files that import it.
    pub fn tests_of_file(&self, path: &RelPath) -> Result<ReachingTests> {
        let mut all = ReachingTests::default();
        if self.rules_of(path).is_some() {
            let file = self.parse(path, self.read(path)?)?;
            let symbols = file.outline.symbols().iter().map(|it| file.definition(it));
            let counts = |it: &Definition| {
                it.symbol.kind == Kind::Test
                    || it.local_to().is_none() && (it.passes_calls_on() || it.symbol.kind.is_type())
            };
            all = self.tests_reaching(&symbols.filter(counts).collect_vec(), Reach::All)?;
        }
        if !all.found.is_empty() {
            return Ok(all);
        }
        let imports = self.dependencies(path, Direction::Reverse, MAX_IMPORT_STEPS)?;
        let mut routes = HashMap::from_iter([(path, Vec::new())]);
        let mut importers = vec![path];
        for edge in &imports.edges {
            if !routes.contains_key(&edge.from) {
                let rest = routes.get(&edge.to).into_iter().flatten().cloned();
                routes.insert(
                    &edge.from,
                    [edge.to.to_string()].into_iter().chain(rest).collect(),
                );
                importers.push(&edge.from);
            }
        }
        let uses = imports.possible.iter().map(|it| &it.path);
        for file in importers
            .into_iter()
            .chain(uses)
            .unique()
            .filter(|it| is_test_file(it))
        {
            let mut through = routes
                .remove(file)
                .unwrap_or_else(|| vec![path.to_string()]);
            let steps = through.len();
            through.pop();
            let route = Route {
                start: 0,
                steps,
                through,
                guesses: steps,
            };
            match self.read(file).and_then(|text| self.parse(file, text)) {
                Ok(file) => all.found.push(ReachingTest::new(&file, None, route)),
                Err(_) => drop(all.gaps.unparsed.insert(file.clone())),
            }
        }
        self.check_cancelled()?;
        all.found.sort_by_key(|it| it.steps);
        all.gaps.foreign.extend(imports.foreign);
        all.gaps.unparsed.extend(imports.unparsed);
        all.gaps.denied = all.gaps.denied.max(imports.denied);
        Ok(all)
    }

    /// Returns the commands that run `tests`, or with `as_files` all the tests in their files.
    pub fn test_commands(&self, tests: &[ReachingTest], as_files: bool) -> Vec<TestCommand> {
        let sites = match as_files {
            true => {
                let files = tests
                    .iter()
                    .unique_by(|it| &it.path)
                    .map(ReachingTest::site);
                files
                    .map(|it| TestSite { symbol: None, ..it })
                    .collect_vec()
            }
            false => {
                let outermost = tests
                    .iter()
                    .filter(|it| !tests.iter().any(|other| other.covers(it)));
                outermost.map(ReachingTest::site).collect()
            }
        };
        let (files, mut commands) = (Files::new(self), Vec::new());
        for rules in code_rules() {
            let own = sites
                .iter()
                .filter(|it| CodeRules::of_text(it.path, it.text) == Some(rules));
            let own = own.copied().collect_vec();
            if let Some(testing) = rules.tests.as_ref().filter(|_| !own.is_empty()) {
                commands.extend((testing.commands)(&files, &own));
            }
        }
        commands
    }
}

impl Search<'_> {
    fn run(&mut self, starts: Vec<(Definition, Route)>) -> Result<()> {
        let mut frontier = Vec::new();
        for (symbol, route) in starts {
            if self.visit(&symbol, &route) {
                frontier.push((symbol, route));
            }
        }
        for steps in 1..=self.reach.max_steps() {
            if self.reach == Reach::Nearest {
                frontier.retain(|it| !self.tested.contains(&it.1.start));
            }
            let found = self.all.found.iter().filter(|it| it.steps > 0);
            let is_far_behind =
                |it: &ReachingTest| it.is_certain && it.steps + STEPS_BEYOND < steps;
            if frontier.is_empty()
                || found.clone().count() >= ENOUGH_TESTS
                || found.clone().any(is_far_behind)
            {
                break;
            }
            let (symbols, routes): (Vec<_>, Vec<_>) =
                std::mem::take(&mut frontier).into_iter().unzip();
            let routes: HashMap<_, _> = symbols.iter().map(Definition::key).zip(routes).collect();
            let mut calls = self.graph.calls_to(&symbols, &mut self.all.gaps)?;
            let guesses =
                |it: &Call| routes[&it.callee.key()].guesses + usize::from(!it.is_certain);
            calls.sort_by_cached_key(guesses);
            for call in calls {
                let mut route = routes[&call.callee.key()].clone();
                if steps > 1 {
                    route
                        .through
                        .insert(0, call.callee.outline.qualified_name(&call.callee.symbol));
                }
                (route.steps, route.guesses) = (steps, guesses(&call));
                if route.guesses > MAX_GUESSES {
                    self.all.gaps.unfollowed.insert(call.callee.symbol.name);
                    continue;
                }
                match call.caller {
                    Some(caller) if self.visit(&caller, &route) => match caller.passes_calls_on() {
                        true => frontier.push((caller, route)),
                        false
                            if is_test_file(&caller.path) && caller.symbol.kind == Kind::Class =>
                        {
                            self.add_group(&caller, Some(&caller.symbol), route);
                        }
                        false => {}
                    },
                    None if is_test_file(&call.path)
                        && self.visited.insert((call.path.clone(), None)) =>
                    {
                        if let Some(file) = self.graph.reader.file(&call.path)? {
                            self.add(&file.parsed, None, route);
                        }
                    }
                    _ => {}
                }
            }
        }
        let names = frontier.into_iter().map(|it| it.0.symbol.name);
        self.all.gaps.unfollowed.extend(names);
        Ok(())
    }

    /// Records a symbol if it is a test. Returns true if it is new and is no test.
    fn visit(&mut self, it: &Definition, route: &Route) -> bool {
        if !(self.visited).insert((it.path.clone(), Some(it.symbol.name_offset))) {
            return false;
        }
        match it.test_role() {
            Some(TestRole::Test) => self.add(&file_of(it), Some(&it.symbol), route.clone()),
            Some(TestRole::Setup) => {
                let class = it.parent().filter(|it| it.kind.is_type());
                if self
                    .visited
                    .insert((it.path.clone(), class.map(|it| it.name_offset)))
                {
                    self.add_group(it, class, route.clone());
                }
            }
            Some(TestRole::Fixture) | None => return true,
        }
        false
    }

    /// Records a class of the file of `member`, or else the whole file, if it holds a test.
    fn add_group(&mut self, member: &Definition, class: Option<&Symbol>, route: Route) {
        let is_inside =
            |it: &&Symbol| class.is_none_or(|class| class.bytes.contains(&it.name_offset));
        let mut symbols = member.outline.symbols().iter().filter(is_inside);
        if symbols.any(|it| member.with_symbol(it).test_role() == Some(TestRole::Test)) {
            self.add(&file_of(member), class, route);
        }
    }

    fn add(&mut self, file: &ParsedFile, symbol: Option<&Symbol>, route: Route) {
        self.tested.insert(route.start);
        self.all.found.push(ReachingTest::new(file, symbol, route));
    }
}

fn file_of(it: &Definition) -> ParsedFile {
    ParsedFile {
        path: it.path.clone(),
        text: it.text.clone(),
        outline: it.outline.clone(),
    }
}

fn is_test_file(path: &RelPath) -> bool {
    let rules = CodeRules::of(path).and_then(|it| it.tests.as_ref());
    rules.is_some_and(|it| (it.is_test_file)(path))
}
