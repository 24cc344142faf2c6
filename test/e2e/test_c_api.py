"""The C API's header, and its example in C."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from shell import BIN, refuse, same_bits, weft, weft_json

INCLUDE = Path(__file__).parents[2] / "runtime/include"


def losses_in(text):
    return [float(number) for number in re.findall(r"loss ([\d.]+)", text)]


@pytest.fixture
def circle():
    weft("new mlp --input 2 --classes 2 -o mlp.json")


@pytest.mark.parametrize("compiler", ["gcc", "clang-22"])
@pytest.mark.parametrize("language", ["-xc -std=c99 -Wstrict-prototypes", "-xc++ -std=c++11"])
def test_the_header_is_strict_c_and_cpp(compiler, language):
    flags = f"{language} -pedantic-errors -Wall -Wextra -Werror -fsyntax-only".split()
    twice = "#include <weft/c_api.h>\n" * 2
    subprocess.run([compiler, *flags, f"-I{INCLUDE}", "-"], input=twice, text=True, check=True)


def test_the_c_example_trains_a_model_and_its_compiled_step_alike(circle):
    said = weft("mlp.json trained.safetensors", program="train_from_c").stdout
    assert losses_in(said)[0] > 0.5 > 0.2 > losses_in(said)[-1]
    assert int(re.search(r"(\d+) of 32", said)[1]) >= 29

    weft("compile mlp.json --train --batch 32 -o step.weft")
    compiled = weft("step.weft stepped.safetensors", program="train_from_c").stdout
    assert losses_in(compiled) == losses_in(said)
    for name in ("trained", "stepped"):
        weft(f"compile mlp.json --weights {name}.safetensors -o {name}.npz")
    assert same_bits("trained.npz", "stepped.npz")


def test_a_step_for_a_gpu_trains_there(circle, simulator):
    weft("compile mlp.json --train --batch 32 --device gpu -o step.weft")
    first, *_, last = losses_in(weft("step.weft trained.weft", program="train_from_c").stdout)
    assert first > 0.5 > 0.2 > last
    assert weft_json("inspect trained.weft")[0]["target"].startswith("cuda")


def test_only_a_compiled_model_does_without_the_compiler(circle, monkeypatch):
    weft("compile mlp.json --train --batch 32 -o step.weft")
    shutil.copytree(
        BIN.parent / "lib",
        "lib",
        ignore=lambda _, names: [name for name in names if "." in name and "runtime" not in name],
    )
    monkeypatch.setenv("LD_LIBRARY_PATH", os.path.abspath("lib"))
    assert losses_in(weft("step.weft trained.weft", program="train_from_c").stdout)[-1] < 0.2
    message = refuse("mlp.json trained.keras", program="train_from_c")
    assert "'mlp.json' is not a compiled .weft file, so it needs Weft's compiler" in message
