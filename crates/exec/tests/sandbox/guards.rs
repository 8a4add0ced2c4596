use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use mcp_cli_exec::{Level, Network, Profile, Stdio, is_confined};

use crate::Site;

#[test]
fn only_granted_folders_can_be_written() {
    for site in Site::confined() {
        assert_eq!(site.run("cat ../outside/file").unwrap(), "outside\n");
        site.run("mkdir a b && echo x >a/f && mv a/f b/ && ln b/f a/g && echo y >/dev/null")
            .unwrap();
        for script in [
            "echo x >../outside/new",
            "echo x >>../outside/file",
            "rm ../outside/file",
            "ln -s ../outside/file soft && echo x >soft",
            "ln ../outside/file hard",
        ] {
            assert!(site.run(script).is_err(), "{script}");
        }
        assert_eq!(site.read("outside/file"), "outside\n");
    }
}

#[test]
fn modes_outside_cannot_be_changed() {
    let Some(site) = Site::at(Level::Full) else {
        return;
    };
    assert!(site.run("chmod 777 ../outside/file").is_err());
}

#[test]
fn an_allow_list_reads_nothing_else() {
    for mut site in Site::confined() {
        site.profile = Profile::system_only();
        site.profile.read.push(site.path("project"));
        assert_eq!(site.python("print(1)").unwrap(), "1\n");
        assert!(site.run("cat ../outside/file").is_err());
        assert!(site.run("touch new").is_err());
    }
}

#[test]
fn hidden_paths_are_out_of_reach_but_grants_inside_them_hold() {
    for mut site in Site::confined() {
        site.write("home/secrets.env", "secret");
        let token = site.write("outside/token", "secret");
        site.profile.hide = vec![site.path("home"), token];
        site.profile
            .read
            .push(site.write("home/tools/a/tool", "tool"));
        site.profile
            .write
            .push(site.write("home/state/a/count", "1"));
        let seen = site
            .run("cat ../home/secrets.env ../outside/token; true")
            .unwrap();
        assert_eq!(seen, "");
        assert_eq!(
            site.run("cat ../home/tools/a/tool ../outside/file")
                .unwrap(),
            "tooloutside\n"
        );
        assert!(site.run("echo x >../home/tools/a/tool").is_err());
        assert!(site.run("echo x >../home/config.toml").is_err());
        site.run("echo 2 >../home/state/a/count").unwrap();
        assert_eq!(site.read("home/state/a/count"), "2\n");
    }
}

#[test]
fn protected_paths_cannot_be_changed_replaced_or_moved_away() {
    let Some(mut site) = Site::at(Level::Full) else {
        return;
    };
    site.write("project/.git/hooks/sample", "");
    site.write("project/real.json", "{}");
    symlink("real.json", site.path("project/link.json")).unwrap();
    site.profile.protect = vec![
        site.write("project/.git/config", "config"),
        site.path("project/.git/hooks"),
        site.path("project/link.json"),
    ];
    site.run("echo x >.git/index").unwrap();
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
        assert!(site.run(script).is_err(), "{script}");
    }
    assert_eq!(site.read("project/.git/config"), "config");
}

#[test]
fn a_scratch_folder_is_empty_writable_and_private() {
    let Some(mut site) = Site::at(Level::Full) else {
        return;
    };
    site.profile.scratch.push(site.path("outside"));
    assert_eq!(
        site.run("cd ../outside && touch mine && ls").unwrap(),
        "mine\n"
    );
    assert_eq!(fs::read_dir(site.path("outside")).unwrap().count(), 1);
}

#[test]
fn the_machines_network_needs_a_grant() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let connect = format!("import socket; socket.socket().connect(('127.0.0.1', {port}))");
    for mut site in Site::confined() {
        for network in [Network::Off, Network::Loopback, Network::Host] {
            site.profile.network = network;
            assert_eq!(
                site.python(&connect).is_ok(),
                network == Network::Host,
                "{network:?}"
            );
        }
    }
}

#[test]
fn a_unix_socket_outside_the_grants_is_out_of_reach() {
    for mut site in Site::confined() {
        let _listener = UnixListener::bind(site.path("outside/s")).unwrap();
        let connect = "import socket; socket.socket(socket.AF_UNIX).connect('../outside/s')";
        for network in [Network::Loopback, Network::Host] {
            site.profile.network = network;
            assert!(site.python(connect).is_err(), "{network:?}");
        }
    }
}

#[test]
fn tests_get_loopback_unix_sockets_shared_memory_and_terminals() {
    let Some(mut site) = Site::at(Level::Full) else {
        return;
    };
    site.profile.network = Network::Loopback;
    let program = "
import multiprocessing, os, socket
for family, address in (socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_UNIX, 'own.sock'):
    server = socket.socket(family); server.bind(address); server.listen()
    socket.socket(family).connect(server.getsockname())
multiprocessing.Lock()
print(os.ttyname(os.openpty()[1]))";
    assert_eq!(site.python(program).unwrap(), "/dev/pts/0\n");
}

#[test]
fn the_callers_process_is_out_of_reach() {
    for site in Site::confined() {
        let pid = std::process::id();
        assert!(site.run(&format!("cat /proc/{pid}/environ")).is_err());
    }
}

#[test]
fn confined_processes_are_told_from_others_and_cannot_shed_the_mark() {
    assert!(!is_confined(std::process::id()) && !is_confined(0));
    for level in [Level::Partial, Level::Unconfined] {
        let site = Site::at(level).unwrap();
        let script = "exec bash -c 'ulimit -x unlimited; echo $$; exec sleep 999'";
        let mut child = site
            .sandbox
            .spawn(site.shell(script).stdout(Stdio::Piped))
            .unwrap();
        let mut pid = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut pid)
            .unwrap();
        assert_eq!(
            is_confined(pid.trim().parse().unwrap()),
            level == Level::Partial
        );
    }
}
