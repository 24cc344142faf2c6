"""What a release promised still holds. test/compatibility/README.md lists what is kept."""

import platform
import re
import shutil
from itertools import groupby
from pathlib import Path

import numpy as np
import protocols
import pytest
import tiny
from installed import ROOT, flags, run, surface
from numpy.testing import assert_allclose
from shell import load, only_array, refuse, weft

RELEASES = sorted(ROOT.glob("test/compatibility/v*"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="it holds x86-64 code")
STRICT = ["-Wall", "-Wextra", "-Wno-unused-parameter", "-Wno-missing-field-initializers", "-Werror"]


@pytest.mark.unsanitized
def test_its_cpp_program_builds_and_runs(release, prefix):
    shutil.copytree(release / "stored", ".", dirs_exist_ok=True)
    run("g++", "-std=c++20", *STRICT, release / "program.cpp", *flags(prefix, "weft"))
    assert run("./a.out") == "all as promised\n"
    assert Path("examples.cache").read_bytes() == (release / "stored/examples.cache").read_bytes()


@pytest.mark.unsanitized
def test_its_c_program_builds_and_runs(release, prefix):
    run("gcc", "-std=c99", *STRICT, release / "c_api.c", *flags(prefix, "weft-runtime"))
    run("./a.out")
    assert Path("c_api.weftmodel").exists()


def by_scope(lines):
    """The fields and enumerators of each type, in order."""
    values = [line for line in lines if "(" not in line.partition(": ")[2].split("<")[0]]

    def scope(line):
        return line.partition(": ")[0].rpartition("::")[0]

    return {name: list(group) for name, group in groupby(sorted(values, key=scope), scope)}


def test_its_names_are_still_declared(release, prefix):
    promised, now = (release / "names.txt").read_text().splitlines(), surface("names", prefix)
    assert set(promised) - set(now) == set()
    # Initialisers go by the order of fields, so new ones come last.
    members = by_scope(now)
    for scope, kept in by_scope(promised).items():
        is_a_type = re.match("[A-Z]|weft_", scope.rpartition("::")[2])
        if is_a_type:
            assert members[scope][: len(kept)] == kept


def test_its_messages_keep_their_fields(release):
    promised = (release / "messages.txt").read_text().splitlines()
    assert set(promised) - set(protocols.describe()) == set()


@x86_only
@pytest.mark.parametrize(("program", "verb"), [("weft", "run"), ("weft-run", "")])
def test_its_compiled_model_runs(release, program, verb, files):
    """`weft compile model.keras --batch 10 --target cpu:x86-64` wrote it."""
    weft(f"{verb} --input x.npy -o out.npz", release / "stored/model.weft", program=program)
    assert_allclose(only_array("out.npz"), tiny.predict(tiny.WEIGHTS, tiny.X), rtol=1e-5)


@x86_only
def test_its_compiled_training_step_runs(release, files):
    """The same with --train wrote it."""
    np.save("y.npy", tiny.Y.astype("i4"))
    weft("run --input x.npy --input y.npy -o out.npz", release / "stored/step.weft")
    assert_allclose(load("out.npz")["loss"], tiny.scores(tiny.WEIGHTS)["loss"], rtol=1e-5)


@x86_only
def test_its_compiled_loop_runs_and_checks_its_input(release):
    """It reads ids from 0 to 2 as the digits 1 to 3, by an embedding and a recurrent layer."""
    program = release / "stored/loop.weft"
    np.save("ids.npy", np.array([[2, 0, 1, 1]], "i4"))
    weft("run --input ids.npy -o out.npz", program)
    assert only_array("out.npz").item() == 3122
    np.save("ids.npy", np.array([[2, 0, 7, 1]], "i4"))
    assert "7" in refuse("run --input ids.npy -o out.npz", program)
