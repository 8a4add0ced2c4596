//! Symbols in awkward files: broken, generated, large, or in a language without a grammar.

use testkit::{Project, json};
#[cfg(target_os = "linux")]
use testkit::{memory, wait_until};

#[test]
fn keys_and_macro_arguments_are_found_across_the_project() {
    let project = Project::with_files(&[
        (
            "a.ts",
            "export const api = {\n  \"get-user\": () => 1,\n  [\"drop\"]: () => 2,\n  save: debounce(() => 3),\n};\n",
        ),
        (
            "a.cc",
            "namespace {\n  TEST(Cart, Sums) { }\n  HANDLER(on_start) { return 1; }\n}\n",
        ),
    ]);
    // With this many users, only the files that pass the prefilter are parsed at first.
    for n in 0..8 {
        project.write(
            format!("use{n}.js"),
            "f(user, drop, save, Sums, on_start);\n",
        );
    }
    let mut rpc = project.rpc();
    for (name, place) in [
        ("get-user", "a.ts:2"),
        ("drop", "a.ts:3"),
        ("api.save", "a.ts:4"),
        ("Sums", "a.cc:2"),
        ("on_start", "a.cc:3"),
    ] {
        let reply = rpc
            .tool("read", json!({"targets": [format!("#{name}")]}))
            .ok();
        assert!(reply.starts_with(&format!("==> {place}")), "{reply}");
    }
}

#[test]
fn what_may_hide_a_definition_is_named() {
    let broken = "fn fine() {}\n\nfn lost(a: u8 -> {{\n    let b = 1;\n    let c = 2;\n";
    let project = Project::with_files(&[
        ("a.rs", broken),
        ("a.pl", "def fine\nend\n"),
        ("use.pl", "fine\n"),
    ]);
    let mut rpc = project.rpc();
    let mut read = |target: &str| rpc.tool("read", json!({"targets": [target]}));
    assert!(
        read("#fine")
            .ok()
            .ends_with("[skipped 1 file in an unparsed language (a.pl)]")
    );
    for target in ["#lost", "a.rs#lost"] {
        let error = read(target).err();
        assert!(error.contains("could not be parsed"), "{error}");
    }
    let outline = rpc.call("code.outline", json!({"path": "a.rs"}));
    assert_eq!(outline["omitted"][0]["reason"], "unparsed_lines");
    let folded = rpc
        .tool("read", json!({"targets": ["a.rs"], "fold": true}))
        .ok();
    assert!(folded.contains("could not be parsed"), "{folded}");
}

#[test]
fn generated_text_is_not_parsed_for_labels() {
    let needle = "function needle(){\nreturn needle}\n";
    let packed = "function a(b){return b+1};".repeat(16) + "\n";
    let licences = "// Some terms.\n".repeat(400);
    let project = Project::with_files(&[
        ("banner.js", &format!("// @generated\n{needle}")),
        (
            "one_line.js",
            &format!("{needle}{}", packed.trim().repeat(50)),
        ),
        (
            "wrapped.js",
            &format!("{licences}{needle}{}", packed.repeat(50)),
        ),
    ]);
    let mut rpc = project.rpc();
    let mut grep = || rpc.tool("grep", json!({"pattern": "needle"})).ok();
    let reply = grep();
    assert!(
        reply.contains("6 hits") && !reply.contains("#needle"),
        "{reply}"
    );
    // Any outline of this size would have been stored.
    assert!(!project.state.join("cache/syntax").exists());
    project.write("source.js", format!("{licences}{needle}"));
    assert!(grep().contains("#needle"));
    assert!(project.state.join("cache/syntax").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn the_memory_of_syntax_trees_is_returned() {
    let table = |name: &str| format!("const {name} = [\n{}];\n", "[1, f(2)],\n".repeat(70_000));
    let project = Project::with_files(&[("a.js", &table("a")), ("b.js", &table("b"))]);
    let (mut rpc, daemon) = (project.rpc(), project.daemon_pid());
    let before = memory(daemon, "RssAnon");
    for path in ["a.js", "b.js"] {
        rpc.call("code.outline", json!({"path": path}));
    }
    let peak = memory(daemon, "VmHWM");
    wait_until("the memory is returned", || {
        memory(daemon, "RssAnon").saturating_sub(before) < (peak - before) / 4
    });
}
