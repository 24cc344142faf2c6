"""TensorFlow's files: graphs, saved models and checkpoints, sound and hostile."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow_files as tf
import tiny
from numpy.testing import assert_allclose, assert_array_equal
from shell import load, only_array, refuse, weft, weft_json
from tensorflow_files import VALUE, const, func, function, node, placeholder

RANDOM = np.random.default_rng(0)
X, W, B = (RANDOM.normal(size=shape).astype("f4") for shape in [(4, 3), (3, 2), (2,)])
LAYER = [
    placeholder("x", (-1, 3)),
    node("product", "MatMul", "x", "w", T=np.float32, device="/job:ps/task:3/cpu:0"),
    node("y", "AddV2", "product:0", "b", _class="loc:@w"),
]
FROZEN = [*LAYER, const("w", W), const("b", B)]
UNFROZEN = [
    *LAYER,
    node("w", "VariableV2", dtype=np.float32, shape=W.shape),
    node("b", "VariableV2", dtype=np.float32, shape=B.shape),
]


@pytest.fixture(autouse=True)
def _input(_sandbox):
    np.save("x.npy", X)


def run(line):
    weft(f"run {line} -o out.npz")
    return load("out.npz")


def assert_layer(line, w=W, b=B):
    (y,) = run(f"{line} --input x.npy").values()
    assert_allclose(y, X @ w + b, atol=1e-6)


def refusal(line):
    return refuse(f"run {line} --input x.npy -o out.npz")


@pytest.mark.parametrize("name", ["g.pb", "g.pbtxt"])
def test_a_graph_gives_the_node_that_nothing_consumes(name):
    saver = [const("file", [b"model"]), node("save/last", "Identity", "file"), node("init", "NoOp")]
    tf.write_graph(name, [*FROZEN, *saver, placeholder("labels", (-1,))])
    assert_layer(name)


def test_text_is_read_under_any_name_and_as_editors_save_it():
    text = "# A layer.\n" + str(tf.graph(FROZEN))
    Path("G.PB").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert_layer("G.PB")


def test_any_node_is_fed_or_fetched_and_the_rest_is_left_alone():
    tf.write_graph("g.pb", [*FROZEN, node("odd", "Frobnicate", "y")])
    np.save("p.npy", X[:, :2])
    np.save("b.npy", B + 1)
    results = run("g.pb --input product:0=p.npy --input b=b.npy --fetch y:0 --fetch w")
    assert_allclose(results["y:0"], X[:, :2] + (B + 1))
    assert_array_equal(results["w"], W)
    assert "Frobnicate" in refusal("g.pb")
    assert 'no node "z"; its placeholders are: x' in refusal("g.pb --fetch z")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"dtype": 1, "float_val": [1, 2]}, np.float32([1, 2, 2])),
        ({"dtype": 2}, np.float64([0, 0, 0])),
        ({"dtype": 6, "int_val": [-3]}, np.int8([-3, -3, -3])),
        ({"dtype": 19, "half_val": [0x3C00, 0xC000]}, np.float16([1, -2, -2])),
        ({"dtype": 23, "uint64_val": [2**63]}, np.uint64([2**63] * 3)),
        ({"dtype": 10, "tensor_content": b"\0\2\1"}, np.array([False, True, True])),
    ],
)
def test_the_last_value_of_a_constant_stands_for_the_rest(fields, expected):
    value = {"tensor": {**fields, "tensor_shape": tf.shape_of([3])}}
    tf.write_graph("g.pbtxt", [node("c", "Const", value=value)])
    assert run("g.pbtxt")["c"].tobytes() == expected.tobytes()


def test_a_placeholder_with_a_default_may_be_fed():
    default = [const("stored", B), node("b", "PlaceholderWithDefault", "stored", shape=(2,))]
    tf.write_graph("g.pb", [*LAYER, const("w", W), *default])
    assert_layer("g.pb")
    np.save("b.npy", -B)
    assert_layer("g.pb --input b=b.npy", b=-B)


def test_a_signatures_input_with_a_default_stays_an_input():
    optional = node("b", "PlaceholderWithDefault", "stored", dtype=np.float32, shape=(2,))
    default = [const("stored", B), optional]
    signature = tf.signature({"a": "x:0", "b": "b:0"}, {"y": "y:0"})
    signature.defaults["b"].dtype = 1
    meta = tf.meta_graph([*LAYER, const("w", W), *default], signature_def={"only": signature})
    tf.write_saved_model("m", meta)
    np.save("b.npy", -B)
    weft("compile m --shape a=4x3 -o m.weft")
    assert_allclose(run("m.weft --input x.npy --input b.npy")["y"], X @ W - B, atol=1e-6)
    assert_allclose(run("m --input a=x.npy")["y"], X @ W + B, atol=1e-6)


def test_functions_name_outputs_by_argument_and_can_be_looked_into():
    best = function(
        "best",
        "scores",
        [
            const("k", np.int32(2)),
            node("top", "TopKV2", "scores", "k:output:0"),
            node("name", "AsString", "scores"),
        ],
        ["top:indices:0", "name:output:0", "top:values:0"],
    )
    call = node("call", "PartitionedCall", "x", f=func("best"))
    tf.write_graph("g.pb", [placeholder("x", (-1, 3)), call], [best])
    results = run("g.pb --input x.npy --fetch call --fetch call:2 --fetch call/top:1")
    assert_array_equal(results["call"], np.argsort(-X)[:, :2])
    assert_array_equal(results["call:2"], -np.sort(-X)[:, :2])
    assert_array_equal(results["call/top:1"], results["call"])
    assert "AsString" in refusal("g.pb --fetch call:1")


def test_an_assertion_fails_the_run_with_its_message():
    check = [
        const("zero", np.float32(0)),
        node("positive", "Greater", "x", "zero"),
        const("why", [b"x must be positive"]),
        node("check", "Assert", "positive", "why", "x", summarize=3),
        node("y", "Identity", "x", "^check"),
    ]
    tf.write_graph("g.pb", [placeholder("x", (-1, 3)), *check])
    assert "x must be positive" in refusal("g.pb")
    np.save("x.npy", abs(X))
    assert_array_equal(run("g.pb --input x.npy")["y"], abs(X))


def test_old_variables_are_read_before_and_after_their_assignments():
    nodes = [
        node("v", "VariableV2", dtype=np.float32, shape=(2,)),
        const("step", np.float32([1, 2])),
        node("before", "Identity", "v"),
        node("once", "AssignAdd", "v", "step", "^before"),
        node("twice", "AssignAdd", "once", "step"),
        node("after", "Identity", "v", "^twice"),
    ]
    tf.write_graph("g.pb", nodes)
    tf.write_bundle("c", {"v": B})
    results = run("g.pb --weights c --fetch after --fetch before")
    assert_array_equal(results["before"], B)
    assert_allclose(results["after"], B + np.float32([2, 4]))


@pytest.mark.parametrize(
    ("op", "indices", "updates", "expected"),
    [
        ("ResourceScatterSub", [2, 2], [1, 2], [5, 6, 4]),
        ("ResourceScatterUpdate", [0, 1], 9, [9, 9, 7]),
        ("ResourceScatterNdMax", [[0], [1]], [1, 8], [5, 8, 7]),
    ],
)
def test_a_variable_that_is_first_assigned_needs_no_checkpoint(op, indices, updates, expected):
    nodes = [
        node("v", "VarHandleOp", dtype=np.float32, shape=(3,)),
        const("first", np.float32([5, 6, 7])),
        const("indices", np.int32(indices)),
        const("updates", np.float32(updates)),
        node("set", "AssignVariableOp", "v", "first"),
        node("change", op, "v", "indices", "updates", "^set"),
        node("y", "ReadVariableOp", "v", "^change"),
    ]
    tf.write_graph("g.pb", nodes)
    assert_array_equal(run("g.pb")["y"], expected)


def tf2_model(folder="m", text=False, lists=None):
    """Its saver restores the variables from keys that are unlike their names."""
    keys = [f"layer/{name}{VALUE}".encode() for name in ["bias", "kernel"]]
    restore = function(
        "restore",
        "prefix kernel bias",
        [
            const("keys", keys),
            const("slices", [b"", b""]),
            node("read", "RestoreV2", "prefix", "keys:output:0", "slices:output:0"),
            node("copy", "Identity", "read:tensors:1"),
            node("set_kernel", "AssignVariableOp", "kernel", "copy:output:0"),
            node("set_bias", "AssignVariableOp", "bias", "read:tensors:0"),
        ],
        ["prefix"],
        ["set_kernel", "set_bias"],
    )
    serve = function(
        "serve",
        "x kernel bias",
        [
            node("w", "ReadVariableOp", "kernel", dtype=np.float32),
            node("b", "ReadVariableOp", "bias", dtype=np.float32),
            node("product", "MatMul", "x", "w:value:0"),
            node("y", "BiasAdd", "product:product:0", "b:value:0"),
        ],
        ["y:output:0"],
        ["w", "b"],
    )
    variables = ["dense/kernel", "dense/bias"]
    nodes = [
        placeholder("serving_x", (-1, 3)),
        placeholder("prefix", (), bytes),
        node("dense/kernel", "VarHandleOp", dtype=np.float32, shape=W.shape),
        node("dense/bias", "VarHandleOp", dtype=np.float32, shape=B.shape),
        node("call", "StatefulPartitionedCall", "serving_x", *variables, f=func("serve")),
        node("restore_all", "StatefulPartitionedCall", "prefix", *variables, f=func("restore")),
    ]
    marked = {"variable": {"trainable": True}}
    meta = tf.meta_graph(
        nodes,
        [restore, serve],
        saver_def={"restore_op_name": "restore_all", "max_to_keep": 5},
        signature_def={
            "serving_default": tf.signature({"features": "serving_x:0"}, {"scores": "call:0"}),
            "echo": tf.signature({"features": "serving_x:0"}, {"same": "serving_x:0"}),
        },
        object_graph_def={"nodes": [{}, {}, marked, marked if lists else {"variable": {}}]},
    )
    tf.write_saved_model(folder, meta, text=text)
    arrays = {"layer/kernel": W, "layer/bias": B}
    tf.write_bundle(f"{folder}/variables/variables", arrays, shards=2, full_names={}, lists=lists)


@pytest.mark.parametrize("text", [False, True])
def test_a_saved_model_restores_its_variables_as_its_saver_would(text):
    tf2_model(text=text)
    assert_allclose(run("m --input features=x.npy")["scores"], X @ W + B, atol=1e-6)
    assert_layer("m/saved_model.pbtxt" if text else "m/saved_model.pb")


def test_signatures_are_listed_and_chosen():
    tf2_model()
    assert weft_json("inspect m")[0]["signatures"] == ["echo", "serving_default"]
    assert_array_equal(run("m --signature echo --input x.npy")["same"], X)
    assert "echo, serving_default" in refusal("m --signature other")


@pytest.mark.parametrize(
    "part",
    ["saved_model.pb", "variables/variables.index", "variables/variables.data-00001-of-00002"],
)
def test_no_output_replaces_a_part_of_a_saved_model(part):
    tf2_model()
    assert "a part of the model" in refuse(f"run m --input x.npy -o m/{part}")


# Keras leaves a frozen layer's variables marked, but out of its list.
@pytest.mark.parametrize(
    "lists",
    [None, {"variables": ["layer/kernel", "layer/bias"], "trainable_variables": ["layer/kernel"]}],
)
def test_only_the_variables_that_the_model_marks_are_trained(lists):
    tf2_model(lists=lists)
    np.savez("data.npz", x=X, y=np.zeros((4, 2), "f4"))
    weft(
        "train m --data data.npz --batch 4 --epochs 1 --loss mse --save-weights w.npz",
        "--optimizer",
        "sgd(learning_rate=0.1)",
    )
    ((name, kernel),) = load("w.npz").items()
    assert name.endswith("dense/kernel")
    assert_allclose(kernel, W - 0.1 * X.T @ (X @ W + B) / 4, atol=1e-6)


def test_tags_choose_a_graph():
    doubled = [*LAYER, const("w", 2 * W), const("b", B)]
    tf.write_saved_model("m", tf.meta_graph(doubled, tags=["eval", "gpu"]), tf.meta_graph(FROZEN))
    assert_layer("m")
    assert_layer("m --tags gpu,eval", w=2 * W)
    assert "eval,gpu or serve" in refusal("m --tags train")


def test_a_signature_of_examples_says_what_to_feed():
    parse = [placeholder("examples", (-1,), bytes), node("x", "ParseExample", "examples")]
    signatures = {"serving_default": tf.signature({"inputs": "examples:0"}, {"y": "y:0"})}
    tf.write_saved_model("m", tf.meta_graph([*parse, *FROZEN[1:]], signature_def=signatures))
    message = refusal("m")
    assert "tf.Example" in message
    assert "--input NAME=FILE.npy: x" in message
    assert_allclose(run("m --input x=x.npy")["y"], X @ W + B, atol=1e-6)


def test_a_variable_that_the_main_op_sets_is_refused():
    nodes = [*UNFROZEN, const("other", -B), node("start", "Assign", "b", "other")]
    main = {"saved_model_main_op": {"node_list": {"value": ["start"]}}}
    tf.write_saved_model("m", tf.meta_graph(nodes, collection_def=main))
    tf.write_bundle("m/variables/variables", {"w": W, "b": B})
    assert '"b" is set by the model\'s initialization op' in refusal("m")


@pytest.mark.parametrize("path", ["run/c-7", "run/c-7.index", "run", "run/c-7.data-00001-of-00002"])
def test_a_checkpoint_gives_a_graph_its_variables(path):
    tf.write_graph("g.pb", UNFROZEN)
    tf.write_bundle("run/c-7", {"w": W, "b": B, "w/Adam": -W}, shards=2, snappy=True)
    Path("run/checkpoint").write_text(
        'model_checkpoint_path: "/elsewhere/c-7"\nall_model_checkpoint_paths: "/elsewhere/c-7"\n'
    )
    assert_layer(f"g.pb --weights {path}")


def test_a_meta_graph_takes_the_checkpoint_beside_it():
    Path("c.meta").write_bytes(tf.meta_graph(UNFROZEN).SerializeToString())
    assert "give a checkpoint with --weights" in refusal("c.meta")
    tf.write_bundle("c", {"w": W, "b": B})
    assert_layer("c.meta")
    assert "holds no graph; give the model" in refusal("c.index")


@pytest.mark.parametrize(
    ("arrays", "full_names"),
    [
        ({"net/layer/kernel": -W, "net/layer/bias": B, "step": np.int64(3)}, {}),
        ({"p": -W, "q": B}, {"p": "dense/kernel", "q": "dense/bias"}),
        ({"dense/kernel": -W, "dense/bias": B}, None),
    ],
)
def test_a_saved_model_takes_other_checkpoints(arrays, full_names):
    tf2_model()
    tf.write_bundle("c", arrays, full_names=full_names)
    assert_layer("m --weights c", w=-W)


def test_a_checkpoint_that_does_not_fit_is_refused():
    tf.write_graph("g.pb", UNFROZEN)
    tf.write_bundle("c", {"w": W, "bias": B})
    assert '"b" has no value in c, which holds: bias, w' in refusal("g.pb --weights c")
    tf.write_bundle("c", {"w": W.T, "b": B})
    assert '"w" is f32[3,2], but c has f32[2,3]' in refusal("g.pb --weights c")
    tf.write_graph("g.pb", FROZEN)
    assert "need no variable" in refusal("g.pb --weights c")


def test_a_partition_is_cut_from_slices_of_other_sizes():
    whole = RANDOM.normal(size=(100, 2)).astype("f4")
    saver = [
        const("keys", [b"table"]),
        const("slices", [b"100 2 60,30:-"]),
        node("read", "RestoreV2", "keys", "keys", "slices"),
        node("part", "VariableV2", dtype=np.float32, shape=(30, 2)),
        node("set", "Assign", "part", "read"),
    ]
    tf.write_graph("g.pb", saver)
    tf.write_bundle("c", {"table": [(0, whole[:70]), (70, whole[70:])]})
    weft("run g.pb --weights c --fetch part -o out.npz")
    assert_array_equal(only_array("out.npz"), whole[60:90])
    tf.write_bundle("c", {"table": [(0, whole[:70]), (60, whole[70:])]})
    assert "slices overlap" in refuse("run g.pb --weights c --fetch part -o out.npz")


@pytest.mark.parametrize(
    "layers",
    [
        ["layer_with_weights-0", "layer_with_weights-1"],
        ["model/_operations/1", "model/_operations/4"],
        None,
    ],
)
def test_a_keras_model_takes_a_checkpoint(files, layers):
    arrays = tiny.OTHER_WEIGHTS
    if layers:
        paths = [f"{layer}/{name}" for layer in layers for name in ["kernel", "bias"]]
        arrays = dict(zip(paths, arrays.values(), strict=True))
    tf.write_bundle("c", arrays, full_names={} if layers else None)
    (y,) = run("model.json --weights c --input x.npy").values()
    assert_allclose(y, tiny.predict(tiny.OTHER_WEIGHTS, np.load("x.npy")), atol=1e-6)
    tf.write_bundle("c", dict(list(arrays.items())[:2]), full_names={} if layers else None)
    assert ("1 layer(s)" if layers else "scores/kernel") in refusal("model.json --weights c")


def calling(name, callee, times):
    calls = [node(f"c{i}", "PartitionedCall", "x", f=func(callee)) for i in range(times)]
    total = node("sum", "AddN", *(f"c{i}:output:0" for i in range(times)))
    return function(name, "x", [*calls, total], ["sum:sum:0"])


def huge(*sizes):
    tensor = {"dtype": 1, "tensor_shape": tf.shape_of(sizes), "float_val": [1]}
    return [node("y", "Const", value={"tensor": tensor})]


CALL = [node("y", "PartitionedCall", "x", f=func("f0"))]
BRANCH = node("y", "If", "x", "x", then_branch=func("f0"), else_branch=func("f0"))


@pytest.mark.parametrize(
    ("nodes", "functions", "message"),
    [
        ([node("y", "Neg", "z"), node("z", "Neg", "y")], [], "part of a cycle"),
        ([node("y", "Neg", "x", "^y")], [], "part of a cycle"),
        ([node("y", "Neg", "gone")], [], 'the node "gone"'),
        ([node("y", "Neg", "x"), node("y", "Abs", "x")], [], 'two nodes called "y"'),
        ([node("y", "Neg", "z:4000000000"), node("z", "Neg", "x")], [], "absurdly more memory"),
        ([node("y", "Neg", "x", frob=1)], [], '"frob"'),
        ([node("y", "AddV2", "x", "s"), const("s", [b"text"])], [], "the type string"),
        ([node("y", "Merge", "x", "x")], [], "does not nest"),
        (huge(1 << 20, 1 << 20), [], "absurdly more memory"),
        (huge(1 << 62, 1 << 62), [], 'node "y"'),
        (huge(-5), [], "the size -5"),
        (CALL, [], 'the function "f0", which it does not hold'),
        (CALL, [calling("f0", "f0", 1)], "calls itself"),
        ([BRANCH], [function("f0", "x", [BRANCH], ["y:output:0"])], "calls itself"),
        (
            CALL,
            [*(calling(f"f{i}", f"f{i + 1}", 2) for i in range(40)), function("f40", "x", [], "x")],
            "absurdly more memory",
        ),
    ],
)
def test_a_hostile_graph_is_refused(nodes, functions, message):
    tf.write_graph("g.pb", [placeholder("x", (-1, 3)), *nodes], functions)
    assert message in refusal("g.pb --fetch y")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "it is empty"),
        (tf.graph(FROZEN).SerializeToString()[:50], "cut off"),
        (str(tf.graph(FROZEN)).encode()[:50], "line "),
        (b'node {\n name: "y"\n inptu: "x"\n}', 'line 3: Message type "NodeDef" has no field'),
        (b"debug_info {" + b"a {" * 200_000, "too deep"),
        (b"versions { producer: 1 }", "no nodes"),
        (b"\x7b" * 200_000 + b"\0", "g.pb"),
    ],
    ids=range(7),
)
def test_a_damaged_graph_is_refused(contents, message):
    Path("g.pb").write_bytes(contents)
    assert message in refusal("g.pb")


def flip(path, at):
    contents = bytearray(path.read_bytes())
    contents[at] ^= 1
    path.write_bytes(contents)


def link_out(path):
    shutil.move(path, "outside")
    path.symlink_to(Path("outside").resolve())


def absurd_block(path):
    footer = (b"\0\0\0" + tf.varint(1 << 62)).ljust(40, b"\0")
    path.write_bytes(path.read_bytes()[:-48] + footer + path.read_bytes()[-8:])


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        ("index", lambda path: flip(path, 12), "checksum mismatch"),
        ("index", lambda path: path.write_bytes(path.read_bytes()[:-9]), "cut off or damaged"),
        pytest.param("index", absurd_block, "cut off or damaged", marks=pytest.mark.unsanitized),
        ("index", link_out, "leads out of its folder"),
        ("data-00001-of-00002", lambda path: flip(path, 0), "checksum is wrong"),
        ("data-00001-of-00002", lambda path: path.write_bytes(b"1"), "is cut off"),
        ("data-00001-of-00002", Path.unlink, "there is no file"),
        ("data-00001-of-00002", link_out, "leads out of its folder"),
    ],
)
def test_a_damaged_bundle_is_refused(suffix, damage, message):
    tf2_model()
    damage(Path(f"m/variables/variables.{suffix}"))
    assert message in refusal("m")


def test_an_entry_that_claims_more_than_its_shard_is_refused():
    tf.write_graph("g.pb", UNFROZEN)
    claim = tf.entry(1, [1 << 40]) + tf.number(5, 1 << 42)
    tf.write_bundle("c", {"w": W, "b": B}, edit={b"w": claim})
    assert "is cut off" in refusal("g.pb --weights c")


def test_a_long_chain_needs_no_deep_stack():
    names = ["x", *(f"n{i}" for i in range(50_000))]
    chain = [node(name, "Identity", names[i]) for i, name in enumerate(names[1:])]
    tf.write_graph("g.pb", [placeholder("x", (-1, 3)), *reversed(chain)])
    assert_array_equal(run("g.pb --input x.npy")[names[-1]], X)
