"""The npm packages: a small one with launchers, and one with this platform's programs.

The small one has each platform's as an optional dependency, and npm installs the one that fits.
"""

import json
from pathlib import Path

from . import tarball
from .executable import PLATFORMS, Platform
from .release import LICENSE, PACKAGE, PROGRAMS, SUMMARY, Files, Release, from_checkout, under


def write(release: Release, out: Path) -> list[Path]:
    launcher = Path(__file__).with_name("launcher.sh").read_text().replace("@PACKAGE@", PACKAGE)
    launchers = {name: launcher.replace("@PROGRAM@", name).encode() for name in PROGRAMS}
    main: dict[str, object] = {
        # `npx NAME` starts the program that has the package's name.
        "bin": {name: f"bin/{name}" for name in PROGRAMS} | {PACKAGE: "bin/mcp-cli"},
        "os": sorted({platform.system for platform in PLATFORMS}),
        "optionalDependencies": {_name(platform): release.version for platform in PLATFORMS},
    }
    platform = release.platform
    native: dict[str, object] = {"os": [platform.system], "cpu": [_cpu(platform)]}
    if platform.glibc:
        native["libc"] = ["glibc"]
    return [
        _pack(release, out, PACKAGE, main, under("bin", launchers) | from_checkout("README.md")),
        _pack(release, out, _name(platform), native, under("bin", release.programs)),
    ]


def _cpu(platform: Platform) -> str:
    return "arm64" if platform.is_arm else "x64"


def _name(platform: Platform) -> str:
    return f"{PACKAGE}-{platform.system}-{_cpu(platform)}"


def _pack(release: Release, out: Path, name: str, fields: dict[str, object], files: Files) -> Path:
    common = {"name": name, "version": release.version, "description": SUMMARY, "license": LICENSE}
    source = {"repository": f"git+{release.repository}.git"} if release.repository else {}
    manifest = json.dumps({**common, **source, **fields}, indent=2) + "\n"
    files = files | from_checkout("LICENSE") | {"package.json": manifest.encode()}
    path = out / f"{name}-{release.version}.tgz"
    return tarball.write(path, under("package", files), release.compression_level)
