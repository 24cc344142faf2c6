"""Builds the manual's fragments of C++ against an installed Weft."""

import re
import subprocess
from pathlib import Path

import installed
from manual import pages
from shell import TIMEOUT

FRAGMENTS = Path(__file__).with_name("Fragments.cpp.in")
SLOT = re.compile(r'^#include "(\S+\.md): (.+)"$', re.MULTILINE)


def compile_text(source, *flags):
    line = ["clang++-22", "-std=c++20", "-x", "c++", "-", *map(str, flags)]
    result = subprocess.run(
        line, input=source, capture_output=True, text=True, timeout=TIMEOUT, check=False
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def block_of(slot):
    return pages.read(slot[1]).block(slot[2])


def blocks_of_fragment(name):
    text = FRAGMENTS.read_text()
    body = re.search(rf"^FRAGMENT\({name}\) {{$.*?^}}$", text, re.MULTILINE | re.DOTALL)
    return [block_of(slot) for slot in SLOT.finditer(body[0])]


def build_fragments(prefix, program):
    """One translation unit has them all, since the headers take most of the time."""
    text = FRAGMENTS.read_text()

    def fill(slot):
        block, after = block_of(slot), text.count("\n", 0, slot.end()) + 2
        return f'#line {block.line} "{block.page}"\n{block.text}#line {after} "{FRAGMENTS}"'

    calls = pages.read("docs/migrating.md").column("C++")
    assert calls
    source = SLOT.sub(fill, text).replace("MIGRATED_CALLS;", "".join(f"{{{c};}}" for c in calls))
    strict = ["-Werror", "-Wno-unused-value", "-Wno-unused-result", "-Wno-unused-comparison"]
    headers = "".join(f'#include "{name}"\n' for name in pages.HEADERS)
    source = f'{headers}#line 1 "{FRAGMENTS}"\n{source}'
    compile_text(source, *strict, "-fuse-ld=lld", *installed.flags(prefix, "weft"), "-o", program)
