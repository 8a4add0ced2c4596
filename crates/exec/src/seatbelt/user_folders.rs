//! Gives a command temporary folders of its own on macOS, where `/tmp` cannot be replaced.
//!
//! Apple's programs ignore `TMPDIR`, and ask the system for the user's temporary and cache folders.
//! The real ones must stay read-only: they hold the table in which `xcrun` looks up `git` and `cc`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::Profile;

/// The system adds this variable's value to each folder that it names.
const SUFFIX: &str = "DIRHELPER_USER_DIR_SUFFIX";

/// Gives the command a folder in each of `user_folders`, the first of which is the temporary one.
/// Commands that share their first writable path, such as a project's root, share these too.
pub(crate) fn arrange(
    profile: &mut Profile,
    env: &mut BTreeMap<OsString, OsString>,
    user_folders: &[PathBuf],
) {
    let Some(owner) = profile.write.first() else {
        return;
    };
    let digest = Sha256::digest(owner.as_os_str().as_bytes());
    let hex = String::from_iter(digest[..6].iter().map(|byte| format!("{byte:02x}")));
    let name = format!("mcp-cli-{hex}");
    let mut own = Vec::from_iter(user_folders.iter().map(|it| it.join(&name)));
    own.retain(|it| std::fs::create_dir_all(it).is_ok() && !it.is_symlink());
    if let Some(temporary) = own.first() {
        env.insert(SUFFIX.into(), name.into());
        // zsh would keep its here-documents in `/tmp`.
        env.insert("TMPPREFIX".into(), temporary.join("zsh").into());
    }
    profile.write.extend(own);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_project_gets_folders_of_its_own_and_not_the_users() {
        let top = tempfile::tempdir().unwrap();
        let user_folders = ["T", "C"].map(|it| top.path().join(it));
        let [one, again, other] = ["/one", "/one", "/other"].map(|root| {
            let (mut profile, mut env) = (Profile::default(), BTreeMap::new());
            profile.write.push(root.into());
            arrange(&mut profile, &mut env, &user_folders);
            let suffix = env.remove(&OsString::from(SUFFIX)).unwrap();
            let expected = user_folders.clone().map(|it| it.join(&suffix));
            assert!(profile.write[1..] == expected && expected.iter().all(|it| it.is_dir()));
            suffix
        });
        assert!(one == again && one != other);
    }
}
