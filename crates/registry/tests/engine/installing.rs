use std::fs;
use std::process::Command;

use crate::registry::install::{self, StagedTool};
use crate::{Fixture, assert_has, running};

impl Fixture {
    fn stage(&self, source: &str) -> crate::registry::Result<StagedTool> {
        StagedTool::fetch(&self.layout, &self.expand(source), None)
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
    let fixture = Fixture::new();
    let counter = |version: &str| {
        let handler = format!(
            r#"echo >> "$LIVEFOLDERS_STATE_FILE"; echo {version} $KEY $(wc -l < "$LIVEFOLDERS_STATE_FILE")"#
        );
        running(
            &handler,
            "    state_file: count\nname: my tool\nenv: [{name: KEY}]",
        )
    };
    fixture.write("source/folder.yaml", counter("v1"));
    let old_file = fixture.write("source/old", "");
    let first = fixture.commit_source();
    fixture
        .stage("file://@/source")
        .unwrap()
        .commit(&[("KEY".into(), "k".into())])
        .unwrap();
    assert_eq!(fixture.call("my-tool/run", ""), "v1 k 1\n");
    let (name, record) = install::installed(&fixture.layout).remove(0);
    assert_eq!(record.commit, Some(first));
    assert!(!fixture.dir.join("home/tools/my-tool/.git").exists());

    fixture.write("source/folder.yaml", counter("v2"));
    fs::remove_file(old_file).unwrap();
    let second = fixture.commit_source();
    StagedTool::fetch(&fixture.layout, &record.source, Some(&name))
        .unwrap()
        .commit(&[])
        .unwrap();
    assert_eq!(fixture.call("my-tool/run", ""), "v2 k 2\n");
    assert_eq!(
        install::installed(&fixture.layout)[0].1.commit,
        Some(second)
    );
    assert!(!fixture.dir.join("home/tools/my-tool/old").exists());
    assert_eq!(
        fs::read_dir(fixture.layout.user_tools()).unwrap().count(),
        1
    );
}

#[test]
fn a_failed_or_declined_install_leaves_nothing() {
    let fixture = Fixture::new();
    fixture.write("broken/folder.yaml", "name: x\nfiles: [{name: a}]");
    fixture.write("escaping/folder.yaml", "name: ../x");
    fixture.write("reaching/folder.yaml", "sandbox: {fs: {read: [../x]}}");
    fixture.write("empty/README", "");
    for (source, cause) in [
        ("@/broken", "broken/folder.yaml:2: "),
        ("@/escaping", "choose a name with --name"),
        ("@/reaching", "leaves the tool's folder"),
        ("@/empty", "holds no folder.yaml"),
        ("@/absent", "there is no folder"),
        ("file://@/absent", "cannot fetch"),
    ] {
        assert_has(fixture.stage(source).err().unwrap().to_string(), cause);
    }
    fixture.write("good/folder.yaml", "env: [{name: KEY}]");
    drop(fixture.stage("@/good").unwrap());
    assert!(!fixture.dir.join("home").exists());

    assert!(
        fixture
            .stage("@/good")
            .unwrap()
            .commit(&[("KEY".into(), "a\nother.KEY=b".into())])
            .is_err()
    );
    assert_eq!(
        fs::read_dir(fixture.layout.user_tools()).unwrap().count(),
        0
    );
    assert!(!fixture.layout.secrets_file().exists());
}

#[test]
fn a_bare_secret_reaches_an_installed_tool_only_if_it_was_granted() {
    let fixture = Fixture::new();
    fixture.write("home/secrets.env", "A=a\nB=b\n");
    fixture.write("t/folder.yaml", running("echo $A $B", "env: [{name: A}]"));
    // A source cannot bring its own record, nor have ours written through a link.
    std::os::unix::fs::symlink(
        fixture.write("victim", "intact"),
        fixture.dir.join("t/.mcp-cli-install.json"),
    )
    .unwrap();
    fixture.stage("@/t").unwrap().commit(&[]).unwrap();
    fixture.tool("t", &running("echo $A $B", "env: [{name: A}, {name: B}]"));
    assert_eq!(fixture.call("t/run", ""), "a\n");
    assert_eq!(fixture.read("victim"), "intact");
}

#[test]
fn removing_keeps_data_until_it_is_purged() {
    let fixture = Fixture::with("name: t");
    let state = fixture.write("home/state/t/count", "1");
    fixture.write(
        "home/secrets.env",
        "# mine\r\nt.KEY=1\r\nt.x.KEY=2\r\nKEY=3",
    );
    assert!(install::remove(&fixture.layout, "..", true).is_err());
    install::remove(&fixture.layout, "t", false).unwrap();
    assert!(fixture.registry.catalog().tools.is_empty() && state.exists());
    install::remove(&fixture.layout, "t", true).unwrap();
    assert!(!state.exists());
    assert_eq!(
        fixture.read("home/secrets.env"),
        "# mine\r\nt.x.KEY=2\r\nKEY=3"
    );
    assert!(install::remove(&fixture.layout, "t", true).is_err());
}

#[test]
fn a_folder_is_deleted_only_if_it_holds_nothing_of_the_users() {
    let fixture = Fixture::new();
    fixture.write("t/folder.yaml", "version: 1");
    fixture.write("t/lib/a", "");
    let install = || fixture.stage("@/t").unwrap().commit(&[]).unwrap();
    let remove = || install::remove(&fixture.layout, "t", true).unwrap().backup;
    assert_eq!((install(), install(), remove()), (None, None, None));

    let dir = fixture.dir.join("home/tools/t");
    let changes: [(&str, &dyn Fn()); 5] = [
        ("lib/a", &|| fs::write(dir.join("lib/a"), "mine").unwrap()),
        ("lib/a", &|| crate::make_executable(&dir.join("lib/a"))),
        ("lib/a", &|| fs::remove_file(dir.join("lib/a")).unwrap()),
        ("notes", &|| fs::write(dir.join("notes"), "").unwrap()),
        (".git", &|| fs::create_dir(dir.join(".git")).unwrap()),
    ];
    for (name, change) in changes {
        install();
        change();
        assert_eq!(
            fixture.stage("@/t").unwrap().overwritten_changes().unwrap(),
            [name]
        );
        assert!(install().is_some(), "{name}");
        change();
        assert!(remove().is_some(), "{name}");
    }
    assert_eq!(fixture.read("home/tools/.backups/t.1/lib/a"), "mine");
    assert_eq!(fixture.read("home/tools/.backups/t.2/lib/a"), "mine");

    fixture.tool("t", "name: by hand");
    assert_eq!(
        fs::read_to_string(install().unwrap().join("folder.yaml")).unwrap(),
        "name: by hand"
    );
    remove();
    std::os::unix::fs::symlink(fixture.dir.join("t"), &dir).unwrap();
    assert_eq!(remove(), None);
    assert_eq!(fixture.read("t/folder.yaml"), "version: 1");
}

#[test]
fn what_a_handler_keeps_in_its_home_outlives_a_removal() {
    let fixture = Fixture::new();
    fixture.write("t/folder.yaml", running("cat >> ~/notes; cat ~/notes", ""));
    for (input, expected, purge) in [("a", "a", false), ("b", "ab", true), ("c", "c", true)] {
        fixture.stage("@/t").unwrap().commit(&[]).unwrap();
        assert_eq!(fixture.call("t/run", input), expected);
        assert_eq!(
            install::remove(&fixture.layout, "t", purge).unwrap().purged,
            purge
        );
    }
}
