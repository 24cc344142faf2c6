"""A job that is long enough to be disturbed, and what it should end with."""

import re
from pathlib import Path

import numpy as np
from cluster import wait_until
from numpy.testing import assert_allclose
from saves import FOLDER, last_saved
from sequential import write_sequential
from shell import load, same_bits, weft

STEPS = 400
RATE = 1e-3
TRAIN = "train smooth.json --data many.npz --batch 10 --threads 1"
SAVING = f"{TRAIN} --checkpoint-dir {FOLDER} --checkpoint-every 10steps --keep all"
JOB = f"{SAVING} --steps {STEPS} --save-weights out.npz"
FOR_EVER = f"{SAVING} --steps 1000000000"


def write_files(units=256):
    """The model has no kinks, at which rounding could choose another gradient."""
    layers = [
        ("Dense", {"name": "hidden", "units": units, "activation": "tanh"}),
        ("Dropout", {"rate": 0.3}),
        ("Dense", {"name": "scores", "units": 4, "activation": "softmax"}),
    ]
    training = {
        "optimizer": {"class_name": "Adam", "config": {"learning_rate": RATE}},
        "loss": "sparse_categorical_crossentropy",
    }
    write_sequential("smooth.json", [12], *layers, training=training)
    random = np.random.default_rng(0)
    np.savez("many.npz", x=random.normal(size=(995, 12)), y=random.integers(4, size=995))


def wait_for_step(step, process):
    process.wait_until(lambda: last_saved() >= step)


def wait_for_line(text, *processes, times=1):
    for process in processes:
        process.wait_until(lambda process=process: process.stderr.count(text) >= times)


def wait_for_progress():
    before = last_saved()
    wait_until(lambda: last_saved() > before)


def resumed_steps(*processes):
    messages = "".join(process.stderr for process in processes)
    return [int(step) for step in re.findall(r"resuming from step (\d+)", messages)]


def unbroken(workers, steps=STEPS, flags=""):
    weft(f"launch -n {workers} -- {TRAIN} --steps {steps} {flags} --save-weights whole.npz")
    return Path("whole.npz").resolve()


def assert_same_bits(reference):
    assert same_bits("out.npz", reference)


def assert_same_but_for_rounding(reference):
    """A step that is lost or taken twice would move a weight by about RATE."""
    weights = load("out.npz")
    for name, expected in load(reference).items():
        assert_allclose(weights[name], expected, atol=RATE / 50, rtol=0, err_msg=name)
