//! The three programs' command lines.

use crate::code::without_servers;
use crate::fixture::shop;
use crate::git::dirty_shop;
use crate::transcript::Transcript;

/// Adds a `--help` step for `command`, and for each subcommand that its help lists.
fn add_help_steps(transcript: &Transcript, command: &[&str], script: &mut String) {
    let arguments = [command, &["--help"]].concat();
    *script += &format!("$ mcp-cli {}\n", arguments.join(" "));
    let help = transcript.project.cli(&arguments).ok();
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for name in rows.map_while(|row| row.split_whitespace().next()) {
        if name != "help" {
            add_help_steps(transcript, &[command, &[name]].concat(), script);
        }
    }
}

#[test]
fn help() {
    let transcript = Transcript::with_files(&[]);
    let mut script = "
        $ mcp-cli --version
        $ mcp-cli-bridge --help
        $ mcp-cli-daemon --help
    "
    .to_owned();
    add_help_steps(&transcript, &[], &mut script);
    transcript.play(&script).check("cli_help");
}

#[test]
fn tools_that_read() {
    let script = r##"
        $ mcp-cli read notes.txt:1-2 '#discount' -n
        $ mcp-cli read src/price.rs --fold --strip-noise
        $ mcp-cli read '#dump' --callees
        $ mcp-cli read '**/*' --max 40 --skip 2
        $ cd src && mcp-cli read notes.txt:1
        $ mcp-cli read note.txt notes.txt:1
        $ mcp-cli read note.txt
        $ printf '\211PNG\r\n\032\n' > build/a.png; mcp-cli read build/a.png
        $ mcp-cli grep total app
        $ mcp-cli grep -i -w -F -C 1 -g '*.txt' -g '!fresh.txt' THREE
        $ mcp-cli grep -U 'one\ntwo'
        $ mcp-cli grep 'total / 10' --body --callers
        $ mcp-cli grep total --mode files --max 40 --skip 1
        $ mcp-cli grep zzzz
        $ mcp-cli grep a scr
        $ mcp-cli git
        $ mcp-cli git status src
        $ mcp-cli git diff --cached
        $ mcp-cli git diff notes.txt
        $ mcp-cli git diff v1 src/lib.rs
        $ mcp-cli git log -n 1 --skip 1
        $ mcp-cli git log -S refund --max 100
        $ mcp-cli git log -- old.txt
        $ mcp-cli git log '#discount'
        $ mcp-cli git show --rev v1 --path src
        $ mcp-cli git blame notes.txt:5-7
        $ mcp-cli git diff v1 HEAD
        $ mcp-cli git log v1 --rev HEAD --path src
        $ mcp-cli git log nope
        $ mcp-cli code refs '#total' --max 40 --skip 1
        $ mcp-cli code rdeps app/report.py --depth 2
        $ mcp-cli code diagnostics
        $ mcp-cli code deps . --format dot
        $ mcp-cli code rdeps app/store.py --format mermaid
        $ mcp-cli code deps --format dot
        $ mcp-cli code refs '#total' --format dot
        $ mcp-cli code deps ap --format dot
        $ mcp-cli code refs
        $ mcp-cli call fs.read '{"path": "notes.txt", "end_line": 1}'
        $ echo '{"path": "app"}' | mcp-cli call git.status -
        $ mcp-cli call fs.read '{"path": "note.txt"}'
        $ mcp-cli call fs.read notes.txt
        $ mcp-cli call fs.raed
    "##;
    let transcript = without_servers(dirty_shop());
    transcript.play(script).check("cli_reading");
}

#[test]
fn edit() {
    let script = r##"
        $ mcp-cli edit --undo
        $ mcp-cli edit notes.txt --old f --new F --all
        $ mcp-cli edit notes.txt:1 --new -1
        $ echo piped | mcp-cli edit a.txt --new -
        $ mcp-cli edit a.txt --to b.txt
        $ mcp-cli edit b.txt --delete
        $ mcp-cli edit notes.txt --old two --new two
        $ echo '[{"path": "a.py", "new": "def a(:"}]' | mcp-cli edit --edits -
        ! printf '%s\n' '--- a/notes.txt' '+++ b/notes.txt' '@@ -2 +2 @@' -two +2 > ../change.patch
        $ mcp-cli edit --patch ../change.patch
        $ mcp-cli edit --undo
        $ mcp-cli edit --undo --transaction 2
        > edit {"path": "notes.txt", "old": "three", "new": "3"}
        $ mcp-cli edit --undo
        $ mcp-cli edit notes.txt --old zzzz --new a
        $ mcp-cli edit --patch nowhere.patch
        $ echo nonsense | mcp-cli edit --edits -
    "##;
    shop().play(script).check("cli_edit");
}

#[test]
fn run() {
    let script = r##"
        $ mcp-cli run 'echo one; echo two >&2'
        $ mcp-cli run printf '%s\n' "it's" '$HOME'
        $ mcp-cli run 'exit 42'
        $ mcp-cli run 'kill -TERM $$'
        $ mcp-cli run --timeout 0.1 'exec sleep 600'
        $ mcp-cli run --wait 0 ': > ready; exec sleep 600'
        ! until [ -e ready ]; do sleep 0.02; done
        $ mcp-cli run --job 6 --kill
        $ mcp-cli run --job 6
        $ mcp-cli run --job 3
        $ mcp-cli run --job 3 --kill
        $ mcp-cli run --job 99
        $ cd src && mcp-cli --root .. run ls
        $ mcp-cli run --cwd tests ls
        $ mcp-cli run --cwd scr ls
        $ mcp-cli run --max 40 seq 500
        $ mcp-cli run --body 'echo src/price.rs:15: wrong; exit 1'
    "##;
    shop().play(script).check("cli_run");
}

#[test]
fn usage_errors() {
    let script = r##"
        $ mcp-cli raed
        $ mcp-cli read
        $ mcp-cli read a --max many
        $ mcp-cli grep a --mode all
        $ mcp-cli git push
        $ mcp-cli code defs
        $ mcp-cli edit
        $ mcp-cli edit a.txt
        $ mcp-cli edit a.txt --old a
        $ mcp-cli edit a.txt --new a --delete
        $ mcp-cli run
        $ mcp-cli run --kill
        $ mcp-cli install --target nope
        $ mcp-cli --root nowhere read a
        $ mcp-cli-bridge --tools nope
        $ mcp-cli-bridge --root nowhere
        $ mcp-cli-daemon --root nowhere
    "##;
    let transcript = Transcript::with_files(&[]);
    transcript.play(script).check("cli_usage_errors");
}

#[test]
fn colours() {
    let script = r##"
        $ CLICOLOR_FORCE=1 mcp-cli read notes.txt:1-2 '#footer' note.txt '*.md'
        $ CLICOLOR_FORCE=1 mcp-cli read src/lib.rs --fold -n
        $ CLICOLOR_FORCE=1 mcp-cli read app/
        $ CLICOLOR_FORCE=1 mcp-cli read note.txt
        $ CLICOLOR_FORCE=1 mcp-cli grep MAX_ITEMS -C 1
        $ CLICOLOR_FORCE=1 mcp-cli grep 'total / 10' --body --callers
        $ CLICOLOR_FORCE=1 mcp-cli grep restock --mode files
        $ CLICOLOR_FORCE=1 mcp-cli grep zzzz
        $ CLICOLOR_FORCE=1 mcp-cli git status
        $ CLICOLOR_FORCE=1 mcp-cli git diff src
        $ CLICOLOR_FORCE=1 mcp-cli git show v1
        $ CLICOLOR_FORCE=1 mcp-cli git log -n 2
        $ CLICOLOR_FORCE=1 mcp-cli git blame notes.txt
        $ CLICOLOR_FORCE=1 mcp-cli code refs '#restock'
        $ CLICOLOR_FORCE=1 mcp-cli code deps app
        $ CLICOLOR_FORCE=1 mcp-cli edit a.py --new 'def a(:'
        $ CLICOLOR_FORCE=1 mcp-cli code diagnostics a.py
        $ CLICOLOR_FORCE=1 mcp-cli run 'echo out; exit 1'
        $ CLICOLOR_FORCE=1 mcp-cli call nope nope
        $ CLICOLOR_FORCE=1 mcp-cli install --target cursor --dry-run
        $ CLICOLOR_FORCE=1 mcp-cli doctor | grep ' state — '
        $ CLICOLOR_FORCE=1 NO_COLOR=1 mcp-cli read notes.txt:1
    "##;
    let transcript = without_servers(dirty_shop());
    transcript.play(script).check("cli_colours");
}

/// `PATH` is cut down, so that no agent on this machine is found.
#[test]
fn install() {
    let script = r##"
        $ PATH=<tmp>/bin mcp-cli install
        $ PATH=<tmp>/bin mcp-cli uninstall
        $ PATH=<tmp>/bin mcp-cli install --target claude-code,codex --dry-run
        $ PATH=<tmp>/bin mcp-cli install --target all --scope project --dry-run --read-only
        ! mkdir ../home/.codex; echo 'model = "any"' > ../home/.codex/config.toml
        $ PATH=<tmp>/bin mcp-cli install --prefer-mcp
        $ PATH=<tmp>/bin mcp-cli install --prefer-mcp
        $ PATH=<tmp>/bin mcp-cli install --target cursor --scope project --read-only
        $ PATH=<tmp>/bin mcp-cli status
        $ PATH=<tmp>/bin mcp-cli uninstall
        $ PATH=<tmp>/bin mcp-cli status
        ! echo '{' > .cursor/mcp.json
        $ PATH=<tmp>/bin mcp-cli install --target cursor --scope project
    "##;
    let transcript = shop().redact(r"(backup: \S+/install/).*", "$1<backup>");
    transcript.play(script).check("cli_install");
}

#[test]
fn status_and_doctor() {
    let stopped = r##"
        $ PATH=<tmp>/bin mcp-cli status
        $ mcp-cli stats
        $ mcp-cli stop
    "##;
    let running = r##"
        $ PATH=<tmp>/bin mcp-cli status
        $ PATH=<tmp>/bin mcp-cli doctor
        $ mcp-cli-daemon
        $ PATH=<tmp>/bin mcp-cli --root ../home status
        ! echo 'denny = []' > ../state/config.toml
        $ PATH=<tmp>/bin mcp-cli doctor
        $ mcp-cli stop
        $ PATH=<tmp>/bin mcp-cli status
    "##;
    let transcript = dirty_shop()
        .redact(
            r"(?m)^\[\w+\] (sandbox|FUSE) — .*(\n\[OK\] sandbox trial — .*)?",
            "<$1>",
        )
        .redact(r"\d+ folders", "<n> folders")
        .redact(r"back in \S+", "back in <time>")
        .redact(r"\bup \d+ \w+", "up <time>")
        .redact(r"[\d.]+ k?B\b", "<size>");
    let transcript = without_servers(transcript).play(stopped);
    transcript.project.indexed();
    transcript.play(running).check("cli_status");
}
