//! One script, run against each real server. `scripts/test` installs them.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use exec::{ProjectCommands, Sandbox};
use mcp_cli_lsp::{Call, Checked, Edited, Servers, Setup, Severity, Spec, Timing, Unavailable};
use vfs::{Cancel, RelPath, Vfs};

exec::launcher_in_tests!();

const CLEAN: [usize; 0] = [];

/// Two types have a method `size`. `user` calls each once, after wide characters, on one line.
struct Language {
    server: &'static str,
    /// The argument that makes the program of that name print its version.
    version_argument: &'static str,
    project: &'static [(&'static str, &'static str)],
    library: (&'static str, &'static str),
    user: (&'static str, &'static str),
    /// Appended to `user`: one line with a type error.
    mistake: &'static str,
    /// A new file with one more call of the first type's method.
    newcomer: (&'static str, &'static str),
}

fn errors(checked: &Checked) -> Vec<usize> {
    let mut lines: Vec<_> = checked
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error)
        .map(|found| found.line)
        .collect();
    lines.dedup();
    lines
}

/// Asks until the server is ready. The first answer is the one that must be right.
fn when_ready<T>(ask: impl Fn() -> Result<T, Unavailable>) -> T {
    let started = Instant::now();
    loop {
        match ask() {
            Ok(answer) => return answer,
            Err(why) => assert!(
                why.is_temporary() && started.elapsed() < Duration::from_secs(180),
                "{why}"
            ),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn exercise(language: &Language) {
    if testkit::skip_unless_installed(&[language.server, language.version_argument]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let place = |name: &str| folder.path().canonicalize().unwrap().join(name);
    let root = place("my project");
    let write = |name: &str, text: &str| {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    };
    let ((library, library_text), (user, user_text)) = (language.library, language.user);
    language
        .project
        .iter()
        .chain([&language.library, &language.user])
        .for_each(|(name, text)| write(name, text));

    let vfs = Vfs::open(&root, Default::default()).unwrap();
    let policy = vfs
        .policy()
        .clone()
        .with_environment(std::env::vars().collect());
    let workspace = ProjectCommands::new(&place("cache"), place("sockets"), Default::default);
    let sandbox = Sandbox::default();
    let launch = |spec: &Spec, program: &Path| {
        let command = workspace
            .command(&sandbox, &policy, program)
            .unwrap()
            .args(&spec.command[1..]);
        sandbox.spawn(command.piped())
    };
    let long = Duration::from_secs(120);
    let setup = Setup {
        specs: Spec::built_in(workspace.cache()),
        timing: Timing {
            loading: Duration::from_millis(200),
            answer: long,
            refactor: long,
            hung: long,
            idle: long,
        },
        trusted: true,
        search_path: std::env::var_os("PATH").unwrap(),
    };
    let call = Call {
        vfs: &vfs,
        setup: &setup,
        hidden: 0,
        launch: &launch,
        cancel: &Cancel::default(),
        routes: Default::default(),
    };
    let servers = Servers::default();
    let at = |name: &str| vfs.resolve(name).unwrap();
    let references = |mentions: &[&str]| {
        let mentions: Vec<RelPath> = mentions.iter().map(|&name| name.into()).collect();
        let found = when_ready(|| {
            servers.references(
                &call,
                &at(library),
                library_text.find("size").unwrap(),
                &|| mentions.clone(),
            )
        });
        assert_eq!(found.server, language.server);
        found
            .places
            .iter()
            .map(|place| (place.path.to_string(), place.line, place.column))
            .collect::<Vec<_>>()
    };
    let first_call = |(name, text): (&str, &str)| {
        let (index, line) = text
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains("size"))
            .unwrap();
        (name.to_string(), index + 1, line.find("size").unwrap())
    };
    let check = || {
        errors(&when_ready(|| {
            servers.diagnostics(&call, &[at(user)]).remove(0)
        }))
    };

    assert_eq!(references(&[library, user]), [first_call(language.user)]);
    assert_eq!(check(), CLEAN);

    let (broken, line) = (
        format!("{user_text}{}", language.mistake),
        user_text.lines().count() + 1,
    );
    for _ in 0..3 {
        write(user, &broken);
        assert_eq!(check(), [line], "an error written from outside");
        write(user, user_text);
        assert_eq!(check(), CLEAN, "once it is fixed");
    }

    write(library, &library_text.replace("size", "count"));
    assert_eq!(
        check(),
        [first_call(language.user).1],
        "an error caused by another file"
    );
    write(library, library_text);
    assert_eq!(check(), CLEAN);

    let brought_in = |before: &str, after: &str| {
        write(user, after);
        errors(
            &servers
                .new_errors(
                    &call,
                    &[Edited {
                        location: &at(user),
                        before: Some(before),
                    }],
                    call.setup.timing.answer,
                )
                .remove(0)
                .unwrap()
                .unwrap(),
        )
    };
    assert_eq!(brought_in(user_text, &broken), [line]);
    assert_eq!(
        brought_in(&format!("{broken}\n"), &format!("{broken}\n\n")),
        CLEAN,
        "an old error, in a text never checked"
    );
    write(user, user_text);

    let newcomer = language.newcomer.0;
    write(newcomer, language.newcomer.1);
    let mut expected = [first_call(language.user), first_call(language.newcomer)];
    expected.sort();
    assert_eq!(references(&[library, user, newcomer]), expected);
    fs::remove_file(root.join(newcomer)).unwrap();
    assert_eq!(references(&[library, user]), [first_call(language.user)]);

    fs::remove_file(root.join(library)).unwrap();
    assert_ne!(check(), CLEAN, "an error caused by a deleted file");
    write(library, library_text);
    assert_eq!(check(), CLEAN, "once that file is back");
}

#[test]
fn clangd() {
    exercise(&Language {
        server: "clangd",
        version_argument: "--version",
        project: &[],
        library: (
            "shapes.hpp",
            "#pragma once\nstruct Box { /* é😀 */ int size() { return 1; } };\nstruct Bag { int size() { return 2; } };\n",
        ),
        user: (
            "main.cpp",
            "#include \"shapes.hpp\"\nint both(Box a, Bag b) { /* é😀 */ return a.size() + b.size(); }\n",
        ),
        mistake: "int wrong = \"text\";\n",
        newcomer: (
            "more.cpp",
            "#include \"shapes.hpp\"\nint more(Box a) { return a.size(); }\n",
        ),
    });
}

#[test]
fn pyright() {
    exercise(&Language {
        server: "pyright",
        version_argument: "--version",
        project: &[],
        library: (
            "shapes.py",
            "class Box:\n    def size(self) -> int:\n        return 1\n\nclass Bag:\n    def size(self) -> int:\n        return 2\n",
        ),
        user: (
            "main.py",
            "from shapes import Bag, Box\nboth = ('é😀', Box().size(), Bag().size())\n",
        ),
        mistake: "wrong: int = 'text'\n",
        newcomer: ("more.py", "from shapes import Box\nBox().size()\n"),
    });
}

#[test]
fn rust_analyzer() {
    exercise(&Language {
        server: "rust-analyzer",
        version_argument: "--version",
        project: &[(
            "Cargo.toml",
            "[package]\nname = \"shapes\"\nedition = \"2021\"\n",
        )],
        library: (
            "src/shapes.rs",
            "pub struct Box;\nimpl Box { /* é😀 */ pub fn size(&self) -> u8 { 1 } }\npub struct Bag;\nimpl Bag { pub fn size(&self) -> u8 { 2 } }\n",
        ),
        user: (
            "src/lib.rs",
            "pub mod shapes;\npub fn both() -> u8 { /* é😀 */ shapes::Box.size() + shapes::Bag.size() }\n",
        ),
        mistake: "pub fn wrong() -> u8 { \"text\" }\n",
        newcomer: ("src/main.rs", "fn main() { shapes::shapes::Box.size(); }\n"),
    });
}

#[test]
fn gopls() {
    exercise(&Language {
        server: "gopls",
        version_argument: "version",
        project: &[("go.mod", "module shapes\n\ngo 1.20\n")],
        library: (
            "shapes.go",
            "package shapes\ntype Box struct{}\nfunc (Box) /* é😀 */ size() int { return 1 }\ntype Bag struct{}\nfunc (Bag) size() int { return 2 }\n",
        ),
        user: (
            "both.go",
            "package shapes\nvar Both = /* é😀 */ Box{}.size() + Bag{}.size()\n",
        ),
        mistake: "var Wrong int = \"text\"\n",
        newcomer: ("more.go", "package shapes\nvar More = Box{}.size()\n"),
    });
}

#[test]
fn typescript() {
    exercise(&Language {
        server: "typescript-language-server",
        version_argument: "--version",
        project: &[("tsconfig.json", "{}")],
        library: (
            "shapes.ts",
            "export class Box { /* é😀 */ size() { return 1; } }\nexport class Bag { size() { return 2; } }\n",
        ),
        user: (
            "main.ts",
            "import { Bag, Box } from './shapes';\nexport const both = ['é😀', new Box().size(), new Bag().size()];\n",
        ),
        mistake: "export const wrong: number = 'text';\n",
        newcomer: (
            "more.ts",
            "import { Box } from './shapes';\nnew Box().size();\n",
        ),
    });
}
