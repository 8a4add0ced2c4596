"""The Homebrew formula and the cargo-binstall manifest, which point to each platform's archive."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path

from . import archive
from .executable import PLATFORMS, Platform
from .release import LICENSE, PACKAGE, PROGRAMS, SUMMARY, Failure


@dataclass(frozen=True)
class Download:
    platform: Platform
    stem: str
    url: str
    checksum: str


def write(out: Path, version: str | None, repository: str | None) -> list[Path]:
    """Covers the archives of `version` in `out`. Without a version, all must have the same one."""
    version = version or _only_version(out)
    base = f"{repository}/releases/download/v{version}" if repository else out.as_uri()
    downloads = []
    for platform in PLATFORMS:
        stem = archive.stem(version, platform)
        if (path := out / f"{stem}.tar.gz").exists():
            url = f"{base}/{path.name}"
            downloads.append(Download(platform, stem, url, archive.checksum(path)))

    formula, manifest = out / f"{PACKAGE}.rb", out / "binstall/Cargo.toml"
    formula.write_text(_formula(version, repository, downloads))
    manifest.parent.mkdir(exist_ok=True)
    manifest.write_text(_binstall_manifest(version, downloads))
    return [formula, manifest]


def _only_version(out: Path) -> str:
    pattern = re.compile(r"mcp-cli-(.+)-(?:linux|darwin)-\w+\.tar\.gz")
    versions = {match[1] for path in out.iterdir() if (match := pattern.fullmatch(path.name))}
    if len(versions) != 1:
        found = ", ".join(sorted(versions)) or "none"
        raise Failure(f"{out} must hold the archives of one version, but has {found}")
    return versions.pop()


def _ruby_string(text: str) -> str:
    return json.dumps(text).replace("#", "\\#")


def _formula(version: str, repository: str | None, downloads: list[Download]) -> str:
    lines = [f"class {PACKAGE.title().replace('-', '')} < Formula", f'  desc "{SUMMARY}"']
    lines += [f"  homepage {_ruby_string(repository)}"] if repository else []
    lines += [f'  version "{version}"', f'  license "{LICENSE}"']
    for system, block in [("darwin", "on_macos"), ("linux", "on_linux")]:
        body = []
        for download in downloads:
            if download.platform.system == system:
                body += [
                    f"    {'on_arm' if download.platform.is_arm else 'on_intel'} do",
                    f"      url {_ruby_string(download.url)}",
                    f'      sha256 "{download.checksum}"',
                    "    end",
                ]
        lines += ["", f"  {block} do", *body, "  end"] if body else []
    return "\n".join(lines) + _FORMULA_END


_FORMULA_END = """

  def install
    prefix.install "bin", "share"
  end

  def caveats
    "To register it with Claude Code and Codex, run: mcp-cli install"
  end

  test do
    (testpath/"project/a.txt").write "needle\\n"
    assert_match "a.txt", shell_output("#{bin}/mcp-cli --root project grep needle")
    system bin/"mcp-cli", "--root", "project", "stop"
  end
end
"""


def _binstall_manifest(version: str, downloads: list[Download]) -> str:
    tables = [f'[package]\nname = "{PACKAGE}"\nversion = "{version}"\nedition = "2024"\n']
    tables += [f'[[bin]]\nname = "{name}"\npath = "{name}.rs"\n' for name in PROGRAMS]
    # Those two would fetch a stranger's build, or compile whatever has this name on crates.io.
    tables += [
        '[package.metadata.binstall]\npkg-fmt = "tgz"\n'
        'disabled-strategies = ["quick-install", "compile"]\n'
    ]
    for download in downloads:
        machine = "aarch64" if download.platform.is_arm else "x86_64"
        system = "apple-darwin" if download.platform.system == "darwin" else "unknown-linux-gnu"
        tables.append(
            f"[package.metadata.binstall.overrides.{machine}-{system}]\n"
            f"pkg-url = {json.dumps(download.url)}\n"
            f'bin-dir = "{download.stem}/bin/{{ bin }}"\n'
        )
    return "\n".join(tables)
