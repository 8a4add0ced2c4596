"""Prints the functions and classes that `ast` finds in the standard library.

Each line holds a path, a name, a first line and a last line, with tabs between.
"""

import ast
import sysconfig
from pathlib import Path


def main() -> None:
    for path in sorted(Path(sysconfig.get_path("stdlib")).rglob("*.py")):
        if "site-packages" in path.parts:
            continue
        try:
            tree = ast.parse(path.read_bytes())
        except (SyntaxError, ValueError):
            continue
        for node in ast.walk(tree):
            if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                first = min([node.lineno, *(it.lineno for it in node.decorator_list)])
                print(path, node.name, first, node.end_lineno, sep="\t")


if __name__ == "__main__":
    main()
