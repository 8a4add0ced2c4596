//! Reads the values in one of git's configuration files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// A file's entries, as `(section, key, value)`. Sections and keys are in lower case, and a
/// subsection is left out, so that every `includeIf` counts whatever its condition is.
pub(crate) struct GitConfig(Vec<(String, String, Vec<u8>)>);

impl GitConfig {
    /// Reads only a regular file, since a FIFO would block.
    pub fn read(path: &Path) -> Option<Self> {
        let file = path.is_file().then(|| File::open(path).ok())??;
        let mut bytes = Vec::new();
        file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(Self::parse(&bytes))
    }

    fn parse(text: &[u8]) -> Self {
        let (mut entries, mut section, mut rest) = (Vec::new(), String::new(), text);
        while let Some((&first, after)) = rest.split_first() {
            if first == b'[' {
                (section, rest) = name(after);
                rest = scan(rest, b']').1;
            } else if first.is_ascii_alphabetic() {
                let (key, after) = name(rest);
                let (line, after) = scan(after, b'\n');
                let value = line
                    .strip_prefix(b"=")
                    .unwrap_or_default()
                    .trim_ascii_start();
                entries.push((section.clone(), key, value.to_vec()));
                rest = after;
            } else {
                rest = if b"#;".contains(&first) {
                    scan(rest, b'\n').1
                } else {
                    after
                };
            }
        }
        Self(entries)
    }

    pub fn values<'a>(&'a self, section: &'a str, key: &'a str) -> impl Iterator<Item = &'a [u8]> {
        let wanted = self
            .0
            .iter()
            .filter(move |it| it.0 == section && it.1 == key && !it.2.is_empty());
        wanted.map(|it| &it.2[..])
    }
}

fn name(text: &[u8]) -> (String, &[u8]) {
    let (name, rest) = text.split_at(
        text.iter()
            .take_while(|it| it.is_ascii_alphanumeric() || **it == b'-')
            .count(),
    );
    let blanks = rest.iter().take_while(|it| b" \t".contains(it)).count();
    (
        String::from_utf8_lossy(name).to_lowercase(),
        &rest[blanks..],
    )
}

/// Reads up to `end`, resolving quotes and escapes and dropping a comment. Also returns the rest.
fn scan(text: &[u8], end: u8) -> (Vec<u8>, &[u8]) {
    let (mut value, mut kept, mut is_quoted, mut is_comment) = (Vec::new(), 0, false, false);
    let mut bytes = text.iter();
    while let Some(&byte) = bytes.next() {
        match byte {
            b'\n' => break,
            _ if is_comment => continue,
            _ if byte == end && !is_quoted => break,
            b'#' | b';' if !is_quoted => is_comment = true,
            b'"' => is_quoted = !is_quoted,
            b'\\' => match bytes.find(|it| **it != b'\r') {
                Some(b'\n') | None => {}
                Some(b'n') => value.push(b'\n'),
                Some(b't') => value.push(b'\t'),
                Some(&other) => value.push(other),
            },
            _ => value.push(byte),
        }
        if !is_comment && (is_quoted || !byte.is_ascii_whitespace()) {
            kept = value.len();
        }
    }
    value.truncate(kept);
    (value, bytes.as_slice())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn includes_are_read_as_git_reads_them() {
        let text = "\u{feff}# [include] path = no\n[includeIf \"hasconfig:remote.*.url:https://[ab]/#**\"] path = one ; note\r\n\
                    [INCLUDE]\n\tPath = \"t w#o\" \n\tpath=th\\\nree\n[alias]\n\tbare\n\tpath = no\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut git = std::process::Command::new("git");
        git.args(["config", "--no-includes", "--get-regexp", "--file"])
            .arg(file.path())
            .arg("^include");
        let listed = String::from_utf8(git.output().unwrap().stdout).unwrap();
        let expected: Vec<_> = listed
            .lines()
            .map(|it| it.split_once(".path ").unwrap().1.as_bytes())
            .collect();
        let config = GitConfig::read(file.path()).unwrap();
        let found: Vec<_> = config
            .values("includeif", "path")
            .chain(config.values("include", "path"))
            .collect();
        assert_eq!((found.len(), found), (3, expected));
    }
}
