import re

import numpy as np
import pytest
import reference
import tiny
from cluster import assert_close
from shell import command, load, same_bits, shown_on_a_terminal, weft, weft_json

pytestmark = pytest.mark.usefixtures("files")

IN_ORDER = "train model.keras --data data.npz --no-shuffle --batch 4 --save-weights out.npz"
# Ten examples: the last batch has two.
ONE_PASS = tiny.batches_of(4)


def assert_trained_to(expected):
    actual = load("out.npz")
    assert_close(actual, expected)
    assert all(weight.dtype == np.float32 for weight in actual.values())


def test_epochs_report_weighted_means_and_validation():
    held_out = {"x": -tiny.X[:7], "y": tiny.Y[:7]}
    np.savez("held_out.npz", **held_out)
    lines = weft_json(f"{IN_ORDER} --epochs 2 --validation held_out.npz")

    states = tiny.train(ONE_PASS * 2)
    assert_trained_to(states[-1])
    assert [(line["epoch"], line["step"]) for line in lines] == [(1, 3), (2, 6)]
    for line in lines:
        assert " ".join(line) == "epoch step seconds loss accuracy val_loss val_accuracy"
        befores = states[line["step"] - 3 : line["step"]]
        steps = [tiny.scores(w, *batch) for w, batch in zip(befores, ONE_PASS, strict=True)]
        for name, value in tiny.scores(states[line["step"]], **held_out).items():
            mean = np.average([step[name] for step in steps], weights=[4, 4, 2])
            assert line[name] == pytest.approx(mean, rel=1e-5)
            assert line[f"val_{name}"] == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize(
    ("words", "ends"),
    [
        ("", [3]),
        ("--steps 4", [3, 4]),
        ("--epochs 2 --steps-per-epoch 2", [2, 4]),
        ("--steps 5 --steps-per-epoch 4", [4, 5]),
    ],
)
def test_schedules_walk_on_through_the_data(words, ends):
    assert [line["step"] for line in weft_json(f"{IN_ORDER} {words}")] == ends
    assert_trained_to(tiny.train((ONE_PASS * 2)[: ends[-1]])[-1])


@pytest.mark.parametrize(
    ("words", "optimizer"),
    [
        ("--learning-rate 0.03", reference.sgd(0.03)),
        ("--optimizer sgd(momentum=0.8)", reference.sgd(0.01, momentum=0.8)),
        ("--optimizer adagrad --learning-rate 1/20", reference.adagrad(0.05)),
        ("--optimizer adam(beta_1=0.5)", reference.adam(beta_1=0.5)),
    ],
)
def test_flags_replace_the_optimizer(words, optimizer):
    weft(f"{IN_ORDER} {words}")
    assert_trained_to(tiny.train(ONE_PASS, optimizer)[-1])


def test_flags_replace_settings_that_are_not_understood():
    model = tiny.config()
    model["compile_config"] |= {"optimizer": "homebrew", "loss": "regret", "metrics": ["charm"]}
    tiny.write_keras("model.keras", model)
    one_hot = np.eye(tiny.CLASSES)[tiny.Y]
    np.savez("data.npz", x=tiny.X, y=one_hot)
    (line,) = weft_json(f"{IN_ORDER} --loss mse --optimizer sgd --metric mae --metric accuracy")
    assert list(line)[3:] == ["loss", "mae", "accuracy"]
    states = tiny.train(
        tiny.batches_of(4, y=one_hot), reference.sgd(0.01), loss=lambda p, y: np.mean((p - y) ** 2)
    )
    assert_trained_to(states[-1])


def test_pixels_are_scaled_and_unflattened():
    pixels = np.random.default_rng(0).integers(0, 256, tiny.X.shape, np.uint8)
    np.savez_compressed("data.npz", x=pixels.reshape(10, -1), y=tiny.Y[:, None].astype("f4"))
    (line,) = weft_json(f"{IN_ORDER} --scale 1/127.5 --offset -1 --validation data.npz")
    x = pixels / 127.5 - 1
    weights = tiny.train(tiny.batches_of(4, x=x))[-1]
    assert_trained_to(weights)
    assert line["val_loss"] == pytest.approx(tiny.scores(weights, x)["loss"], rel=1e-5)


def test_training_goes_on_from_saved_weights():
    weft(IN_ORDER)
    weft(f"{IN_ORDER} --weights out.npz")
    assert_trained_to(tiny.train(ONE_PASS * 2)[-1])


def test_a_shuffled_epoch_sees_each_example_once():
    (line,) = weft_json("train model.keras --data data.npz --batch 4 --learning-rate 0")
    assert line["loss"] == pytest.approx(tiny.scores(tiny.WEIGHTS)["loss"], rel=1e-5)


@pytest.mark.parametrize(
    "words", ["model.keras", "model.json --no-shuffle"], ids=["order", "initial weights"]
)
def test_the_seed_decides(words):
    for name, seed in (("default", ""), ("zero", "--seed 0"), ("one", "--seed 1")):
        weft(f"train {words} --data data.npz --batch 4 {seed} --save-weights {name}.npz")
    assert same_bits("default.npz", "zero.npz")
    assert not same_bits("zero.npz", "one.npz")


def test_threads_do_not_change_a_bit():
    random = np.random.default_rng(0)
    np.savez("data.npz", x=random.random((150, 28, 28), "f4"), y=random.integers(0, 10, 150))
    weft("new cnn -o cnn.json")
    for threads in (1, 2, 5):
        weft(
            "train cnn.json --data data.npz --batch 64 --epochs 2 --seed 7"
            f" --threads {threads} --save-weights {threads}.npz"
        )
    assert same_bits("1.npz", "2.npz")
    assert same_bits("1.npz", "5.npz")


def test_a_log_gets_a_line_an_epoch():
    result = weft(f"{IN_ORDER} --epochs 2")
    assert [line.split()[:2] for line in result.stderr.splitlines()] == [
        ["epoch", "1/2"],
        ["epoch", "2/2"],
    ]
    assert result.stdout.startswith("loss ")
    assert result.stderr.endswith(result.stdout)


def test_a_terminal_gets_a_bar_that_fits():
    _, *bars, summary = shown_on_a_terminal(command(IN_ORDER), columns=64)
    assert re.fullmatch(r"epoch 1/1 \[=+ +\] 1/3  \d+ s left  loss \d\.\d{4}", bars[0])
    assert max(map(len, bars)) < 64
    assert re.fullmatch(r"epoch 1/1 .* accuracy [\d.]+\r\n", summary)
