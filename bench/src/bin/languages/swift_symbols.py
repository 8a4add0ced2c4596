"""Prints the path, name, line and last line of each declaration that starts a line of Swift.

This stands in for Swift's own parser. A block ends at the next brace with the same indentation.
"""

import re
import sys
from pathlib import Path

DECLARATION = re.compile(
    r"(\s*)(?!import )(?:@\w+(?:\([^)]*\))? +|[a-z]+ +)*?"
    r"(?:(?:func|class|struct|enum|actor|protocol|extension|typealias) +"
    r"(?!func |var |let )`?([\w.]+)|(init|deinit|subscript)\b(?=[(<?! ]))"
)

for path in sys.argv[1:]:
    text = Path(path).read_text()
    blank = re.sub(r'(?s)//[^\n]*|""".*?"""|/\*.*?\*/', lambda it: "\n" * it[0].count("\n"), text)
    lines = [line.rstrip() for line in blank.split("\n")]
    for number, line in enumerate(lines, 1):
        if found := DECLARATION.match(line):
            ends = (at for at in range(number, len(lines)) if lines[at] == found[1] + "}")
            last = next(ends, -1) + 1 if line.endswith("{") else ""
            print(path, found[2] or found[3], number, last, sep="\t")
