use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use mcp_cli_exec::{Level, Network, Profile, Stdio, is_confined, try_promises};

use crate::Fixture;

#[test]
fn only_granted_folders_can_be_written() {
    for fixture in Fixture::confined() {
        assert_eq!(fixture.run("cat ../outside/file").unwrap(), "outside\n");
        fixture
            .run("mkdir a b && echo x >a/f && mv a/f b/ && ln b/f a/g && echo y >/dev/null")
            .unwrap();
        for script in [
            "echo x >../outside/new",
            "echo x >>../outside/file",
            "rm ../outside/file",
            "ln -s ../outside/file soft && echo x >soft",
            "ln ../outside/file hard",
        ] {
            assert!(fixture.run(script).is_err(), "{script}");
        }
        assert_eq!(fixture.read("outside/file"), "outside\n");
    }
}

#[test]
fn modes_outside_cannot_be_changed() {
    let Some(fixture) = Fixture::at(Level::Full) else {
        return;
    };
    assert!(fixture.run("chmod 777 ../outside/file").is_err());
}

#[test]
fn an_allow_list_reads_nothing_else() {
    for mut fixture in Fixture::confined() {
        fixture.profile = Profile::system_only();
        fixture.profile.read.push(fixture.path("project"));
        assert_eq!(fixture.python("print(1)").unwrap(), "1\n");
        assert!(fixture.run("cat ../outside/file").is_err());
        assert!(fixture.run("touch new").is_err());
    }
}

#[test]
fn hidden_paths_are_out_of_reach_but_grants_inside_them_hold() {
    for mut fixture in Fixture::confined() {
        fixture.write("home/secrets.env", "secret");
        let token = fixture.write("outside/token", "secret");
        fixture.profile.hide = vec![fixture.path("home"), token];
        fixture
            .profile
            .read
            .push(fixture.write("home/tools/a/tool", "tool"));
        fixture
            .profile
            .write
            .push(fixture.write("home/state/a/count", "1"));
        let seen = fixture
            .run("cat ../home/secrets.env ../outside/token; true")
            .unwrap();
        assert_eq!(seen, "");
        assert_eq!(
            fixture
                .run("cat ../home/tools/a/tool ../outside/file")
                .unwrap(),
            "tooloutside\n"
        );
        assert!(fixture.run("echo x >../home/tools/a/tool").is_err());
        assert!(fixture.run("echo x >../home/config.toml").is_err());
        fixture.run("echo 2 >../home/state/a/count").unwrap();
        assert_eq!(fixture.read("home/state/a/count"), "2\n");
    }
}

#[test]
fn protected_paths_cannot_be_changed_replaced_or_moved_away() {
    let Some(mut fixture) = Fixture::at(Level::Full) else {
        return;
    };
    fixture.write("project/.git/hooks/sample", "");
    fixture.write("project/real.json", "{}");
    symlink("real.json", fixture.path("project/link.json")).unwrap();
    fixture.profile.protect = vec![
        fixture.write("project/.git/config", "config"),
        fixture.path("project/.git/hooks"),
        fixture.path("project/link.json"),
    ];
    fixture.run("echo x >.git/index").unwrap();
    for script in [
        "echo x >.git/config",
        "echo x >.git/new && mv .git/new .git/config",
        "touch .git/hooks/pre-commit",
        "mv .git/hooks .git/old",
        "mv .git moved",
        "ln .git/config alias",
        "rm link.json",
        "echo x >real.json",
    ] {
        assert!(fixture.run(script).is_err(), "{script}");
    }
    assert_eq!(fixture.read("project/.git/config"), "config");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs namespaces")]
fn a_scratch_folder_is_empty_writable_and_private() {
    let Some(mut fixture) = Fixture::at(Level::Full) else {
        return;
    };
    fixture.profile.scratch.push(fixture.path("outside"));
    assert_eq!(
        fixture.run("cd ../outside && touch mine && ls").unwrap(),
        "mine\n"
    );
    assert_eq!(fs::read_dir(fixture.path("outside")).unwrap().count(), 1);
}

#[test]
fn the_machines_network_needs_a_grant() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("import socket; socket.socket().connect(('127.0.0.1', {port}))");
    for mut fixture in Fixture::confined() {
        for network in [Network::Off, Network::Loopback, Network::Host] {
            fixture.profile.network = network;
            assert_eq!(
                fixture.python(&connect).is_ok(),
                network == Network::Host,
                "{network:?}"
            );
        }
    }
}

#[test]
fn a_unix_socket_outside_the_grants_is_out_of_reach() {
    for mut fixture in Fixture::confined() {
        let _listener = UnixListener::bind(fixture.path("outside/s")).unwrap();
        let connect = "import socket; socket.socket(socket.AF_UNIX).connect('../outside/s')";
        for network in [Network::Loopback, Network::Host] {
            fixture.profile.network = network;
            assert!(fixture.python(connect).is_err(), "{network:?}");
        }
    }
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs namespaces")]
fn tests_get_loopback_unix_sockets_shared_memory_and_terminals() {
    let Some(mut fixture) = Fixture::at(Level::Full) else {
        return;
    };
    fixture.profile.network = Network::Loopback;
    let program = "
import multiprocessing, os, socket
for family, address in (socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_UNIX, 'own.sock'):
    server = socket.socket(family); server.bind(address); server.listen()
    socket.socket(family).connect(server.getsockname())
multiprocessing.Lock()
print(os.ttyname(os.openpty()[1]))";
    assert_eq!(fixture.python(program).unwrap(), "/dev/pts/0\n");
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "it needs /proc")]
fn the_callers_process_is_out_of_reach() {
    for fixture in Fixture::confined() {
        let pid = std::process::id();
        assert!(fixture.run(&format!("cat /proc/{pid}/environ")).is_err());
    }
}

#[test]
fn confined_processes_are_told_from_others_and_cannot_shed_the_mark() {
    assert!(!is_confined(std::process::id()) && !is_confined(0));
    // In a namespace, a command would not know its pid outside.
    let confined = match cfg!(target_os = "macos") {
        true => Level::Full,
        false => Level::Partial,
    };
    for level in [confined, Level::Unconfined] {
        let fixture = Fixture::at(level).unwrap();
        let script = "exec bash -c 'ulimit -x unlimited; echo $$; exec sleep 999'";
        let mut child = fixture
            .sandbox
            .spawn(fixture.shell(script).stdout(Stdio::Piped))
            .unwrap();
        let mut pid = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut pid)
            .unwrap();
        assert_eq!(is_confined(pid.trim().parse().unwrap()), level == confined);
    }
}

#[test]
fn a_trial_finds_every_promise_kept_and_without_a_sandbox_every_refusal_missing() {
    for fixture in Fixture::every() {
        let is_confined = fixture.sandbox.isolation().level != Level::Unconfined;
        for promise in try_promises(&fixture.sandbox).unwrap() {
            let is_refusal = promise.text.contains("cannot") || promise.text.contains("no other");
            assert_eq!(promise.is_kept, is_confined || !is_refusal, "{promise:?}");
        }
    }
}
