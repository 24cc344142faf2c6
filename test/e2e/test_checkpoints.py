"""A job that is killed, stopped or short of room goes on from its last whole checkpoint."""

import ctypes
import json
import os
import random
import re
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import tiny
from cluster import assert_close, over_each_library
from numpy.testing import assert_allclose
from saves import FOLDER, drafts, freeze_in_a_save, last_saved, path_of, saved_steps
from shell import command, load, only_array, refuse, same_bits, weft, weft_json

STORED = Path(__file__).parents[1] / "compatibility/v0.1/stored"
# An epoch has three steps, of which the last is short.
TRAIN = "train noisy.json --data data.npz --batch 4 --threads 1"
SAVING = f"{TRAIN} --checkpoint-dir {FOLDER}"
FOR_EVER = f"{SAVING} --steps 1000000000"
# It saves only if it is told to end.
UNTIL_TOLD = f"{FOR_EVER} --checkpoint-every 1000000epochs --json"


def write_model(units=4):
    """It has dropout, batch norm and Adam."""
    model = tiny.config()
    model["config"]["layers"][-1:-1] = [
        {"class_name": "Dense", "config": {"name": "hidden", "units": units, "use_bias": False}},
        {"class_name": "BatchNormalization", "config": {"name": "norm"}},
        {"class_name": "Dropout", "config": {"name": "drop", "rate": 0.3}},
    ]
    model["compile_config"]["optimizer"] = {"class_name": "Adam", "config": {}}
    Path("noisy.json").write_text(json.dumps(model))


@pytest.fixture(autouse=True)
def _model(files):
    write_model()


def first_step(messages):
    (step,) = re.findall(r"(?:resuming|starting) from step (\d+)", messages)
    return int(step)


def assert_ends_like_an_unbroken_run(steps, launch=""):
    """Gives the messages of the resumed run."""
    resumed = weft(f"{launch} {SAVING} --steps {steps} --save-weights resumed.npz")
    weft(f"{launch} {TRAIN} --steps {steps} --checkpoint-dir whole --save-weights whole.npz")
    assert same_bits("resumed.npz", "whole.npz")
    # The optimizer, the random state and the epoch's scores are the same too.
    assert path_of(steps).read_bytes() == Path("whole", path_of(steps).name).read_bytes()
    return resumed.stderr


def test_twenty_kills_change_no_bit(machine):
    write_model(units=2048)  # So that a save takes a while.
    moments = random.Random(5)
    for kill in range(20):
        before = last_saved()
        process = machine.start(f"{FOR_EVER} --checkpoint-every 2steps --keep 2")
        process.wait_until(lambda p=process: "from step" in p.stderr)
        assert first_step(process.stderr) == before
        assert "damaged" not in process.stderr

        goal = before + moments.randrange(8)
        process.wait_until(lambda goal=goal: last_saved() >= goal)
        if kill % 2:
            freeze_in_a_save(process)
        else:
            time.sleep(moments.uniform(0, 0.01))
        process.popen.kill()
        process.ends(-signal.SIGKILL)
        assert drafts() or kill % 2 == 0

    before = max(saved_steps())
    assert first_step(assert_ends_like_an_unbroken_run(before + 4)) == before
    # One that was killed before its first byte cannot be told from a new one just yet.
    assert [draft for draft in drafts() if draft.stat().st_size] == []


def test_the_last_few_are_kept():
    weft(f"{SAVING} --epochs 5")
    assert saved_steps() == [9, 12, 15]
    weft(f"{SAVING} --steps 22 --checkpoint-every 4steps --keep all")
    assert saved_steps() == [9, 12, 15, 16, 18, 20, 21, 22]
    weft(f"{SAVING} --steps 23 --keep 1")
    assert saved_steps() == [23]


def test_a_resumed_job_reports_only_what_is_left():
    whole = weft_json(f"{TRAIN} --epochs 3")
    weft(f"{SAVING} --steps 4")
    resumed = weft_json(f"{SAVING} --epochs 3")
    assert [row | {"seconds": 0} for row in resumed] == [row | {"seconds": 0} for row in whole[1:]]
    assert weft_json(f"{SAVING} --epochs 3 --save-weights again.npz") == []
    stored = safetensors.numpy.load_file(path_of(9))
    assert all(np.array_equal(stored[name], w) for name, w in load("again.npz").items())


def test_it_saves_by_the_clock(machine):
    process = machine.start(f"{FOR_EVER} --steps-per-epoch 1000000000 --checkpoint-every 0.05s")
    process.wait_until(lambda: len(saved_steps()) >= 2)


def test_sigterm_saves_and_ends(machine):
    process = machine.start(f"{UNTIL_TOLD} --save-weights unfinished.npz")
    process.wait_until(lambda: process.stdout)
    process.popen.terminate()
    process.ends(-signal.SIGTERM)
    (step,) = saved_steps()
    assert step >= json.loads(process.stdout.splitlines()[-1])["step"]
    assert f"step {step} is saved" in process.stderr
    assert not Path("unfinished.npz").exists()
    assert first_step(assert_ends_like_an_unbroken_run(step + 2)) == step


@pytest.mark.parametrize("told", [0, 1])
def test_sigterm_to_one_worker_ends_all_at_one_step(machine, told):
    workers = machine.workers(UNTIL_TOLD, 2)
    workers[0].wait_until(lambda: workers[0].stdout)
    workers[told].popen.terminate()
    for worker in workers:
        worker.ends(-signal.SIGTERM)
    (step,) = saved_steps()
    assert first_step(assert_ends_like_an_unbroken_run(step + 2, "launch -n 2 --")) == step


@pytest.mark.parametrize("tasks", ["-n 2", "-n 2 --ps 1"])
def test_sigterm_to_the_launcher_saves(machine, tasks):
    job = machine.start(f"launch {tasks} -- {UNTIL_TOLD}")
    job.wait_until(lambda: job.stdout)
    job.popen.terminate()
    job.ends(-signal.SIGTERM)
    assert len(saved_steps()) == 1, job.stderr
    (step,) = saved_steps()
    assert first_step(weft(f"launch {tasks} -- {SAVING} --steps {step + 6}").stderr) == step
    assert max(saved_steps()) == step + 6


@over_each_library
def test_ten_steps_and_ten_more_on_a_cluster(library):
    launch = "launch -n 2 --"
    weft(f"{launch} {SAVING} --steps 10 --collectives {library}")
    assert first_step(assert_ends_like_an_unbroken_run(20, launch)) == 10


def test_only_the_chief_needs_the_folder(machine):
    for steps in (10, 20):
        cluster = machine.cluster(worker=2)
        line = f"{TRAIN} --steps {steps} --save-weights resumed.npz --checkpoint-dir"
        workers = [
            machine.task(f"{line} {folder}", cluster, "worker", index)
            for index, folder in enumerate([FOLDER, "elsewhere"])
        ]
        messages = [worker.ends().stderr for worker in workers]
    assert first_step(messages[0]) == 10
    assert not Path("elsewhere").exists()
    weft(f"launch -n 2 -- {TRAIN} --steps 20 --save-weights whole.npz")
    assert same_bits("resumed.npz", "whole.npz")


def test_another_number_of_workers_goes_on_with_the_same_batches():
    weft(f"{SAVING} --steps 4")
    weft(f"launch -n 2 -- {SAVING} --steps 6 --save-weights resumed.npz")
    weft(f"{TRAIN} --steps 6 --save-weights whole.npz")
    assert_close(load("resumed.npz"), load("whole.npz"))


def test_a_gpu_goes_on_with_the_same_bits(simulator):
    for steps in (2, 4):
        weft(f"{SAVING} --device gpu --steps {steps} --save-weights resumed.npz")
    weft(f"{TRAIN} --device gpu --steps 4 --save-weights whole.npz")
    assert same_bits("resumed.npz", "whole.npz")


def test_a_full_disk_leaves_the_last_one_whole(machine):
    write_model(units=2048)
    weft(f"{SAVING} --steps 3")
    room = path_of(3).stat().st_size * 3 // 2
    Path("disk").mkdir()
    script = f"""mount -t tmpfs -o size={room} none disk && cp {FOLDER}/* disk || exit 9
        "$@"; status=$?; rm -r {FOLDER}; cp -r disk {FOLDER}; exit $status"""
    train = command(f"{TRAIN} --steps 9 --checkpoint-dir disk --keep 1")
    message = machine.start(["unshare", "-rm", "sh", "-c", script, "sh", *train]).fails()
    assert "step-00000006.safetensors': No space left on device" in message
    assert list(FOLDER.iterdir()) == [path_of(3)]
    assert first_step(assert_ends_like_an_unbroken_run(9)) == 3


def test_damaged_ones_are_named_and_passed_over():
    weft(f"{SAVING} --epochs 3")
    os.truncate(path_of(9), path_of(9).stat().st_size - 1)
    changed = bytearray(path_of(6).read_bytes())
    changed[-5] ^= 1
    path_of(6).write_bytes(changed)
    messages = assert_ends_like_an_unbroken_run(12)
    assert f"'{path_of(9)}' is damaged" in messages
    assert f"'{path_of(6)}' is damaged" in messages
    assert first_step(messages) == 3


def test_one_of_another_model_names_the_variable():
    weft(f"{SAVING} --steps 1")
    assert '"optimizer/' in refuse(f"{SAVING} --optimizer adagrad")
    write_model(units=5)
    difference = '"hidden/kernel" is f32[12,4] there, but f32[12,5] here'
    assert difference in refuse(SAVING)
    assert difference in refuse(f"eval noisy.json --data data.npz --weights {FOLDER}")
    assert difference in refuse(f"launch -n 2 -- {SAVING}")


def test_a_folder_that_cannot_be_used():
    assert "data.npz" in refuse(f"{TRAIN} --checkpoint-dir data.npz")
    FOLDER.mkdir()
    message = refuse(f"eval noisy.json --data data.npz --weights {FOLDER}")
    assert "no whole checkpoint; give a folder that training has saved one in" in message


def test_the_safetensors_package_reads_one():
    weft(f"train model.keras --data data.npz --no-shuffle --batch 4 --checkpoint-dir {FOLDER}")
    with safetensors.safe_open(path_of(3), "numpy") as file:
        metadata = file.metadata()
        assert file.get_tensor("optimizer/iterations") == 3
        weights = {name: file.get_tensor(name) for name in tiny.SHAPES}
    assert_close(weights, tiny.train(tiny.batches_of(4))[-1])
    fields = {"weft.format": "checkpoint", "weft.version": "1", "weft.step": "3", "epoch": "1"}
    assert fields.items() <= metadata.items()

    # The checksum does not depend on who laid the file out.
    safetensors.numpy.save_file(safetensors.numpy.load_file(path_of(3)), path_of(3), metadata)
    weft(f"predict model.json --data data.npz --weights {FOLDER} -o out.npz")
    assert_allclose(only_array("out.npz"), tiny.predict(weights, tiny.X), atol=1e-6)


def test_the_checksum_is_what_the_docs_specify():
    with safetensors.safe_open(STORED / "checkpoint-v1.safetensors", "numpy") as file:
        metadata = file.metadata()
        checksum = metadata.pop("weft.checksum")
        parts = [text.encode() for entry in sorted(metadata.items()) for text in entry]
        for name in sorted(file.keys()):
            array, dtype = file.get_tensor(name), file.get_slice(name).get_dtype()
            shape = np.array(array.shape, "<i8")
            parts += [name.encode(), dtype.encode(), shape.tobytes(), array.tobytes()]
    data = b"".join(len(part).to_bytes(8, "little") + part for part in parts)
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    assert f"{xxh3(data, ctypes.c_size_t(len(data))):016x}" == checksum


def test_weights_that_the_safetensors_package_wrote():
    safetensors.numpy.save_file(tiny.OTHER_WEIGHTS, "w.safetensors")
    weft("run model.json --weights w.safetensors --input x.npy -o out.npz")
    assert_allclose(only_array("out.npz"), tiny.predict(tiny.OTHER_WEIGHTS, tiny.X), atol=1e-6)


def test_a_stored_file_of_version_1_resumes():
    """It is what `SAVING --steps 4` wrote, and is never written again."""
    FOLDER.mkdir()
    shutil.copy(STORED / "checkpoint-v1.safetensors", path_of(4))
    assert first_step(weft(f"{SAVING} --steps 6 --save-weights resumed.npz").stderr) == 4
    weft(f"{TRAIN} --steps 6 --save-weights whole.npz")
    assert_close(load("resumed.npz"), load("whole.npz"))
