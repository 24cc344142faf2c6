"""Workers that shard their optimizer, or send gradients as bf16."""

import json
import signal
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import safetensors.numpy
import tiny
from cluster import assert_close
from saves import name_of
from sequential import write_sequential
from shell import load, refuse, same_bits, weft, weft_json

pytestmark = pytest.mark.usefixtures("files")

SHARDED, NARROW = "--shard-optimizer", "--gradient-precision bf16"
BOTH = f"{SHARDED} {NARROW}"
# The second batch has two examples, so of four shards two are empty.
TRAIN = "train model.keras --data data.npz --batch 8 --optimizer adam(epsilon=1e-3) --threads 1"


def train(workers, flags, steps=6):
    weft(f"launch -n {workers} -- {TRAIN} --steps {steps} {flags}")


def checkpoint(folder, step=6):
    return Path(folder, name_of(step))


def state_in(folder, step=6):
    arrays = safetensors.numpy.load_file(checkpoint(folder, step))
    return {name: arrays[name] for name in sorted(arrays) if not name.startswith("fit/")}


def optimizer_in(path):
    with zipfile.ZipFile(path) as archive, h5py.File(archive.open("model.weights.h5")) as file:
        return {name: array[()] for name, array in file["optimizer/vars"].items()}


def test_four_workers_save_what_unsharded_ones_do():
    train(4, "--checkpoint-dir whole --save whole.keras")
    train(4, f"{SHARDED} --checkpoint-dir sharded --save sharded.keras")
    assert state_in("whole")["optimizer/conv/kernel/momentum"].any()
    assert_close(state_in("sharded"), state_in("whole"))
    assert_close(optimizer_in("sharded.keras"), optimizer_in("whole.keras"))


@pytest.mark.parametrize(
    ("before", "workers", "after"),
    [(SHARDED, 2, SHARDED), (SHARDED, 2, ""), (SHARDED, 1, SHARDED), ("", 2, SHARDED)],
)
def test_a_checkpoint_of_four_workers_restores_on_fewer(before, workers, after):
    train(4, f"{before} --checkpoint-dir saves", steps=3)
    train(workers, f"{after} --checkpoint-dir saves")
    train(1, "--checkpoint-dir alone")
    assert_close(state_in("saves"), state_in("alone"))


@pytest.mark.parametrize("flags", [SHARDED, f"{BOTH} --collectives mpi"])
def test_a_resumed_run_has_the_bits_of_an_unbroken_one(flags):
    train(4, f"{flags} --checkpoint-dir saves", steps=3)
    train(4, f"{flags} --checkpoint-dir saves")
    train(4, f"{flags} --checkpoint-dir whole")
    assert checkpoint("saves").read_bytes() == checkpoint("whole").read_bytes()


def test_a_run_with_no_steps_left_saves_the_checkpoints_optimizer():
    train(2, f"{SHARDED} --checkpoint-dir saves --save first.keras")
    train(2, f"{SHARDED} --checkpoint-dir saves --save second.keras")
    assert_close(optimizer_in("second.keras"), optimizer_in("first.keras"))


def test_the_chief_alone_decides_to_save(machine):
    cluster = machine.cluster(worker=2)
    line = f"{TRAIN} --steps 6 {SHARDED} --checkpoint-dir saves --keep all --checkpoint-every"
    lines = [f"{line} 0.000001s --save chief.keras", f"{line} 1000s"]
    for worker in [machine.task(line, cluster, "worker", i) for i, line in enumerate(lines)]:
        worker.ends()
    train(2, "--checkpoint-dir whole --save whole.keras", steps=3)
    assert_close(state_in("saves", 3), state_in("whole", 3))
    assert Path("chief.keras").exists()


@pytest.mark.parametrize("told", [0, 1])
def test_sigterm_to_one_worker_saves_the_parts_of_all(machine, told):
    flags = f"{SHARDED} --checkpoint-dir saves --checkpoint-every 1000000epochs"
    workers = machine.workers(f"{TRAIN} --steps 1000000000 {flags} --json", 2)
    workers[0].wait_until(lambda: workers[0].stdout)
    workers[told].popen.terminate()
    for worker in workers:
        worker.ends(-signal.SIGTERM)
    (saved,) = Path("saves").iterdir()
    steps = int(saved.stem.removeprefix("step-")) + 2
    train(2, flags, steps)
    train(2, f"{SHARDED} --checkpoint-dir whole --checkpoint-every 1000000epochs", steps)
    assert checkpoint("saves", steps).read_bytes() == checkpoint("whole", steps).read_bytes()


def assert_moved_nearly_alike(actual, expected):
    """Three workers round a gradient three times on its way, each by up to 2^-8."""
    for name, weight in load(expected).items():
        error = np.linalg.norm(load(actual)[name] - weight)
        assert 0 < error < 3 * 2**-8 * np.linalg.norm(weight - tiny.WEIGHTS[name])


def test_bf16_moves_the_weights_nearly_as_f32_does_and_repeats():
    train(1, "--save-weights exact.npz")
    for library in ("gloo", "mpi"):
        train(3, f"{NARROW} --collectives {library} --save-weights {library}.npz")
    assert same_bits("gloo.npz", "mpi.npz")
    assert_moved_nearly_alike("gloo.npz", "exact.npz")


def test_bf16_leaves_the_loss_and_batch_norms_statistics_alone():
    model = tiny.config()
    norm = {"class_name": "BatchNormalization", "config": {"name": "norm"}}
    model["config"]["layers"].insert(-1, norm)
    Path("norm.json").write_text(json.dumps(model))
    line = "launch -n 2 -- train norm.json --data data.npz --batch 8 --steps 1 --save-weights"
    (exact,), (narrow,) = weft_json(f"{line} exact.npz"), weft_json(f"{line} narrow.npz {NARROW}")
    assert (narrow["loss"], narrow["accuracy"]) == (exact["loss"], exact["accuracy"])
    same = {n for n, w in load("exact.npz").items() if (load("narrow.npz")[n] == w).all()}
    assert {"norm/moving_mean", "norm/moving_variance"} <= same
    assert "conv/kernel" not in same


@pytest.mark.unsanitized
def test_the_options_save_traffic_and_memory():
    layers = [("Dense", {"units": 1024})] * 8
    write_sequential("wide.json", [1024], *layers, training={"optimizer": "adam", "loss": "mse"})

    def bench(flags):
        (report,) = weft_json(f"launch -n 4 -- bench wide.json --batch 1 --seconds 0 {flags}")
        return report

    plain, sharded, both = bench(""), bench(SHARDED), bench(BOTH)
    assert sharded["sent_bytes"] == pytest.approx(plain["sent_bytes"], rel=1e-4)
    assert both["sent_bytes"] == pytest.approx(plain["sent_bytes"] * 3 / 4, rel=1e-4)
    # Of the weights' size, the moments lose 1.5 times, and the step's parts add a quarter.
    weights_mb = 4 * plain["parameters"] / 2**20
    assert plain["peak_rss_mb"] - sharded["peak_rss_mb"] > weights_mb


@pytest.mark.parametrize(("flags", "call"), [(NARROW, "ncclAllReduce"), (BOTH, "ncclAllGather")])
def test_bf16_goes_over_nccl(simulator, flags, call):
    simulator(gpus=3, trace="calls.txt")
    train(1, "--save-weights exact.npz")
    train(3, f"{flags} --device gpu --save-weights gpus.npz")
    assert call in Path("calls.txt").read_text().splitlines()
    assert_moved_nearly_alike("gpus.npz", "exact.npz")


def test_gpus_shard_over_nccl_and_resume(simulator):
    simulator(gpus=3, trace="calls.txt")
    for steps in (3, 6):
        train(3, f"{SHARDED} --device gpu --checkpoint-dir saves", steps)
    assert {"ncclReduceScatter", "ncclAllGather"} <= set(Path("calls.txt").read_text().split())
    train(1, "--checkpoint-dir alone")
    assert_close(state_in("saves"), state_in("alone"))


@pytest.mark.parametrize("flag", [SHARDED, NARROW])
def test_other_strategies_refuse_the_options(flag):
    start = f"{flag.split()[0]} is for --strategy allreduce, and not for"
    served = refuse(f"launch -n 1 --ps 1 -- {TRAIN} {flag}", status=2)
    assert f"{start} parameter servers" in served
    assert f"{start} mirrored devices" in refuse(f"{TRAIN} --device cpu,cpu {flag}", status=2)
