//! Names the setting behind a failure that looks like the sandbox's doing.

use std::path::Path;
use std::sync::LazyLock;

use policy::Policy;
use regex::RegexSet;

use crate::Level;

const READ_ONLY: usize = 0;
const SPECIAL_FILE_DENIED: usize = 1;
const DENIED: usize = 2;
const NOT_PERMITTED: usize = 3;
const OFFLINE: usize = 4;

static SYMPTOMS: LazyLock<RegexSet> = LazyLock::new(|| {
    let symptoms = [
        "(?i-u:read-only file system|resource busy)|EROFS|EBUSY",
        r"(/dev/|sock|connect).*([Pp]ermission denied|EACCES)|([Pp]ermission denied|EACCES).*(/dev/|sock|connect)",
        "[Pp]ermission denied|EACCES",
        "[Oo]peration not permitted|EPERM",
        "(?i-u:network is unreachable|name resolution|could(n't| not) (resolve|connect)|\
         failed to (connect|lookup)|unable to resolve|name or service not known|\
         connection refused|dial (tcp|udp))|ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED",
    ];
    RegexSet::new(symptoms).expect("the patterns are valid")
});

/// Guesses from a failed command's `output` what the user could set in the file `config`.
pub fn hints(output: &str, level: Level, policy: &Policy, config: &Path) -> Vec<String> {
    if level == Level::Unconfined {
        return Vec::new();
    }
    let symptoms = SYMPTOMS.matches(output);
    let any = |wanted: &[usize]| wanted.iter().any(|&symptom| symptoms.matched(symptom));
    let config = config.display();
    let setting = |text| format!("the user can set {text} under [sandbox] in {config}");
    let mut hints = Vec::new();
    // With mounts a refused write says so, and a plain "permission denied" has another cause.
    let has_mounts = level == Level::Full && cfg!(target_os = "linux");
    if any(&[READ_ONLY, SPECIAL_FILE_DENIED]) || (!has_mounts && any(&[DENIED, NOT_PERMITTED])) {
        let limit = "commands can write only the project and temporary files, and not git's hooks, its settings that run programs, or agents' settings";
        let by_rule = policy
            .edit_deny_list()
            .map_or("", |_| ", nor what the agent's Edit rules deny");
        hints.push(match policy.read_only {
            true => "this turn is read-only, so commands can write only $TMPDIR".into(),
            false => format!(
                "{limit}{by_rule}. If that is the cause, the user can run `mcp-cli allow write PATH`"
            ),
        });
    }
    let sockets_refused = !has_mounts && any(&[NOT_PERMITTED]);
    if !policy.grants().network && (any(&[OFFLINE]) || sockets_refused) {
        hints.push(format!(
            "commands reach only granted hosts, through $HTTPS_PROXY, and granted ports. If that is the cause, the user can run `mcp-cli allow host HOST` or `mcp-cli allow port N`. For a program that uses no proxy, {}",
            setting("network = true")
        ));
    }
    hints
}
