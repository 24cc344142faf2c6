"""The commands on imported graphs. The readers' own tests cover their ops."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow_files as tf
from formats import varint
from numpy.testing import assert_allclose
from shell import load, only_array, refuse, same_bits, weft, weft_json

RANDOM = np.random.default_rng(0)
W, B = (RANDOM.normal(size=shape).astype("f4") for shape in [(3, 12), 3])
X = RANDOM.normal(size=(10, 3, 2, 2)).astype("f4")
Y = RANDOM.integers(3, size=10)
LOSS = "--loss sparse_categorical_crossentropy"
TRAIN = f"--data data.npz --batch 4 --no-shuffle {LOSS} --optimizer sgd --learning-rate 0.5"


def message(*fields):
    """Protobuf's encoding of (number, value) pairs."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [varint(number << 3), varint(value)]
        else:
            data = value.encode() if isinstance(value, str) else value
            parts += [varint(number << 3 | 2), varint(len(data)), data]
    return b"".join(parts)


def value(name, *sizes, code=1):
    dims = [(1, message((2 if isinstance(size, str) else 1, size))) for size in sizes]
    return message((1, name), (2, message((1, message((1, code), (2, message(*dims)))))))


def stored(name, array, outside=None):
    code = 1 if array.dtype == "f4" else 7
    data = [(9, array.tobytes())]
    if outside:
        Path(outside).write_bytes(array.tobytes())
        data = [(13, message((1, "location"), (2, outside))), (14, 1)]
    return message(*[(1, n) for n in array.shape], (2, code), (8, name), *data)


def onnx_node(op, output, *inputs):
    return message(*[(1, name) for name in inputs], (2, output), (4, op))


def write_small(path, nodes, weights, output=None, opset=17):
    """From x to y, which are rows of 3."""
    graph = message(
        *[(1, each) for each in nodes],
        *[(5, stored(name, array)) for name, array in weights.items()],
        (11, value("x", "N", 3)),
        (12, output or value("y", "N", 3)),
    )
    Path(path).write_bytes(message((1, 8), (7, graph), (8, message((2, opset)))))


def write_onnx(path, batch="N", ops=("Transpose", "Softmax"), outside=None, metadata=None):
    """softmax(flatten(x) W' + b), with images whose channels are first."""
    graph = message(
        (1, onnx_node("Reshape", "flat", "x", "shape")),
        (1, onnx_node(ops[0], "kernel", "fc.weight")),
        (1, onnx_node("MatMul", "product", "flat", "kernel")),
        (1, onnx_node("Add", "logits", "product", "fc.bias")),
        (1, onnx_node(ops[1], "p", "logits")),
        (5, stored("shape", np.array([-1 if batch == "N" else batch, 12]))),
        (5, stored("fc.weight", W, outside)),
        (5, stored("fc.bias", B)),
        (11, value("x", batch, 3, 2, 2)),
        (12, value("p", batch, 3)),
    )
    entries = [(14, message((1, key), (2, text))) for key, text in (metadata or {}).items()]
    Path(path).write_bytes(message((1, 8), (7, graph), (8, message((2, 17))), *entries))


def write_graph_def(path):
    """The same function, on the devices of a cluster."""
    nodes = [
        tf.placeholder("x", (-1, 3, 2, 2)),
        tf.const("shape", np.int32([-1, 12])),
        tf.const("fc.weight", W),
        # What is fed in its place takes this type.
        tf.node("fc.bias", "Const", dtype=np.float32, value={"tensor": tf.tensor_of(B)}),
        tf.node("flat", "Reshape", "x", "shape"),
        tf.node("product", "MatMul", "flat", "fc.weight", transpose_b=True),
        tf.node("logits", "BiasAdd", "product", "fc.bias"),
        tf.node("p", "Softmax", "logits"),
    ]
    tf.write_graph(path, [node | {"device": "/job:ps/task:0"} for node in nodes])


def logits(x, w=W, b=B):
    return x.reshape(len(x), -1).astype("f8") @ w.T + b


def predictions(x, w=W, b=B):
    powers = np.exp(logits(x, w, b))
    return powers / powers.sum(axis=1, keepdims=True)


def trained(epochs=1):
    w, b = W, B
    for start in [0, 4, 8] * epochs:
        x, y = X[start : start + 4], Y[start : start + 4]
        step = 0.5 * (predictions(x, w, b) - np.eye(3)[y]) / len(x)
        w, b = w - step.T @ x.reshape(len(x), -1), b - step.sum(axis=0)
    return w, b


def assert_trained(path, epochs=1):
    weights = load(path)
    assert sorted(weights) == ["fc.bias", "fc.weight"]
    assert_allclose(weights["fc.weight"], trained(epochs)[0], atol=1e-5)
    assert_allclose(weights["fc.bias"], trained(epochs)[1], atol=1e-5)


@pytest.fixture(autouse=True)
def _graphs(_sandbox):
    write_onnx("free.onnx")
    write_onnx("fixed.onnx", batch=1)
    write_graph_def("graph.pbtxt")
    np.save("x.npy", X)
    np.savez("data.npz", x=X, y=Y)


@pytest.mark.parametrize("model", ["free.onnx", "graph.pbtxt"])
def test_run_feeds_and_fetches_any_value(model):
    weft(f"run {model} --input x.npy -o out.npz")
    assert_allclose(only_array("out.npz"), predictions(X), atol=1e-6)

    np.save("b.npy", np.ones(3))
    weft(f"run {model} --input fc.bias=b.npy --input x.npy --fetch logits --fetch flat -o out.npz")
    assert list(load("out.npz")) == ["logits", "flat"]
    assert_allclose(load("out.npz")["logits"], logits(X, b=1), atol=1e-5)
    assert "nowhere" in refuse(f"run {model} --input x.npy --fetch nowhere -o out.npz")
    assert "'x'" in refuse(f"run {model} -o out.npz")


def test_onnx_is_recognised_under_any_name():
    Path("free.onnx").rename("model.pb")
    weft("run model.pb --input x.npy -o out.npz")
    assert_allclose(only_array("out.npz"), predictions(X), atol=1e-6)


@pytest.mark.parametrize("model", ["free.onnx", "fixed.onnx", "graph.pbtxt"])
def test_fine_tuning_follows_the_gradient(model):
    weft(f"train {model} {TRAIN} --save-weights w.npz --save tuned.weftmodel")
    assert_trained("w.npz")
    for source in ["tuned.weftmodel", f"{model} --weights w.npz"]:
        weft(f"predict {source} --data data.npz -o out.npz")
        assert_allclose(only_array("out.npz"), predictions(X, *trained()), atol=1e-5)
    (scores,) = weft_json(f"eval {model} --data data.npz {LOSS}")
    assert scores["loss"] == pytest.approx(-np.log(predictions(X)[range(10), Y]).mean(), rel=1e-5)


@pytest.mark.parametrize("model", ["free.onnx", "fixed.onnx"])
def test_workers_train_as_one_process_does(model):
    weft(f"launch -n 2 -- train {model} {TRAIN} --save-weights w.npz")
    assert_trained("w.npz")


def test_fine_tuning_resumes_from_a_checkpoint():
    weft(f"train free.onnx {TRAIN} --checkpoint-dir saved")
    weft(f"train free.onnx {TRAIN} --checkpoint-dir saved --epochs 2 --save-weights w.npz")
    assert_trained("w.npz", epochs=2)
    weft("run free.onnx --weights saved --input x.npy -o a.npz")
    weft("run free.onnx --weights w.npz --input x.npy -o b.npz")
    assert same_bits("a.npz", "b.npz")


def test_weights_must_be_those_of_the_variables():
    line = "run free.onnx --weights w.npz --input x.npy -o out.npz"
    np.savez("w.npz", **{"fc.weight": W})
    assert "fc.bias" in refuse(line)
    np.savez("w.npz", **{"fc.weight": W, "fc.bias": B, "shape": [-1, 12]})
    assert '"shape", which is a constant' in refuse(line)


def test_a_cross_entropy_of_logits_gets_a_note():
    assert "from_logits" not in weft(f"train free.onnx {TRAIN}").stderr
    assert "from_logits" in weft(f"train free.onnx --fetch logits {TRAIN}").stderr


def test_weights_that_were_merged_for_being_equal_train_apart():
    x, ones = X[:, :, 0, 0], np.ones(3, "f4")
    np.savez("rows.npz", x=x, y=np.zeros_like(x))
    line = "train m.onnx --data rows.npz --batch 10 --loss mse --optimizer sgd --learning-rate 1"
    layers = [onnx_node("Mul", "scaled", "x", "a"), onnx_node("Add", "y", "scaled", "b")]
    write_small("m.onnx", [onnx_node("Identity", "b", "a"), *layers], {"a": ones})
    notes = weft(f"{line} --save-weights w.npz").stderr
    assert "training 2 weights" in notes
    assert "tied" not in notes
    slope = 2 * (x + 1) / x.size
    assert_allclose(load("w.npz")["a"], 1 - (slope * x).sum(axis=0), atol=1e-5)
    assert_allclose(load("w.npz")["b"], 1 - slope.sum(axis=0), atol=1e-5)

    write_small("m.onnx", [layers[0], onnx_node("Add", "y", "scaled", "a")], {"a": ones})
    assert "for being equal: a\n" in weft(line).stderr


@pytest.mark.parametrize("model", ["free.onnx", "graph.pbtxt"])
def test_compile_saves_a_graphs_weights(model):
    weft(f"compile {model} -o w.safetensors")
    weft(f"compile {model} --weights w.safetensors -o w.npz")
    weft(f"compile {model} -o direct.npz")
    assert same_bits("w.npz", "direct.npz")
    assert {name: array.tolist() for name, array in load("w.npz").items()} == {
        "fc.weight": W.tolist(),
        "fc.bias": B.tolist(),
    }


def test_no_empty_file_of_weights_is_written():
    write_small("m.onnx", [onnx_node("Relu", "y", "x")], {})
    assert "would be empty" in refuse("compile m.onnx -o data.npz")


def test_the_scaling_in_an_exported_file_is_kept():
    weft(f"train free.onnx {TRAIN} --scale 0.5 --offset 1 --save a.onnx --save-weights w.npz")
    w, b = load("w.npz")["fc.weight"], load("w.npz")["fc.bias"]
    weft("compile a.onnx -o b.onnx")
    weft("compile a.onnx -o b.weftmodel")
    weft(f"train a.onnx {TRAIN.replace('0.5', '1e-12')} --save c.onnx")
    for model in ["a.onnx", "b.onnx", "b.weftmodel", "c.onnx"]:
        weft(f"predict {model} --data data.npz -o out.npz")
        assert_allclose(only_array("out.npz"), predictions(X / 2 + 1, w, b), atol=1e-5)


def test_names_in_the_metadata_are_kept_and_a_bad_number_is_refused():
    names = {"weft.class.1": "bee", "weft.class.0": "ant", "weft.class.2": "cow"}
    write_onnx("m.onnx", metadata=names)
    weft("compile m.onnx -o again.onnx")
    for key, name in names.items():
        assert message((1, key), (2, name)) in Path("again.onnx").read_bytes()
    write_onnx("m.onnx", metadata={"weft.scale": "half"})
    assert "weft.scale" in refuse("predict m.onnx --data data.npz")


@pytest.mark.parametrize(
    "line",
    [
        "run m.onnx --input x.npy -o",
        "run m.onnx --input x.npy -o out.npz --profile",
        "predict m.onnx --data data.npz -o",
        "compile m.onnx -o",
        "compile m.onnx --emit graph -o",
        f"train m.onnx {TRAIN} --csv-log",
    ],
)
def test_no_output_replaces_external_data(line):
    write_onnx("m.onnx", outside="weights.npz")
    assert "a part of the model" in refuse(f"{line} weights.npz")


def test_endless_work_on_constants_is_left_to_the_run():
    nodes = [
        onnx_node("Range", "all", "start", "stop", "step"),
        onnx_node("ReduceSum", "sum", "all"),
        onnx_node("Add", "y", "x", "sum"),
    ]
    ends = {"start": 0, "stop": 1e13, "step": 1}
    write_small("m.onnx", nodes, {name: np.array(end, "f4") for name, end in ends.items()})
    assert weft_json("inspect m.onnx")[0]["nodes"] == 3


def test_an_output_of_a_narrow_type_is_refused_by_its_name():
    int4 = 22
    cast = onnx_node("Cast", "y", "x") + message((5, message((1, "to"), (3, int4), (20, 2))))
    write_small("m.onnx", [cast], {}, value("y", "N", 3, code=int4), opset=21)
    assert "INT4" in weft_json("inspect m.onnx")[0]["refusal"]


def test_compile_gives_a_fixed_graph_another_batch():
    weft("compile fixed.onnx --batch 10 -o ten.onnx")
    weft("run ten.onnx --input x.npy -o out.npz")
    assert_allclose(only_array("out.npz"), predictions(X), atol=1e-6)


def test_compile_and_bench():
    weft("compile free.onnx --shape x=10x3x2x2 -o model.weft")
    weft("model.weft --input x.npy -o out.npz", program="weft-run")
    assert_allclose(only_array("out.npz"), predictions(X), atol=1e-6)
    (report,) = weft_json("bench free.onnx --shape x=2x3x2x2 --seconds 0")
    assert report["mode"] == "infer"


def test_inspect_describes_a_graph():
    (report,) = weft_json("inspect free.onnx --batch 2")
    assert report["graph_inputs"] == [{"name": "x", "dtype": "f32", "shape": [None, 3, 2, 2]}]
    assert (report["missing_ops"], report["refusal"]) == ({}, None)
    assert report["flops"] == 2 * 2 * 12 * 3


def test_every_missing_op_is_named_at_once():
    write_onnx("odd.onnx", ops=("Twist", "Shout"))
    (report,) = weft_json("inspect odd.onnx")
    assert report["missing_ops"] == {"Shout": 1, "Twist": 1}
    assert "Twist (1 node)" in weft("inspect odd.onnx").stdout
    assert "Shout, Twist" in refuse("run odd.onnx --input x.npy -o out.npz")
    weft("run odd.onnx --input x.npy --fetch flat -o out.npz")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run free.onnx --signature f --input x.npy -o out.npz", "is ONNX"),
        ("run free.onnx --precision bf16 --input x.npy -o out.npz", "--precision"),
        ("run fixed.onnx --input x.npy -o out.npz", "is f32[1,3,2,2], but is given"),
        ("train free.onnx --data data.npz", "names no loss"),
        ("compile free.onnx --train -o model.weft", "only a graph"),
    ],
)
def test_what_does_not_apply_is_refused(line, cause):
    assert cause in refuse(line)


def test_a_cluster_honours_device_names(machine):
    machine.servers()
    line = "run graph.pbtxt --cluster cluster.json --input images.npy -o out.npz"
    np.save("images.npy", X)
    assert "/job:ps" in refuse(line)
    graph = Path("graph.pbtxt")
    graph.write_text(graph.read_text().replace("/job:ps/task:0", "/job:worker/task:1"))
    weft(line)
    assert_allclose(only_array("out.npz"), predictions(X), atol=1e-6)


def test_the_table_of_ops_is_current():
    page = Path(__file__).parents[2] / "docs" / "ops.md"
    assert page.read_text() == weft("ops").stdout, "run `weft ops > docs/ops.md`"
    (ops,) = weft_json("ops")
    assert "Conv" in ops["ONNX"]
    assert "Conv2D" in ops["TensorFlow"]
