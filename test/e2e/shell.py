"""Runs Weft's programs as a user would."""

import contextlib
import json
import os
import pty
import resource
import subprocess
import termios
from functools import partial
from pathlib import Path

import numpy as np

BIN = Path(os.environ.get("WEFT_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve() / "bin"
SIMULATOR = BIN.parent / os.environ.get("WEFT_TEST_SIMULATOR", "simulator")
TIMEOUT = 600


def command(line, *more, program="weft"):
    """`line` is split at spaces, and each of `more` is one word."""
    return [str(BIN / program), *line.split(), *map(str, more)]


def weft(line, *more, program="weft", status=0, limit=None):
    """`limit` is a resource, and how much of it the command may have."""
    result = subprocess.run(
        command(line, *more, program=program),
        preexec_fn=limit and partial(resource.setrlimit, limit[0], (limit[1], limit[1])),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )
    assert result.returncode == status, result.stderr
    assert "GPU simulator: " not in result.stderr
    return result


def weft_json(line, *more):
    """Each object that the command prints with --json."""
    return [json.loads(row) for row in weft(line, *more, "--json").stdout.splitlines()]


def shown_on_a_terminal(words, columns=0):
    """Each state of the line that a command redraws on its standard error."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    subprocess.run(
        words,
        env=os.environ | {"TERM": "xterm"},
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        timeout=TIMEOUT,
        check=True,
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    return shown.decode().split("\r\x1b[K")


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refuse(line, *more, status=1, program="weft"):
    """The message of a command that must fail, print no result and leave every file as it was."""
    before = snapshot()
    result = weft(line, *more, program=program, status=status)
    assert result.stdout == ""
    assert snapshot() == before
    return result.stderr


def load(path):
    with np.load(path) as archive:
        return dict(archive)


def only_array(path):
    (array,) = load(path).values()
    return array


def bits(arrays):
    """Equal only for the same names in the same order, with the same types, shapes and bytes."""
    return [(name, array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()]


def same_bits(first, second):
    """Whether two .npz files hold the same arrays."""
    return bits(load(first)) == bits(load(second))
