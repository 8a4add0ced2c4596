//! The commands that `code tests` and `edit` print run exactly the tests that they name.
//!
//! Each test of these projects records its name in the file `$RAN`.

use std::path::Path;

use testkit::{Output, Project, json, skip_unless_installed, wait_until};

/// Runs a command as an agent in `folder` would, and returns the names of the tests that ran.
fn run(project: &Project, folder: &str, command: &str) -> String {
    let record = project.scratch.join("ran");
    project.write(&record, "");
    let mut shell = project.command("sh");
    shell.args(["-c", command]).env("RAN", &record);
    let output = Output::of(shell.current_dir(project.path(folder)), b"");
    assert_eq!(output.code, Some(0), "{command}: {output:#?}");
    let text = project.read(&record);
    let mut names = Vec::from_iter(text.lines());
    names.sort_unstable();
    names.join(" ")
}

fn run_tests_of(project: &Project, target: &str) -> String {
    let reply = project
        .rpc()
        .call("code.tests", json!({ "target": target }));
    run(
        project,
        "",
        reply["command"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}")),
    )
}

#[test]
fn cargo_runs_inline_and_integration_tests_across_a_workspace() {
    let test = |name: &str, body: &str| {
        format!(
            "#[test] fn {name}() {{ {body}; use std::io::Write; std::fs::File::options().append(true)\
             .open(std::env::var(\"RAN\").unwrap()).unwrap().write_all(b\"{name}\\n\").unwrap(); }}\n"
        )
    };
    let inline = test("rates", "rate()") + &test("rates_not", "");
    let project = Project::with_files(&[
        (
            "rust/Cargo.toml",
            "[workspace]\nmembers = [\"base\", \"app\"]\nresolver = \"2\"\n",
        ),
        (
            "rust/base/Cargo.toml",
            "[package]\nname = \"my-base\"\nedition = \"2021\"\n[features]\nextra = []\n[[test]]\nname = \"whole\"\nrequired-features = [\"extra\"]\n",
        ),
        ("rust/base/src/lib.rs", "pub mod price;\n"),
        (
            "rust/base/src/price.rs",
            &format!("pub fn rate() {{}}\n#[cfg(test)]\nmod tests {{\nuse super::*;\n{inline}}}\n"),
        ),
        ("rust/base/tests/whole/main.rs", "mod part;\n"),
        (
            "rust/base/tests/whole/part.rs",
            &(test("outside", "my_base::price::rate()") + &test("other", "")),
        ),
        (
            "rust/app/Cargo.toml",
            "[package]\nname = \"app\"\nedition = \"2021\"\n[dependencies]\nmy-base = { path = \"../base\" }\n",
        ),
        (
            "rust/app/src/main.rs",
            &format!(
                "fn main() {{ my_base::price::rate() }}\n{}",
                test("starts", "main()")
            ),
        ),
    ]);
    assert_eq!(run_tests_of(&project, "#rate"), "outside rates starts");
}

const RECORD_PY: &str =
    "import os\ndef ran(name):\n    with open(os.environ['RAN'], 'a') as f: print(name, file=f)\n";

#[test]
fn pytest_and_unittest_run_the_named_tests_from_any_folder() {
    if skip_unless_installed(&["python3", "-m", "pytest", "--version"]) {
        return;
    }
    let cases = "import unittest\nfrom price import rate\nclass Rates(unittest.TestCase):\n    \
                 def test_a(self): rate(); ran('a')\n    def test_b(self): ran('b')\n";
    let project = Project::with_files(&[
        ("it's here/setup.py", ""),
        ("it's here/price.py", "def rate(): pass\n"),
        (
            "it's here/tests/test_cases.py",
            &format!("{RECORD_PY}{cases}"),
        ),
        ("doc/notes.txt", ""),
    ]);
    assert_eq!(run_tests_of(&project, "#rate"), "a");
    let plain = "import price\ndef test_c(): price.rate(); ran('c')\ndef test_cc(): ran('cc')\n";
    project.write(
        "it's here/tests/test_$x y.py",
        format!("{RECORD_PY}{plain}"),
    );
    project.write("it's here/pytest.ini", "");
    project.commit("first");
    assert_eq!(run_tests_of(&project, "it's here/price.py"), "a c");
    let reply =
        (project.client("any", "doc")).tool("code", json!({"op": "tests", "target": "#rate"}));
    let reply = reply.ok();
    assert_eq!(
        run(&project, "doc", reply.split_once("run: ").unwrap().1),
        "a c"
    );
}

#[test]
fn go_runs_the_named_tests_of_each_package() {
    if skip_unless_installed(&["go", "version"]) {
        return;
    }
    let record = "func ran(t *testing.T) {\n\tf, _ := os.OpenFile(os.Getenv(\"RAN\"), os.O_APPEND|os.O_WRONLY, 0)\n\tf.WriteString(t.Name() + \"\\n\")\n}\n";
    let project = Project::with_files(&[
        ("go.mod", "module x.org/shop\n"),
        ("price.go", "package shop\nfunc Rate() {}\n"),
        (
            "price_test.go",
            &format!(
                "package shop\nimport (\"os\"; \"testing\")\n{record}func TestA(t *testing.T) {{ Rate(); ran(t) }}\nfunc TestAB(t *testing.T) {{ ran(t) }}\n"
            ),
        ),
        (
            "cart/cart_test.go",
            &format!(
                "package cart\nimport (\n\"os\"\n\"testing\"\n\"x.org/shop\"\n)\n{record}func TestC(t *testing.T) {{ shop.Rate(); ran(t) }}\n"
            ),
        ),
    ]);
    assert_eq!(run_tests_of(&project, "#Rate"), "TestA TestC");
}

#[test]
fn javascript_runners_take_any_title_and_path() {
    let tests = "const { rate } = require('../price')\n\
        const ran = name => require('fs').appendFileSync(process.env.RAN, name + '\\n')\n\
        describe('prices', () => {\n  it(\"-it's  $1 (net) | `a/b`\", () => { rate(); ran('a') })\n  it('is free', () => { ran('b') })\n})\n";
    for (script, import, expected) in [
        (
            "node --test",
            "const { describe, it } = require('node:test')\n",
            "a b",
        ),
        ("jest", "", "a"),
        ("mocha --exit 'test/*.js'", "", "a"),
        ("vitest --globals", "", "a"),
    ] {
        let program = script.split(' ').next().unwrap();
        if skip_unless_installed(&[program, "--version"]) {
            continue;
        }
        let project = Project::with_files(&[
            (
                "package.json",
                &json!({"scripts": {"test": script}}).to_string(),
            ),
            ("price.js", "exports.rate = () => 1\n"),
            ("test/the (price).test.js", &format!("{import}{tests}")),
            ("test/other.test.js", "throw 1\n"),
        ]);
        // `npx` must find the runner in the project, or it would download one.
        let found = Output::of(
            project.command("sh").args(["-c", "command -v $0", program]),
            b"",
        )
        .ok();
        project.write("node_modules/.bin/.keep", "");
        let link = project.path(Path::new("node_modules/.bin").join(program));
        std::os::unix::fs::symlink(found.trim(), link).unwrap();
        assert_eq!(run_tests_of(&project, "#rate"), expected, "{script}");
    }
}

#[test]
fn an_edit_names_the_nearest_tests_of_what_it_changed() {
    let cases = "import unittest, price\nclass Rates(unittest.TestCase):\n    \
                 def test_near(self): price.rate(); ran('near')\n    def test_far(self): price.total(); ran('far')\n";
    let project = Project::with_files(&[
        (
            "price.py",
            "def rate():\n    return 0\ndef total():\n    return rate()\ndef unused():\n    pass\n",
        ),
        ("test_price.py", &format!("{RECORD_PY}{cases}")),
    ]);
    let (mut rpc, mut count, mut reply) = (project.indexed(), 0, String::new());
    // The line is left out whenever the machine is too busy.
    wait_until("an edit names tests", || {
        let (old, new) = (
            format!("return {count}\n"),
            format!("return {}\n", count + 1),
        );
        count += 1;
        reply = rpc
            .tool("edit", json!({"path": "price.py", "old": old, "new": new}))
            .ok();
        reply.contains("nearest tests: ")
    });
    let command = reply
        .lines()
        .find_map(|it| it.strip_prefix("nearest tests: "));
    assert_eq!(run(&project, "", command.unwrap()), "near");
    let reply = rpc.tool(
        "edit",
        json!({"path": "price.py", "old": "pass", "new": "return"}),
    );
    assert!(!reply.ok().contains("tests"));
}

#[test]
fn minitest_phpunit_and_bats_run_only_the_named_tests() {
    let probes = [["ruby", "-v"], ["phpunit", "--version"], ["bats", "-v"]];
    if probes.iter().any(|it| skip_unless_installed(it)) {
        return;
    }
    let project = Project::with_files(&[
        ("lib/price.rb", "def ruby_rate = 1\n"),
        (
            "test/price_test.rb",
            "require 'minitest/autorun'\nrequire 'price'\nclass PriceTest < Minitest::Test\n\
             def teardown = File.write(ENV['RAN'], name + \"\\n\", mode: 'a')\n\
             def test_a = ruby_rate\ndef test_ab = 1\nend\n",
        ),
        ("price.php", "<?php\nfunction php_rate() { return 1; }\n"),
        (
            "test/PriceTest.php",
            "<?php\nrequire __DIR__ . '/../price.php';\nclass PriceTest extends PHPUnit\\Framework\\TestCase {\n\
             function ran($name) { file_put_contents(getenv('RAN'), \"$name\\n\", FILE_APPEND); $this->assertTrue(true); }\n\
             function testA() { php_rate(); $this->ran('a'); }\nfunction testAB() { $this->ran('ab'); }\n}\n",
        ),
        ("price.bash", "shell_rate() { :; }\n"),
        (
            "test/price.bats",
            "load ../price\n@test \"is 1 (net) | *\" {\n  shell_rate; echo a >> \"$RAN\"\n}\n\
             @test \"is 1\" {\n  echo b >> \"$RAN\"\n}\n",
        ),
    ]);
    assert_eq!(run_tests_of(&project, "#ruby_rate"), "test_a");
    assert_eq!(run_tests_of(&project, "#php_rate"), "a");
    assert_eq!(run_tests_of(&project, "#shell_rate"), "a");
}
