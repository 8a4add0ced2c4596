//! Reads `config.toml`. A mistake in it is an error, never a fallback, since a misspelt `deny` must not go unseen.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;

use crate::sections::{lsp::Lsp, registry::Registry, sandbox::Sandbox};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Folders outside the root that may be read; `~/` is expanded.
    pub read_roots: Vec<PathBuf>,
    /// Patterns added to the deny list.
    pub deny: Vec<String>,
    /// Patterns taken off the deny list.
    pub allow: Vec<String>,
    /// This is read only when the daemon starts.
    pub watch: WatchMode,
    pub sandbox: Sandbox,
    pub registry: Registry,
    pub lsp: Lsp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WatchMode {
    #[default]
    Native,
    Portable,
    Off,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{}: {reason}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct Error {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub reason: String,
}

/// The settings are always current, since each `load` compares the file's bytes with those last parsed.
pub struct ConfigFile {
    path: PathBuf,
    parsed: Mutex<(Vec<u8>, Arc<Config>)>,
}

impl ConfigFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            parsed: Mutex::default(),
        }
    }

    pub fn load(&self) -> Result<Arc<Config>, Error> {
        let bytes = match std::fs::read(&self.path) {
            Ok(bytes) => bytes,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Vec::new()
            }
            Err(error) => {
                return Err(Error {
                    path: self.path.clone(),
                    line: None,
                    reason: error.to_string(),
                });
            }
        };
        let mut parsed = self.parsed.lock();
        if parsed.0 != bytes {
            let config = Arc::new(parse(&self.path, &bytes)?);
            *parsed = (bytes, config);
        }
        Ok(parsed.1.clone())
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Config, Error> {
    // `decode` lets a BOM overrule the encoding that it is given.
    let encoding = if std::str::from_utf8(bytes).is_ok() {
        encoding_rs::UTF_8
    } else {
        encoding_rs::WINDOWS_1252
    };
    let text = encoding.decode(bytes).0;
    let mut config: Config = toml_edit::de::from_str(&text).map_err(|error| Error {
        path: path.to_owned(),
        line: error.span().map(|span| {
            text.bytes()
                .take(span.start)
                .filter(|&byte| byte == b'\n')
                .count()
                + 1
        }),
        reason: explain(error.message().trim()),
    })?;
    for root in &mut config.read_roots {
        if let (Ok(rest), Some(home)) = (root.strip_prefix("~"), std::env::home_dir()) {
            *root = home.join(rest);
        }
        if root.is_relative() {
            let reason = format!(
                "read_roots holds {:?}. Give an absolute path, or one that begins with ~/",
                root.display().to_string()
            );
            return Err(Error {
                path: path.to_owned(),
                line: None,
                reason,
            });
        }
    }
    Ok(config)
}

/// Adds a guess to serde's "unknown field `a`, expected one of `b`, `c`".
fn explain(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = names.next().filter(|_| message.starts_with("unknown"));
    let guess = unknown.and_then(|unknown| {
        names
            .map(|name| (strsim::osa_distance(unknown, name), name))
            .min()
    });
    let message = message.replacen("unknown field", "unknown key", 1);
    match guess {
        Some((..=2, name)) => format!("{message}. Did you mean `{name}`?"),
        _ => message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_key_is_named_with_its_line() {
        let error = parse(Path::new("config.toml"), b"deny = []\nread_root = []\n")
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("config.toml:2: unknown key `read_root`"),
            "{error}"
        );
        assert!(error.ends_with("Did you mean `read_roots`?"), "{error}");
    }

    #[test]
    fn a_file_saved_on_windows_reads_like_a_clean_one() {
        let text = "\u{feff}deny = [\"café\"]\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16, b"deny = [\"caf\xE9\"]\r\n"] {
            assert_eq!(
                parse(Path::new("config.toml"), bytes).unwrap().deny,
                ["café"]
            );
        }
    }
}
