//! Translates between the paths that a caller writes and paths from the root.

use std::path::{Component, Path, PathBuf};

use policy::Policy;

use crate::RelPath;

/// How one caller names files. The default is from the root.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// Relative paths start in this folder of the project, whose name holds no link.
    pub folder: RelPath,
    /// Whether paths are printed in full, for a caller that works in another project.
    pub absolute: bool,
}

impl Naming {
    /// Turns a caller's path into one that is absolute or starts at the root.
    pub(crate) fn rooted(&self, policy: &Policy, named: &Path) -> PathBuf {
        let mut base = self.folder.as_path().to_owned();
        // A file that really is called `~` wins over the home folder.
        if let Ok(rest) = named.strip_prefix("~")
            && policy
                .root()
                .join(&base)
                .join("~")
                .symlink_metadata()
                .is_err()
            && let Some(home) = policy.environment().home()
        {
            return home.join(rest).components().collect();
        }
        if self.folder.is_root() {
            return named.to_owned();
        }
        // Leading dots are dropped by name, so that a link at the end of the path keeps its own.
        let mut parts = named.components().peekable();
        while parts
            .next_if(|it| *it == Component::CurDir || *it == Component::ParentDir && base.pop())
            .is_some()
        {}
        base.extend(parts);
        base
    }

    /// Turns a path from the root into the one that the caller can pass back.
    pub(crate) fn shown(&self, root: &Path, path: &RelPath) -> RelPath {
        if self.absolute {
            return RelPath::from_path(&root.join(path.as_path()));
        }
        if path.is_outside_root() || self.folder.is_root() {
            return path.clone();
        }
        let mut shown = PathBuf::new();
        for folder in self.folder.as_path().ancestors() {
            if let Ok(rest) = path.as_path().strip_prefix(folder) {
                shown.extend(rest);
                break;
            }
            shown.push("..");
        }
        let shown = RelPath::from_path(&shown);
        if path.as_bytes().ends_with(b"/") {
            shown.with_slash()
        } else {
            shown
        }
    }

    /// Makes a glob that holds a slash start at the caller's folder. Any other matches at every depth.
    pub(crate) fn rooted_glob(&self, glob: &str) -> String {
        let (sign, mut rest) = glob
            .strip_prefix('!')
            .map_or(("", glob), |rest| ("!", rest));
        if self.folder.is_root()
            || rest.starts_with("**/")
            || !rest.trim_end_matches('/').contains('/')
        {
            return glob.to_owned();
        }
        let mut base = self.folder.clone();
        while let Some((first @ ("" | "." | ".."), after)) = rest.split_once('/') {
            match first {
                ".." if base.is_root() => break,
                ".." => base = base.parent(),
                _ => {}
            }
            rest = after;
        }
        format!("{sign}/{}{rest}", base.with_slash().as_glob())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shown_path_leads_back_to_its_file() {
        let policy = Policy::new(Path::new("/no/such/root"), Default::default()).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let mut path = || {
            let parts =
                (0..random.usize(..4)).map(|_| ["a", "ab", "b c", "..a"][random.usize(..4)]);
            RelPath::from(&*Vec::from_iter(parts).join("/"))
        };
        for _ in 0..2000 {
            let (naming, file) = (
                Naming {
                    folder: path(),
                    absolute: false,
                },
                path(),
            );
            let shown = naming.shown(policy.root(), &file);
            assert_eq!(
                RelPath::from_path(&naming.rooted(&policy, shown.as_path())),
                file,
                "{naming:?} {shown}"
            );
        }
    }

    #[test]
    fn a_glob_with_a_slash_starts_at_the_folder() {
        let naming = Naming {
            folder: "app/[id]".into(),
            absolute: false,
        };
        let rooted = ["*.rs", "**/a", "!src/*", "./a", "../*.rs", "../../../a"]
            .map(|it| naming.rooted_glob(it));
        assert_eq!(
            rooted,
            [
                "*.rs",
                "**/a",
                r"!/app/\[id\]/src/*",
                r"/app/\[id\]/a",
                "/app/*.rs",
                "/../a"
            ]
        );
    }
}
