"""Several processes give what one gives."""

import json
from pathlib import Path

import numpy as np
import pytest
import tiny
from cluster import (
    MEMBER,
    TRAIN,
    assert_close,
    assert_trained_like_one_process,
    over_each_library,
)
from numpy.testing import assert_allclose, assert_array_equal
from shell import bits, load, refuse, same_bits, weft, weft_json

pytestmark = pytest.mark.usefixtures("files")


def run_members(count, line, library="gloo", ps=0):
    """What each rank of Member.cpp has saved."""
    for stale in Path().glob("rank*.npz"):
        stale.unlink()
    weft(f"launch -n {count} --ps {ps} --exec --", MEMBER, *line.split(), "--collectives", library)
    return [load(f"rank{rank}.npz") for rank in range(count)]


def save_shards(*lists):
    for rank, arrays in enumerate(zip(*lists, strict=True)):
        np.savez(f"shard{rank}.npz", *arrays)


@pytest.mark.parametrize(
    ("workers", "library"), [(1, "gloo"), (2, "gloo"), (3, "mpi"), (4, "gloo"), (8, "gloo")]
)
def test_any_number_of_workers_gives_the_same_losses_and_weights(workers, library):
    """The second batch has two examples, so from three workers on some shards are empty."""
    (line,) = weft_json(
        f"launch -n {workers} -- {TRAIN} --validation data.npz --collectives {library}"
    )
    assert_trained_like_one_process()
    batches = tiny.batches_of(8)
    *befores, after = tiny.train(batches)
    steps = [tiny.scores(w, *batch) for w, batch in zip(befores, batches, strict=True)]
    for name, value in tiny.scores(after).items():
        mean = np.average([step[name] for step in steps], weights=[8, 2])
        assert line[name] == pytest.approx(mean, rel=1e-5)
        assert line[f"val_{name}"] == pytest.approx(value, rel=1e-5)


def test_workers_shuffle_and_initialise_as_one_process_does():
    line = "train model.json --data data.npz --batch 3 --epochs 2 --seed 5 --save-weights"
    weft(line, "one.npz")
    weft(f"launch -n 2 -- {line}", "two.npz")
    assert_close(load("two.npz"), load("one.npz"))


@over_each_library
@pytest.mark.parametrize("workers", [2, 3])
def test_all_ranks_hold_the_same_bits_and_a_rerun_gives_them_again(workers, library):
    ranks = run_members(workers, "fit 8", library) + run_members(workers, "fit 8", library)
    assert_close(ranks[0], tiny.train(tiny.batches_of(8) * 2, weights=tiny.OTHER_WEIGHTS)[-1])
    assert all(bits(rank) == bits(ranks[0]) for rank in ranks)


@pytest.mark.parametrize(("sizes", "library"), [((5, 3), "gloo"), ((0, 7, 1), "mpi")])
def test_a_hand_written_loss_on_uneven_shards(sizes, library):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(8, 3)).astype("f4"), random.normal(size=8).astype("f4")
    save_shards(*(np.split(array, np.cumsum(sizes)[:-1]) for array in (x, y)))
    ranks = run_members(len(sizes), "losses", library)

    for name, divisor in {"sum": 1, "mean": 8, "constant": 20}.items():
        weights = np.full(3, 0.5)
        for _ in range(2):
            errors = x @ weights - y
            loss = errors @ errors / divisor + weights @ weights
            weights = weights - 0.01 * 2 * (errors @ x / divisor + weights)
        assert ranks[0][f"{name}/loss"] == pytest.approx(loss, rel=1e-6)
        assert_allclose(ranks[0][f"{name}/weights"], weights, rtol=1e-6)
    assert all(bits(rank) == bits(ranks[0]) for rank in ranks)


@over_each_library
def test_horovods_calls(library):
    x = np.random.default_rng(0).integers(-9, 9, (3, 6, 2)).astype("f4") * 3
    save_shards(x, [1.0, 0.0, 3.0])
    for rank, actual in enumerate(run_members(3, "collectives", library)):
        expected = {
            "sum": x.sum(0),
            "mean": x.mean(0),
            "min": x.min(0),
            "max": x.max(0),
            "broadcast": x[1],
            "gather": np.concatenate(x),
            "scatter": np.split(x.sum(0), 3)[rank],
            "barrier": x[rank],
            "variable": x[1],
            "average": 1.5,
            "local": rank,
        }
        assert_close(actual, expected)


@pytest.mark.parametrize(("workers", "library"), [(2, "gloo"), (3, "gloo"), (8, "mpi")])
def test_bytes_sent_stay_within_the_rings_bound(workers, library):
    floats = 120_000
    ring = 2 * (workers - 1) / workers * 4 * floats
    for rank in run_members(workers, f"traffic {floats}", library):
        # The rest is shard sizes and a fingerprint.
        assert ring <= rank["sent"] <= ring * 1.01
        assert_array_equal(rank["weights"], 2 * 2 * sum(range(workers)))


def test_a_bad_label_on_one_rank_fails_the_step_on_all_and_changes_nothing():
    save_shards([[0, 1], [2, 7]], [[3, 3], [0, 3]])
    result = weft("launch -n 2 --exec --", MEMBER, "bad-label")
    assert ["7" in line for line in result.stdout.splitlines()] == [True, True]
    for rank in range(2):
        assert_array_equal(load(f"rank{rank}.npz")["counts"], [1, 0, 0, 3])


@over_each_library
def test_a_bad_label_ends_the_job_with_its_message(library):
    np.savez("data.npz", x=tiny.X, y=np.where(np.arange(10) == 6, 77, tiny.Y))
    assert "77" in refuse(f"launch -n 2 -- {TRAIN} --collectives {library}").splitlines()[-1]


@pytest.mark.parametrize(("late", "library"), [(0, "gloo"), (1, "gloo"), (1, "mpi")])
def test_a_rank_may_end_late(late, library):
    assert [rank["total"] for rank in run_members(2, f"late allreduce {late}", library)] == [2, 2]


def test_a_parameter_server_waits_for_a_late_worker(machine):
    cluster = machine.cluster(worker=2, ps=1)
    tasks = [("ps", 0), ("worker", 0), ("worker", 1)]
    for process in [machine.task([MEMBER, "late", "ps", 1], cluster, *task) for task in tasks]:
        process.ends()
    assert load("rank1.npz")["total"] == 3


def test_one_worker_and_two_parameter_servers_train_as_one_process():
    weft(f"launch -n 1 --ps 2 -- {TRAIN}")
    assert_trained_like_one_process()


def test_two_workers_apply_every_batch_to_the_parameter_server():
    """At so low a rate, it hardly matters which weights a gradient was taken at."""
    rate = 1e-3
    lines = weft_json(f"launch -n 2 --ps 1 -- {TRAIN} --epochs 2 --learning-rate {rate}")
    assert [(line["epoch"], line["step"]) for line in lines] == [(1, 2), (2, 4)]
    expected = tiny.train(tiny.batches_of(8) * 2, tiny.reference.sgd(rate))[-1]
    for name, weight in load("out.npz").items():
        move = np.linalg.norm(expected[name] - tiny.WEIGHTS[name])
        assert np.linalg.norm(weight - expected[name]) < 0.05 * move


@pytest.mark.parametrize("flags", ["--strategy mirrored --device cpu", "--device cpu,cpu,cpu"])
def test_mirrored_devices_train_as_one(flags):
    weft(f"{TRAIN} {flags}")
    assert_trained_like_one_process()


def test_a_strategy_must_fit_the_cluster():
    assert "--ps 1" in refuse(f"{TRAIN} --strategy ps")
    assert "one of 2 workers" in refuse(f"launch -n 2 -- {TRAIN} --strategy mirrored")


def test_only_the_chief_reports_and_saves(machine):
    cluster = machine.cluster(worker=2)
    line = "train model.keras --data data.npz --save-weights"
    chief = machine.task(f"{line} chief.npz", cluster, "worker", 0)
    other = machine.task(f"{line} no/such/folder.npz", cluster, "worker", 1)
    assert chief.ends().stdout.startswith("loss ")
    assert other.ends().stdout + other.stderr == ""


def test_workers_may_differ_in_threads(machine):
    weft(f"launch -n 2 -- {TRAIN}")
    Path("out.npz").rename("alike.npz")
    cluster = machine.cluster(worker=2)
    lines = [f"{TRAIN} --threads 1", f"{TRAIN} --threads 3"]
    for worker in [machine.task(line, cluster, "worker", i) for i, line in enumerate(lines)]:
        worker.ends()
    assert same_bits("out.npz", "alike.npz")


def test_eval_counts_each_example_once():
    (scores,) = weft_json("launch -n 3 --ps 1 -- eval model.keras --data data.npz --batch 8")
    assert scores == pytest.approx(tiny.scores(tiny.WEIGHTS), rel=1e-5)


@over_each_library
def test_bench_reports_once_for_all_workers(library):
    line = f"launch -n 2 -- bench model.keras --seconds 0.05 --collectives {library} --json"
    report = json.loads(weft(line).stdout)
    assert report["workers"] == 2
    assert 4 * tiny.PARAMETERS <= report["sent_bytes"] <= 4 * tiny.PARAMETERS + 1000
    assert report["last_loss"] < report["first_loss"]
