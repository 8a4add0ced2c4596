//! Where users keep private keys, cloud credentials and agents' logins.

use std::path::{Path, PathBuf};

use crate::Environment;

/// These files and folders of the home folder hold credentials.
const IN_HOME: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".password-store",
    ".config/sops/age",
    ".local/share/keyrings",
    "Library/Keychains",
    ".git-credentials",
    ".config/git/credentials",
    ".config/gh/hosts.yml",
    ".config/glab-cli/config.yml",
    ".aws",
    ".azure",
    ".boto",
    ".s3cfg",
    ".config/gcloud",
    ".config/doctl",
    ".config/hcloud",
    ".config/rclone/rclone.conf",
    ".oci",
    ".kube",
    ".docker/config.json",
    ".config/containers/auth.json",
    ".fly/config.yml",
    ".pulumi/credentials.json",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    ".claude/.credentials.json",
    ".claude/backups",
    ".claude.json",
    ".claude.json.backup",
    ".codex/auth.json",
    ".codex/.credentials.json",
    ".gemini/oauth_creds.json",
    ".gemini/mcp-oauth-tokens.json",
    ".config/cursor/auth.json",
    ".config/github-copilot",
    ".copilot/config.json",
    ".local/share/opencode/auth.json",
    ".local/share/opencode/mcp-auth.json",
];

/// Each variable moves the rows of [`IN_HOME`] that start with the second name to the third name,
/// in the place that the variable gives.
const MOVED_BY: &[(&str, &str, &str)] = &[
    ("AZURE_CONFIG_DIR", ".azure", ""),
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"),
    ("CLOUDSDK_CONFIG", ".config/gcloud", ""),
    ("CODEX_HOME", ".codex", ""),
    ("COPILOT_HOME", ".copilot", ""),
    ("DOCKER_CONFIG", ".docker", ""),
    ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    ("GH_CONFIG_DIR", ".config/gh", ""),
    ("GNUPGHOME", ".gnupg", ""),
    ("PASSWORD_STORE_DIR", ".password-store", ""),
    ("XDG_CONFIG_HOME", ".config", ""),
    ("XDG_DATA_HOME", ".local/share", ""),
];

/// Each of these variables lists files of credentials.
const NAMED_BY: &[&str] = &[
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AZURE_FEDERATED_TOKEN_FILE",
    "CLAUDE_CODE_CLIENT_KEY",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG",
    "SOPS_AGE_KEY_FILE",
];

/// Lists the credentials that exist, with their links resolved.
pub(crate) fn places(root: &Path, environment: &Environment) -> Vec<PathBuf> {
    // A caller with another HOME can still name the daemon's.
    let mut homes = Vec::from_iter(environment.home().into_iter().chain(std::env::home_dir()));
    homes.dedup();
    let mut places = Vec::from_iter(
        homes
            .iter()
            .flat_map(|home| IN_HOME.iter().map(|name| home.join(name))),
    );
    for (variable, from, to) in MOVED_BY {
        let rests = IN_HOME
            .iter()
            .filter_map(|name| Path::new(name).strip_prefix(from).ok());
        if let Some(folder) = environment.path(variable) {
            places.extend(rests.map(|rest| {
                root.join(&folder)
                    .join(to)
                    .join(rest)
                    .components()
                    .collect()
            }));
        }
    }
    for list in NAMED_BY
        .iter()
        .filter_map(|variable| environment.path(variable))
    {
        // People set these to /dev/null to turn a file off.
        places.extend(
            std::env::split_paths(&list)
                .map(|it| root.join(it))
                .filter(|it| it.is_file()),
        );
    }
    let real = places
        .into_iter()
        .filter(|it| it.exists())
        .filter_map(|it| it.canonicalize().ok());
    let is_own_place = |it: &PathBuf| {
        (it.is_file() || it.is_dir()) && !root.starts_with(it) && !homes.contains(it)
    };
    real.filter(is_own_place).collect()
}

/// Whether an entry of an SSH folder is one that holds no key, and that `ssh` needs with an agent.
pub(crate) fn is_public(entry: &Path) -> bool {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".pub")
        || name.starts_with("known_hosts")
        || ["config", "config.d", "allowed_signers"].contains(&&*name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_credential_and_variable() {
        let manual = include_str!("../../../doc/security.md");
        for name in IN_HOME
            .iter()
            .chain(NAMED_BY)
            .chain(MOVED_BY.iter().map(|row| &row.0))
        {
            assert!(
                manual.contains(&format!("`{name}`")),
                "doc/security.md lacks `{name}`"
            );
        }
    }
}
