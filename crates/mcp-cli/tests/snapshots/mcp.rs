//! What all tools share: the handshake, the tool lists, arguments and read-only sessions.

use testkit::{Bridge, json, program};

use crate::code::without_servers;
use crate::fixture::{shop, shop_with_history};
use crate::transcript::show_object;

#[test]
fn handshake_and_tool_lists() {
    let script = r##"
        mcp tools/list
        bridge --tools unified
        mcp tools/list
        bridge --read-only
        mcp tools/list
    "##;
    let mut transcript = shop();
    let mut command = transcript.project.command(program("mcp-cli-bridge"));
    transcript.project.rpc();
    let result = Bridge::spawn(&mut command).initialize(json!({}));
    transcript.record("mcp initialize", &show_object(&result));
    transcript.play(script).check("mcp_tool_lists");
}

#[test]
fn methods_as_tools() {
    let script = r##"
        bridge --tools rpc
        mcp tools/list
        > ping
        > fs_read {"path": "notes.txt", "end_line": 1}
        > fs_read {"path": "note.txt"}
        > fs_read {"file": "notes.txt"}
        ! seq 20000 > numbers.txt
        > fs_read {"path": "numbers.txt"}
        > read {"targets": ["notes.txt:1"]}
        > session_open {"id": "a"}
    "##;
    shop().play(script).check("mcp_rpc_tools");
}

#[test]
fn aliases() {
    let script = r##"
        > read {"target": "notes.txt:1"}
        > read {"paths": "[\"notes.txt:1\", \"notes.txt:2\"]", "max": "100", "numbers": "true", "fold": null}
        > read {"file_path": "notes.txt", "offset": 2, "limit": 2}
        > read {"path": "notes.txt", "start_line": 4, "end_line": 5.0, "numbers": 1}
        > read {"path": "notes.txt", "targets": ["notes.txt"], "head_limit": 1, "offset": 0}
        > read {"path": "notes.txt", "offset": 5, "limit": 0}
        > grep {"query": "THREE", "-i": true, "-C": 1, "-n": true, "file_path": "notes.txt", "output_mode": "content"}
        > grep {"pattern": "three", "-A": 1, "-B": 2, "-w": "True", "-F": "0", "include": "*.txt"}
        > grep {"pattern": "total", "output_mode": "files_with_matches", "head_limit": 2, "offset": 1}
        > grep {"pattern": 250}
        > git {"command": "log", "file_path": "notes.txt", "head_limit": 1, "offset": 1}
        > git {"op": "diff", "cached": true, "target": "src"}
        > git {"op": "diff", "rev": "--cached"}
        > code {"op": "references", "path": "#restock", "head_limit": 1, "offset": 1}
        > code {"op": "deps", "file_path": "src/cart.rs"}
        > edit {"file_path": "notes.txt", "old_string": "f", "new_string": "F", "replace_all": true}
        > edit {"edits": {"file_path": "a.txt", "content": "a\n"}}
        > edit {"edits": "[{\"path\": \"a.txt\", \"old_string\": \"a\", \"new_string\": 1}]"}
        > edit {"input": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch"}
        > run {"command": "ls", "workdir": "tests", "description": "List the tests", "timeout": "60"}
    "##;
    let transcript = without_servers(shop_with_history());
    transcript.play(script).check("mcp_aliases");
}

#[test]
fn bad_arguments() {
    let script = r##"
        > nope
        > read
        > grep
        > git
        > code
        > read {"targts": ["a"]}
        > grep {"pattern": "a", "zzzz": 1}
        > git {"op": "log", "zzzz": null}
        > code {"op": "refs", "zzzz": 1}
        > edit {"zzzz": 1}
        > run {"argv": ["true"]}
        > read {"path": "a", "target": "b"}
        > read {"targets": [{}]}
        > read {"targets": ["a"], "max": -1}
        > read {"targets": ["a"], "max": 1.5}
        > read {"targets": ["a"], "fold": "perhaps"}
        > read {"targets": ["notes.txt"], "start_line": 3, "end_line": 2}
        > grep {"pattern": ["a"]}
        > grep {"pattern": "a", "glob": true}
        > grep {"pattern": "a", "mode": "all"}
        > git {"op": "push"}
        > code {"op": 1}
        > edit {"edits": ["a"]}
        > edit {"edits": [{"path": "a", "nwe": "b"}]}
        > edit {"edits": [{"path": "a", "new": "b", "content": "c"}]}
        > run {"cmd": "true", "timeout": "soon"}
        # A fault in config.toml fails every call
        ! echo 'denny = ["a"]' > ../state/config.toml
        > read {"targets": ["notes.txt"]}
        rpc fs.read {"path": "notes.txt"}
        rpc ping
        ! echo 'deny = ["[a"]' > ../state/config.toml
        > read {"targets": ["notes.txt"]}
        ! echo 'deny = ["*.txt"]' > ../state/config.toml
        > read {"targets": ["notes.txt"]}
    "##;
    shop().play(script).check("mcp_bad_arguments");
}

#[test]
fn read_only_sessions() {
    let script = r##"
        bridge --read-only
        > read {"targets": ["notes.txt:1"]}
        > edit {"path": "notes.txt", "old": "one", "new": "1"}
        > edit {"zzzz": 1}
        > run {"cmd": "true"}
        > greeter__hello
        bridge --read-only --tools rpc
        > fs_edit {"edits": []}
        > nope
        rpc session.open {"id": "reader", "read_only": true}
        rpc fs.edit {"edits": []}
        rpc fs.apply_patch {"patch": ""}
        rpc fs.undo
        rpc tool.run {"cmd": "true"}
        rpc tool.kill {"job": "1"}
        rpc registry.call {"tool": "a", "endpoint": "b"}
        rpc registry.write {"path": "a"}
        rpc registry.remove {"path": "a"}
        rpc session.open {"id": "reader", "read_only": false}
        rpc fs.undo
    "##;
    shop().play(script).check("mcp_read_only");
}

#[test]
fn a_home_folder_as_the_root() {
    let script = r##"
        ! echo text > ../home/a.txt
        bridge --root <tmp>/home
        > read {"targets": ["a.txt"]}
        > read {"targets": ["."]}
        > grep {"pattern": "text"}
        > edit {"path": "b.txt", "new": "b"}
        > run {"cmd": "true"}
        $ mcp-cli --root ../home doctor | grep -E ' (config|index) — '
    "##;
    shop().play(script).check("mcp_home_root");
}
