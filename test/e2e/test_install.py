"""What is installed or packed works from anywhere, and exports only the public API."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from installed import ROOT, flags, run, surface
from shell import BIN, weft

LIBRARIES = ["weft", "weft_io", "weft_runtime"]
long = pytest.mark.skipif(not os.environ.get("WEFT_LONG_TESTS"), reason="it takes minutes")


def exports(library):
    return run("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()


def test_the_libraries_export_what_the_headers_declare_and_nothing_else(prefix):
    """After adding a function, add its symbol to the public.symbols of its library."""
    public = [name for each in LIBRARIES for name in exports(prefix / f"lib/lib{each}.so.0")]
    assert sorted(public) == surface("symbols", prefix)


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_export_is_defined_behind_it(prefix, library):
    defined = exports(prefix / f"lib/weft/lib{library}_core.so")
    assert set(exports(prefix / f"lib/lib{library}.so")) - set(defined) == set()


def test_no_private_library_exports_the_code_of_another_project(prefix):
    names = [name for library in prefix.glob("lib/weft/*") for name in exports(library)]
    assert len(names) > 1000
    assert [name for name in names if "weft" not in name] == []


@pytest.mark.unsanitized
def test_nothing_is_looked_for_outside_the_prefix(prefix):
    files = [*prefix.glob("bin/*"), *prefix.glob("lib/**/*.so")]
    # PMIx asks for its own folder.
    files.remove(prefix / "lib/weft/libweft_mpi.so")
    paths = re.findall(r"\((?:RUN|R)PATH\).*\[(.*)\]", run("readelf", "--dynamic", *files))
    assert set(paths) == {"$ORIGIN", "$ORIGIN/weft", "$ORIGIN/../lib/weft"}
    assert str(ROOT) not in "".join(
        file.read_text() for file in [*prefix.glob("lib/cmake/*/*"), *prefix.glob("lib/*/*.pc")]
    )


def test_each_library_that_is_loaded_later_is_installed(prefix):
    private = list(prefix.glob("lib/weft/*"))
    named = {name for file in private for name in re.findall(rb"libweft\w*\.so", file.read_bytes())}
    assert {name.decode() for name in named} == {file.name for file in private}


def test_it_has_man_pages_and_completion(prefix):
    assert ".TH" in (prefix / "share/man/man1/weft.1").read_text()
    script = prefix / "share/bash-completion/completions/weft"
    assert run("bash", "-c", 'source "$0" && complete -p weft', script).endswith(" weft\n")


def test_all_give_one_version(prefix):
    version = run("pkg-config", "--modversion", prefix / "lib/pkgconfig/weft.pc").strip()
    assert run(prefix / "bin/weft", "--version").split() == ["weft", version]
    assert (prefix / "lib/libweft.so").resolve().name == f"libweft.so.{version}"


@pytest.mark.unsanitized
def test_serving_needs_no_compiler_and_under_ten_megabytes(prefix, files):
    weft("compile model.keras --batch 10 -o model.weft")
    Path("serve.cpp").write_text(
        """#include "weft/Program.h"
        int main() {
          weft::Program program = weft::Program::load("model.weft");
          return program.run({weft::Array::zeros({10, 7, 6, 2})})[0].size() != 40;
        }"""
    )
    small = Path("small").resolve()
    left_out = shutil.ignore_patterns("libweft.so*", "libweft_core.so", "bin", "share")
    shutil.copytree(prefix, small, symlinks=True, ignore=left_out)
    run("g++", "-std=c++20", "serve.cpp", *flags(small, "weft-runtime"), "-o", "serve")
    run("./serve")
    loaded = re.findall(r"=> (\S+)", run("ldd", "serve"))
    own = [Path(path) for path in loaded if path.startswith(str(small))]
    assert len(own) == 2
    assert sum(path.stat().st_size for path in own) < 10e6
    assert [path for path in loaded if re.search("LLVM|MLIR", path)] == []


def train_the_example(project, *options):
    run("cmake", "-S", project, "-B", "out", "-GNinja", *options)
    run("cmake", "--build", "out", "--target", "fashion_cnn")
    # It fails unless it reaches its accuracy.
    assert "test accuracy" in run("out/fashion_cnn", "--quick")


@pytest.mark.unsanitized
def test_a_cmake_project_finds_it_and_trains_the_cnn(prefix):
    project = prefix / "share/doc/weft/examples/project"
    train_the_example(project, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=clang++-22")


@long
def test_fetchcontent_builds_it_with_gcc():
    run("git", "init", "--bare", "weft.git")
    run("git", "-C", ROOT, "push", Path("weft.git").resolve(), "HEAD:refs/heads/main")
    url = Path("weft.git").resolve().as_uri()
    compilers = ["-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++"]
    options = [f"-DWEFT_REPOSITORY={url}", "-DCMAKE_BUILD_TYPE=Release", *compilers]
    train_the_example(ROOT / "examples/project", *options)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run(ROOT / "tools/package/pack", BIN.parent, folder)
    return folder


def train_the_cnn(program):
    run(program, "new", "cnn", "-o", "cnn.json")
    data = ["--data", "fashion_mnist:train[:10%]", "--scale", "1/255", "--optimizer", "adam"]
    assert json.loads(run(program, "train", "cnn.json", *data, "--json"))["accuracy"] > 0.6


@long
def test_the_tarball_has_all_but_the_systems_own_libraries(packages):
    run("tar", "xf", *packages.glob("*.tar.gz"), "--strip-components=1")
    libraries = [path for path in Path("lib/weft").iterdir() if path.name != "libweft_mpi.so"]
    outside = re.findall(r"(\S+) => (?:/lib|/usr|not found)", run("ldd", *libraries))
    system = {"libc", "libgcc_s", "libm", "libresolv", "libstdc++"}
    assert {name.partition(".")[0] for name in outside} <= system
    assert Path("lib/weft/libarchive.so.13") in libraries
    train_the_cnn("bin/weft")


@long
def test_the_deb_depends_on_what_it_links_and_on_no_llvm(packages):
    (deb,) = packages.glob("*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libprotobuf-lite", "libgrpc", "libhdf5", "libarchive"))
    assert not re.search("llvm|mlir|cuda", depends)
    run("dpkg-deb", "--extract", deb, ".")
    train_the_cnn("usr/bin/weft")
