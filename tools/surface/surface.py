"""Lists what Weft's installed headers promise, as Clang reads them.

`names` prints each type, field, enumerator and function. `symbols` prints the functions
that a library must export. Each takes the folders that hold `weft/`.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Node = dict[str, Any]

SCOPES = {"NamespaceDecl", "CXXRecordDecl", "EnumDecl"}
FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"}
TEMPLATES = {"ClassTemplateDecl", "FunctionTemplateDecl"}
VALUES = {"FieldDecl", "VarDecl", "TypeAliasDecl", "TypedefDecl", "EnumConstantDecl"}


@dataclass
class Declaration:
    name: str
    node: Node
    is_private: bool = False
    is_template: bool = False
    is_in_abstract_class: bool = False


def parse(folders: list[Path]) -> Iterator[Node]:
    """The top-level declarations whose names hold "weft"."""
    headers = sorted(path.relative_to(top) for top in folders for path in top.glob("weft/**/*.h"))
    command = ["clang++-22", "-std=c++20", "-fsyntax-only", *(f"-I{top}" for top in folders)]
    command += ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=weft", "-xc++", "-"]
    source = "".join(f'#include "{header}"\n' for header in headers)
    dump = subprocess.check_output(command, input=source, text=True)
    # Only the outermost objects start at the margin.
    return map(json.loads, re.split(r"(?m)^(?=\{)", dump)[1:])


def walk(outer: Declaration) -> Iterator[Declaration]:
    node = outer.node
    if node.get("isImplicit") or node.get("name") == "detail":
        return
    kind, children = node.get("kind"), node.get("inner", [])
    if kind in TEMPLATES:
        # Its instances follow the pattern.
        pattern = next(each for each in children if each["kind"] in SCOPES | FUNCTIONS)
        yield from walk(replace(outer, node=pattern, is_template=True))
    elif kind in FUNCTIONS | VALUES:
        yield outer
    elif kind in SCOPES:
        hides = node.get("tagUsed") == "class"
        is_abstract = node.get("definitionData", {}).get("isAbstract", False)
        for child in children:
            if child.get("kind") == "AccessSpecDecl":
                hides = child["access"] == "private"
            name = f"{outer.name}::{child.get('name')}"
            is_private = outer.is_private or hides
            yield from walk(Declaration(name, child, is_private, outer.is_template, is_abstract))


def declarations(folders: list[Path]) -> list[Declaration]:
    return [each for top in parse(folders) for each in walk(Declaration(top["name"], top))]


def names(declared: list[Declaration]) -> list[str]:
    """In the headers' order, which for fields and enumerators is part of the promise."""
    return [
        f"{each.name}: {each.node['type']['qualType']}"
        for each in declared
        if not each.is_private and not each.node.get("explicitlyDeleted")
    ]


def is_in_a_library(declaration: Declaration) -> bool:
    node = declaration.node
    has_body = any(child.get("kind") == "CompoundStmt" for child in node.get("inner", []))
    needs_none = any(node.get(key) for key in ("explicitlyDefaulted", "explicitlyDeleted", "pure"))
    # A private one counts if an inline function calls it.
    is_reachable = not declaration.is_private or node.get("isUsed") or node.get("isReferenced")
    return bool(
        node["kind"] in FUNCTIONS
        and is_reachable
        and not (declaration.is_template or has_body or needs_none)
    )


def symbols(declared: list[Declaration]) -> list[str]:
    found = set()
    for each in filter(is_in_a_library, declared):
        symbol = each.node["mangledName"]
        if each.node["kind"] in ("CXXConstructorDecl", "CXXDestructorDecl"):
            # A derived class calls this second form, and an abstract one has no other.
            found.add(re.sub(r"([CD])1E", r"\g<1>2E", symbol, count=1))
            if each.is_in_abstract_class:
                continue
        found.add(symbol)
    return sorted(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["names", "symbols"])
    parser.add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    listing = names if options.what == "names" else symbols
    print("\n".join(listing(declarations(options.folders))))


if __name__ == "__main__":
    main()
