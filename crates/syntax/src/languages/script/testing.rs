//! Tells JavaScript's tests by their blocks, and runs them through the project's package manager.

use itertools::Itertools;
use vfs::RelPath;

use super::tsconfig::read_json;
use crate::resolve::{Files, folders_above};
use crate::symbol::Kind;
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, any_of, grouped, nearest};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Runner {
    /// A test file that imports this module is the runner's.
    module: &'static str,
    /// The package that provides the program, unless that is a runtime.
    package: Option<&'static str>,
    command: &'static str,
    /// The option that takes a regular expression for titles.
    filter: Option<&'static str>,
}

#[rustfmt::skip]
const RUNNERS: &[Runner] = &[
    Runner { module: "vitest", package: Some("vitest"), command: "vitest run", filter: Some("-t") },
    Runner { module: "@jest/globals", package: Some("jest"), command: "jest", filter: Some("-t") },
    Runner { module: "mocha", package: Some("mocha"), command: "mocha", filter: Some("-g") },
    Runner { module: "ava", package: Some("ava"), command: "ava", filter: None },
    Runner { module: "jasmine", package: Some("jasmine"), command: "jasmine", filter: None },
    Runner { module: "tape", package: Some("tape"), command: "tape", filter: None },
    Runner { module: "tap", package: Some("tap"), command: "tap", filter: None },
    Runner { module: "@playwright/test", package: Some("@playwright/test"), command: "playwright test", filter: Some("-g") },
    Runner { module: "bun:test", package: None, command: "bun test", filter: Some("-t") },
    // What a pattern selects inside a group differs between versions of Node.
    Runner { module: "node:test", package: None, command: "node --test", filter: None },
];

/// Pairs a lockfile with the words that run an installed program, and those that run `test`.
const MANAGERS: [(&str, &str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm exec", "pnpm test"),
    ("yarn.lock", "yarn", "yarn test"),
    ("bun.lock", "bunx", "bun run test"),
    ("bun.lockb", "bunx", "bun run test"),
    ("package-lock.json", "npx", "npm test --"),
];
/// These options of a `test` script say how to load the code, so a narrower run needs them too.
const KEPT_OPTIONS: &str = "-r --require --import --loader --experimental-loader -c --config \
    -u --ui --timeout --file --env --environment";
const KEPT_FLAGS: [&str; 3] = ["--experimental-", "--exit", "--globals"];

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role: |site| (site.symbol?.kind == Kind::Test).then_some(TestRole::Test),
    commands,
};

fn is_test_file(path: &RelPath) -> bool {
    let path = format!("/{path}");
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let stem = name.rsplit_once('.').map_or(name, |it| it.0);
    let is_support = ["helper", "util", "setup", "support", "common"];
    [".test", ".spec", "-test", "_test", "-spec"]
        .iter()
        .any(|it| stem.ends_with(it))
        || stem == "test"
        || ["/__tests__", "/test"]
            .iter()
            .any(|it| folder.ends_with(it))
            && !is_support.iter().any(|it| stem.contains(it))
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let key = |test: &TestSite| {
        let folder = nearest(files, test.path, &["package.json"]).unwrap_or_default();
        Some((folder, runner(files, test)))
    };
    let groups = grouped(tests, key).into_iter();
    let commands = groups.filter_map(|((own, runner), tests)| command(files, own, runner, &tests));
    commands.collect()
}

fn test_script(files: &Files, folder: &RelPath) -> Option<String> {
    let manifest = read_json(files, &files.find(folder, "package.json")?);
    let script = manifest["scripts"]["test"].as_str();
    Some(
        script
            .filter(|it| !it.contains("no test specified"))?
            .to_owned(),
    )
}

impl Runner {
    /// Returns the one command of a script that starts this runner.
    fn command_in<'a>(&self, script: &'a str) -> Option<&'a str> {
        let needed = self.command.split(' ').filter(|it| *it != "run");
        let has = |command: &str, word| {
            (command
                .split(' ')
                .map(|it| it.rsplit('/').next().unwrap_or(it)))
            .any(|it| it.trim_start_matches('_').trim_end_matches(".js") == word)
        };
        let mut commands = script.split(['&', ';', '|']);
        commands.find(|it| needed.clone().all(|word| has(it, word)))
    }
}

fn runner(files: &Files, test: &TestSite) -> Option<&'static Runner> {
    let is_quoted = |it: &str| ['"', '\''].map(|quote| format!("{quote}{it}{quote}"));
    let is_imported = |it: &&Runner| {
        let forms = is_quoted(it.module).into_iter();
        let mut forms = forms.flat_map(|it| [format!("from {it}"), format!("require({it})")]);
        forms.any(|it| test.text.contains(&it))
    };
    let set_in = |folder: RelPath| {
        let manifest = read_json(files, &files.find(&folder, "package.json")?);
        let script = test_script(files, &folder).unwrap_or_default();
        let is_installed = |it: &&Runner| {
            let has = |name| ["devDependencies", "dependencies"].map(|it| &manifest[it][name]);
            (it.package).is_some_and(|name| has(name).iter().any(|it| it.is_string()))
        };
        let in_script = RUNNERS.iter().find(|it| it.command_in(&script).is_some());
        in_script.or_else(|| RUNNERS.iter().find(is_installed))
    };
    (RUNNERS.iter().find(is_imported)).or_else(|| folders_above(test.path).find_map(set_in))
}

fn command(
    files: &Files,
    own: RelPath,
    runner: Option<&Runner>,
    tests: &[TestSite],
) -> Option<TestCommand> {
    let file = tests.first()?.path;
    let manager_in = |folder| {
        MANAGERS
            .iter()
            .find(|it| files.find(&folder, it.0).is_some())
    };
    let manager = folders_above(file).find_map(manager_in);
    let (_, exec, run_test) = manager.unwrap_or(&MANAGERS[MANAGERS.len() - 1]);
    // A package of a workspace may leave testing to the workspace.
    let scripted = folders_above(file).find_map(|it| Some((test_script(files, &it)?, it)));
    let (script, folder) = scripted.unwrap_or((String::new(), own));
    let paths = tests.iter().map(|it| it.path_from(&folder)).unique();
    let Some(runner) = runner else {
        let command = TestCommand::new(&folder, run_test.split(' ')).with(paths);
        return (!script.is_empty()).then_some(command);
    };
    let words = runner.command_in(&script).unwrap_or_default();
    let words = shlex::split(words).unwrap_or_default();
    let is_assignment = |it: &&String| it.contains('=') && !it.starts_with('-');
    let variables = words.iter().skip_while(|it| it.ends_with("env"));
    let mut start = Vec::from_iter(variables.take_while(is_assignment).cloned());
    let program = runner.command.split(' ').next().unwrap_or_default();
    let (before, after) = words.split_at(
        words
            .iter()
            .position(|it| it.contains(program))
            .unwrap_or_default(),
    );
    let for_node = kept_options(before).join(" ");
    if before.iter().any(|it| it == "node") && !for_node.is_empty() {
        start.push(format!("NODE_OPTIONS={for_node}"));
    }
    if !start.is_empty() {
        start.insert(0, "env".to_owned());
    }
    let mut command = TestCommand::new(&folder, start)
        .with(exec.split(' ').filter(|_| runner.package.is_some()))
        .with(runner.command.split(' '))
        .with(kept_options(after));
    // Jest takes a path for a regular expression, and Bun takes a bare one for part of a name.
    let is_special = |c| "()[]{}+$^|?*".contains(c);
    command = command.with(paths.map(|path| match program {
        "jest" if path.contains(is_special) => any_of([&*path]).replace("\\/", "/"),
        "bun" => format!("./{path}"),
        _ => path,
    }));
    let titles = tests.iter().map(title).collect::<Option<Vec<_>>>();
    Some(match runner.filter.zip(titles) {
        Some((option, titles)) => match any_of(titles) {
            pattern if pattern.starts_with('-') => command.with([option, &format!("({pattern})")]),
            pattern => command.with([option, &pattern]),
        },
        None => command,
    })
}

fn kept_options(words: &[String]) -> Vec<&str> {
    let is_kept = |it: &str| KEPT_OPTIONS.split(' ').any(|option| option == it);
    let (mut kept, mut words) = (Vec::new(), words.iter().map(String::as_str));
    while let Some(word) = words.next() {
        if is_kept(word) {
            kept.extend([word].into_iter().chain(words.next()));
        } else if word.split('=').next().is_some_and(is_kept)
            || KEPT_FLAGS.iter().any(|it| word.starts_with(it))
        {
            kept.push(word);
        }
    }
    kept
}

/// Returns a block's title as it is written, since its symbol's name has normalised spaces.
fn title<'a>(site: &TestSite<'a>) -> Option<&'a str> {
    let symbol = site.symbol.filter(|it| it.kind == Kind::Test)?;
    let (before, rest) = site.text.split_at_checked(symbol.name_offset)?;
    rest.split(before.chars().next_back()?).next()
}
