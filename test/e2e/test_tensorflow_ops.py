"""TensorFlow's ops give what TensorFlow gave, and what they cannot do is refused by name."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from shell import BIN, only_array, refuse, weft

HERE = Path(__file__).parent
TOOLS = HERE.parents[1] / "tools/tensorflow"
CHECKER = runpy.run_path(str(TOOLS / "check_ops.py"))
RECORDED = sorted((HERE / "stored/tensorflow_ops").glob("*.pb"))


def test_every_family_is_recorded():
    cases = "".join(path.read_text() for path in TOOLS.glob("*_cases.py"))
    assert len(RECORDED) == cases.count("@family\n") > 0


@pytest.mark.parametrize("graph", RECORDED, ids=lambda path: path.stem)
def test_a_family_gives_tensorflows_results(graph):
    assert CHECKER["check"](str(BIN / "weft"), graph) == []


def test_the_comparison_sees_values_types_and_shapes():
    x = np.array([1, 2, 1e9, np.nan], "f4")
    assert CHECKER["difference"](x, x) is None
    for other in (x + np.float32(1e-3), x.astype("f8"), x[None], np.nan_to_num(x)):
        assert CHECKER["difference"](other, x)


def node(name, op, *inputs, **attributes):
    fields = [f'name: "{name}" op: "{op}"', *(f'input: "{each}"' for each in inputs)]
    fields += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"node {{ {' '.join(fields)} }}\n"


def ints(name, *values):
    shape = f"tensor_shape {{ dim {{ size: {len(values)} }} }}"
    tensor = f"tensor {{ dtype: DT_INT32 {shape} int_val: {list(values)} }}"
    return node(name, "Const", dtype="type: DT_INT32", value=tensor)


def command(x, *nodes):
    """Writes a graph of the input "x" and these nodes, and gives the line that fetches "y"."""
    Path("model.pbtxt").write_text(
        node("x", "Placeholder", dtype="type: DT_FLOAT") + "".join(nodes)
    )
    np.save("x.npy", np.asarray(x, "f4"))
    return "run model.pbtxt --input x=x.npy --fetch y -o y.npz"


def run(x, *nodes):
    weft(command(x, *nodes))
    return only_array("y.npz")


def test_old_ops_that_tensorflow_no_longer_builds():
    x = np.array([[3, 1, 4, 1]], "f4")
    assert run(x, node("y", "TopK", "x", k="i: 2")).tolist() == [[4, 3]]
    assert run(x, ints("a", 1, -1), node("y", "Sum", "x", "a")).tolist() == [9]
    assert run(x, node("y", "ParallelConcat", "x", "x")).tolist() == [*x.tolist()] * 2
    assert run(x, node("y", "AccumulateNV2", "x", "x")).tolist() == (2 * x).tolist()
    norm = node(
        "y",
        "BatchNormWithGlobalNormalization",
        *"xmxxx",
        variance_epsilon="f: 0.5",
        scale_after_normalization="b: true",
    )
    actual = run(x, node("m", "Neg", "x"), norm)
    np.testing.assert_allclose(actual, 2 * x / np.sqrt(x + 0.5) * x + x, rtol=1e-6)


def test_an_lstm_gives_zeros_after_its_last_step():
    def filled(name, *shape):
        return ints(f"{name}_shape", *shape) + node(name, "Fill", f"{name}_shape", "x")

    parts = filled("steps", 3, 1, 1), filled("h", 1, 1), filled("w", 2, 4), filled("b", 4)
    lstm = node("lstm", "BlockLSTM", "two", "steps", "h", "h", "w", "p", "p", "p", "b")
    y = run(0.5, *parts, filled("p", 1), ints("two", 2), lstm, node("y", "Identity", "lstm:6"))
    assert (y.ravel() > 0).tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("op", "mean", "deviation"),
    [
        ("RandomUniform", 0.5, 12**-0.5),
        ("RandomStandardNormal", 0, 1),
        ("TruncatedNormal", 0, 0.88),
    ],
)
def test_each_random_node_has_a_repeatable_stream(op, mean, deviation):
    draws = [node(name, op, "shape", dtype="type: DT_FLOAT") for name in "ab"]
    graph = node("shape", "Shape", "x"), *draws, node("y", "Pack", "a", "b")
    y = run(np.zeros(10_000), *graph)
    np.testing.assert_allclose([y.mean(), y.std()], [mean, deviation], atol=0.03)
    assert abs(np.corrcoef(y)[0, 1]) < 0.04
    assert np.array_equal(y, run(np.zeros(10_000), *graph))


POOL = {"ksize": "list { i: [1, 1, 1, 1] }", "strides": "list { i: [1, 1, 1, 1] }"}
SAME = POOL | {"padding": 's: "SAME"'}


@pytest.mark.parametrize(
    ("last", "words"),
    [
        (node("y", "Relu", "x", slope="f: 1"), "slope"),
        (node("y", "MaxPool", "x", **SAME, data_format='s: "NCHW_VECT_C"'), "NCHW_VECT_C"),
        (node("y", "AvgPool", "x", **POOL, padding='s: "FULL"'), "FULL"),
        (node("y", "AvgPool", "x", **SAME | {"ksize": "list { i: [2, 1, 1, 1] }"}), "the batch"),
        (node("y", "AvgPool", "x", **SAME | {"strides": "list { i: 1 }"}), "4 numbers"),
        (node("y", "Cast", "x", DstT="type: DT_HALF", Truncate="b: true"), "Truncate"),
        (node("y", "Cast", "x", DstT="type: DT_COMPLEX64"), "DstT"),
        (node("y", "RandomUniform", "pair", dtype="type: DT_FLOAT", seed="i: 7"), "seed"),
        (node("y", "Where", "x"), "Where"),
        (node("y", "Sum", "x", "pair"), "no axis 200"),
        (node("y", "Pad", "x", "pair"), "[4,2]"),
        (node("y", "Unpack", "x", num="i: 1000000000"), "1000000000 parts"),
        (node("y", "MatrixDiagPartV3", "x", "pair", "x"), "no diagonals from 0 to 200"),
        (ints("n", -2) + node("y", "MatrixDiagV3", "x", *"nnn"), "cannot be -2 by -2"),
        (
            ints("n", -1)
            + node("list", "TensorListReserve", *"nn", element_dtype="type: DT_FLOAT")
            + node("y", "TensorListSetItem", "list", "n", "x"),
            "a size of -1",
        ),
        (node("y", "StridedSlice", "x", *["pair"] * 3, shrink_axis_mask="i: 3"), "index 200"),
        (node("y", "ResizeBilinear", "x", "pair"), "must be positive"),
        (node("y", "CheckNumerics", "x", message='s: "the scores"'), "the scores"),
    ],
    ids=lambda value: "" if "node" in value else value,
)
def test_what_cannot_be_computed_is_refused(last, words):
    x = np.full((1, 100, 100, 1), np.inf)
    assert words in refuse(command(x, ints("pair", 0, 200), last))
