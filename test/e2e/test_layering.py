"""Dependencies point one way, and the runtime stands apart from the compiler."""

import re
from pathlib import Path

import pytest
from installed import ROOT, run
from shell import BIN

COMPILER = {"llvm", "llvm-c", "mlir", "mlir-c", "lld"}
MAY_INCLUDE = {
    "runtime": set(),
    "ir": COMPILER,
    "passes": COMPILER | {"ir"},
    "codegen": COMPILER | {"ir", "passes", "runtime"},
    "frontend": COMPILER | {"ir", "passes", "runtime", "codegen"},
    "tools": COMPILER | {"ir", "passes", "runtime", "codegen", "frontend"},
}
PUBLIC = {
    header.relative_to(folder).as_posix(): header
    for folder in ROOT.glob("*/include")
    for header in folder.rglob("*.h")
}


def includes(path):
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(), re.MULTILINE)


def includes_under(folder):
    sources = [path for path in (ROOT / folder).rglob("*") if path.suffix in {".h", ".cpp"}]
    assert sources
    return [(path.relative_to(ROOT), name) for path in sources for name in includes(path)]


def owner(name):
    """The layer or library that an included name belongs to."""
    assert ".." not in name, "headers are named from the root"
    return (PUBLIC[name].relative_to(ROOT) if name in PUBLIC else Path(name)).parts[0]


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_a_layer_includes_only_those_below_it(layer):
    forbidden = {*MAY_INCLUDE, *COMPILER, "test", "examples"} - MAY_INCLUDE[layer] - {layer}
    assert [(path, name) for path, name in includes_under(layer) if owner(name) in forbidden] == []


def is_public_or_standard(name):
    return name in PUBLIC or re.fullmatch("[a-z_]+", name)


def test_public_headers_need_only_each_other_and_the_standard_library():
    assert "weft/Array.h" in PUBLIC
    pairs = [(header, name) for header, path in PUBLIC.items() for name in includes(path)]
    assert [pair for pair in pairs if not is_public_or_standard(pair[1])] == [
        ("weft/c_api.h", name) for name in ("dlpack/dlpack.h", "stddef.h", "stdint.h")
    ]


def test_examples_need_only_public_headers():
    assert [pair for pair in includes_under("examples") if not is_public_or_standard(pair[1])] == []


@pytest.mark.parametrize(
    "name", ["lib/weft/libweft_runtime_core.so", "lib/weft/libweft_io_core.so", "bin/weft-run"]
)
def test_the_runtime_links_no_compiler(name):
    binary = BIN.parent / name
    libraries = [line.split()[0] for line in run("ldd", binary).splitlines()]
    assert "libc.so.6" in libraries
    assert [name for name in libraries if re.match(r"lib(LLVM|MLIR|lld|weft_core)", name)] == []

    symbols = run("nm", "--demangle", binary)
    assert "weft::" in symbols
    assert re.findall(r"\b(?:llvm|mlir|lld)::\w+", symbols) == []
