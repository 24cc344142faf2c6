"""Programs for other processors: the runtime under qemu, and what a machine must refuse."""

import platform
import subprocess

import numpy as np
import pytest
import tiny
from shell import TIMEOUT, command, load, refuse, weft, weft_json

pytestmark = pytest.mark.usefixtures("files")

ON_X86 = platform.machine() == "x86_64"
FOREIGN, ITS_ARCHITECTURE = ("aarch64", "aarch64") if ON_X86 else ("x86-64", "x86_64")
x86_only = pytest.mark.skipif(not ON_X86, reason="qemu runs this machine's weft-run")


def train_on(processor, level):
    weft(f"compile model.keras --train --batch 10 --target cpu:{level} -o step.weft")
    np.save("y.npy", tiny.Y)
    run = command("step.weft --input x.npy --input y.npy -o out.npz", program="weft-run")
    return subprocess.run(
        ["qemu-x86_64", "-cpu", processor, *run],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )


@pytest.mark.unsanitized
@x86_only
@pytest.mark.parametrize(
    ("processor", "level"),
    [("Opteron_G1", "x86-64"), ("Nehalem", "x86-64-v2"), ("Haswell", "x86-64-v3")],
)
def test_a_level_runs_on_its_oldest_processor(processor, level):
    result = train_on(processor, level)
    assert result.returncode == 0, result.stderr
    assert load("out.npz") == pytest.approx(tiny.scores(tiny.WEIGHTS), rel=1e-5)


@pytest.mark.unsanitized
@x86_only
@pytest.mark.parametrize(
    ("processor", "level", "missing"),
    [
        ("Opteron_G1", "x86-64-v2", "sse4.2"),
        ("Nehalem", "x86-64-v3", "avx2"),
        ("Haswell", "x86-64-v4", "avx512f"),
    ],
)
def test_an_older_processor_names_what_it_lacks(processor, level, missing):
    result = train_on(processor, level)
    assert result.returncode == 1
    assert missing in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(("program", "verb"), [("weft", "run"), ("weft-run", "")])
def test_the_other_architecture_compiles_here_and_is_refused_by_name(program, verb):
    weft(f"compile model.keras --batch 10 --target cpu:{FOREIGN} -o model.weft")
    assert weft_json("inspect model.weft")[0]["target"] == f"cpu:{FOREIGN}"
    message = refuse(f"{verb} model.weft --input x.npy -o out.npz", program=program)
    assert f"'{ITS_ARCHITECTURE}', but this machine is {platform.machine()}" in message


def test_a_library_is_not_for_the_other_architecture():
    message = refuse(f"compile model.keras --target cpu:{FOREIGN} -o model.so")
    assert f"cannot be for cpu:{FOREIGN}" in message
