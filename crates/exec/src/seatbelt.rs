//! The `sandbox-exec` command line that enforces a plan on macOS.
//!
//! In a profile the last matching rule wins, which is the order of a [`Plan`]. Paths travel as
//! parameters, so no name can break out of its quotes.

use std::ffi::OsString;
use std::fmt::Write;

use crate::Network;
use crate::plan::{Access, Plan};

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow system-socket (socket-domain AF_UNIX))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"#;

const TERMINALS: &str = r#"(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex "^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
"#;

const HOST_NETWORK: &str = r#"(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

/// Returns the arguments that go before the command's own.
pub(crate) fn prefix(plan: &Plan, network: Network) -> Vec<OsString> {
    let mut profile = String::from(BASE);
    if plan.terminals {
        profile.push_str(TERMINALS);
    }
    // There is no private loopback, and the machine's own leads to the user's servers.
    if network == Network::Host {
        profile.push_str(HOST_NETWORK);
    }
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    for (index, rule) in plan.rules.iter().enumerate() {
        let (effect, extent) = match rule.access {
            Access::Read | Access::Private => ("allow file-read*", "subpath"),
            Access::Write => ("allow file-read* file-write* network*", "subpath"),
            Access::Pin => ("deny file-write-unlink", "literal"),
            Access::Protect => ("deny file-write*", "subpath"),
            Access::Hide | Access::Scratch => {
                ("deny file-read-data file-write* network*", "subpath")
            }
        };
        let _ = writeln!(profile, "({effect} ({extent} (param \"P{index}\")))");
        let mut definition = OsString::from(format!("-DP{index}="));
        definition.push(rule.path());
        words.push(definition);
    }
    words.extend(["-p".into(), profile.into(), "--".into()]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Profile;

    #[test]
    fn a_protected_path_is_denied_after_its_folder_is_allowed_and_never_quoted() {
        let folder = tempfile::tempdir().unwrap();
        let odd = folder.path().join("a\") (allow default");
        std::fs::create_dir(&odd).unwrap();
        let profile = Profile {
            protect: vec![odd],
            write: vec![folder.path().into()],
            ..Profile::default()
        };
        let words = prefix(&Plan::new(&profile), Network::Loopback);
        let profile = words[words.len() - 2].to_str().unwrap();
        assert!(profile.ends_with(
            "(allow file-read* file-write* network* (subpath (param \"P0\")))\n\
             (deny file-write* (subpath (param \"P1\")))\n"
        ));
        assert!(!profile.contains("allow default") && !profile.contains("remote ip"));
        assert!(words[2].to_str().unwrap().ends_with("(allow default"));
    }
}
