"""The wheel. It holds no Python: installers put the native programs in their `bin` folder."""

import base64
import hashlib
import stat
import zipfile
from pathlib import Path

from .executable import Platform
from .release import CHECKOUT, LICENSE, PACKAGE, SUMMARY, Files, Release, from_checkout, under

# `uvx NAME` and `pipx run NAME` start the program that has the package's name.
ALIAS = b'#!/bin/sh\nexec "$(dirname "$0")/mcp-cli" "$@"\n'


def tag(platform: Platform) -> str:
    if platform.system == "darwin":
        return f"macosx_11_0_{platform.machine}"
    # Installers know no manylinux older than 2.17 for arm64.
    return f"manylinux_2_{max(platform.glibc or 0, 17)}_{platform.machine}"


def write(release: Release, out: Path) -> Path:
    # Cargo's 1.0.0-rc.1 is Python's 1.0.0rc.1, which installers normalise.
    version = release.version.replace("-", "")
    name = f"{PACKAGE.replace('-', '_')}-{version}"
    tags = f"py3-none-{tag(release.platform)}"
    fields = ["Metadata-Version: 2.4", f"Name: {PACKAGE}", f"Version: {version}"]
    fields += [f"Summary: {SUMMARY}", f"License-Expression: {LICENSE}", "License-File: LICENSE"]
    fields += [f"Project-URL: Repository, {release.repository}"] if release.repository else []
    fields += ["Description-Content-Type: text/markdown", "", ""]
    wheel = f"Wheel-Version: 1.0\nGenerator: {PACKAGE}\nRoot-Is-Purelib: false\nTag: {tags}\n"
    info = under("licenses", from_checkout("LICENSE")) | {
        "METADATA": "\n".join(fields).encode() + (CHECKOUT / "README.md").read_bytes(),
        "WHEEL": wheel.encode(),
    }
    scripts = under(f"{name}.data/scripts", release.programs | {PACKAGE: ALIAS})
    files = scripts | under(f"{name}.data/data", release.share) | under(f"{name}.dist-info", info)
    record = f"{name}.dist-info/RECORD"
    files[record] = f"{_record(files)}{record},,\n".encode()

    path = out / f"{name}-{tags}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in files.items():
            entry = zipfile.ZipInfo(member)
            entry.external_attr = (stat.S_IFREG | (0o755 if member in scripts else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, release.compression_level)
    return path


def _record(files: Files) -> str:
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        lines.append(f"{name},sha256={digest.decode()},{len(content)}\n")
    return "".join(lines)
