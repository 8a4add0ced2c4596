"""Each package installs offline into an empty home folder, on a PATH without Rust."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from agents.clients import ClaudeCode, Codex
from agents.script import mcp
from conftest import CHECKOUT, PROGRAMS

NAMES = ["mcp-cli", "mcp-cli-bridge", "mcp-cli-daemon"]
COPY = "~/.local/share/mcp-cli/bin"
SEARCH = mcp("grep", pattern="web")

# These leave the programs in ~/.local/bin. Running one again upgrades them.
INSTALLS = {
    "uv": 'uv tool install --offline --no-cache --reinstall "$OUT"/*.whl',
    "npm": 'npm install --global --offline --prefix ~/.local "$OUT"/*.tgz',
}
# These run `mcp-cli` from a cache or a virtual environment, which the second command removes.
RUNS = {
    "uvx": ('uvx --offline --no-index --find-links "$OUT" mcp-cli-sidecar', "uv cache clean"),
    "npx": ('npx --yes --registry "$REGISTRY" mcp-cli-sidecar', "rm -r ~/.npm"),
    "pip": (
        "python3 -m venv --without-pip ~/env && "
        'pip --python ~/env install -q --no-index "$OUT"/*.whl && ~/env/bin/mcp-cli',
        "rm -r ~/env",
    ),
}


def package(*arguments):
    command = [CHECKOUT / "scripts/package", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def out():
    """Holds the packages. `MCP_CLI_PACKAGES` names a folder of finished ones to try instead."""
    if finished := os.environ.get("MCP_CLI_PACKAGES"):
        yield Path(finished).resolve()
        return
    with tempfile.TemporaryDirectory() as top:
        # Debug programs are large, and compressing them would take most of the time.
        for name in NAMES:
            subprocess.run(["strip", "-o", Path(top, name), PROGRAMS / name], check=True)
        result = package("--programs", top, "--out", Path(top, "out"), "--level", "0")
        assert result.returncode == 0, result.stderr
        assert [Path(result.stdout.strip())] == list(Path(top, "out").resolve().glob("*.tar.gz"))
        yield Path(top, "out")


@pytest.fixture(scope="module")
def registry(out):
    """Serves the npm packages, so that npm itself picks the platform's from the small one."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            for path in out.glob(f"{self.path[1:]}-[0-9]*.tgz"):
                with tarfile.open(path) as tar:
                    manifest = json.load(tar.extractfile("package/package.json"))
                version = manifest["version"]
                manifest["dist"] = {"tarball": f"{url}/{path.name}"}
                listing = {"dist-tags": {"latest": version}, "versions": {version: manifest}}
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"name": manifest["name"], **listing}).encode())
                return
            super().do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=out)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield url
        server.shutdown()


@pytest.fixture
def bare_machine_with(machine_with, out, registry):
    def make(client):
        machine = machine_with(client)
        folders = machine.environment["PATH"].split(os.pathsep)
        folders = [it for it in folders if not Path(it, "cargo").exists()]
        path = os.pathsep.join([str(machine.path("~/.local/bin")), *folders])
        machine.environment |= {"PATH": path, "OUT": str(out), "REGISTRY": registry}
        return machine

    return make


def shell(machine, script):
    return machine.start("bash", "-c", script)


def registered_bridge(machine):
    if machine.client.target == "codex":
        servers = tomllib.loads(machine.read("~/.codex/config.toml"))["mcp_servers"]
    else:
        servers = machine.json("~/.claude.json")["mcpServers"]
    bridge = Path(servers["mcp-cli"]["command"])
    with bridge.open("rb") as program:
        assert program.read(4) == b"\x7fELF", "a wrapper is registered"
    return bridge


def daemon_id(machine):
    return json.loads(shell(machine, "mcp-cli call ping"))["pid"]


@pytest.mark.parametrize("client", [ClaudeCode, Codex])
@pytest.mark.parametrize("manager", INSTALLS)
def test_it_installs_registers_and_serves_a_search(manager, client, bare_machine_with):
    machine = bare_machine_with(client())
    shell(machine, f"{INSTALLS[manager]} && mcp-cli install")
    assert registered_bridge(machine).is_relative_to(machine.home)
    assert not machine.path(COPY).exists()
    assert "web/a.txt" in machine.replies(SEARCH)[0]


@pytest.mark.parametrize("manager, client", [("uv", ClaudeCode), ("npm", Codex)])
def test_a_session_outlives_an_upgrade(manager, client, bare_machine_with):
    machine = bare_machine_with(client())
    shell(machine, f"{INSTALLS[manager]} && mcp-cli install")
    bridge = registered_bridge(machine)

    def script():
        assert "web/a.txt" in (yield [SEARCH])[0]
        before = daemon_id(machine)
        shell(machine, INSTALLS[manager])
        assert "web/a.txt" in (yield [SEARCH])[0]
        assert daemon_id(machine) != before
        assert "web/a.txt" in (yield [SEARCH])[0]
        # The session's bridge is the old program, and must find the new daemon's.
        shell(machine, "mcp-cli stop")
        assert "web/a.txt" in (yield [SEARCH])[0]
        return "Done."

    machine.play(script())
    assert registered_bridge(machine) == bridge
    # A problem would follow the file's name.
    assert re.search(
        rf"{machine.client.title}: registered in \S+\n", shell(machine, "mcp-cli status")
    )


@pytest.mark.parametrize("manager", RUNS)
def test_a_registration_outlives_the_cache_that_it_came_from(manager, bare_machine_with):
    machine = bare_machine_with(Codex())
    run, clear = RUNS[manager]
    assert "a copy of the programs" in shell(machine, f"{run} install && {clear}")
    assert registered_bridge(machine) == machine.path(COPY) / "mcp-cli-bridge"
    assert "web/a.txt" in machine.replies(SEARCH)[0]

    assert "still uses it" in shell(machine, f"{COPY}/mcp-cli uninstall --target codex")
    assert "Removed the copy" in shell(machine, f"{COPY}/mcp-cli uninstall")
    assert not machine.path(COPY).parent.exists()


def test_the_formulas_archive_works_in_a_cellar_across_an_upgrade(out, bare_machine_with):
    formula = out / "mcp-cli-sidecar.rb"
    subprocess.run(["ruby", "-c", formula], check=True)
    url, checksum = re.search(r'url "(.*)"\n +sha256 "(.*)"', formula.read_text()).groups()
    archive = Path(unquote(urlparse(url).path))
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == checksum
    version = re.search(r'version "(.*)"', formula.read_text())[1]
    machine = bare_machine_with(Codex())

    def pour(keg):
        unpack = f"mkdir -p ~/Cellar/{keg} && tar -xzf {archive} -C $_ --strip-components 1"
        link = f"mkdir -p ~/.local/bin && ln -sf ~/Cellar/{keg}/bin/* ~/.local/bin"
        shell(machine, f"rm -rf ~/Cellar && {unpack} && {link}")

    def script():
        assert "web/a.txt" in (yield [SEARCH])[0]
        pour(f"{version}_1")
        shell(machine, "mcp-cli stop")
        assert "web/a.txt" in (yield [SEARCH])[0]
        return "Done."

    pour(version)
    shell(machine, "mcp-cli install")
    assert registered_bridge(machine) == machine.path("~/.local/bin/mcp-cli-bridge")
    machine.play(script())


def test_the_index_covers_every_platforms_archive(tmp_path):
    platforms = ["darwin-arm64", "darwin-x86_64", "linux-aarch64", "linux-x86_64"]
    for platform in platforms:
        (tmp_path / f"mcp-cli-1.2.3-{platform}.tar.gz").write_text(platform)
    result = package("--index", "--out", tmp_path, "--repository", "https://example.org/a/b/")
    assert result.returncode == 0, result.stderr

    def url(platform):
        return f"https://example.org/a/b/releases/download/v1.2.3/mcp-cli-1.2.3-{platform}.tar.gz"

    formula = (tmp_path / "mcp-cli-sidecar.rb").read_text()
    macos, linux = formula.split("on_linux")
    for text, processor, platform in zip(
        [macos, macos, linux, linux], ["on_arm", "on_intel"] * 2, platforms, strict=True
    ):
        checksum = hashlib.sha256(platform.encode()).hexdigest()
        assert f'{processor} do\n      url "{url(platform)}"\n      sha256 "{checksum}"' in text
    manifest = tomllib.loads((tmp_path / "binstall/Cargo.toml").read_text())
    overrides = manifest["package"]["metadata"]["binstall"]["overrides"]
    assert len(overrides) == 4 and [it["name"] for it in manifest["bin"]] == NAMES
    assert overrides["aarch64-apple-darwin"] == {
        "pkg-url": url("darwin-arm64"),
        "bin-dir": "mcp-cli-1.2.3-darwin-arm64/bin/{ bin }",
    }

    (tmp_path / "mcp-cli-1.2.4-linux-x86_64.tar.gz").touch()
    assert "has 1.2.3, 1.2.4" in package("--index", "--out", tmp_path).stderr


def test_wrong_programs_are_refused_before_anything_is_written(tmp_path):
    arguments = ["--programs", tmp_path, "--out", tmp_path / "out"]
    assert "has no mcp-cli;" in package(*arguments).stderr
    for name in NAMES:
        shutil.copy(CHECKOUT / "plugin/scripts/bridge", tmp_path / name)
    result = package(*arguments)
    assert result.returncode == 1 and "must be a native program" in result.stderr
    assert not (tmp_path / "out").exists()
