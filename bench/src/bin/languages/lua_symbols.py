"""Prints the path, name, first line and last line of each named function that `luac` lists."""

import re
import subprocess
import sys
from pathlib import Path

# The compiler keeps no names, so they are read from the function's first line.
NAME = re.compile(r"\bfunction +([\w.:]+)|([\w.]+) *= *function\b")
STRING = re.compile(r"\"[^\"]*\"|'[^']*'")

for path in sys.argv[1:]:
    listing = subprocess.run(["luac", "-l", "-p", path], capture_output=True, check=False).stdout
    lines = Path(path).read_text().split("\n")
    seen = set()
    for first, last in re.findall(rb"(?m)^function <.*:(\d+),(\d+)>", listing):
        if first not in seen and (found := NAME.search(STRING.sub("", lines[int(first) - 1]))):
            print(path, found[1] or found[2], int(first), int(last), sep="\t")
        seen.add(first)
