//! Tells the tests of Java, Kotlin and Scala, and runs them with Maven, Gradle, sbt or Mill.

use itertools::Itertools;
use vfs::RelPath;

use crate::origin::Origin;
use crate::prefilter::is_identifier;
use crate::resolve::{Files, folders_above, stem};
use crate::symbol::Kind;
use crate::testing::{TestCommand, TestRole, TestRules, TestSite, grouped, nearest, relative};

const TEST_ANNOTATIONS: [&str; 4] = ["TestFactory", "TestTemplate", "Theory", "Property"];
const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];
const SCALA_BUILD_FILES: [&str; 3] = ["build.sbt", "build.mill", "build.sc"];

pub const TESTS: TestRules = TestRules {
    is_test_file,
    role,
    commands,
};

fn is_test_file(path: &RelPath) -> bool {
    let path = path.to_string();
    let name = stem(&path);
    let endings = ["Test", "Tests", "TestCase", "IT", "Spec", "Suite"];
    (path.contains("test/") || path.contains("Test/"))
        && endings.iter().any(|it| name.ends_with(it))
}

fn role(site: &TestSite) -> Option<TestRole> {
    let symbol = site.symbol?;
    // Kotest's tests are lambdas in the argument of a base class, such as `FunSpec({ … })`.
    let declaration = site.text.get(symbol.name_offset..)?.split('{').next()?;
    let is_specification = symbol.kind == Kind::Class && declaration.ends_with("Spec(");
    if (symbol.kind == Kind::Test || is_specification)
        && Origin::of(site.path.as_path()) == Origin::Test
    {
        return Some(TestRole::Test);
    }
    site.symbol.filter(|it| it.kind.is_callable())?;
    let annotations = site.header().split('@').skip(1).filter_map(|it| {
        let path = it.split(|c| !is_identifier(c) && c != '.').next()?;
        path.rsplit('.').next()
    });
    let annotated = annotations.filter_map(|it| match it {
        _ if it.ends_with("Test") && !it.starts_with("Before") && !it.starts_with("After")
            || TEST_ANNOTATIONS.contains(&it) =>
        {
            Some(TestRole::Test)
        }
        _ if !site.text.contains("Test") => None,
        _ => (it.starts_with("Before") || it.starts_with("After")).then_some(TestRole::Setup),
    });
    // JUnit 3 goes by names.
    let by_name = || match site.name() {
        _ if !site.header().contains("public void") || !site.text.contains("TestCase") => None,
        "setUp" | "tearDown" => Some(TestRole::Setup),
        name => name.starts_with("test").then_some(TestRole::Test),
    };
    annotated.into_iter().next().or_else(by_name)
}

/// Returns the class of a site as the JVM names it, less its package, and the method if it is one.
fn class_and_method<'a>(site: &TestSite<'a>) -> (String, Option<&'a str>) {
    let method = site.symbol.filter(|it| it.kind.is_callable());
    match site.symbol.and(site.classes("$").pop()) {
        Some(class) => (class, method.map(|it| it.name.trim_matches('`'))),
        None => (stem(&site.path.to_string()).to_owned(), None),
    }
}

fn commands(files: &Files, tests: &[TestSite]) -> Vec<TestCommand> {
    let settings = ["settings.gradle", "settings.gradle.kts"];
    let module = |it: &TestSite| {
        nearest(files, it.path, &BUILD_FILES).or_else(|| nearest(files, it.path, &settings))
    };
    let command = |(module, tests): (RelPath, Vec<TestSite>)| {
        let top = nearest(files, tests[0].path, &settings).filter(|it| module.is_within(it));
        match files.find(&module, "pom.xml") {
            Some(_) => maven(files, &module, &tests),
            None => gradle(files, &top.unwrap_or(module.clone()), &module, &tests),
        }
    };
    let mut commands = Vec::from_iter(grouped(tests, module).into_iter().map(command));
    let scala_build = |it: &TestSite| {
        nearest(files, it.path, &SCALA_BUILD_FILES).filter(|_| module(it).is_none())
    };
    let builds = grouped(tests, scala_build).into_iter();
    commands.extend(builds.map(|(top, tests)| sbt_or_mill(files, &top, &tests)));
    commands
}

/// Each framework has its own way to choose one test, so whole classes are run.
fn sbt_or_mill(files: &Files, top: &RelPath, tests: &[TestSite]) -> TestCommand {
    let classes = tests.iter().flat_map(|it| it.classes("$")).unique();
    let globs = classes.map(|it| format!("*{it}")).collect_vec();
    let mill = files.find(top, "mill").map_or("mill", |_| "./mill");
    match files.find(top, "build.sbt") {
        Some(_) => TestCommand::new(top, ["sbt", &format!("testOnly {}", globs.join(" "))]),
        None => TestCommand::new(top, [mill, "__.testOnly"]).with(globs),
    }
}

fn maven(files: &Files, module: &RelPath, tests: &[TestSite]) -> TestCommand {
    // The build starts at the outermost project that lists the module, so its siblings are built too.
    let mut top = module.clone();
    for folder in folders_above(module).filter(|_| !module.is_root()) {
        let listed = format!("<module>{}<", relative(&top, &folder));
        let has_module = |it: &str| it.replace("/<", "<").contains(&listed);
        if (files.manifest(&folder, "pom.xml")).is_some_and(|it| has_module(&it)) {
            top = folder;
        }
    }
    let selector = |test| match class_and_method(test) {
        (class, Some(method)) => format!("{class}#{method}"),
        (class, None) => class,
    };
    let selectors = tests.iter().map(selector).unique().join(",");
    let program = files.find(&top, "mvnw").map_or("mvn", |_| "./mvnw");
    let command = TestCommand::new(&top, [program, "test", &format!("-Dtest={selectors}")]);
    match top == *module {
        true => command,
        false => command
            .with(["-pl", &relative(module, &top), "-am"])
            .with(["-Dsurefire.failIfNoSpecifiedTests=false"]),
    }
}

fn gradle(files: &Files, top: &RelPath, module: &RelPath, tests: &[TestSite]) -> TestCommand {
    let script = BUILD_FILES.iter().find_map(|it| files.manifest(module, it));
    let task = match script.unwrap_or_default() {
        it if it.contains("multiplatform") => "jvmTest",
        it if it.contains("android {") => "testDebugUnitTest",
        _ => "test",
    };
    let program = files.find(top, "gradlew").map_or("gradle", |_| "./gradlew");
    // Naming the module's folder works whatever the settings call its project.
    let command = match top == module {
        true => TestCommand::new(top, [program, &format!(":{task}")]),
        false => TestCommand::new(top, [program, "-p", &relative(module, top), task]),
    };
    let selector = |test| match class_and_method(test) {
        (class, Some(method)) => format!("{class}.{method}"),
        (class, None) => class,
    };
    let selectors = tests.iter().map(selector).unique();
    command.with(selectors.flat_map(|it| ["--tests".to_owned(), it]))
}
