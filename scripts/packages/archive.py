"""The archive, which unpacks into a prefix such as ~/.local."""

import hashlib
from pathlib import Path

from . import tarball
from .executable import Platform
from .release import CHECKOUT, Release, from_checkout, under


def stem(version: str, platform: Platform) -> str:
    """Names the archive without its extension, and the one folder in it."""
    return f"mcp-cli-{version}-{platform.system}-{platform.machine}"


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write(release: Release, out: Path) -> Path:
    pages = (path for path in (CHECKOUT / "doc").rglob("*") if path.is_file())
    manual = from_checkout("README.md", "LICENSE", *(str(it.relative_to(CHECKOUT)) for it in pages))
    files = under("bin", release.programs) | release.share | under("share/doc/mcp-cli", manual)
    name = stem(release.version, release.platform)
    path = tarball.write(out / f"{name}.tar.gz", under(name, files), release.compression_level)
    Path(f"{path}.sha256").write_text(f"{checksum(path)}  {path.name}\n")
    return path
