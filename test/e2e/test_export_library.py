"""An exported library gives the bits of `weft run`, and needs nothing of Weft."""

import ctypes
import json
import os
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import installed
import numpy as np
import pytest
import tiny
from exported import CONTROL, TYPES, Graph, normal, run_in_weft, write_model
from numpy.testing import assert_allclose
from shell import bits, refuse, weft

pytestmark = pytest.mark.usefixtures("files")


class Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("dtype", ctypes.c_char_p),
        ("rank", ctypes.c_int),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("bytes", ctypes.c_size_t),
    )


class Library:
    def __init__(self, stem="m"):
        self.stem, self.loaded = stem, ctypes.CDLL(str(Path(f"{stem}.so").resolve()))

    def call(self, name, *arguments, result=ctypes.c_int):
        function = self.loaded[f"{self.stem}_{name}"]
        function.restype = result
        return function(*arguments)

    def blanks(self, kind):
        arrays, tensor = {}, Tensor()
        while self.call(kind, len(arrays), ctypes.byref(tensor)):
            array = np.empty(tensor.shape[: tensor.rank], TYPES[tensor.dtype.decode()])
            assert array.nbytes == tensor.bytes
            arrays[tensor.name.decode()] = array
        return arrays

    def run(self, *inputs, workspace=None, threads=None):
        def pointers(arrays):
            return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))

        outputs = self.blanks("output")
        status = self.call("run", pointers(inputs), pointers(outputs.values()), workspace, threads)
        if status != 0:
            raise RuntimeError(status, self.call("message", status, result=ctypes.c_char_p))
        return outputs


def output_of(line, **environment):
    return installed.run(*line.split(), **environment)


def build_program(source):
    Path("main.c").write_text(source)
    libraries = " ".join(f"./{path}" for path in Path().glob("*.so"))
    output_of(f"clang-22 -std=c99 -Wall -Wextra -pedantic -Werror main.c {libraries} -o main")


TWO_MODELS = r"""
#include "first.h"
#include "second.h"
#include <stdio.h>

int main(void) {
  static FIRST_INPUT_0_TYPE image[FIRST_INPUT_0_ELEMENTS];
  static char workspace[SECOND_WORKSPACE_BYTES + 1];
  float scores[2][FIRST_OUTPUT_0_ELEMENTS];
  const void *inputs[] = {image};
  void *outputs[] = {scores[0], scores[1]};
  second_threads *threads = second_start_threads(2);
  int status, i;
  for (i = 0; i < FIRST_INPUT_0_ELEMENTS; ++i)
    image[i] = (float)(i % 7 * SECOND_SCALE + SECOND_OFFSET);
  status = first_run(inputs, outputs, NULL, NULL);
  if (status == FIRST_OK)
    status = second_run(inputs, outputs + 1, workspace + 1, threads);
  second_stop_threads(threads);
  puts(second_message(status));
  for (i = 0; status == SECOND_OK && i < 8; ++i)
    printf("%.9g\n", scores[i / 4][i % 4]);
  return 0;
}
"""


def test_two_models_link_into_one_c_program(monkeypatch):
    with monkeypatch.context() as no_tools:
        no_tools.setenv("PATH", "")
        weft("compile model.keras -o first.so")
        weft("train model.keras --data data.npz --scale 0.5 --offset -1 --save second.so")
    build_program(TWO_MODELS)
    message, *scores = output_of("./main").splitlines()
    assert message == "no error"
    image = (np.arange(84) % 7 * 0.5 - 1).reshape(1, 7, 6, 2)
    expected = [tiny.predict(w, image) for w in tiny.train([(tiny.X * 0.5 - 1, tiny.Y)])]
    assert_allclose(np.array(scores, "f4"), np.ravel(expected), atol=2e-6)

    if platform.machine() == "x86_64" and " avx2 " in Path("/proc/cpuinfo").read_text():
        older = output_of("./main", GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2")
        assert re.fullmatch("this CPU lacks .*avx2.*\n", older)


def test_it_needs_only_the_c_library_and_shows_only_its_own_names():
    weft("compile model.keras -o 2nd-try.so")
    assert set(re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf -d 2nd-try.so"))) == {"libc.so.6"}
    shown = set(output_of("nm -D --defined-only --just-symbols 2nd-try.so").split())
    declared = set(re.findall(r"\b(model_2nd_try_\w+)\(", Path("2nd-try.h").read_text()))
    assert shown == declared


def test_threads_and_callers_at_once_give_the_same_bits():
    conv = ("Conv2D", {"filters": 16, "kernel_size": 3, "activation": "gelu"})
    model = write_model([20, 20, 8], conv, conv, ("Reshape", {"target_shape": [16, 256]}),
                        ("LSTM", {"units": 32, "go_backwards": True}))  # fmt: skip
    weft(f"compile {model} --batch 4 -o m.so")
    library, x = Library(), normal(4, 20, 20, 8)
    expected = bits(run_in_weft(model, {"x": x}))
    assert library.blanks("input")["x"].shape == x.shape
    threads = ctypes.c_void_p(library.call("start_threads", 3, result=ctypes.c_void_p))

    def run(number):
        size = library.call("workspace_bytes", result=ctypes.c_size_t)
        workspace = ctypes.create_string_buffer(b"\xff" * size + b"end")
        outputs = library.run(x, workspace=workspace, threads=threads if number % 4 else None)
        assert workspace.raw[size:] == b"end\0"
        return bits(outputs)

    with ThreadPoolExecutor(3) as callers:
        assert all(result == expected for result in callers.map(run, range(24)))
    library.call("stop_threads", threads)


def test_branches_loops_and_checks():
    Path("control.mlir").write_text(CONTROL)
    weft("compile control.mlir --batch 4 -o m.so")
    library = Library()
    for x in (np.abs(9 * normal(4, 3)), -np.abs(normal(4, 3))):
        assert bits(library.run(x)) == bits(run_in_weft("control.mlir", {"x": x}))
    for value, message in ((200, "100, b'<value> is too large"), (-900, "101, .*too small")):
        with pytest.raises(RuntimeError, match=message):
            library.run(np.full((4, 3), value, "f4"))
    assert library.call("run", None, None, None, None) == 1
    assert b"no such status" in library.call("message", 102, result=ctypes.c_char_p)


@pytest.mark.parametrize("target", ["cpu", "cpu:x86-64"][: 1 + (platform.machine() == "x86_64")])
def test_it_flushes_denormals_only_while_it_runs(target):
    graph = Graph(x="2xf32")
    graph.add("mul %x, %x", "2xf32", "squares")
    graph.add("convert %x", "2xf16", "halves")
    weft(f"compile {graph.write()} --target {target} -o m.so")
    x = np.array([1e-20, 3], "f4")
    outputs = Library().run(x)
    assert (outputs["squares"].tolist(), outputs["halves"].tolist()) == ([0, 9], [0, 3])
    assert (x * x)[0] > 0


def test_names_stay_text():
    name = '*/ "\\ ??/ #error é {p}'
    model = tiny.config()
    model["config"]["layers"][0]["config"]["name"] = name
    Path("odd.json").write_text(json.dumps(model))
    Path("table.csv").write_text('a,b,label\n1,2,"x"");"\n3,4,y\\\n')
    weft("compile odd.json -o odd.so")
    write_model([2], ("Dense", {"units": 2, "activation": "softmax"}))
    flags = "--loss sparse_categorical_crossentropy --optimizer sgd"
    weft(f"train layers.json --data table.csv {flags} --save table.so")
    build_program(
        '#include "odd.h"\n#include "table.h"\n#include <stdio.h>\n'
        "int main(void) { const char *c[] = TABLE_CLASS_NAMES, *k[] = TABLE_COLUMN_NAMES;\n"
        'printf("%s|%s|%s|%s", ODD_INPUT_0_NAME, c[0], c[1], k[1]); return 0; }\n'
    )
    assert output_of("./main") == f'{name}|x");|y\\|b'


def test_what_cannot_be_written_is_refused_before_training():
    train = "--data data.npz --checkpoint-dir checkpoints --loss mse --optimizer sgd --save m.so"
    Path("m.h").write_text("int mine;")
    assert "m.h, which Weft did not write" in refuse(f"train model.keras {train}")
    os.remove("m.h")
    for _ in range(2):
        weft("compile model.keras -o m.so")
    write_model([None, None, 2], ("Dense", {"units": 1}))
    assert "--shape x=" in refuse(f"train layers.json {train}")
    assert "runs on a CPU" in refuse("compile model.keras --target cuda:sm_90 -o m.so")
