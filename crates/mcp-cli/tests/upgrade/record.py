"""Usage: record.py PROGRAMS > VERSION.json

Uses the three programs in the folder PROGRAMS as a user would, and prints every
file of user data that they leave, for main.rs to lay out again.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

TOP = Path("/tmp/mcp-cli-recorded")
# Install receipts hash text that holds the bridge's path, so main.rs must not replace it.
PROGRAMS = Path("/tmp/mcp-cli-release")

CONFIG = """\
read_roots = ["~/library"]
deny = ["*.pem"]
allow = [".env.test"]
watch = "off"

[sandbox]
mode = "warn"
network = false
write = ["~/writable"]
hide = ["~/hidden"]
namespaces = true

[registry]
timeout = 60

[lsp]
enabled = true
wait = 120
loading_wait = 2
edit_wait = 1.5
hang_timeout = 300
idle_timeout = 1800

[lsp.servers.toy]
command = ["sh", "-c", "echo toy started >&2; exit 3"]
extensions = ["toy"]
language_id = "plaything"
options = { level = 1 }
settings = { toy = { strict = true } }
writes_project = false

[lsp.servers.gopls]
enabled = false
"""

MANIFEST = """\
name: {name}
env: [{{name: SHOP_KEY, required: true}}]
files:
  - {{name: key, type: read_invoke, handler: 'echo "$SHOP_KEY"'}}
  - {{name: memo, type: passthrough}}
  - name: add
    type: write_invoke
    state_file: list.txt
    handler: echo "$INPUT" >>"$LIVEFOLDERS_STATE_FILE"; cat "$LIVEFOLDERS_STATE_FILE"
"""

FILES = {
    "state/config.toml": CONFIG,
    "source/folder.yaml": MANIFEST.format(name="installed"),
    "project/.mcp-cli/tools/own/folder.yaml": MANIFEST.format(name="own"),
    "project/edited.txt": "one\ntwo\nthree\n",
    "project/deleted.sh": "echo deleted\n",
    "project/moved.txt": "moved\n",
    "home/.claude.json": '{\n  "theme": "dark"\n}\n',
    "home/.codex/config.toml": "# Mine.\n[features]\nshell_tool = true\n",
}

SCRIPT = """
chmod 755 deleted.sh
SHOP_KEY=for-installed mcp-cli tool install ../source --yes
echo SHOP_KEY=for-every-tool >>../state/secrets.env
mcp-cli trust --yes
for tool in installed own; do
    mcp-cli tool call $tool add "first of $tool"
    mcp-cli tool call $tool memo "memo of $tool"
done
mcp-cli install --target claude-code,codex --prefer-mcp
mcp-cli install --target cursor --scope project
echo '[{"path": "edited.txt", "old": "two", "new": "2"},
       {"path": "new/created.txt", "new": "created"},
       {"path": "deleted.sh", "delete": true},
       {"path": "moved.txt", "to": "renamed.txt"}]' | mcp-cli edit --edits -
mcp-cli edit edited.txt --old three --new 3
mcp-cli edit edited.txt --old one --new 1
mcp-cli edit --undo
"""


def is_user_data(path: Path) -> bool:
    is_disposable = "cache" in path.parts or path.name in ["daemon.log", "lock"]
    return path.is_file() and not is_disposable


def record() -> dict[str, dict[str, str]]:
    for name in ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon"]:
        shutil.copy(Path(sys.argv[1], name), PROGRAMS)
    for name, text in FILES.items():
        (TOP / name).parent.mkdir(parents=True, exist_ok=True)
        (TOP / name).write_text(text)
    environment = {
        "PATH": f"{PROGRAMS}:{os.defpath}",
        "HOME": f"{TOP}/home",
        "MCP_CLI_HOME": f"{TOP}/state",
    }
    shell = ["sh", "-ec", f"trap 'mcp-cli stop' EXIT\n{SCRIPT}"]
    subprocess.run(shell, cwd=TOP / "project", env=environment, stdout=sys.stderr, check=True)
    return {
        str(path.relative_to(TOP)): {
            "mode": f"{path.stat().st_mode & 0o777:o}",
            "text": path.read_bytes().decode(),
        }
        for path in sorted(filter(is_user_data, TOP.rglob("*")))
    }


if __name__ == "__main__":
    TOP.mkdir()
    PROGRAMS.mkdir()
    try:
        print(json.dumps(record(), indent=1))
    finally:
        shutil.rmtree(TOP)
        shutil.rmtree(PROGRAMS)
