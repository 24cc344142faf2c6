"""Watches the checkpoints of a job that is running."""

import os
import signal
import time
from pathlib import Path

import pytest
from shell import TIMEOUT

FOLDER = Path("saves")


def name_of(step):
    return f"step-{step:08}.safetensors"


def path_of(step):
    return FOLDER / name_of(step)


def saved_steps():
    return sorted(int(path.stem.removeprefix("step-")) for path in FOLDER.glob("step-*"))


def last_saved():
    return max(saved_steps(), default=0)


def drafts():
    return set(FOLDER.glob(".weft-*.tmp"))


def freeze_in_a_save(process):
    """Leaves the process stopped, with a file that it has begun and not finished."""
    old, deadline = drafts(), time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        if drafts() - old:
            os.kill(process.pid, signal.SIGSTOP)
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]), process.stderr
            if any(draft.stat().st_size for draft in drafts() - old):
                return
            os.kill(process.pid, signal.SIGCONT)
    pytest.fail("no save was seen")
