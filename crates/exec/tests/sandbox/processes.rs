use std::io::{BufRead, BufReader, ErrorKind, PipeReader, Read};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use mcp_cli_exec::{Child, Command, Ending, Error, Level, Stdio};

use crate::Site;

/// Starts a script, and waits for its first line of output.
fn started(site: &Site, script: &str) -> (Child, BufReader<PipeReader>) {
    let mut child = site
        .sandbox
        .spawn(site.shell(script).stdout(Stdio::Piped))
        .unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    (child, output)
}

/// Every process of a tree holds its stdout, so end of file proves that all are gone.
fn assert_tree_gone(mut output: BufReader<PipeReader>) -> String {
    rustix::io::ioctl_fionbio(output.get_ref(), true).unwrap();
    let mut rest = String::new();
    output
        .read_to_string(&mut rest)
        .expect("a process still holds the pipe");
    rest
}

#[test]
fn codes_signals_and_streams_are_reported() {
    for site in Site::every() {
        let run = |script| site.sandbox.output(site.shell(script), b"in", 100).unwrap();
        let output = run("cat; echo err >/dev/stderr; exit 3");
        assert_eq!(
            (&output.stdout[..], &output.stderr[..]),
            (&b"in"[..], &b"err\n"[..])
        );
        assert_eq!(output.exit.to_string(), "exit 3");
        assert_eq!(run("kill -TERM $$").exit.to_string(), "signal 15 (SIGTERM)");
        assert_eq!(run("yes | head -1").stderr, b"");
    }
}

#[test]
fn nothing_is_inherited() {
    for site in Site::every() {
        let env = Command::new("env", site.profile.clone()).env("PATH", "/usr/bin");
        assert_eq!(
            site.sandbox.output(env, b"", 100).unwrap().stdout,
            b"PATH=/usr/bin\n"
        );
        assert_eq!(site.run("ls /proc/self/fd").unwrap(), "0\n1\n2\n3\n");
    }
}

#[test]
fn a_missing_program_is_named() {
    for site in Site::every() {
        let error = site
            .sandbox
            .spawn(Command::new("no-such-program", site.profile.clone()));
        let Err(Error::Spawn { program, source }) = error else {
            panic!("{error:?}");
        };
        assert_eq!(
            (&*program, source.kind()),
            ("no-such-program", ErrorKind::NotFound)
        );
    }
}

#[test]
fn input_is_fed_while_output_is_drained_and_may_be_ignored() {
    let input = vec![b'x'; 10 << 20];
    for site in Site::every() {
        let run = |script, limit| site.sandbox.output(site.shell(script), &input, limit);
        assert!(run("cat", usize::MAX).unwrap().stdout == input);
        assert!(run("true", 0).unwrap().exit.success());
        assert!(matches!(run("yes", 1000), Err(Error::TooMuchOutput { .. })));
    }
}

#[test]
fn a_passed_socket_is_descriptor_three() {
    for site in Site::every() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let mut child = site
            .sandbox
            .spawn(site.shell("echo hi >&3").pass_fd(theirs))
            .unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(std::io::read_to_string(ours).unwrap(), "hi\n");
    }
}

#[test]
fn a_kill_ends_background_detached_and_stubborn_processes() {
    let script = "sleep 999 & (setsid sh -c 'trap \"\" TERM; echo up; sleep 999' &) ; wait";
    for site in Site::every() {
        let (mut child, output) = started(&site, script);
        assert_eq!(child.try_wait().unwrap(), None);
        assert!(child.memory().unwrap() > 1 << 20);
        child.kill();
        assert_eq!(child.wait().unwrap().ending, Ending::Killed);
        assert_tree_gone(output);
    }
}

#[test]
fn sigterm_comes_first() {
    for site in Site::every() {
        let script = "trap 'echo tidied; exit 7' TERM; echo up; while :; do sleep 0.05; done";
        let (mut child, output) = started(&site, script);
        child.kill();
        assert_eq!(child.wait().unwrap().to_string(), "killed, exit 7");
        assert_eq!(assert_tree_gone(output), "tidied\n");
    }
}

#[test]
fn a_timeout_ends_the_tree() {
    for site in Site::every() {
        let command = site.shell("setsid sleep 999 & wait").stdout(Stdio::Piped);
        let mut child = site
            .sandbox
            .spawn(command.timeout(Duration::from_millis(100)))
            .unwrap();
        assert!(child.wait().unwrap().timed_out());
        assert_tree_gone(BufReader::new(child.stdout.take().unwrap()));
    }
}

#[test]
fn a_background_child_neither_delays_nor_outlives_the_command() {
    for site in Site::every() {
        let (mut child, output) = started(&site, "sleep 999 & echo up");
        let exit = child.wait().unwrap();
        assert!(exit.success() && exit.left_processes);
        assert_tree_gone(output);
    }
}

#[test]
fn dropping_the_child_ends_the_tree() {
    for site in Site::every() {
        let (child, output) = started(&site, "echo up; exec sleep 999");
        drop(child);
        assert_eq!(std::io::read_to_string(output).unwrap(), "");
    }
}

#[test]
fn resource_limits_apply_and_cannot_be_raised() {
    for mut site in Site::every() {
        site.profile.limits.memory_bytes = Some(64 << 20);
        site.profile.limits.processes = Some(5000);
        assert_eq!(site.run("ulimit -Hv").unwrap(), "65536\n");
        assert!(
            site.run("grep 'processes  *5000  *5000' /proc/self/limits")
                .is_ok()
        );
        assert!(
            site.python("bytearray(100 << 20)")
                .unwrap_err()
                .contains("MemoryError")
        );
        if site.sandbox.isolation().level != Level::Unconfined {
            assert!(site.run("ulimit -v unlimited").is_err());
        }
    }
}

#[test]
fn many_threads_share_one_sandbox() {
    for site in Site::confined() {
        std::thread::scope(|scope| {
            for n in 0..20 {
                let site = &site;
                scope.spawn(move || {
                    assert_eq!(site.run(&format!("echo {n}")), Ok(format!("{n}\n")))
                });
            }
        });
    }
}
