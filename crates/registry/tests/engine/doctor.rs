use std::fs;

use crate::registry::doctor::{self, Verdict};
use crate::{Fixture, assert_has, make_executable, running};

impl Fixture {
    /// Returns what `doctor` says of the tool `t`.
    fn diagnosis(&self) -> String {
        let findings = doctor::check(&self.layout, &self.env.clone().into_iter().collect());
        let of_tool = findings.iter().filter(|it| it.subject == "tool t");
        of_tool
            .map(|it| format!("{:?}: {}\n", it.verdict, it.detail))
            .collect()
    }
}

#[test]
fn doctor_names_each_problem() {
    let fixture = Fixture::with("colour: red\nenv: [{name: KEY, required: true}]");
    fixture.tool("broken", "files: 3");
    let secrets = fixture.write("home/secrets.env", "export KEY=1");
    let report = |verdict| -> String {
        let findings = doctor::check(&fixture.layout, &Default::default())
            .into_iter()
            .filter(|it| it.verdict == verdict);
        findings
            .map(|it| format!("{}: {}\n", it.subject, it.detail))
            .collect()
    };
    let chmod = |mode| {
        fs::set_permissions(&secrets, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap()
    };
    chmod(0o644);
    for problem in [
        "chmod 600",
        "broken/folder.yaml:1: ",
        "tool t: the required secret KEY is not set",
    ] {
        assert_has(report(Verdict::Fail), problem);
    }
    chmod(0o600);
    assert_has(report(Verdict::Warn), "secrets.env:1 is not KEY=value");
    assert_has(report(Verdict::Warn), "tool t: unknown key `colour`");
}

#[test]
fn doctor_does_not_count_an_agents_key_that_no_handler_would_get() {
    let fixture = Fixture::with("env: [{name: OPENAI_API_KEY, required: true}]");
    let env = [("OPENAI_API_KEY".to_owned(), "key".to_owned())];
    let findings = doctor::check(&fixture.layout, &env.into_iter().collect());
    assert_has(
        &findings.last().unwrap().detail,
        "OPENAI_API_KEY is not set",
    );
}

#[test]
fn doctor_passes_a_tool_only_if_it_has_its_programs_and_secrets() {
    let mut fixture = Fixture::new();
    make_executable(&fixture.write("programs/mine", "#!/bin/sh\n"));
    make_executable(&fixture.write("home/tools/t/odd", "#!/usr/bin/env no-such-language\n"));
    fixture.write("home/tools/t/plain", "");
    fixture.write("home/secrets.env", "t.EMPTY=\n");
    fixture
        .env
        .insert("PATH".into(), fixture.expand("@/programs"));
    for (handler, rest, expected) in [
        (
            "cat | no-such -x",
            "",
            "Fail: the program `no-such` is not on the PATH",
        ),
        (
            "echo $(mine)",
            "",
            "Fail: the program `mine` is outside the sandbox; add `@/programs`",
        ),
        (
            "./absent",
            "",
            "Fail: the program `./absent` does not exist",
        ),
        ("./plain", "", "Fail: `./plain` is not executable"),
        ("./odd", "", "Fail: the program `no-such-language` is not"),
        (
            "sh absent.sh",
            "",
            "Fail: the script @/home/tools/t/absent.sh does not exist",
        ),
        (
            "livefolders mcp list",
            "mcp: {server: s, command: no-such}",
            "Fail: the program `no-such` is not",
        ),
        (
            "true",
            "env: [{name: EMPTY, required: true}]",
            "Fail: the required secret EMPTY is not set",
        ),
        (
            "true",
            "env: [{name: KEY}]",
            "Warn: no value is set for the optional KEY",
        ),
        (
            "echo $TOKEN $INPUT",
            "",
            "Warn: a handler reads $TOKEN, which",
        ),
        (
            "true",
            "sandbox: {fs: {read: [$HOME/a]}}",
            "Warn: `$HOME/a` is not expanded",
        ),
        (
            "mine | sort",
            "sandbox: {fs: {read: ['@/programs']}}",
            "Ok: ",
        ),
        (
            "livefolders mcp list",
            "mcp: {server: s, command: mine}",
            "Ok: ",
        ),
    ] {
        fixture.tool("t", &running(handler, rest));
        let diagnosis = fixture.diagnosis();
        assert!(
            diagnosis.starts_with(&fixture.expand(expected)) && diagnosis.lines().count() == 1,
            "{handler}: {diagnosis}"
        );
    }
}
