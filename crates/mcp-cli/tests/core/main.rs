//! The daemon over RPC: reading, searching, watching, its lifetime and its faults.

mod boundary;
mod command_line;
mod faults;
mod freshness;
mod lifetime;
mod limits;
mod logging;
mod memory;
mod reading;
mod reference;
mod ripgrep;
mod searching;
mod shared_index;
mod sizes;
mod watching;

use std::process::{Child, Command, Stdio};

use testkit::{Project, Rpc, Value, json, program, wait_until};

fn strings(list: &Value) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.as_str().unwrap().to_owned())
        .collect()
}

fn scan(rpc: &mut Rpc) -> Vec<String> {
    strings(&rpc.call("fs.scan", json!({"limit": 1_000_000}))["files"])
}

/// As `rg -n` prints them.
fn hits(rpc: &mut Rpc, mut params: Value) -> Vec<String> {
    params["limit"] = json!(1_000_000);
    let result = rpc.call("search.grep", params);
    let hits = result["hits"].as_array().unwrap();
    assert_eq!(result["total"], hits.len());
    hits.iter()
        .map(|hit| {
            format!(
                "{}:{}:{}",
                hit["path"].as_str().unwrap(),
                hit["line"],
                hit["text"].as_str().unwrap()
            )
        })
        .collect()
}

fn grep(rpc: &mut Rpc, pattern: &str) -> Vec<String> {
    hits(rpc, json!({"pattern": pattern}))
}

/// A daemon in the foreground, started through `wrapper`, which ends in `exec "$@"` or the like.
struct Foreground(Child);

impl Foreground {
    fn start(project: &Project, wrapper: &[&str], flags: &[&str]) -> Self {
        let mut command: Command = project.command(wrapper.first().unwrap_or(&"env"));
        command
            .args(wrapper.iter().skip(1))
            .arg(program("mcp-cli-daemon"))
            .args(flags)
            .stdin(Stdio::null());
        let mut daemon = Self(command.spawn().unwrap());
        wait_until("the daemon listens", || {
            assert!(
                daemon.0.try_wait().unwrap().is_none(),
                "the daemon ended at once"
            );
            Rpc::connect(&project.socket()).is_ok()
        });
        daemon
    }

    /// In user and mount namespaces of its own, after `script`. `None`, with a note, where the system forbids those.
    #[cfg(target_os = "linux")]
    fn start_unshared(project: &Project, script: &str) -> Option<Self> {
        if !Command::new("unshare")
            .args(["-Urm", "true"])
            .status()
            .is_ok_and(|status| status.success())
        {
            testkit::skip("user namespaces");
            return None;
        }
        // Back under our own id, which the socket's path and the check of peers go by.
        let (user, group) = (
            rustix::process::geteuid().as_raw(),
            rustix::process::getegid().as_raw(),
        );
        let script =
            format!("{script} && exec unshare -U --map-user={user} --map-group={group} \"$@\"");
        Some(Self::start(
            project,
            &["unshare", "-Urm", "sh", "-c", &script, "sh"],
            &[],
        ))
    }
}

impl Drop for Foreground {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
