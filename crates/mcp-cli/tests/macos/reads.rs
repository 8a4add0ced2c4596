//! Every spelling of a path is the same file, under the same rules.

use std::os::unix::fs::symlink;

use testkit::json;

use crate::Mac;

#[test]
fn no_spelling_opens_a_denied_file_or_a_credential() {
    let Some(mut mac) = Mac::new(&[("caf\u{e9}.key", "hush"), ("../home/.ssh/deploy", "hush")])
    else {
        return;
    };
    let project = &mut mac.project;
    project.home = project.root.with_file_name("home");
    project.configure(&format!(
        "watch = \"portable\"\ndeny = [\"caf\u{e9}.key\"]\nread_roots = [{:?}]",
        project.home
    ));
    project.write(project.home.join("notes"), "plain");
    let mut agent = project.agent("agent");
    let mut read = |path: &str| agent.tool("read", json!({"targets": [path]})).text;
    assert!(read("~/NOTES").contains("plain"));
    for path in ["CAF\u{c9}.KEY", "cafe\u{301}.\u{212a}ey", "~/.SSH/deploy"] {
        let reply = read(path);
        assert!(
            !reply.contains("hush") && !reply.contains("not exist"),
            "{reply}"
        );
    }
}

#[test]
fn a_path_in_another_spelling_is_answered_in_the_stored_one() {
    let Some(mac) = Mac::new(&[("src/Main.txt", "needle\n")]) else {
        return;
    };
    symlink("SRC", mac.project.path("link")).unwrap();
    let mut agent = mac.project.agent("agent");
    let absolute = mac
        .project
        .root
        .with_file_name("PROJECT")
        .join("SRC/main.TXT");
    for path in ["SRC/main.txt", absolute.to_str().unwrap()] {
        let reply = agent.tool("read", json!({"targets": [path]})).ok();
        assert!(reply.starts_with("==> src/Main.txt"), "{reply}");
    }
    for path in ["SRC", "LINK"] {
        let reply = agent.tool("grep", json!({"pattern": "needle", "path": path}));
        assert!(reply.text.starts_with("src/Main.txt\n"), "{}", reply.text);
    }
    mac.sh("mv src/Main.txt src/main.txt; mv src Src");
    let reply = agent.tool("grep", json!({"pattern": "needle"})).ok();
    assert!(
        reply.starts_with("Src/main.txt\n") && !reply.contains("src/"),
        "{reply}"
    );
}
