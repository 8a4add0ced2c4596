//! Files that are known by their names, or by their `#!` lines.

use std::path::Path;

use mcp_cli_syntax::Language;

use crate::calls::{named, path};
use crate::dependencies::check;
use crate::fixture::Fixture;

#[test]
fn a_name_or_a_first_line_gives_the_language() {
    for (path, text, expected) in [
        ("Rakefile", "", Some("Ruby")),
        ("home/.bashrc", "", Some("Shell")),
        (
            "tool",
            "#!/usr/bin/env -S A=1 python3.12 -u\n",
            Some("Python"),
        ),
        ("tool", "\u{feff}#! /bin/bash -e\r\n", Some("Shell")),
        ("page.cgi", "#!/usr/bin/php8.2\n", Some("PHP")),
        ("tool.rb", "#!/bin/sh\n", Some("Ruby")),
        ("notes.txt", "#!/bin/sh\n", None),
        ("tool", "#!/usr/bin/perl\n", None),
        ("tool", "#!", None),
    ] {
        let found = Language::of_text(Path::new(path), text);
        assert_eq!(found.map(|it| it.name), expected, "{path} {text}");
    }
}

#[test]
fn a_script_takes_part_in_every_question_about_the_project() {
    let fixture = Fixture::new(
        "
== bin/deploy
#!/usr/bin/env python3
from store import load
def ship():
    load()  # load
== store.py
def load(): pass
== ci.sh
./bin/deploy
== NOTES
def ship(): load()",
    );
    assert_eq!(named(&fixture, "ship").len(), 1);
    assert_eq!(path(&fixture, "ship", "load"), "load");
    check(&fixture, "bin/deploy", "\nstore.py");
    check(&fixture, "ci.sh", "\nbin/deploy");
    let uses = || {
        let found = fixture
            .project()
            .references("load", &[], Some(&"store.py".into()), 9);
        Vec::from_iter(
            found
                .unwrap()
                .found
                .iter()
                .map(|it| format!("{}:{}", it.path, it.line)),
        )
    };
    assert_eq!(uses(), ["bin/deploy:2", "bin/deploy:4"]);

    fixture.write("bin/deploy", "#!/usr/bin/perl\nload();\n");
    fixture.write("NOTES", "#!/bin/sh\nship() { :; }\n");
    assert_eq!(named(&fixture, "ship")[0].path, "NOTES".into());
    assert!(uses().is_empty());
}
