"""A saved model runs with nothing but its own file."""

import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tiny
from cluster import assert_close
from numpy.testing import assert_allclose
from shell import only_array, refuse, weft, weft_json

STORED = Path(__file__).parents[1] / "compatibility/v0.1/stored"
SCALED = tiny.X * 0.5 + 0.25
(_, TRAINED) = tiny.train([(SCALED, tiny.Y)])


@pytest.fixture(autouse=True)
def _saved(files):
    weft("train model.keras --data data.npz --scale 0.5 --offset 0.25 --save m.weftmodel")
    os.remove("model.keras")


def assert_output(x, weights=TRAINED):
    assert_allclose(only_array("out.npz"), tiny.predict(weights, x), atol=2e-6)


@pytest.mark.parametrize("batch", [1, 10])
def test_it_runs_on_a_batch_of_any_size(batch):
    np.save("x.npy", tiny.X[:batch])
    weft("run m.weftmodel --input image=x.npy -o out.npz")
    assert_output(tiny.X[:batch])


def test_it_keeps_its_scale_and_offset():
    weft("predict m.weftmodel --data data.npz --batch 4 -o out.npz")
    assert_output(SCALED)
    weft("predict m.weftmodel --data data.npz --scale 2 --offset 0 -o out.npz")
    assert_output(tiny.X * 2)


@pytest.mark.parametrize("launch", ["", "launch -n 2 --"])
def test_it_keeps_its_loss_and_metrics(launch):
    (scores,) = weft_json(f"{launch} eval m.weftmodel --data data.npz")
    for name, value in tiny.scores(TRAINED, SCALED).items():
        assert scores[name] == pytest.approx(value, abs=1e-5)


def test_it_runs_on_a_gpu(simulator):
    weft("predict m.weftmodel --data data.npz --device gpu -o out.npz")
    assert_output(SCALED)


def test_it_compiles_for_the_runtime_alone():
    weft("compile m.weftmodel --batch 10 -o m.weft")
    weft("m.weft --input x.npy -o out.npz", program="weft-run")
    assert_output(tiny.X)


def test_inspect_lists_its_signature():
    text = weft("inspect m.weftmodel").stdout
    assert "predict" in text
    assert "f32[?,7,6,2]" in text


def test_the_safetensors_package_reads_its_weights():
    arrays = safetensors.numpy.load_file("m.weftmodel")
    assert set(arrays) == {*tiny.SHAPES, "weft.graph/predict"}
    assert_close({name: arrays[name] for name in tiny.SHAPES}, TRAINED)


@pytest.mark.parametrize("kept", [0, 7, 100, -1])
def test_one_that_is_cut_off_is_refused(kept):
    Path("m.weftmodel").write_bytes(Path("m.weftmodel").read_bytes()[:kept])
    assert "'m.weftmodel' is damaged" in refuse("run m.weftmodel --input x.npy -o out.npz")


def test_a_stored_file_of_version_1_runs():
    """It is what this file's fixture wrote, and is never written again."""
    stored = STORED / "model-v1.weftmodel"
    weft("predict --data data.npz -o out.npz", stored)
    assert_output(SCALED, safetensors.numpy.load_file(stored))
