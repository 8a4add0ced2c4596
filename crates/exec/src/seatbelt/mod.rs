//! The `sandbox-exec` command line that enforces a profile on macOS.
//!
//! Nothing here calls macOS, so Linux tests it too. Of the rules for one operation the last that
//! matches wins, but a rule for a narrower operation beats them all. So grants and denials name the
//! same operations. Paths travel as parameters, so no name can break out of its quotes.

pub(crate) mod netstat;
mod network;
pub(crate) mod user_folders;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use policy::follow_links;

pub(crate) use network::Loopback;

use crate::Profile;
use crate::guard_plan::is_absent_git_dir;
use crate::plan::{Access, Plan};

const READ: &str = "file-read*";
const WRITE: &str = "file-write* file-link file-clone";
const SOCKETS: &str = "network-bind network-inbound network-outbound";

const TERMINALS: &str = r#"(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex "^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
"#;

/// The clone of a folder would hold its hidden files.
const LAST: &str = "(deny file-clone (vnode-type DIRECTORY))\n(allow file-read-metadata)\n";

#[derive(Default)]
struct Rules {
    text: String,
    definitions: Vec<OsString>,
}

impl Rules {
    /// `filter` has a `{}` where the path goes.
    fn add(&mut self, action: &str, filter: &str, path: &Path) {
        let name = format!("P{}", self.definitions.len());
        let filter = filter.replace("{}", &format!("(param \"{name}\")"));
        self.text += &format!("({action} {filter})\n");
        let mut definition = OsString::from(format!("-D{name}="));
        definition.push(path);
        self.definitions.push(definition);
    }

    fn add_plan(&mut self, plan: &Plan) {
        for rule in &plan.rules {
            let action = match rule.access {
                Access::Pin => continue,
                Access::Read | Access::Private => format!("allow {READ}"),
                Access::Write => format!("allow {READ} {WRITE} {SOCKETS}"),
                Access::Protect => format!("deny {WRITE}"),
                Access::Hide | Access::Scratch => format!("deny {READ} {WRITE} {SOCKETS}"),
            };
            self.add(&action, "(subpath {})", rule.path());
        }
        // Rules match paths, so a folder that was moved would leave its rules behind.
        for rule in &plan.rules {
            if matches!(rule.access, Access::Pin | Access::Write) && rule.path().is_dir() {
                self.add("deny file-write-unlink", "(literal {})", rule.path());
            }
        }
    }

    /// Keeps protected paths from being created, and links from taking their folders' places.
    fn add_absent(&mut self, protected: &[PathBuf]) {
        let absent = (protected.iter()).filter(|it| !it.exists() && !is_absent_git_dir(it));
        let absent = BTreeSet::from_iter(absent.filter_map(|it| follow_links("/".into(), it)));
        for path in &absent {
            self.add(&format!("deny {WRITE}"), "(subpath {})", path);
        }
        let above = absent.iter().flat_map(|it| it.ancestors().skip(1));
        for folder in BTreeSet::from_iter(above.filter(|it| !it.exists())) {
            let filter = "(require-all (literal {}) (vnode-type SYMLINK))";
            self.add("deny file-write-create", filter, folder);
        }
    }
}

/// Returns the arguments that go before the command's own.
pub(crate) fn wrapper(profile: &Profile, loopback: Option<&Loopback>) -> Vec<OsString> {
    let mut rules = Rules::default();
    rules.text += include_str!("base.sb");
    if profile.terminals {
        rules.text += TERMINALS;
    }
    rules.text += &network::rules(profile.network, loopback);
    for file in &profile.creatable {
        let folder = file.parent().and_then(|it| it.canonicalize().ok());
        if let Some((folder, name)) = folder.zip(file.file_name()) {
            let action = format!("allow {READ} {WRITE}");
            rules.add(&action, "(literal {})", &folder.join(name));
        }
    }
    rules.add_plan(&Plan::new(profile));
    rules.add_absent(&profile.protect);
    rules.text += LAST;
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    words.extend(rules.definitions);
    words.extend(["-p".into(), rules.text.into(), "--".into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the whole profile, with each parameter replaced by its path below `top`.
    fn rendered(profile: &Profile, top: &Path) -> String {
        let words = wrapper(profile, None);
        let words = Vec::from_iter(words.iter().map(|it| it.to_str().unwrap()));
        let ["/usr/bin/sandbox-exec", definitions @ .., "-p", text, "--"] = &words[..] else {
            panic!("{words:?}");
        };
        assert!(!text.contains(top.to_str().unwrap()));
        definitions.iter().fold(text.to_string(), |text, word| {
            let (name, path) = word.strip_prefix("-D").unwrap().split_once('=').unwrap();
            let path = Path::new(path).strip_prefix(top).unwrap();
            text.replace(&format!("(param \"{name}\")"), path.to_str().unwrap())
        })
    }

    #[test]
    fn a_projects_profile_has_each_rule_in_its_order() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let made = |name: &str| {
            std::fs::create_dir_all(top.join(name)).unwrap();
            top.join(name)
        };
        let profile = Profile {
            read: vec![made("state/tool")],
            write: vec![made("root"), made("state/cache")],
            creatable: vec![made("data").join("db-wal")],
            protect: vec![
                made("root/.git/hooks"),
                top.join("root/.cursor/mcp.json"),
                top.join("root/new/.git"),
            ],
            hide: vec![made("state")],
            ..Profile::default()
        };
        let text = rendered(&profile, &top);
        assert_eq!(
            text.strip_prefix(include_str!("base.sb")).unwrap(),
            "\
(allow file-read* file-write* file-link file-clone (literal data/db-wal))
(allow file-read* file-write* file-link file-clone network-bind network-inbound network-outbound (subpath root))
(deny file-write* file-link file-clone (subpath root/.git/hooks))
(deny file-read* file-write* file-link file-clone network-bind network-inbound network-outbound (subpath state))
(allow file-read* file-write* file-link file-clone network-bind network-inbound network-outbound (subpath state/cache))
(allow file-read* (subpath state/tool))
(deny file-write-unlink (literal root))
(deny file-write-unlink (literal root/.git))
(deny file-write-unlink (literal state/cache))
(deny file-write* file-link file-clone (subpath root/.cursor/mcp.json))
(deny file-write-create (require-all (literal root/.cursor) (vnode-type SYMLINK)))
(deny file-clone (vnode-type DIRECTORY))
(allow file-read-metadata)
"
        );
    }

    #[test]
    fn the_base_closes_what_the_default_leaves_open() {
        let base = include_str!("base.sb");
        let position = |rule| base.find(rule).expect(rule);
        assert!(position("(deny process-info*)") < position("process-info* (target same-sandbox)"));
        position("(deny system-fcntl (fcntl-command 80 110))");
        assert_eq!(base.matches("sysctl-read").count(), 1);
        position("(allow sysctl-read\n  (sysctl-name");
        let prefixes = base.split("(sysctl-name-prefix \"").skip(1);
        for prefix in prefixes.map(|it| it.split('"').next().unwrap()) {
            assert!(!"kern.procargs2.1".starts_with(prefix), "{prefix}");
        }
        assert_eq!(base.matches('(').count(), base.matches(')').count());
    }
}
