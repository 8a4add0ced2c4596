//! Where a tool comes from, and how its files are brought here.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::error::{Error, IoContext, Result};
use crate::manifest;
use crate::record::without_credentials;

#[derive(Debug, PartialEq)]
pub(super) enum Source {
    Folder(PathBuf),
    Git {
        url: String,
        reference: String,
        subfolder: PathBuf,
    },
}

impl Source {
    pub(super) fn parse(text: &str) -> Result<Self> {
        let git = |url: String| Self::Git {
            url,
            reference: "HEAD".into(),
            subfolder: PathBuf::new(),
        };
        if let Ok(path) = Path::new(text).canonicalize() {
            let is_bare_repository = path.join("HEAD").is_file() && path.join("objects").is_dir();
            return Ok(match path.parent() {
                _ if is_bare_repository => git(path.display().to_string()),
                Some(folder) if path.is_file() && path.ends_with(manifest::FILE_NAME) => {
                    Self::Folder(folder.into())
                }
                _ => Self::Folder(path),
            });
        }
        let bare = text
            .strip_prefix("https://")
            .or(text.strip_prefix("http://"));
        if let Some(path) = bare.unwrap_or(text).strip_prefix("github.com/") {
            return Self::github(path).ok_or_else(|| {
                Error::Invalid(format!("`{text}` is neither github.com/OWNER/REPO nor github.com/OWNER/REPO/tree/REF/FOLDER"))
            });
        }
        // Both `scheme://host/path` and `host:path` have a colon before any slash.
        let head = text.split('/').next().unwrap_or(text);
        if !text.starts_with('-') && head.contains(':') {
            return Ok(git(text.to_owned()));
        }
        Err(Error::NotFound(format!(
            "there is no folder `{text}`; give a folder, github.com/OWNER/REPO or a git URL"
        )))
    }

    fn github(path: &str) -> Option<Self> {
        let parts: Vec<_> = path.split('/').filter(|part| !part.is_empty()).collect();
        let (owner, repository, reference, subfolder) = match parts[..] {
            [owner, repository] => (owner, repository, "HEAD", PathBuf::new()),
            [owner, repository, "tree", reference, ref rest @ ..] => {
                (owner, repository, reference, rest.iter().collect())
            }
            _ => return None,
        };
        let repository = repository.trim_end_matches(".git");
        let url = format!("https://github.com/{owner}/{repository}.git");
        let is_name = |part| matches!(part, Component::Normal(_));
        let inside = subfolder.components().all(is_name);
        inside.then(|| Self::Git {
            url,
            reference: reference.to_owned(),
            subfolder,
        })
    }

    /// Returns the text to record, from which `parse` finds the same source in any directory.
    pub(super) fn to_record(&self, as_given: &str) -> String {
        match self {
            Self::Folder(path) => path.display().to_string(),
            Self::Git { url, .. } if url.starts_with('/') => url.clone(),
            Self::Git { .. } => as_given.to_owned(),
        }
    }

    /// Returns the name for a tool whose manifest has none.
    pub(super) fn default_name(&self) -> String {
        let path = match self {
            Self::Folder(path) => path,
            Self::Git { subfolder, .. } if subfolder.file_name().is_some() => subfolder,
            Self::Git { url, .. } => Path::new(url.rsplit(':').next().unwrap_or(url)),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.trim_end_matches(".git").to_owned()
    }

    /// Returns the folder that holds the tool's files, and their commit if they have one. `scratch`
    /// must be an empty folder that outlives the result.
    pub(super) fn fetch(&self, scratch: &Path) -> Result<(PathBuf, Option<String>)> {
        match self {
            Self::Folder(folder) => {
                // An ignored or untracked folder has nothing to do with the repository around it.
                let is_tracked = ["ls-files", "--error-unmatch", manifest::FILE_NAME];
                let head =
                    git(folder, &is_tracked).and_then(|_| git(folder, &["rev-parse", "HEAD"]));
                Ok((folder.clone(), head.ok()))
            }
            Self::Git {
                url,
                reference,
                subfolder,
            } => {
                let failed = |reason| Error::Fetch {
                    origin: without_credentials(url),
                    reason,
                };
                let commit = check_out(scratch, url, reference).map_err(failed)?;
                match scratch.join(subfolder).canonicalize() {
                    Ok(folder) if folder.starts_with(scratch) => Ok((folder, Some(commit))),
                    _ => Err(failed(format!(
                        "{reference} has no folder `{}`",
                        subfolder.display()
                    ))),
                }
            }
        }
    }
}

fn check_out(folder: &Path, url: &str, reference: &str) -> Result<String, String> {
    git(folder, &["init", "--quiet", "--template="])?;
    let fetch = |options: &[&str]| git(folder, &[options, &["--", url, reference]].concat());
    match fetch(&["fetch", "--quiet", "--depth=1"]) {
        // A plain web server cannot send a shallow history.
        Err(reason) if reason.contains("shallow") => fetch(&["fetch", "--quiet"]),
        fetched => fetched,
    }?;
    git(folder, &["checkout", "--quiet", "--detach", "FETCH_HEAD"])?;
    git(folder, &["rev-parse", "HEAD"])
}

/// Runs git with the user's credentials, and with nothing of the repository's.
fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new("git");
    command.arg("-C").arg(folder);
    for setting in [
        "core.hooksPath=/dev/null",
        "core.fsmonitor=false",
        "core.autocrlf=false",
        "protocol.ext.allow=never",
    ] {
        command.args(["-c", setting]);
    }
    let token = std::env::var("GITHUB_TOKEN").unwrap_or_default();
    if !token.is_empty() {
        // The token travels in the environment, which other users cannot list. git sends it only to GitHub.
        let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        let header = format!("Authorization: Basic {credentials}");
        command.arg("--config-env=http.https://github.com/.extraHeader=MCP_CLI_GITHUB_HEADER");
        command.env("MCP_CLI_GITHUB_HEADER", header);
    }
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(inherited);
    }
    command.args(arguments).env("GIT_TERMINAL_PROMPT", "0");
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run git ({error}); install it"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(text(&output.stderr))
    }
}

/// Copies what `from` holds, less `.git`, into the existing folder `to`. Links stay links.
pub(super) fn copy_tree(from: &Path, to: &Path) -> Result<()> {
    let mut pending = vec![(from.to_owned(), to.to_owned())];
    while let Some((folder, copy)) = pending.pop() {
        for entry in fs::read_dir(&folder).cannot("read", &folder)? {
            let entry = entry.cannot("read", &folder)?;
            let (source, target) = (entry.path(), copy.join(entry.file_name()));
            let metadata = entry.metadata().cannot("read", &source)?;
            if entry.file_name() == ".git" || to.starts_with(&source) {
                continue;
            } else if metadata.is_dir() {
                fs::create_dir(&target).cannot("create", &target)?;
                pending.push((source, target));
            } else if metadata.is_symlink() {
                fs::read_link(&source)
                    .and_then(|link| std::os::unix::fs::symlink(link, &target))
                    .cannot("copy", &source)?;
            } else if metadata.is_file() {
                let mode =
                    fs::Permissions::from_mode(metadata.permissions().mode() & 0o755 | 0o600);
                fs::copy(&source, &target)
                    .and_then(|_| fs::set_permissions(&target, mode))
                    .cannot("copy", &source)?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_told_apart() {
        let git = |url: &str, reference: &str, subfolder: &str| Source::Git {
            url: url.into(),
            reference: reference.into(),
            subfolder: subfolder.into(),
        };
        let github = "https://github.com/o/r.git";
        for (text, source, name) in [
            ("github.com/o/r", git(github, "HEAD", ""), "r"),
            ("https://github.com/o/r.git/", git(github, "HEAD", ""), "r"),
            (
                "http://github.com/o/r/tree/v1/tools/x",
                git(github, "v1", "tools/x"),
                "x",
            ),
            (
                "git@example.com:r.git",
                git("git@example.com:r.git", "HEAD", ""),
                "r",
            ),
            ("file:///srv/r", git("file:///srv/r", "HEAD", ""), "r"),
        ] {
            assert_eq!(source.default_name(), name);
            assert_eq!(Source::parse(text).unwrap(), source);
        }
        for text in [
            "github.com/o",
            "github.com/o/r/tree/v1/../x",
            "owner/name",
            "--upload-pack=a:b",
        ] {
            assert!(Source::parse(text).is_err(), "{text}");
        }
    }
}
