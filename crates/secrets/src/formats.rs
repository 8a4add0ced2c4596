//! Reads the secrets in settings files.
//!
//! Programs disagree on these formats, and files are often malformed. So nothing here fails, and
//! where a line can be read in two ways, both values count.

use std::path::{Path, PathBuf};

use crate::marker::is_name_char;
use crate::values::{Found, Secret};

/// A line with more separators than this holds data.
const MAX_KEYS_PER_LINE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Assignments, as in `.env` and `.envrc`.
    Env,
    /// Keys and values, as in INI, TOML, YAML and Java's properties.
    Keyed,
    Json,
    Xml,
    Netrc,
    Git,
    /// The tools' `secrets.env`, whose every value is a secret.
    ToolSecrets,
}

impl Format {
    /// Returns the format of an env file or of a package manager's settings.
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default();
        let name = name.to_string_lossy().to_ascii_lowercase();
        match &*name {
            ".netrc" | "_netrc" => Self::Netrc,
            "auth.json" => Self::Json,
            "nuget.config" => Self::Xml,
            _ if name.contains("env") || name.starts_with(".dev.vars") => Self::Env,
            _ if name.ends_with(".xml") => Self::Xml,
            _ => Self::Keyed,
        }
    }

    /// Returns the secrets in a file's text. Those without a key are named after `path`.
    pub fn secrets(self, path: &Path, text: &str) -> Vec<Secret> {
        let mut found = Found::default();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        match self {
            Self::Env => env(&mut found, text),
            Self::Keyed => keyed(&mut found, text),
            Self::Json => found.parts(&file_name, text),
            Self::Xml => xml(&mut found, text),
            Self::Netrc => netrc(&mut found, text),
            Self::Git => {
                found.urls("git-remote", text);
                let headers = text
                    .lines()
                    .filter(|it| it.to_ascii_lowercase().contains("extraheader"));
                headers.for_each(|line| keyed(&mut found, line));
            }
            Self::ToolSecrets => {
                for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
                    found.secret(last_name(key), value);
                    found.secret(last_name(key), value.trim().trim_matches(['"', '\'']));
                }
            }
        }
        found.urls(&file_name, text);
        found.0
    }
}

/// Lists the user's own settings that may hold secrets. `variable` gives a path from the environment.
pub fn settings_outside_project(
    home: &Path,
    variable: impl Fn(&str) -> Option<PathBuf>,
) -> Vec<(PathBuf, Format)> {
    use Format::*;
    let folder = |name, default| variable(name).unwrap_or_else(|| home.join(default));
    let (config, cargo) = (
        folder("XDG_CONFIG_HOME", ".config"),
        folder("CARGO_HOME", ".cargo"),
    );
    let in_home = [
        ".env",
        ".envrc",
        ".npmrc",
        ".yarnrc",
        ".yarnrc.yml",
        ".bunfig.toml",
        ".pypirc",
        ".netrc",
        ".condarc",
        ".pip/pip.conf",
        "Library/Application Support/pip/pip.conf",
        ".m2/settings.xml",
        ".gem/credentials",
        ".bundle/config",
        ".composer/auth.json",
        ".nuget/NuGet/NuGet.Config",
    ];
    let in_config = [
        "pip/pip.conf",
        "uv/uv.toml",
        "pypoetry/auth.toml",
        "pnpm/rc",
        "composer/auth.json",
    ];
    let files = (in_home.iter().map(|it| home.join(it)))
        .chain(in_config.map(|it| config.join(it)))
        .chain(["credentials.toml", "credentials", "config.toml"].map(|it| cargo.join(it)))
        .chain([folder("GRADLE_USER_HOME", ".gradle").join("gradle.properties")]);
    let named = [
        ("NPM_CONFIG_USERCONFIG", Keyed),
        ("npm_config_userconfig", Keyed),
        ("PIP_CONFIG_FILE", Keyed),
        ("NETRC", Netrc),
        ("GIT_CONFIG_GLOBAL", Git),
    ];
    let of_git = [
        home.join(".gitconfig"),
        home.join(".git-credentials"),
        config.join("git/config"),
        config.join("git/credentials"),
    ];
    files
        .map(|path| (path.clone(), Format::of(&path)))
        .chain(
            named
                .iter()
                .filter_map(|(name, format)| Some((variable(name)?, *format))),
        )
        .chain(of_git.map(|path| (path, Git)))
        .collect()
}

/// A line that is commented out counts too, since it often holds another deployment's key.
fn env(found: &mut Found, text: &str) {
    let mut rest = text;
    while !rest.is_empty() {
        let (line, next_line) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some(at) = line.find(separators(line)) {
            let (name, value) = (last_name(&line[..at]), line[at + 1..].trim());
            let is_comment = is_comment(line);
            let to_end = rest[at + 1..].trim_start_matches([' ', '\t']);
            match quoted(if is_comment { value } else { to_end }) {
                Some((inside, after)) if closes_value(after) || !inside.contains('\n') => {
                    add_quoted(found, name, inside);
                    if !is_comment {
                        // A shell may assign again on the same line.
                        rest = after;
                        continue;
                    }
                }
                _ => add_unquoted(found, name, value, line.contains("export ")),
            }
        }
        rest = next_line;
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// In a comment, a colon is prose.
fn separators(line: &str) -> &'static [char] {
    if is_comment(line) {
        &['=']
    } else {
        &['=', ':']
    }
}

/// Whether a quote that is followed by `after` ends a value, and does not begin a later one.
fn closes_value(after: &str) -> bool {
    let rest_of_line = after.lines().next().unwrap_or_default().trim_start();
    rest_of_line.is_empty() || rest_of_line.starts_with(['#', ';'])
}

fn keyed(found: &mut Found, text: &str) {
    // Poetry lists tokens by repository, in a section named `[pypi-token]`.
    let mut section = "";
    for line in text.lines() {
        if let Some(name) = line.trim().strip_prefix('[') {
            section = last_name(name.trim_end_matches(']'));
        }
        // The first Yarn separates a quoted key from its value by a space.
        let places = line
            .match_indices(separators(line))
            .chain(line.match_indices("\" "));
        for (at, separator) in places.take(MAX_KEYS_PER_LINE) {
            let (key, value) = (last_name(&line[..at]), line[at + separator.len()..].trim());
            let name = if section.ends_with("-token") {
                section
            } else {
                key
            };
            match quoted(value) {
                Some((inside, _)) => add_quoted(found, name, inside),
                None if key.is_empty() || value.starts_with("//") || value.starts_with('=') => {}
                None => add_unquoted(found, name, value.trim_end_matches('"'), false),
            }
            // Bundler names a host in the key, and gives `user:password`.
            if key.starts_with("BUNDLE_")
                && let Some((_, password)) = value.split_once(':')
                && !password.starts_with('/')
            {
                found.secret(key, password.trim_end_matches('"'));
            }
        }
    }
}

fn xml(found: &mut Found, text: &str) {
    // Maven gives a header as `<name>` and `<value>`, and NuGet a setting as `key` and `value`.
    let mut header = "";
    let text = text.replace("<![CDATA[", "").replace("]]>", "");
    for (tag, content) in text.split('<').filter_map(|it| it.split_once('>')) {
        let attribute = |name| Some(quoted(tag.split_once(name)?.1)?.0);
        let (name, value) = match (tag, attribute(" key=").zip(attribute(" value="))) {
            (_, Some(setting)) => setting,
            ("name", _) => {
                header = content;
                continue;
            }
            ("value", _) => (header, content),
            _ if tag.starts_with(['/', '!', '?']) => continue,
            _ => (tag, content),
        };
        let entities = [
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&quot;", "\""),
            ("&apos;", "'"),
            ("&amp;", "&"),
        ];
        found.setting(
            name,
            &entities
                .iter()
                .fold(value.to_owned(), |text, (from, to)| text.replace(from, to)),
        );
        found.setting(name, value);
    }
}

fn netrc(found: &mut Found, text: &str) {
    for (at, key) in text.match_indices("password") {
        let Some(value) = text[at + key.len()..].strip_prefix(char::is_whitespace) else {
            continue;
        };
        match quoted(value.trim_start()) {
            Some((inside, _)) => add_quoted(found, key, inside),
            None => found.setting(key, value.split_whitespace().next().unwrap_or_default()),
        }
    }
}

/// Returns the name that ends `text`, which may be in quotes.
fn last_name(text: &str) -> &str {
    let text = text.trim_end_matches([' ', '\t', '"', '\'']);
    &text[text.trim_end_matches(is_name_char).len()..]
}

/// Splits a text that starts with a quote into what is quoted and what follows.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text
        .chars()
        .next()
        .filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let (text, mut is_escaped) = (&text[1..], false);
    let end = text.find(|c| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped && quote == '"';
        closes
    })?;
    Some((&text[..end], &text[end + 1..]))
}

/// Adds the value as a program gets it, and as the file spells it.
fn add_quoted(found: &mut Found, name: &str, inside: &str) {
    let (mut unescaped, mut chars) = (String::new(), inside.chars());
    while let Some(c) = chars.next() {
        match (c, (c == '\\').then(|| chars.next()).flatten()) {
            (_, Some('n')) => unescaped.push('\n'),
            (_, Some('r')) => {}
            (_, Some('t')) => unescaped.push('\t'),
            (_, Some(escaped @ ('"' | '\\' | '$' | '`'))) => unescaped.push(escaped),
            (c, other) => unescaped.extend([c].into_iter().chain(other)),
        }
    }
    found.setting(name, &unescaped);
    if unescaped != inside {
        found.setting(name, inside);
    }
    add_default(found, name, inside);
}

fn add_unquoted(found: &mut Found, name: &str, value: &str, is_shell: bool) {
    let before = |ends: &[&str]| {
        let end = ends.iter().filter_map(|it| value.find(it)).min();
        value[..end.unwrap_or(value.len())].trim_start_matches(['"', '\''])
    };
    let whole = before(&[" #", "\t#"]);
    // Node's dotenv starts a comment at any `#`, and a shell ends a value at a space.
    let shortest = before(if is_shell {
        &[" ", "\t", ";"]
    } else {
        &["#", " ;"]
    });
    found.setting(name, shortest);
    if whole != shortest {
        found.setting(name, whole);
    }
    add_default(found, name, whole);
}

/// Adds the default in `${NAME:-default}`.
fn add_default(found: &mut Found, name: &str, value: &str) {
    let reference = value.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
    if let Some((_, default)) = reference.and_then(|it| it.split_once(":-")) {
        found.setting(name, default);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    /// Masks a file by its own secrets, and drops the markers' numbers.
    fn masked(name: &str, text: &str) -> String {
        let format = if name == "config" {
            Format::Git
        } else {
            Format::of(name.as_ref())
        };
        let store = Store::open(None, |_, _| false);
        store.learn(format.secrets(name.as_ref(), text), || None);
        let mut text = store.masker().text(text).into_owned();
        for marker in Vec::from_iter(crate::markers(&text)).into_iter().rev() {
            let name = text[marker.start + 8..marker.end - 1]
                .split('#')
                .next()
                .unwrap()
                .to_owned();
            text.replace_range(marker, &format!("<{name}>"));
        }
        text
    }

    #[test]
    fn env_files_are_read_as_people_write_them() {
        let lines = [
            ("A_TOKEN=made-up-0001\r", "A_TOKEN=<A_TOKEN>\r"),
            (
                "export B_KEY='made up 0002' # note",
                "export B_KEY='<B_KEY>' # note",
            ),
            (
                "C_SECRET = made-up#0003 # it's a note",
                "C_SECRET = <C_SECRET> # it's a note",
            ),
            ("# OLD_KEY=\"made-up-0004\"", "# OLD_KEY=\"<OLD_KEY>\""),
            (r#"D_PASS="made\"up\\0005""#, "D_PASS=\"<D_PASS>\""),
            ("export E=1 F_TOKEN=made-up-0006", "export E=1 F_TOKEN=<E>"),
            (
                "DB=postgres://app:made%40up-0007@db:5432/app",
                "DB=postgres://app:<DB>@db:5432/app",
            ),
            (
                "DB2=mysql://app:made/up-0008@db/app",
                "DB2=mysql://app:<DB2>@db/app",
            ),
            (
                "DB3=Server=db;Password=made-up-0009;",
                "DB3=Server=db;Password=<DB3>;",
            ),
            ("OPEN_KEY=\"made-up-0010", "OPEN_KEY=\"<OPEN_KEY>"),
            (
                "G_KEY=\"-----BEGIN KEY-----\r\nmadeUp0011\r\nmadeUp0012\r\n-----END KEY-----\"",
                "G_KEY=\"-----BEGIN KEY-----\r\n<G_KEY>\r\n<G_KEY>\r\n-----END KEY-----\"",
            ),
            (
                r#"H_KEY="-----BEGIN KEY-----\nmadeUp0013\n""#,
                r#"H_KEY="-----BEGIN KEY-----\n<H_KEY>\n""#,
            ),
            (
                r#"ACCOUNT='{"type":"service_account","private_key":"made-up-0014"}'"#,
                r#"ACCOUNT='{"type":"service_account","private_key":"<ACCOUNT>"}'"#,
            ),
            ("I_TOKEN: made-up-0015", "I_TOKEN: <I_TOKEN>"),
            ("J_KEY=${J_KEY:-made-up-0016}", "J_KEY=${J_KEY:-<J_KEY>}"),
            (
                "WEBHOOK_URL=https://example.org/made-up",
                "WEBHOOK_URL=<WEBHOOK_URL>",
            ),
        ];
        let plain = "# The key: ask a colleague\nNODE_ENV=development\nAUTH_URL=https://example.org:8443/a@b\nAPP=shop-frontend\nPIN_KEY=1234\n";
        let (text, expected): (Vec<_>, Vec<_>) = lines.into_iter().chain([(plain, plain)]).unzip();
        assert_eq!(masked(".env", &text.join("\n")), expected.join("\n"));
    }

    #[test]
    fn package_managers_and_git_give_their_credentials() {
        for (name, template, key) in [
            (
                ".npmrc",
                "registry=https://example.org/\n//example.org/:_authToken=@@\n",
                "_authToken",
            ),
            (
                ".yarnrc",
                "\"//example.org/:_authToken\" \"@@\"\n",
                "_authToken",
            ),
            (
                ".yarnrc.yml",
                "npmScopes:\n  shop:\n    npmAuthToken: \"@@\"\n",
                "npmAuthToken",
            ),
            (
                ".pypirc",
                "[pypi]\nusername = __token__\npassword: @@\n",
                "password",
            ),
            (
                "pip.conf",
                "[global]\nextra-index-url =\n  https://me:@@@example.org/simple\n",
                "pip.conf",
            ),
            ("auth.toml", "[pypi-token]\npypi = \"@@\"\n", "pypi-token"),
            ("credentials.toml", "[registry]\ntoken = \"@@\"\n", "token"),
            (
                "bunfig.toml",
                "shop = { url = \"https://example.org\", token = \"@@\" }",
                "token",
            ),
            (
                "gradle.properties",
                "org.gradle.jvmargs=-Xmx2048m\nrepoPassword=@@\n",
                "repoPassword",
            ),
            (
                ".netrc",
                "machine example.org login somebody password\n @@\n",
                "password",
            ),
            (
                "settings.xml",
                "<id>releases-repo</id><password>\n@@</password>",
                "password",
            ),
            (
                "settings.xml",
                "<name>Private-Token</name> <value>@@</value>",
                "Private-Token",
            ),
            (
                "NuGet.Config",
                "<add key=\"ClearTextPassword\" value=\"@@\" />",
                "ClearTextPassword",
            ),
            (
                "auth.json",
                "{\"github-oauth\": {\"example.org\": \"@@\"}}",
                "auth.json",
            ),
            (
                "config",
                "\turl = https://x-access-token:@@@example.org/a.git\n",
                "git-remote",
            ),
            (
                "config",
                "\turl = https://@@@example.org/a.git\n\turl = git@example.org:a",
                "git-remote",
            ),
            (
                "config",
                "[url \"https://@@:x-oauth-basic@example.org/\"]\n",
                "git-remote",
            ),
        ] {
            let text = template.replacen("@@", "made-up-value-0001", 1);
            assert_eq!(
                masked(name, &text),
                template.replacen("@@", &format!("<{key}>"), 1)
            );
        }
    }

    #[test]
    fn no_text_makes_a_reader_panic() {
        let pieces = [
            "=", ":", "\"", "'", "\\", "\n", "é", "KEY", "://", "@", "<", ">", " ", "#",
            "password", "${", "}", "/",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..30)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            for format in [
                Format::Env,
                Format::Keyed,
                Format::Xml,
                Format::Netrc,
                Format::Git,
            ] {
                let secrets = format.secrets("file".as_ref(), &text);
                assert!(
                    secrets
                        .iter()
                        .all(|it| it.value.len() >= 8 && !it.value.contains('\n'))
                );
            }
        }
    }
}
