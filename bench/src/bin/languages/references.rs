//! Gets the expected definitions from the language's own parser, or else from universal-ctags.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

pub struct Expected {
    pub name: String,
    pub line: usize,
    pub last: Option<usize>,
}

/// Each row has our name for a language, that of ctags, and the kinds that are compared. The other
/// kinds are uses, such as a required library, or are local, such as a variable in a function.
const CTAGS: [(&str, &str, &str); 5] = [
    ("PHP", "PHP", "cdfint"),
    ("Shell", "Sh", "af"),
    ("SQL", "SQL", "DPSTVbefikpt"),
    ("Protocol Buffers", "Protobuf", "pmfegsro"),
    ("Terraform", "Terraform", "rdvpmo"),
];

/// Returns the reference's name, and what it finds in each file.
pub fn definitions(
    language: &str,
    files: &[PathBuf],
) -> Result<(&'static str, HashMap<PathBuf, Vec<Expected>>)> {
    let script = |name: &str| format!("{}/src/bin/languages/{name}", env!("CARGO_MANIFEST_DIR"));
    let web = || vec!["node".to_owned(), script("web.cjs")];
    let (reference, mut words) = match language {
        "Ruby" => (
            "Ruby's parser",
            vec!["ruby".to_owned(), script("symbols.rb")],
        ),
        "Zig" => (
            "`std.zig.Ast`",
            vec![
                "zig".to_owned(),
                "run".to_owned(),
                "-lc".to_owned(),
                script("symbols.zig"),
                "--".to_owned(),
            ],
        ),
        "Scala" => (
            "Scala 3's parser",
            vec!["java".to_owned(), script("ScalaSymbols.java")],
        ),
        "Dart" => (
            "Dart's analyzer",
            vec!["python3".to_owned(), script("dart_symbols.py")],
        ),
        "Swift" => (
            "Keywords that start a line",
            vec!["python3".to_owned(), script("swift_symbols.py")],
        ),
        "Kotlin" => (
            "Kotlin's parser",
            vec!["java".to_owned(), script("KotlinSymbols.java")],
        ),
        "C#" => ("Roslyn", vec!["sh".to_owned(), script("roslyn.sh")]),
        "Elixir" => (
            "Elixir's parser",
            vec!["elixir".to_owned(), script("symbols.exs")],
        ),
        "Lua" => (
            "`luac`",
            vec!["python3".to_owned(), script("lua_symbols.py")],
        ),
        "CSS" => ("PostCSS", web()),
        "HTML" => ("parse5", web()),
        "Vue" | "Svelte" | "Astro" => ("Its compiler, and TypeScript's", web()),
        _ => ("ctags", ctags(language)?),
    };
    words.extend(files.iter().map(|it| it.display().to_string()));
    let output = Command::new(&words[0]).args(&words[1..]).output();
    let output = output.with_context(|| format!("cannot run {}", words[0]))?;
    ensure!(
        output.status.success(),
        "{}: {}",
        words[0],
        String::from_utf8_lossy(&output.stderr)
    );
    let mut found = HashMap::<_, Vec<_>>::new();
    for row in String::from_utf8_lossy(&output.stdout).lines() {
        // ctags names anonymous functions and classes, and takes reserved numbers for fields.
        if let [path, name, line, last] = row.split('\t').collect::<Vec<_>>()[..]
            && !name.starts_with("Anonymous")
            && !name.starts_with(|c: char| c.is_ascii_digit())
        {
            found
                .entry(fs::canonicalize(path)?)
                .or_default()
                .push(Expected {
                    name: name.replace("\\\\", "\\"),
                    line: line.parse()?,
                    last: last.parse().ok(),
                });
        }
    }
    Ok((reference, found))
}

fn ctags(language: &str) -> Result<Vec<String>> {
    let Some((_, name, kinds)) = CTAGS.iter().find(|it| it.0 == language) else {
        bail!("no reference is known for {language}");
    };
    let options = format!(
        "ctags -x --sort=no --language-force={name} --kinds-{name}={kinds} --_xformat=%F\t%N\t%n\t%e"
    );
    Ok(options.split(' ').map(str::to_owned).collect())
}
