"""A job that loses a process goes on from its last checkpoint."""

import itertools
import os
import re
import signal
from pathlib import Path

import pytest
import recovery
from cluster import over_each_library
from recovery import (
    FOR_EVER,
    JOB,
    SAVING,
    STEPS,
    TRAIN,
    assert_same_bits,
    assert_same_but_for_rounding,
    resumed_steps,
    unbroken,
    wait_for_line,
    wait_for_progress,
    wait_for_step,
)
from safetensors.numpy import load_file
from saves import FOLDER, drafts, freeze_in_a_save, last_saved, path_of, saved_steps
from shell import command, refuse, weft

# It saves only if it is told to end.
UNTIL_TOLD = (
    f"{TRAIN} --checkpoint-dir {FOLDER} --steps 1000000000 --checkpoint-every 10000000epochs"
)


@pytest.fixture(autouse=True)
def _job(files):
    recovery.write_files()


def assert_last_checkpoint_is_right(flags=""):
    step = last_saved()
    weft(f"{SAVING} --steps {step} --save-weights out.npz")
    assert_same_but_for_rounding(unbroken(3, step, flags))


@pytest.mark.parametrize(("victim", "flags"), [(0, ""), (2, ""), (1, "--shard-optimizer")])
def test_a_killed_task_is_replaced(machine, victim, flags):
    cluster, line = machine.cluster(worker=3), f"{JOB} {flags} --max-restarts 1"
    workers = [machine.task(line, cluster, "worker", index) for index in range(3)]
    wait_for_step(10, workers[0])
    workers.pop(victim).popen.kill()
    wait_for_line("restart 1 of 1", *workers)
    assert all(f"/job:worker/task:{victim}" in worker.stderr for worker in workers)
    last = last_saved()
    workers.append(machine.task(line, cluster, "worker", victim))
    assert resumed_steps(*(worker.ends() for worker in workers)) == [last]
    assert_same_bits(unbroken(3, flags=flags))
    assert not list(FOLDER.glob(".*"))


@pytest.mark.parametrize("victim", [("ps", 1), ("worker", 0), ("worker", 1)], ids=str)
def test_a_job_with_parameter_servers_recovers(machine, victim):
    cluster, line = machine.cluster(worker=2, ps=2), f"{JOB} --max-restarts 3"
    tasks = {(job, i): machine.task(line, cluster, job, i) for job in cluster for i in range(2)}
    wait_for_step(10, tasks["worker", 0])
    tasks.pop(victim).popen.kill()
    wait_for_line("restart 1 of 3", *tasks.values())
    last = last_saved()
    tasks[victim] = machine.task(line, cluster, *victim)
    assert resumed_steps(*(task.ends() for task in tasks.values())) == [last]
    assert load_file(path_of(STEPS))["fit/step"] == STEPS
    assert Path("out.npz").exists()


def test_a_job_goes_on_with_those_that_are_left_and_takes_in_new_ones(machine):
    flags = "--warmup-epochs 2 --learning-rate 2e-4 --shard-optimizer"
    cluster, line = (
        machine.cluster(worker=3),
        f"{FOR_EVER} {flags} --max-restarts 1 --min-workers 1",
    )
    chief, second, third = (machine.task(line, cluster, "worker", index) for index in range(3))
    wait_for_line("with 3 of 3", chief)
    wait_for_progress()
    chief.popen.kill()
    wait_for_line("with 2 of 3", second)
    wait_for_progress()

    # One that is told to go saves first, and uses up no restart.
    second.popen.terminate()
    second.ends(-signal.SIGTERM)
    last = last_saved()
    wait_for_line("resuming", third)
    assert "with 1 of 3" in third.stderr
    assert resumed_steps(third) == [last]

    chief = machine.task(line, cluster, "worker", 0)
    wait_for_line("resuming", chief)
    assert "with 2 of 3" in chief.stderr
    wait_for_progress()
    for worker in (chief, third):
        worker.popen.terminate()
    for worker in (chief, third):
        worker.ends(-signal.SIGTERM)
    assert_last_checkpoint_is_right(flags)


def test_slurms_tasks_go_on_without_the_first(machine):
    step = {
        "SLURM_JOB_ID": os.getpid(),
        "SLURM_STEP_NODELIST": "node1",
        "SLURM_STEP_TASKS_PER_NODE": 3,
        "SLURM_NODEID": 0,
        "SLURM_NTASKS": 3,
    }
    line = f"{JOB} --max-restarts 1 --min-workers 2"
    chief, *others = (
        machine.start(line, SLURM_PROCID=i, SLURM_LOCALID=i, **step) for i in range(3)
    )
    wait_for_step(10, chief)
    chief.popen.kill()
    assert "with 2 of 3" in others[0].ends().stderr
    others[1].ends()
    assert_same_but_for_rounding(unbroken(3))


@pytest.mark.parametrize("flags", ["", "--min-workers 2"], ids=["all", "some"])
def test_when_restarts_run_out_the_first_failure_is_named(machine, flags):
    cluster, line = machine.cluster(worker=3), f"{FOR_EVER} --max-restarts 1 {flags}"
    workers = [machine.task(line, cluster, "worker", i, WEFT_TIMEOUT=3) for i in range(3)]
    wait_for_step(10, workers[0])
    workers[2].popen.kill()
    wait_for_line("restart 1 of 1", workers[0])
    workers[1].popen.kill()
    error = workers[0].fails().splitlines()[-1]
    assert error.startswith("weft: error: giving up after 1 restart; the first failure: rank 2")
    assert "task:1" not in error


def test_an_error_of_the_job_itself_is_not_retried(machine):
    for worker in machine.workers(f"{JOB} --max-restarts 5 --weights weights.npz", 2):
        assert "weights.npz" in worker.fails()
        assert "restart" not in worker.stderr


def test_a_chief_of_an_older_attempt_cannot_finish_its_save(machine):
    old = machine.start(f"{FOR_EVER} --checkpoint-every 1steps")
    freeze_in_a_save(old)
    last = last_saved()
    # It saves nothing, so any new file would be the old chief's.
    new = machine.start(UNTIL_TOLD)
    wait_for_line("from step", new)
    assert drafts() == set()
    os.kill(old.pid, signal.SIGCONT)
    assert str(FOLDER) in old.fails()
    assert last_saved() == last


def test_a_chief_of_an_older_attempt_cannot_begin_a_save(machine):
    old = machine.start(UNTIL_TOLD)
    wait_for_line("epoch 1/", old)
    weft(f"{SAVING} --steps 10")
    old.popen.terminate()
    old.popen.wait()
    assert saved_steps() == [10]
    assert "has taken that folder over" in old.stderr


def test_a_chief_that_thaws_before_its_claim_takes_nothing_over(machine):
    cluster, line = machine.cluster(worker=3), f"{FOR_EVER} --max-restarts 1 --min-workers 2"
    old, *others = (machine.task(line, cluster, "worker", i, WEFT_TIMEOUT=3) for i in range(3))
    # It makes the folder just before it claims it.
    while not FOLDER.exists():
        assert old.popen.poll() is None, old.stderr
    os.kill(old.pid, signal.SIGSTOP)
    wait_for_step(10, others[0])
    os.kill(old.pid, signal.SIGCONT)
    wait_for_line("resuming", old)
    wait_for_progress()
    assert [worker.popen.poll() for worker in others] == [None, None]


def test_a_worker_with_a_wrong_token_is_left_out(machine):
    cluster, line = machine.cluster(worker=3), f"{JOB} --max-restarts 0 --min-workers 2"
    _, chief, other = (
        machine.task(line, cluster, "worker", i, WEFT_TOKEN=token) for i, token in enumerate("abb")
    )
    assert "the token is wrong" in chief.ends().stderr
    other.ends()


def test_a_chief_that_is_lost_before_its_outputs_is_replaced(machine):
    cluster, line = machine.cluster(worker=2, ps=1), f"{JOB} --max-restarts 2"
    os.mkfifo("out.npz")
    chief, *others = (
        machine.task(line, cluster, *task) for task in [("worker", 0), ("worker", 1), ("ps", 0)]
    )
    wait_for_step(STEPS, chief)
    chief.wait_until(lambda: not list(FOLDER.glob(".weft-*")))
    chief.popen.kill()
    wait_for_line("restart 1", *others)
    os.remove("out.npz")
    for task in [machine.task(line, cluster, "worker", 0), *others]:
        task.ends()
    assert Path("out.npz").is_file()


def test_a_worker_of_an_older_attempt_cannot_join_a_step(machine):
    cluster, line = machine.cluster(worker=2), f"{FOR_EVER} --max-restarts 1"
    chief, old = (machine.task(line, cluster, "worker", i, WEFT_TIMEOUT=3) for i in range(2))
    wait_for_step(10, chief)
    os.kill(old.pid, signal.SIGSTOP)
    wait_for_line("restart 1 of 1: rank 1", chief)
    new = machine.task(line, cluster, "worker", 1)
    wait_for_line("resuming", chief)
    os.kill(old.pid, signal.SIGCONT)
    assert "already has all its 2 members" in old.fails()
    wait_for_progress()
    assert chief.stderr.count("restart") == 1
    assert "restart" not in new.stderr


def test_a_slow_worker_is_named(machine):
    recovery.write_files(units=4096)  # So that a step is mostly computing.
    workers = machine.workers("train smooth.json --data many.npz --batch 995 --epochs 1000000", 2)
    wait_for_line("epoch 1/", workers[0])
    # It runs for one look at the log in each eight.
    turns = itertools.cycle([signal.SIGSTOP] * 7 + [signal.SIGCONT])
    workers[0].wait_until(
        lambda: os.kill(workers[1].pid, next(turns)) or "is slow" in workers[0].stderr
    )
    ((name, share),) = re.findall(r"warning: (.*) is slow: .* (\d+)% of", workers[0].stderr)
    assert name == "rank 1 (/job:worker/task:1)"
    assert 33 <= int(share) <= 100


def test_flags_that_do_not_fit(machine):
    assert "--checkpoint-dir" in refuse(f"{TRAIN} --max-restarts 1", status=2)
    assert "--max-restarts" in refuse(f"{JOB} --min-workers 1", status=2)
    assert "only 1" in refuse(f"{JOB} --max-restarts 1 --min-workers 2", status=2)
    assert "-n" in refuse(f"launch -n 3:2 -- {JOB}", status=2)
    elastic = f"{JOB} --max-restarts 1 --min-workers 1"
    assert "{rank}" in refuse(elastic.replace("many", "{rank}"), status=2)
    parts = f"{JOB} --validation {{rank}}.npz"
    assert "{rank}" in machine.task(parts, machine.cluster(worker=1), "evaluator", 0).ends(2).stderr
    servers = machine.task(elastic, machine.cluster(worker=2, ps=1), "worker", 0)
    assert "--strategy allreduce" in servers.ends(2).stderr
    ranks = {"OMPI_COMM_WORLD_RANK": 0, "OMPI_COMM_WORLD_SIZE": 2}
    assert "mpirun" in machine.start(elastic, **ranks).ends(2).stderr


def launch(machine, flags, line, **variables):
    """Each task writes its process's id into `pids`, after its number."""
    script = 'echo "$OMPI_COMM_WORLD_RANK$TF_CONFIG $$" >>pids; exec "$@"'
    words = command(f"launch {flags} --exec --", "sh", "-c", script, "sh", *command(line))
    return machine.start(words, **variables)


def newest(mark):
    rows = [row.split() for row in Path("pids").read_text().splitlines()]
    return [int(pid) for task, pid in rows if task == mark or f'"index":{mark}' in task][-1]


@over_each_library
def test_a_launcher_restarts_all_its_workers(machine, library):
    job = launch(machine, "-n 2 --max-restarts 1", f"{JOB} --collectives {library}")
    wait_for_step(10, job)
    os.kill(newest("1"), signal.SIGKILL)
    assert "restart 1 of 1, with 2 workers: worker 1 was killed" in job.ends().stderr
    assert len(resumed_steps(job)) == 1
    assert_same_bits(unbroken(2))


def test_a_launcher_goes_on_without_a_frozen_worker_and_adds_one_when_told(machine):
    job = launch(machine, "-n 2:3", FOR_EVER, WEFT_TIMEOUT=3)
    wait_for_step(10, job)
    os.kill(newest("2"), signal.SIGSTOP)
    wait_for_line("resuming", job)
    assert re.search(r"restart 1 of 1, with 2 workers: .*task:2", job.stderr)
    wait_for_progress()
    os.kill(job.pid, signal.SIGUSR1)
    wait_for_line("resuming", job, times=2)
    assert "going on with 3 workers" in job.stderr
    wait_for_progress()
    job.popen.terminate()
    job.ends(-signal.SIGTERM)
    assert_last_checkpoint_is_right()


def test_sigterm_to_one_worker_costs_a_launcher_only_that_one(machine):
    job = launch(machine, "-n 1:3", FOR_EVER)
    wait_for_step(10, job)
    os.kill(newest("1"), signal.SIGTERM)
    wait_for_line("restart 1 of 2, with 2 workers", job)


def test_a_launcher_waits_for_its_evaluator_through_a_restart(machine):
    job = launch(machine, "-n 2 --evaluator --max-restarts 1", f"{JOB} --validation many.npz")
    wait_for_step(10, job)
    os.kill(newest("1"), signal.SIGKILL)
    assert re.search(rf"\[evaluator 0\] step {STEPS}\b", job.ends().stderr)


def test_a_launcher_names_the_first_failure():
    script = "test -e again && exit 3; touch again; echo no luck >&2; exit 7"
    messages = weft("launch -n 1 --max-restarts 2 --exec -- sh -c", script, status=7).stderr
    assert messages.count("ended with status 3") == 2
    assert messages.endswith(
        "weft: error: giving up after 2 restarts; the first failure: worker 0 ended with status 7: "
        "no luck\n"
    )
