"""An evaluator scores the checkpoints as they come, and knows when no more will."""

import functools
import json
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import tiny
from board import Board, with_each_reader
from cluster import wait_until
from saves import FOLDER, name_of, path_of
from servers import Reply
from shell import weft, weft_json
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

# An epoch has three steps.
TRAIN = "train model.keras --data data.npz --no-shuffle --batch 4 --validation held.npz"
JOB = f"{TRAIN} --checkpoint-dir {FOLDER} --log-dir logs"
STEPS = 6
HELD_X, HELD_Y = -tiny.X[:7], tiny.Y[3:]
# An evaluator gives up after five of these.
SHORT_DEADLINE = 0.1


@pytest.fixture(autouse=True)
def _held_out_data(files):
    np.savez("held.npz", x=HELD_X, y=HELD_Y)


@pytest.fixture
def saved():
    """The bytes of each step's checkpoint, for the test to play the chief with."""
    weft(f"{TRAIN} --steps {STEPS} --checkpoint-dir all --checkpoint-every 1steps --keep all")
    return {step: (Path("all") / name_of(step)).read_bytes() for step in range(1, STEPS + 1)}


def put(step, contents):
    FOLDER.mkdir(exist_ok=True)
    Path("draft").write_bytes(contents)
    Path("draft").rename(path_of(step))


def damaged(contents):
    return contents[:-1] + bytes([contents[-1] ^ 1])


@functools.cache
def true_weights():
    return tiny.train(tiny.batches_of(4) * (STEPS // 3))


def true_curve(steps, score="loss"):
    scores = [tiny.scores(true_weights()[step], HELD_X, HELD_Y)[score] for step in steps]
    return [pytest.approx(point, rel=1e-5) for point in zip(steps, scores, strict=True)]


def curve(score="loss", run="logs/evaluator"):
    events = EventAccumulator(run).Reload().Scalars(f"epoch/{score}")
    return [(event.step, event.value) for event in events]


def start(machine, line, index=0, **variables):
    return machine.task(line, machine.cluster(worker=1), "evaluator", index, **variables)


def follow(machine, line, **variables):
    evaluator = start(machine, line, **variables)
    evaluator.wait_until(lambda: "following" in evaluator.stderr)
    return evaluator


def steps_of(evaluator):
    return [int(step) for step in re.findall(r"^step (\d+)  val_loss ", evaluator.stderr, re.M)]


def wait_for(evaluator, steps):
    evaluator.wait_until(lambda: len(steps_of(evaluator)) >= len(steps))
    assert steps_of(evaluator) == steps


def test_beside_two_workers_it_ends_with_their_last_checkpoint(machine):
    line = f"{JOB} --epochs 2 --checkpoint-every 1steps --keep 1 --json"
    cluster = machine.cluster(worker=2, evaluator=1)
    tasks = [("evaluator", 0), ("worker", 0), ("worker", 1)]
    evaluator, *_ = [task.ends() for task in [machine.task(line, cluster, *t) for t in tasks]]
    steps = steps_of(evaluator)
    assert steps[-1] == STEPS
    assert curve() == true_curve(steps)
    assert curve("accuracy") == true_curve(steps, "accuracy")
    assert curve(run="logs/validation") == true_curve([3, 6])
    assert evaluator.stdout == ""
    assert [path.name for path in FOLDER.iterdir()] == [name_of(STEPS)]


def test_beside_a_parameter_server_and_a_model_without_weights(machine):
    line = f"{JOB} --epochs 2 --json".replace("model.keras", "model.json")
    cluster = machine.cluster(worker=2, ps=1)
    tasks = [("evaluator", 0), ("worker", 0), ("worker", 1), ("ps", 0)]
    _, chief, *_ = [task.ends() for task in [machine.task(line, cluster, *t) for t in tasks]]
    last = json.loads(chief.stdout.splitlines()[-1])
    assert curve()[-1] == pytest.approx((STEPS, last["val_loss"]), rel=1e-5)


def test_it_waits_for_the_folder_takes_each_latest_and_writes_nothing_there(machine, saved):
    evaluator = follow(machine, f"{JOB} --steps 5")
    assert not FOLDER.exists()
    put(1, saved[1])
    wait_for(evaluator, [1])
    put(4, saved[4])
    put(3, saved[3])
    path_of(1).unlink()
    (FOLDER / "best.safetensors").write_bytes(saved[6])
    wait_for(evaluator, [1, 4])
    put(5, saved[5])
    changed = FOLDER.stat().st_mtime_ns
    evaluator.ends()
    assert curve() == true_curve([1, 4, 5])
    assert FOLDER.stat().st_mtime_ns == changed


def test_a_damaged_checkpoint_is_passed_over_until_it_is_saved_again(machine, saved):
    put(2, saved[2])
    put(5, saved[5][:20])
    put(6, damaged(saved[6]))
    evaluator = follow(machine, f"{JOB} --epochs 2")
    wait_for(evaluator, [2])
    put(3, saved[3])
    wait_for(evaluator, [2, 3])
    put(6, saved[6])
    evaluator.ends()
    assert curve() == true_curve([2, 3, 6])
    assert [evaluator.stderr.count(name_of(step)) for step in (5, 6)] == [1, 1]


@with_each_reader
def test_restarts_of_training_and_of_the_evaluator_leave_one_curve(machine, saved, fast):
    line = f"{JOB} --epochs 2"
    put(1, saved[1])
    first = follow(machine, line)
    wait_for(first, [1])
    put(5, saved[5])
    wait_for(first, [1, 5])
    put(3, saved[3])
    path_of(5).unlink()
    wait_for(first, [1, 5, 3])
    first.popen.kill()
    second = follow(machine, line)
    wait_for(second, [3])
    put(6, saved[6])
    second.ends()

    board = Board(machine, "logs", fast)
    wait_until(lambda: board.scalars("evaluator", "epoch/loss")[-1:] == true_curve([6]))
    assert board.scalars("evaluator", "epoch/loss") == true_curve([1, 3, 6])


def test_a_new_job_replaces_the_curve_of_an_old_one(machine, saved):
    put(1, saved[1])
    start(machine, f"{JOB} --steps 1").ends()
    shutil.rmtree(FOLDER)
    evaluator = follow(machine, f"{JOB} --steps 2")
    put(2, saved[2])
    evaluator.ends()
    assert curve() == true_curve([2])


@pytest.mark.parametrize("length", ["--steps 4", "--epochs 1"])
def test_a_job_that_has_nothing_left_to_do(machine, length):
    weft(f"{JOB} --steps 4")
    start(machine, f"{JOB} {length}").ends()
    assert curve() == true_curve([4])


def test_the_end_of_a_shorter_run_is_not_the_end(machine):
    weft(f"{JOB} --epochs 1")
    evaluator = follow(machine, f"{JOB} --epochs 2")
    wait_for(evaluator, [3])
    weft(f"{JOB} --epochs 2")
    evaluator.ends()
    assert curve() == true_curve([3, 6])


def test_early_stopping_is_the_end(machine):
    line = f"{JOB} --learning-rate 0 --early-stopping 2 --steps-per-epoch 2"
    weft(f"{line} --epochs 2")
    evaluator = follow(machine, f"{line} --epochs 100")
    wait_for(evaluator, [4])
    assert [epoch["step"] for epoch in weft_json(f"{line} --epochs 100")] == [6]
    assert steps_of(evaluator.ends()) == [4, 6]


def test_validation_data_has_the_classes_of_the_training_data(machine):
    weft("new mlp --input 2 --classes 3 -o mlp.json")
    Path("all.csv").write_text("a,b,label\n1,2,ant\n3,1,bee\n0,5,cat\n")
    Path("few.csv").write_text("b,a,label\n4,1,cat\n1,2,bee\n")
    line = "train mlp.json --data all.csv --validation few.csv --scale 0.5 --checkpoint-dir saves"
    (epoch,) = weft_json(line)
    start(machine, f"{line} --log-dir logs").ends()
    assert curve() == [pytest.approx((1, epoch["val_loss"]), rel=1e-6)]


def test_an_imported_graph_on_the_first_of_several_devices(machine):
    weft("compile model.keras -o model.onnx")
    flags = "--loss sparse_categorical_crossentropy --optimizer sgd --learning-rate 0.1"
    line = f"{JOB} {flags} --device cpu,cpu".replace("model.keras", "model.onnx")
    weft(line)
    start(machine, line).ends()
    assert curve() == true_curve([3])


@pytest.mark.parametrize(
    ("flags", "cause"), [("--scale 2", "the scale 1"), ("--steps-per-epoch 1", "other examples")]
)
def test_a_checkpoint_of_another_job_is_refused(machine, flags, cause):
    weft(JOB)
    evaluator = start(machine, f"{JOB} {flags}")
    assert re.search(f"{name_of(3)}' is of another job: .*{cause}", evaluator.fails())
    assert steps_of(evaluator) == []


def test_a_file_is_no_folder(machine):
    assert "is not a folder" in start(machine, f"{TRAIN} --checkpoint-dir data.npz").fails()


def test_trainers_that_never_start(machine):
    message = start(machine, JOB, WEFT_TIMEOUT=SHORT_DEADLINE).fails()
    assert "the trainers are gone, or do not share 'saves'" in message
    assert "for 0.5 s, and holds no whole checkpoint" in message


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_it_outwaits_a_chief_that_saves_rarely_but_not_one_that_is_gone(machine, fate):
    weft(f"{JOB} --steps 2")
    line = f"{JOB} --steps 1000000000 --checkpoint-every 100000000epochs"
    chief = machine.task(line, machine.cluster(worker=1), "worker", 0, WEFT_TIMEOUT=0.4)
    chief.wait_until((FOLDER / ".heartbeat").exists)
    evaluator = follow(machine, line, WEFT_TIMEOUT=0.4)
    # Beats are 0.1 s apart or more, so these take longer than its patience of 2 s.
    beats = set()
    evaluator.wait_until(lambda: beats.add((FOLDER / ".heartbeat").read_text()) or len(beats) > 26)
    chief.popen.send_signal(fate)
    assert "of step 2, is not the job's last" in evaluator.fails()


@pytest.mark.parametrize(
    ("line", "index", "note"),
    [(TRAIN, 0, "without --checkpoint-dir and --validation"), (JOB, 1, "to task 0")],
)
def test_one_with_nothing_to_do_says_so(machine, line, index, note):
    assert note in start(machine, line, index).ends().stderr
    assert not Path("logs").exists()


def test_on_hdfs_through_damage_and_an_outage(machine, saved, hdfs):
    line = f"{TRAIN} --epochs 2 --checkpoint-dir {hdfs.url}/saves --log-dir {hdfs.url}/logs"
    hdfs.put(f"/saves/{name_of(2)}", saved[2])
    hdfs.put(f"/saves/{name_of(3)}", damaged(saved[3]))
    hdfs.name_node.inject(Reply(503), op="LISTSTATUS_BATCH", times=2)
    evaluator = follow(machine, line, WEFT_REMOTE_CACHE="cache", WEFT_REMOTE_RETRIES=0)
    wait_for(evaluator, [2])
    with hdfs.name_node.lock:
        hdfs.put(f"/saves/{name_of(6)}", saved[6])
    evaluator.ends()
    assert f"'{hdfs.url}/saves/{name_of(3)}' is damaged" in evaluator.stderr
    assert evaluator.stderr.count("trying again") == 1
    assert {r.method for r in hdfs.name_node.requests if "/saves" in r.path} == {"GET"}
    assert not Path("cache").exists()
    (events,) = [data for path, data in hdfs.files().items() if path.startswith("/logs/evaluator/")]
    Path("events.out.tfevents.0").write_bytes(events)
    assert curve(run=".") == true_curve([2, 6])


def test_a_chief_on_hdfs_leaves_only_checkpoints(machine, hdfs):
    line = f"{TRAIN} --epochs 2 --keep 1 --checkpoint-dir {hdfs.url}/saves"
    evaluator = follow(machine, f"{line} --log-dir logs")
    machine.task(line, machine.cluster(worker=1), "worker", 0).ends()
    evaluator.ends()
    assert curve()[-1:] == true_curve([6])
    assert any(r.query.get("destination") == "/saves/.heartbeat" for r in hdfs.name_node.requests)
    assert list(hdfs.files()) == [f"/saves/{name_of(6)}"]


def test_a_server_that_stays_down(machine, hdfs):
    hdfs.name_node.inject(Reply(503), times=1000)
    line = f"{TRAIN} --checkpoint-dir {hdfs.url}/saves"
    message = start(machine, line, WEFT_TIMEOUT=SHORT_DEADLINE, WEFT_REMOTE_RETRIES=0).fails()
    assert re.search(r"unable to follow .* for 0.5 s: .*503", message)
