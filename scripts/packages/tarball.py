"""Writes a gzipped tar that names no user of the machine that made it."""

import gzip
import io
import os
import tarfile
import time
from pathlib import Path

from .release import Files

# Of two builds with one version, the later replaces the other's daemon, so the time must be real.
MODIFIED = int(os.environ.get("SOURCE_DATE_EPOCH", time.time()))


def write(path: Path, files: Files, level: int) -> Path:
    """The files in a folder named `bin` are executable."""
    with (
        gzip.GzipFile(path, "wb", compresslevel=level, mtime=0) as stream,
        tarfile.open(fileobj=stream, mode="w") as tar,
    ):
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(content), MODIFIED
            entry.mode = 0o755 if Path(name).parent.name == "bin" else 0o644
            tar.addfile(entry, io.BytesIO(content))
    return path
