//! Tells Python's tests by their names, and runs them with pytest, unittest or Django.

use itertools::Itertools;
use vfs::RelPath;

use crate::prefilter::identifiers;
use crate::resolve::{Files, folders_above};
use crate::symbol::{Kind, Symbol};
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, grouped, nearest};

const SETTINGS: [&str; 6] = [
    "pytest.ini",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "setup.py",
    "manage.py",
];
/// Pairs a file that shows which environment a project uses with the command for its Python.
const ENVIRONMENTS: [(&str, &str); 6] = [
    (".venv/pyvenv.cfg", ".venv/bin/python"),
    ("venv/pyvenv.cfg", "venv/bin/python"),
    ("uv.lock", "uv run python"),
    ("poetry.lock", "poetry run python"),
    ("pdm.lock", "pdm run python"),
    ("Pipfile", "pipenv run python"),
];
const SETUP_NAMES: [&str; 5] = ["setUp", "asyncSetUp", "tearDown", "setup_", "teardown_"];

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role,
    commands,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Runner {
    Pytest,
    Unittest,
    /// A script of Django's that takes dotted names, with the words that precede them.
    Script(&'static [&'static str]),
}

fn is_test_file(path: &RelPath) -> bool {
    let name = path.file_name();
    name.starts_with(b"test") && name != b"testing.py" || name.ends_with(b"_test.py")
}

fn role(site: &TestSite) -> Option<TestRole> {
    let symbol = site.symbol.filter(|it| it.kind.is_callable())?;
    let (name, header) = (site.name(), site.header());
    if identifiers(header).contains(&"fixture") {
        let is_automatic = header.replace(' ', "").contains("autouse=True");
        return Some(match is_automatic {
            true => TestRole::Setup,
            false => TestRole::Fixture,
        });
    }
    let mut owners = site.outline.ancestors(symbol);
    let is_in_test_case = (site.outline.parent(symbol)).is_some_and(|it| is_test_case(site, it));
    let is_collected =
        (is_test_file(site.path) || is_in_test_case) && owners.all(|it| it.kind == Kind::Class);
    match is_collected {
        true if name.starts_with("test") => Some(TestRole::Test),
        true if SETUP_NAMES.iter().any(|it| name.starts_with(it)) => Some(TestRole::Setup),
        _ => None,
    }
}

fn bases<'a>(site: &TestSite<'a>, class: &Symbol) -> &'a str {
    let rest = site.text.get(class.name_offset + class.name.len()..);
    let header = rest.and_then(|it| it.split(':').next());
    header
        .filter(|_| class.kind == Kind::Class)
        .unwrap_or_default()
}

fn is_test_case(site: &TestSite, class: &Symbol) -> bool {
    bases(site, class).contains("TestCase")
}

/// A class that pytest would not collect by its name may be a mixin, whose tests run in subclasses.
fn is_selectable(site: &TestSite) -> bool {
    let symbols = site.symbol.into_iter();
    let mut levels = symbols.flat_map(|it| site.outline.ancestors(it).chain([it]));
    levels.all(|it| {
        it.kind != Kind::Class || it.name.starts_with("Test") || bases(site, it).contains("Test")
    })
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let groups = grouped(tests, |it| Some(runner(files, it)));
    let command = |((folder, runner), tests): ((RelPath, Runner), Vec<TestSite>)| {
        let selector = |test: &TestSite| {
            let (path, names) = (test.path_from(&folder), test.names());
            let names = names.into_iter().filter(|_| is_selectable(test));
            match runner {
                Runner::Pytest => [&*path].into_iter().chain(names).join("::"),
                _ => (path.trim_end_matches(".py").split('/').chain(names)).join("."),
            }
        };
        let words = match runner {
            Runner::Pytest => &["-m", "pytest"][..],
            Runner::Unittest => &["-m", "unittest"],
            Runner::Script(words) => words,
        };
        TestCommand::new(&folder, python(files, &folder))
            .with(words.iter().copied())
            .with(tests.iter().map(selector).unique())
    };
    groups.into_iter().map(command).collect()
}

/// Returns the folder to run a test in, and its runner.
fn runner(files: &Files, test: &TestSite) -> (RelPath, Runner) {
    let folder = nearest(files, test.path, &SETTINGS).unwrap_or_default();
    let mentions = |folder: &RelPath, name, word| {
        (files.manifest(folder, name)).is_some_and(|it| it.contains(word))
    };
    if let Some(home) = nearest(files, test.path, &["runtests.py"])
        && mentions(&home, "runtests.py", "django")
    {
        return (home, Runner::Script(&["runtests.py"]));
    }
    let is_plain = |it: &Symbol| match it.kind {
        Kind::Class => it.name.starts_with("Test") && !bases(test, it).contains("Test"),
        _ => it.parent.is_none() && it.kind.is_callable() && it.name.starts_with("test"),
    };
    let needs_pytest = test.text.contains("pytest")
        || test.outline.symbols().iter().any(is_plain)
        || nearest(files, test.path, &["conftest.py", "pytest.ini"]).is_some()
        || SETTINGS
            .iter()
            .any(|name| mentions(&folder, name, "pytest"));
    let runner = match needs_pytest {
        true => Runner::Pytest,
        false if files.find(&folder, "manage.py").is_some() => {
            Runner::Script(&["manage.py", "test"])
        }
        false => Runner::Unittest,
    };
    (folder, runner)
}

/// Returns the command for the Python of the environment that is closest to `folder`.
fn python(files: &Files, folder: &RelPath) -> Vec<String> {
    let above = folders_above(folder).filter(|_| !folder.is_root());
    for (up, home) in [folder.clone()].into_iter().chain(above).enumerate() {
        for (sign, command) in ENVIRONMENTS {
            if sign.contains('/') && files.manifest(&home, sign).is_some() {
                return vec!["../".repeat(up) + command];
            } else if files.find(&home, sign).is_some() {
                return command.split(' ').map(str::to_owned).collect();
            }
        }
    }
    vec!["python3".to_owned()]
}
