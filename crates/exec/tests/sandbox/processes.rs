use std::io::{BufRead, BufReader, ErrorKind, PipeReader, Read};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use mcp_cli_exec::{Child, Command, Error, ExitCause, Level, Stdio};

use crate::Fixture;

/// Starts a script, and waits for its first line of output.
fn started(fixture: &Fixture, script: &str) -> (Child, BufReader<PipeReader>) {
    let mut child = fixture
        .sandbox
        .spawn(fixture.shell(script).stdout(Stdio::Piped))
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
    for fixture in Fixture::every() {
        let run = |script| fixture.output(fixture.shell(script), b"in", 100).unwrap();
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
#[cfg_attr(target_os = "macos", ignore = "it needs /proc")]
fn nothing_is_inherited() {
    for fixture in Fixture::every() {
        let env = Command::new("env", fixture.profile.clone()).env("PATH", "/usr/bin");
        assert_eq!(
            fixture.output(env, b"", 100).unwrap().stdout,
            b"PATH=/usr/bin\n"
        );
        assert_eq!(fixture.run("ls /proc/self/fd").unwrap(), "0\n1\n2\n3\n");
    }
}

#[test]
fn a_missing_program_is_named() {
    for fixture in Fixture::every() {
        let error = fixture
            .sandbox
            .spawn(Command::new("no-such-program", fixture.profile.clone()));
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
    for fixture in Fixture::every() {
        let run = |script, limit| fixture.output(fixture.shell(script), &input, limit);
        assert!(run("cat", usize::MAX).unwrap().stdout == input);
        assert!(run("true", 0).unwrap().exit.success());
        assert!(matches!(run("yes", 1000), Err(Error::TooMuchOutput { .. })));
    }
}

#[test]
fn a_passed_socket_is_descriptor_three() {
    for fixture in Fixture::every() {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let mut child = fixture
            .sandbox
            .spawn(fixture.shell("echo hi >&3").pass_fd(theirs))
            .unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(std::io::read_to_string(ours).unwrap(), "hi\n");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs a subreaper")]
fn a_kill_ends_background_detached_and_stubborn_processes() {
    let script = "sleep 999 & (setsid sh -c 'trap \"\" TERM; echo up; sleep 999' &) ; wait";
    for fixture in Fixture::every() {
        let (mut child, output) = started(&fixture, script);
        assert_eq!(child.try_wait().unwrap(), None);
        assert!(child.memory().unwrap() > 1 << 20);
        child.killer().kill();
        assert_eq!(child.wait().unwrap().cause, ExitCause::Killed);
        assert_tree_gone(output);
    }
}

#[test]
fn sigterm_comes_first() {
    for fixture in Fixture::every() {
        let script = "trap 'echo tidied; exit 7' TERM; echo up; while :; do sleep 0.05; done";
        let (mut child, output) = started(&fixture, script);
        child.killer().kill();
        assert_eq!(child.wait().unwrap().to_string(), "killed, exit 7");
        assert_eq!(assert_tree_gone(output), "tidied\n");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs a subreaper")]
fn a_timeout_ends_the_tree() {
    for fixture in Fixture::every() {
        let command = fixture
            .shell("setsid sleep 999 & wait")
            .stdout(Stdio::Piped);
        let mut child = fixture
            .sandbox
            .spawn(command.timeout(Duration::from_millis(100)))
            .unwrap();
        assert!(child.wait().unwrap().timed_out());
        assert_tree_gone(BufReader::new(child.stdout.take().unwrap()));
    }
}

#[test]
fn a_background_child_neither_delays_nor_outlives_the_command() {
    for fixture in Fixture::every() {
        let (mut child, output) = started(&fixture, "sleep 999 & echo up");
        let exit = child.wait().unwrap();
        assert!(exit.success() && exit.left_processes);
        assert_tree_gone(output);
    }
}

#[test]
fn dropping_the_child_ends_the_tree() {
    for fixture in Fixture::every() {
        let (child, output) = started(&fixture, "echo up; exec sleep 999");
        drop(child);
        assert_eq!(std::io::read_to_string(output).unwrap(), "");
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS has no such limits")]
fn resource_limits_apply_and_cannot_be_raised() {
    for mut fixture in Fixture::every() {
        fixture.profile.limits.memory_bytes = Some(64 << 20);
        fixture.profile.limits.processes = Some(5000);
        assert_eq!(fixture.run("ulimit -Hv").unwrap(), "65536\n");
        assert!(
            fixture
                .run("grep 'processes  *5000  *5000' /proc/self/limits")
                .is_ok()
        );
        assert!(
            fixture
                .python("bytearray(100 << 20)")
                .unwrap_err()
                .contains("MemoryError")
        );
        if fixture.sandbox.isolation().level != Level::Unconfined {
            assert!(fixture.run("ulimit -v unlimited").is_err());
        }
    }
}

#[test]
fn many_threads_share_one_sandbox() {
    for fixture in Fixture::confined() {
        std::thread::scope(|scope| {
            for n in 0..20 {
                let fixture = &fixture;
                scope.spawn(move || {
                    assert_eq!(fixture.run(&format!("echo {n}")), Ok(format!("{n}\n")))
                });
            }
        });
    }
}
