use std::fs;
use std::process::Command;

use crate::registry::install::{self, Staged};
use crate::{World, assert_has, running};

impl World {
    fn stage(&self, source: &str) -> crate::registry::Result<Staged> {
        Staged::fetch(&self.places, &self.expand(source), None)
    }

    /// Commits all of `source/`, and gives the commit's id.
    fn commit_source(&self) -> String {
        let script = "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm c && git rev-parse HEAD";
        let mut shell = Command::new("sh");
        shell
            .args(["-c", script])
            .current_dir(self.dir.join("source"))
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        String::from_utf8(shell.output().unwrap().stdout)
            .unwrap()
            .trim()
            .to_owned()
    }
}

#[test]
fn an_update_records_the_commit_and_keeps_state_and_secrets() {
    let world = World::new();
    let counter = |version: &str| {
        let handler = format!(
            r#"echo >> "$LIVEFOLDERS_STATE_FILE"; echo {version} $KEY $(wc -l < "$LIVEFOLDERS_STATE_FILE")"#
        );
        running(
            &handler,
            "    state_file: count\nname: my tool\nenv: [{name: KEY}]",
        )
    };
    world.write("source/folder.yaml", counter("v1"));
    let old_file = world.write("source/old", "");
    let first = world.commit_source();
    world
        .stage("file://@/source")
        .unwrap()
        .commit(&[("KEY".into(), "k".into())])
        .unwrap();
    assert_eq!(world.call("my-tool/run", ""), "v1 k 1\n");
    let (name, record) = install::installed(&world.places).remove(0);
    assert_eq!(record.commit, Some(first));
    assert!(!world.dir.join("home/tools/my-tool/.git").exists());

    world.write("source/folder.yaml", counter("v2"));
    fs::remove_file(old_file).unwrap();
    let second = world.commit_source();
    Staged::fetch(&world.places, &record.source, Some(&name))
        .unwrap()
        .commit(&[])
        .unwrap();
    assert_eq!(world.call("my-tool/run", ""), "v2 k 2\n");
    assert_eq!(install::installed(&world.places)[0].1.commit, Some(second));
    assert!(!world.dir.join("home/tools/my-tool/old").exists());
    assert_eq!(fs::read_dir(world.places.user_tools()).unwrap().count(), 1);
}

#[test]
fn a_failed_or_declined_install_leaves_nothing() {
    let world = World::new();
    world.write("broken/folder.yaml", "name: x\nfiles: [{name: a}]");
    world.write("escaping/folder.yaml", "name: ../x");
    world.write("reaching/folder.yaml", "sandbox: {fs: {read: [../x]}}");
    world.write("empty/README", "");
    for (source, cause) in [
        ("@/broken", "broken/folder.yaml:2: "),
        ("@/escaping", "choose a name with --name"),
        ("@/reaching", "leaves the tool's folder"),
        ("@/empty", "holds no folder.yaml"),
        ("@/absent", "there is no folder"),
        ("file://@/absent", "cannot fetch"),
    ] {
        assert_has(world.stage(source).err().unwrap().to_string(), cause);
    }
    world.write("good/folder.yaml", "env: [{name: KEY}]");
    drop(world.stage("@/good").unwrap());
    assert!(!world.dir.join("home").exists());

    assert!(
        world
            .stage("@/good")
            .unwrap()
            .commit(&[("KEY".into(), "a\nother.KEY=b".into())])
            .is_err()
    );
    assert_eq!(fs::read_dir(world.places.user_tools()).unwrap().count(), 0);
    assert!(!world.places.secrets_file().exists());
}

#[test]
fn a_bare_secret_reaches_an_installed_tool_only_if_it_was_granted() {
    let world = World::new();
    world.write("home/secrets.env", "A=a\nB=b\n");
    world.write("t/folder.yaml", running("echo $A $B", "env: [{name: A}]"));
    // A source cannot bring its own record, nor have ours written through a link.
    std::os::unix::fs::symlink(
        world.write("victim", "intact"),
        world.dir.join("t/.mcp-cli-install.json"),
    )
    .unwrap();
    world.stage("@/t").unwrap().commit(&[]).unwrap();
    world.tool("t", &running("echo $A $B", "env: [{name: A}, {name: B}]"));
    assert_eq!(world.call("t/run", ""), "a\n");
    assert_eq!(world.read("victim"), "intact");
}

#[test]
fn removing_keeps_data_until_it_is_purged() {
    let world = World::with("name: t");
    let state = world.write("home/state/t/count", "1");
    world.write(
        "home/secrets.env",
        "# mine\r\nt.KEY=1\r\nt.x.KEY=2\r\nKEY=3",
    );
    assert!(install::remove(&world.places, "..", true).is_err());
    install::remove(&world.places, "t", false).unwrap();
    assert!(world.registry.catalog().tools.is_empty() && state.exists());
    install::remove(&world.places, "t", true).unwrap();
    assert!(!state.exists());
    assert_eq!(
        world.read("home/secrets.env"),
        "# mine\r\nt.x.KEY=2\r\nKEY=3"
    );
    assert!(install::remove(&world.places, "t", true).is_err());
}
