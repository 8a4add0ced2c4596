"""Reads the options that `scripts/package` passes on, and writes each package."""

import argparse
import sys
from pathlib import Path

from . import archive, index, npm, wheel
from .release import Failure, Release


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/package")
    parser.add_argument("--programs", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--repository", type=lambda url: url.rstrip("/"))
    parser.add_argument("--level", type=int, choices=range(10), default=6)
    options = parser.parse_args()
    out = options.out.resolve()

    written, version = [], None
    if options.programs:
        release = Release.read(options.programs.resolve(), options.repository, options.level)
        version = release.version
        out.mkdir(parents=True, exist_ok=True)
        print(archive.write(release, out), flush=True)
        written = [wheel.write(release, out), *npm.write(release, out)]
    for path in [*written, *index.write(out, version, options.repository)]:
        print(f"wrote {path}", file=sys.stderr)


try:
    main()
except (Failure, OSError) as error:
    sys.exit(f"error: {error}")
