"""What newcomers get wrong in a shell. Each message says where, what and what to do next."""

from pathlib import Path

import numpy as np
import pytest
import tiny
from shell import refuse, weft

TRAIN = "train model.json --data data.npz"


def assert_explained(message, where, what, then):
    """The place comes first, and the remedy after the fault."""
    text = message.split(": error: ", 1)[1]
    assert text.startswith(where)
    assert what in text
    assert then in text.split(what, 1)[1]


@pytest.mark.parametrize(
    ("line", "where", "what", "then"),
    [
        ("trian model.json", "`weft`", 'no command "trian"', "did you mean train?"),
        ("fit model.json", "`weft`", 'no command "fit"', "new, train, eval"),
        ("help", "`weft`", 'no command "help"', "did you mean --help?"),
        ("--json devices", "`weft`", "no flag --json", "go after the command"),
        (f"{TRAIN} --epoch 3", "`weft train`", "no flag --epoch", "did you mean --epochs?"),
        (f"{TRAIN} --batch_size=8", "`weft train`", "no flag --batch_size", "mean --batch?"),
        (f"{TRAIN} --lr 0.1", "`weft train`", "no flag --lr", "did you mean --learning-rate?"),
        (f"{TRAIN} --verbose", "`weft train`", "no flag --verbose", "`weft train --help`"),
        ("new cnn --output m.json", "`weft new`", "no flag --output", "did you mean -o?"),
        ("train model.json data.npz", "`weft train`", 'no place for "data.npz"', "--data SOURCE"),
        ("eval model.keras --data a.csv b.csv", "`weft eval`", '"b.csv"', "in quotes"),
        ("train model.json", "`weft train`", "needs --data", "weft train MODEL --data SOURCE"),
        ("new", "`weft new`", "needs", "mlp|cnn|mobilenet_v2|text"),
        (f"{TRAIN} --epochs", "--epochs", "has no value", "write --epochs E"),
        (f"{TRAIN} --log-dir --json", "--log-dir", "has no value", "write one before --json"),
        (f"{TRAIN} --epochs 1 --epochs 2", "--epochs", "given 2 times", "give it once"),
        (f"{TRAIN} --epochs 1 --steps 2", "--epochs", "excludes --steps", "only one"),
        (f"{TRAIN} --keep 2", "--keep", "requires --checkpoint-dir", "give both"),
        (f"{TRAIN} --validation 0.1", "--validation", "is a share", "'data.npz[90%:]'"),
        (f"{TRAIN} --optimizer adam(lr=0.1)", "--optimizer", '"lr"', "learning_rate="),
        (f"{TRAIN} --metric accuracy,auc", "--metric", '"accuracy,auc"', "give the flag again"),
        ("predict model.keras --data data.npz --output o.csv", "--output", '"o.csv"', "after -o"),
        ("run model.keras --input x.npy -o y.npy", "-o", "not in y.npy", "name it y.npz"),
        (f"launch -n 2 {TRAIN}", "launch", "needs a command", "-n 2 -- train"),
        (f"launch -n 2 -- weft {TRAIN}", "launch", "runs `weft` itself", 'leave out "weft"'),
    ],
)
def test_a_mistake_of_usage(line, where, what, then):
    assert_explained(refuse(line, status=2), where, what, then)


@pytest.mark.parametrize(
    ("line", "where", "what", "then"),
    [
        ("train model.jsn --data data.npz", "MODEL", "No such file", "mean 'model.json'?"),
        ("train model.json --data date.npz[:5]", "--data", "No such file", "mean 'data.npz'?"),
        ("run model.keras --input image=cat.png -o o.npz", "--input", "No such", "starts from '/"),
        (f"{TRAIN} --save out/m.keras", "--save", "cannot write", "make the folder 'out'"),
        ("train model.pt --data data.npz", "model.pt", "neither a .keras", "torch.onnx.export"),
        ("eval weights.npz --data data.npz", "weights.npz", "not a Keras model", "as --weights"),
        ("eval model.json --data data.npz", "model.json", "has no weights", "pass --weights"),
        (
            "eval model.json --weights data.npz --data data.npz",
            "data.npz",
            '"conv/kernel" is missing',
            "a model with the same layers",
        ),
        (
            "train model.json --data from_1.npz",
            "training model.json on from_1.npz",
            "the label 4 is out of range",
            "number them from 0",
        ),
        (
            "predict model.keras --data one.npy",
            "running model.keras on one.npy",
            "does not fit the model's input",
            "the shape of the other",
        ),
        ("train model.json --data t.csv", "training model.json on t.csv", "no labels", "--label"),
        ("run model.keras --input data.npz -o o.npz", "'data.npz'", "not a .npy", "numpy.save"),
        ("run model.keras --input one.npy -o o.npz", "--input one.npy", "[7,6,2]", "x[None]"),
    ],
)
def test_a_mistake_about_files(files, line, where, what, then):
    Path("model.pt").write_bytes(b"\x80\x02pickled")
    np.savez("from_1.npz", x=tiny.X, y=tiny.Y + 1)
    Path("t.csv").write_text("a,b,target\n1,2,0\n")
    np.save("one.npy", tiny.X[0])
    assert_explained(refuse(line), where, what, then)


def test_mistakes_in_serving(files):
    weft("compile model.keras --batch 1 -o model.weft")
    for line, status, *parts in [
        ("model.weft --input x.npy -o o.npz", 1, "--input x.npy", "f32[10,7,6,2]", "--batch 10"),
        ("model.keras --input x.npy -o o.npz", 1, "'model.keras'", "not a comp", "weft compile"),
        ("model.wft --input x.npy -o o.npz", 1, "MODEL", "No such file", "mean 'model.weft'?"),
        ("model.weft --inputs x.npy", 2, "`weft-run`", "no flag --inputs", "mean --input?"),
    ]:
        assert_explained(refuse(line, status=status, program="weft-run"), *parts)


def test_a_format_that_is_not_exported_gets_a_note(files):
    assert "m.tflite is a compiled .weft" in weft("compile model.keras -o m.tflite").stderr
    assert "note" not in weft("compile model.keras -o m.weft").stderr
