"""Weft as `cmake --install` leaves it, and the tools that users build against it with."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from shell import BIN, TIMEOUT

ROOT = Path(__file__).parents[2]


def run(*words, **variables):
    result = subprocess.run(
        words,
        env=os.environ | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=6 * TIMEOUT,
        check=False,
    )
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr
    return result.stdout


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """It is moved after it is installed."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BIN.parent, "--strip", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def flags(prefix, package):
    found = run(
        "pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    return [*shlex.split(found), f"-Wl,-rpath,{prefix}/lib"]


def surface(what, prefix):
    return run(
        sys.executable, ROOT / "tools/surface/surface.py", what, prefix / "include"
    ).splitlines()
