"""Workers that each hold a part of the data, which `{rank}` in a source names."""

import json
from pathlib import Path

import numpy as np
import pytest
import tiny
from cluster import assert_close
from sequential import write_sequential
from shell import load, refuse, same_bits, weft

pytestmark = pytest.mark.usefixtures("files")

TRAIN = "train model.keras --data part{rank}.npz --batch 8"


def write_parts(*sizes, x=tiny.X, y=tiny.Y):
    for rank, rows in enumerate(np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])):
        np.savez(f"part{rank}.npz", x=x[rows], y=y[rows])


def launch(workers, line, status=0):
    return weft(f"launch -n {workers} -- {line}", status=status)


def write_dense(inputs, outputs, **settings):
    dense = {"name": "dense", "units": outputs, **settings}
    write_sequential("dense.json", [inputs], ("Dense", dense))


@pytest.mark.parametrize(
    ("sizes", "first_batch"),
    [((7, 3), [0, 1, 2, 3, 4, 5, 7, 8]), ((0, 5, 5), [0, 1, 2, 3, 5, 6, 7, 8])],
)
def test_uneven_and_empty_parts_train_as_one_process_does_on_their_batches(sizes, first_batch):
    write_parts(*sizes)
    line = f"{TRAIN} --no-shuffle --validation part{{rank}}.npz --save-weights out.npz --json"
    epoch = json.loads(launch(len(sizes), line).stdout)

    order = first_batch + [i for i in range(10) if i not in first_batch]
    states = tiny.train(tiny.batches_of(8, tiny.X[order], tiny.Y[order]))
    assert_close(load("out.npz"), states[-1])
    losses = [
        tiny.scores(weights, tiny.X[rows], tiny.Y[rows])["loss"]
        for weights, rows in zip(states, (order[:8], order[8:]), strict=False)
    ]
    assert epoch["step"] == 2
    assert epoch["loss"] == pytest.approx(np.average(losses, weights=[8, 2]), abs=1e-5)
    assert epoch["val_loss"] == pytest.approx(tiny.scores(states[-1])["loss"], abs=1e-5)


def test_each_example_is_used_once_in_each_shuffled_epoch():
    # Each example has a weight to itself, which gains 1 whenever it is in a batch.
    write_parts(11, 1, 8, x=np.eye(20, dtype="f4"), y=np.full((20, 1), 1000, "f4"))
    write_dense(20, 1, use_bias=False, kernel_initializer="zeros")
    line = "train dense.json --data part{rank}.npz --batch 4 --loss mae --optimizer sgd"

    def uses(steps):
        launch(3, f"{line} --learning-rate 4 --steps {steps} --save-weights out.npz")
        return load("out.npz")["dense/kernel"].ravel()

    assert uses(15).tolist() == [3] * 20
    first, second = uses(2), uses(7) - 1
    assert sorted(first) == sorted(second) == [0] * 12 + [1] * 8
    assert first.tolist() != second.tolist()


def test_a_job_resumes_within_an_epoch_but_only_on_the_same_parts():
    write_parts(7, 3)
    line = f"{TRAIN} --warmup-epochs 2"
    launch(2, f"{line} --steps 6 --save-weights whole.npz")
    launch(2, f"{line} --steps 3 --checkpoint-dir saves")
    line += " --steps 6 --checkpoint-dir saves --save-weights resumed.npz"
    assert "resuming from step 3" in launch(2, line).stderr
    assert same_bits("resumed.npz", "whole.npz")

    write_parts(6, 4)
    assert 'with the pipeline "parts of [6, 4] examples"' in launch(2, line, status=1).stderr


def test_eval_scores_all_parts():
    write_parts(9, 1)
    scores = json.loads(launch(2, "eval model.keras --data part{rank}.npz --json").stdout)
    assert scores == pytest.approx(tiny.scores(tiny.WEIGHTS), abs=1e-5)


def test_parts_whose_classes_differ_are_refused():
    write_dense(1, 2, activation="softmax")
    Path("0.csv").write_text("size,label\n1,cat\n2,dog\n")
    Path("1.csv").write_text("size,label\n1,dog\n2,fox\n")
    line = "train dense.json --data {rank}.csv --optimizer sgd --loss categorical_crossentropy"
    assert (
        "all parts need the same classes, but 0.csv has [cat, dog] and 1.csv has [dog, fox]"
        in launch(2, line, status=1).stderr
    )


def test_what_cannot_use_parts_says_so():
    write_parts(0, 0)
    assert "no part of part{rank}.npz has any examples" in launch(2, TRAIN, status=1).stderr
    write_parts(5, 5)
    assert "needs --strategy allreduce" in launch("2 --ps 1", TRAIN, status=1).stderr
    assert "needs all the text" in refuse(f"{TRAIN} --build-vocabulary 300")
    assert "also an input" in refuse(f"{TRAIN} --save-weights part1.npz")
    assert "for train and eval" in refuse("predict model.keras --data part{rank}.npz", status=2)
