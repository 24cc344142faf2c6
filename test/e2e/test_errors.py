"""Each mistake has status 1 and a message with its cause. `refuse` checks that no file changed."""

import json
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tiny
from shell import command, refuse, snapshot, weft

TRAIN = "train model.keras --data data.npz --save-weights out.npz"
RUN = "run model.keras --input x.npy -o out.npz"

# Each command that reads a file, and the sound file that it takes.
READERS = [
    ("run {} --input x.npy -o out.npz", "model.keras"),
    ("train {} --data data.npz --save-weights out.npz", "model.json"),
    ("compile {} -o out.weft", "tanh.mlir"),
    ("run {} --input x.npy -o out.npz", "model.weft"),
    ("inspect {}", "model.weft"),
    ("bench {}", "model.keras"),
    ("run model.keras --input {} -o out.npz", "x.npy"),
    ("run model.json --weights {} --input x.npy -o out.npz", "weights.npz"),
    ("train model.keras --data {} --save-weights out.npz", "data.npz"),
    (TRAIN + " --validation {}", "data.npz"),
    ("eval model.keras --data {}", "data.npz"),
    ("predict model.keras --data {} -o out.npz", "data.npz"),
]
WRITERS = [
    "new mlp -o",
    "compile model.keras -o",
    "compile model.keras --emit graph -o",
    "run model.keras --input x.npy -o",
    "train model.keras --data data.npz --save-weights",
    "predict model.keras --data data.npz -o",
]


@pytest.fixture(autouse=True)
def _earlier_output(files):
    Path("out.npz").write_text("an earlier result")
    Path("out.weft").write_text("an earlier program")


@pytest.mark.parametrize(("line", "sound"), READERS)
def test_a_file_that_is_missing_cut_off_or_of_the_wrong_kind(line, sound):
    weft("compile model.keras --batch 10 -o model.weft")
    bad = Path("bad" + Path(sound).suffix)
    message = refuse(line.format(bad))
    assert bad.name in message
    assert "No such file" in message

    data = Path(sound).read_bytes()
    another_kind = Path("data.npz" if sound == "x.npy" else "x.npy").read_bytes()
    for contents in (
        data[: len(data) // 2],
        data[:-3],
        another_kind,
        b"<html>Not found</html>",
        b"",
    ):
        bad.write_bytes(contents)
        assert bad.name in refuse(line.format(bad))

    bad.unlink()
    bad.mkdir()
    assert bad.name in refuse(line.format(bad))


@pytest.mark.parametrize(
    ("arrays", "causes"),
    [
        ({"x": tiny.X[:, 1:], "y": tiny.Y}, ["6,6,2", "7,6,2"]),
        ({"x": tiny.X.transpose(0, 3, 1, 2), "y": tiny.Y}, ["2,7,6", "7,6,2"]),
        ({"x": tiny.X, "y": tiny.Y[:9]}, ["10", "9"]),
        ({"x": tiny.X, "y": np.eye(4)[tiny.Y]}, ["label", "one-hot"]),
        ({"x": tiny.X, "y": np.append(tiny.Y[:9], 4)}, ["label 4"]),
        ({"x": tiny.X, "y": np.append(tiny.Y[:9], -1)}, ["label -1"]),
        ({"x": tiny.X, "y": np.append(tiny.Y[:9], 2**32)}, ["label 4294967296"]),
        ({"x": tiny.X, "y": np.append(tiny.Y[:9], 1.5)}, ["label 1.5"]),
        ({"x": tiny.X}, ["labels"]),
        ({"images": tiny.X, "y": tiny.Y}, ["no array x", "images"]),
        ({"x": tiny.X[:0], "y": tiny.Y[:0]}, ["no examples"]),
    ],
)
@pytest.mark.parametrize("line", [TRAIN, "eval model.keras --data data.npz"])
def test_data_that_does_not_fit(line, arrays, causes):
    np.savez("data.npz", **arrays)
    message = refuse(f"{line} --batch 4")
    for cause in causes:
        assert cause in message


def test_an_input_that_does_not_fit():
    weft("compile model.keras --batch 10 -o model.weft")
    np.save("x.npy", tiny.X[:, 1:])
    for message in (
        refuse(RUN),
        refuse("run model.weft --input x.npy -o out.npz"),
        refuse("model.weft --input x.npy -o out.npz", program="weft-run"),
    ):
        assert "6,6,2" in message
        assert "7,6,2" in message


def test_weights_that_do_not_fit():
    np.savez("weights.npz", **tiny.WEIGHTS | {"scores/kernel": np.zeros((4, 12), "f4")})
    message = refuse(f"{RUN} --weights weights.npz")
    assert all(cause in message for cause in ("scores/kernel", "[4,12]", "[12,4]"))
    np.savez("weights.npz", **{n: w for n, w in tiny.WEIGHTS.items() if n != "conv/bias"})
    assert "conv/bias" in refuse(f"{RUN} --weights weights.npz")


@pytest.mark.parametrize("kind", ["Capsule", "Lambda"])
def test_an_unknown_layer(kind):
    model = tiny.config()
    model["config"]["layers"][2]["class_name"] = kind
    tiny.write_keras("model.keras", model)
    Path("model.json").write_text(json.dumps(model))
    assert kind in refuse(RUN)
    assert kind in refuse("train model.json --data data.npz")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run model.json --input x.npy -o out.npz", "--weights"),
        ("eval model.json --data data.npz", "--weights"),
        ("run model.keras -o out.npz", "image"),
        ("run model.keras --input picture=x.npy -o out.npz", "picture"),
        (f"{RUN} --fetch logits", "logits"),
        (f"{RUN} --device tpu", "tpu"),
        ("run model.weft --input x.npy -o out.npz --device tpu", "tpu"),
        ("run model.weft --input x.npy -o out.npz --device interpreter", "only Keras models"),
        (f"{RUN} --input x.npy", "no input is left"),
        ("train plain.keras --data data.npz", "--loss"),
        ("train plain.keras --data data.npz --loss mse", "--optimizer"),
        ("eval plain.keras --data data.npz", "--metric"),
        ("compile plain.keras --train -o out.weft", "loss"),
        ("bench plain.keras --mode train", "loss"),
        ("bench resnet", "mnist_cnn"),
        ("bench model.weft --mode train", "infer"),
        ("bench model.weft --batch 3", "--batch"),
        ("bench mlp --from data.npz -o out.npz", "f32[100,784]"),
        ("train model.weft --data data.npz", "compiled"),
        ("eval tanh.mlir --data data.npz", "graph"),
        ("compile model.weft -o out.weft", "compiled"),
        ("compile tanh.mlir --train -o out.weft", "--train"),
        ("compile model.keras --shape image=2x7x6x3 -o out.weft", "2x7x6x3"),
        ("compile model.keras --shape picture=2x7x6x2 -o out.weft", "picture"),
        ("compile model.keras --target cpu:abacus -o out.weft", "abacus"),
        ("inspect model.weft --batch 3", "--batch"),
        ("inspect model.weft --weights weights.npz", "--weights"),
        ("run model.weft --input x.npy -o out.npz --precision bf16", "--precision"),
        ("run model.weft --input x.npy -o out.npz --check-numerics", "--check-numerics"),
        ("run model.weft --input x.npy -o out.npz --no-winograd", "--no-winograd"),
        ("run step.safetensors --input x.npy -o out.npz", "--weights step.safetensors"),
        (f"{RUN} --signature predict", "saved model"),
        (f"{RUN} --weights .", "checkpoint"),
        ("predict model.weft --data data.npz", "compiled"),
        ("train model.keras --data fashion_mnist:spare", "spare"),
        ("train model.keras --data mnist:test --data-dir data.npz", "data.npz"),
    ],
)
def test_a_request_that_the_model_cannot_meet(line, cause):
    tiny.write_keras("plain.keras", tiny.config() | {"compile_config": None})
    weft("compile model.keras --batch 10 -o model.weft")
    assert cause in refuse(line)


@pytest.mark.parametrize("line", WRITERS)
@pytest.mark.parametrize(
    ("output", "cause"), [("nowhere/out", "No such file"), ("folder", "directory")]
)
def test_an_output_that_cannot_be_opened_is_found_before_any_work(line, output, cause):
    Path("folder").mkdir()
    message = refuse(line, output)
    assert output in message
    assert cause in message
    assert "epoch" not in message


@pytest.mark.parametrize("line", WRITERS)
def test_a_write_that_fails_half_way_keeps_the_old_file(line):
    weft(line, "warm.npz")
    before = snapshot()
    limit = resource.RLIMIT_FSIZE, Path("warm.npz").stat().st_size // 2
    assert "File too large" in weft(line, "out.npz", status=1, limit=limit).stderr
    assert snapshot() == before


@pytest.mark.parametrize("line", ["new mlp", "devices --json", "compile model.keras --emit llvm"])
def test_standard_output_that_cannot_be_written(line):
    with open("/dev/full", "w") as full:
        result = subprocess.run(command(line), stdout=full, stderr=subprocess.PIPE, check=False)
    assert result.returncode == 1
    assert b"cannot write" in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "compile model.keras -o ./model.keras",
        "run model.keras --input image=data.npz -o data.npz",
        "train model.keras --data data.npz --save-weights data.npz",
    ],
)
def test_an_output_never_replaces_an_input(line):
    assert "also an input" in refuse(line)
