"""The C API through its Python example, beside the command line."""

import gc
import importlib.util
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow_files as tf
import tiny
from shell import BIN, TIMEOUT, load, only_array, same_bits, weft, weft_json

# A sanitizer must be in a process from its start.
pytestmark = [pytest.mark.usefixtures("files"), pytest.mark.unsanitized]

EXAMPLE = Path(__file__).parents[2] / "examples/train_from_numpy.py"
LIBRARY = str(BIN.parent / "lib/libweft_runtime.so")
Y = tiny.Y.astype("i4")
INVALID_ARGUMENT, UNSUPPORTED = 1, 4

spec = importlib.util.spec_from_file_location("binding", EXAMPLE)
binding = importlib.util.module_from_spec(spec)
spec.loader.exec_module(binding)


def opened(path, **options):
    return binding.Model(LIBRARY, path, **options)


def refusal(call, *arguments):
    with pytest.raises(binding.WeftError) as caught:
        call(*arguments)
    return caught.value.args


def test_the_example_learns():
    weft("new mlp --input 2 --classes 2 -o mlp.json")
    command = [sys.executable, EXAMPLE, LIBRARY, "mlp.json"]
    said = subprocess.check_output(command, text=True, timeout=TIMEOUT)
    first, last, accuracy = map(float, re.findall(r"\d\.\d+", said))
    assert first > 0.5 > 0.2 > last
    assert accuracy > 0.95


def test_the_version_is_that_of_the_command_line():
    with opened("model.keras") as model:
        number = model.library.weft_version()
    assert f"{number // 10**6}.{number // 1000 % 1000}.{number % 1000}" in weft("--version").stdout


def test_threads_load_run_and_save_models_at_once():
    def round_trip(number):
        with opened("model.keras") as model:
            model.save(f"{number}.h5")
        with opened(f"{number}.h5") as model:
            return model.run(tiny.X)[0].tobytes()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(round_trip, range(8))) == {round_trip(8)}


def test_numpy_and_weft_share_their_addresses(monkeypatch):
    rows = tiny.X.copy()[3:]
    rows.flags.writeable = False
    lent = binding.Lent([rows])
    (tensor,) = lent._as_parameter_
    assert tensor.data + tensor.byte_offset == rows.ctypes.data

    addresses, to_numpy = [], binding.Result.to_numpy

    def noting(result):
        addresses.append(binding.DLManagedTensor.from_address(result.address).dl_tensor.data)
        return to_numpy(result)

    monkeypatch.setattr(binding.Result, "to_numpy", noting)
    with opened("model.keras") as model:
        (scores,) = model.run(rows)
    gc.collect()
    assert addresses == [scores.ctypes.data]
    np.testing.assert_allclose(scores, tiny.predict(tiny.WEIGHTS, rows), atol=1e-6)


def test_an_array_that_would_need_a_copy_is_refused():
    with opened("model.keras") as model:
        for view in (tiny.X[::2], tiny.X[::-1], np.asfortranarray(tiny.X)):
            message, status = refusal(model.run, view)
            assert status == UNSUPPORTED
            assert "'image': the DLPack tensor" in message
        assert refusal(model.run, tiny.X.astype("f8")) == (
            "weft_run: 'image' must be f32[?,7,6,2], but is f64[10,7,6,2]",
            INVALID_ARGUMENT,
        )


@pytest.mark.parametrize("extension", ["weft", "weftmodel", "h5", "onnx"])
def test_a_run_has_the_bits_of_the_command_line(extension):
    batch = "--batch 10" if extension == "weft" else ""
    weft(f"compile model.keras {batch} -o m.{extension}")
    weft(f"run m.{extension} --input x.npy -o out.npz")
    with opened(f"m.{extension}") as model:
        assert model.run(tiny.X)[0].tobytes() == only_array("out.npz").tobytes()


def test_a_tensorflow_graph_may_leave_its_ranks_open():
    unknown = {"shape": {"unknown_rank": True}}
    tf.write_graph("g.pb", [tf.placeholder("x", unknown), tf.node("y", "Neg", "x", T=np.float32)])
    with opened("g.pb") as model:
        for x in (tiny.X, tiny.X[0]):
            assert np.array_equal(model.run(x)[0], -x)
        assert "'x' must be f32[10], but is i32[10]" in refusal(model.run, Y)[0]


@pytest.mark.parametrize("path", ["model.keras", "model.onnx"])
def test_steps_have_the_bits_of_weft_train(path):
    weft("compile model.keras -o model.onnx")
    settings = {"loss": "sparse_categorical_crossentropy", "optimizer": "rmsprop(rho=0.8)"}
    flags = " ".join(f"--{name} {value}" for name, value in settings.items())
    (epoch,) = weft_json(
        f"train {path} --data data.npz --batch 5 --no-shuffle {flags} --save-weights cli.npz"
    )
    with opened(path, train="true", **settings) as model:
        losses = [model.step(x, y) for x, y in tiny.batches_of(5, y=Y)]
        model.save("api.npz")
    assert same_bits("api.npz", "cli.npz")
    assert np.mean(losses) == pytest.approx(epoch["loss"])


@pytest.mark.parametrize("source", ["model.keras", "m.weftmodel"])
def test_each_format_holds_the_weights_that_were_set(source):
    weft("compile model.keras -o m.weftmodel")
    models = ["new.weftmodel", "new.onnx", *["new.keras", "new.h5"] * (source == "model.keras")]
    with opened(source) as model:
        model.run(tiny.X)
        for name, value in load("weights.npz").items():
            model[name] = value
        (expected,) = model.run(tiny.X)
        for path in [*models, "new.npz", "new.safetensors"]:
            model.save(path)
        assert refusal(model.save, "new.weft")[1] == UNSUPPORTED
    np.testing.assert_allclose(expected, tiny.predict(tiny.OTHER_WEIGHTS, tiny.X), atol=1e-6)

    for path in models:
        with opened(path) as model:
            np.testing.assert_allclose(model.run(tiny.X)[0], expected, atol=1e-6)
    for path in ("new.npz", "new.safetensors"):
        with opened("model.json", weights=path) as model:
            assert np.array_equal(model["conv/kernel"], tiny.OTHER_WEIGHTS["conv/kernel"])
    # The loss and the metrics are kept too.
    (scores,) = weft_json("eval new.weftmodel --data data.npz")
    assert scores["loss"] == pytest.approx(tiny.scores(tiny.OTHER_WEIGHTS)["loss"], rel=1e-5)


def test_a_compiled_model_takes_the_weights_of_a_compiled_step():
    weft("compile model.keras --train --batch 10 -o step.weft")
    weft("compile model.keras --batch 10 -o serve.weft")
    with opened("step.weft") as step, opened("serve.weft") as serve:
        serve.run(tiny.X)
        assert step.step(tiny.X, Y) == pytest.approx(tiny.scores(tiny.WEIGHTS)["loss"], rel=1e-5)
        for name in tiny.WEIGHTS:
            serve[name] = step[name]
        (scores,) = serve.run(tiny.X)
    weft("train model.keras --data data.npz --batch 10 --no-shuffle --save trained.keras")
    weft("run trained.keras --input x.npy -o out.npz")
    assert scores.tobytes() == only_array("out.npz").tobytes()
