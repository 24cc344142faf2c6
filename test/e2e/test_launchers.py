"""Workers find each other through what a scheduler has told them."""

import json
import os
import shlex
from pathlib import Path

import pytest
import tiny
from cluster import TRAIN, TRAIN_ON, assert_trained_like_one_process
from shell import command, same_bits, weft


def assert_the_first_led(processes):
    printed = [process.ends().stdout.startswith("loss ") for process in processes]
    assert printed == [True] + [False] * (len(processes) - 1)
    assert_trained_like_one_process()


@pytest.mark.parametrize(
    ("jobs", "tasks"),
    [
        pytest.param({"worker": 2}, [("worker", "0"), ("worker", "1")], id="index as a string"),
        pytest.param({"worker": 1, "chief": 1}, [("chief", 0), ("worker", 0)], id="chief"),
        pytest.param({"worker": 1, "master": 1}, [("master", 0), ("worker", 0)], id="master"),
        pytest.param(
            {"worker": 2, "evaluator": 1},
            [("worker", 0), ("worker", 1), ("evaluator", 0)],
            id="evaluator",
        ),
        pytest.param(
            {"worker": 2}, [("worker", 0), ("worker", 1), ("evaluator", 0)], id="unlisted evaluator"
        ),
        pytest.param({"chief": 1, "ps": 1}, [("chief", 0), ("ps", 0)], id="parameter server"),
    ],
)
def test_forms_of_tf_config(machine, jobs, tasks):
    cluster = machine.cluster(**jobs)
    assert_the_first_led([machine.task(TRAIN, cluster, *task) for task in tasks])


def test_a_job_may_be_a_map(machine):
    by_name = machine.address().replace("127.0.0.1", "localhost")
    cluster = {"worker": {"10": machine.address(), "2": by_name}}
    assert_the_first_led([machine.task(TRAIN, cluster, "worker", index) for index in (2, 10)])


def test_parameter_servers_stay_out_of_an_all_reduce(machine):
    cluster = machine.cluster(worker=2, ps=2)
    tasks = [("worker", 0), ("worker", 1), ("ps", 0)]
    line = f"{TRAIN} --strategy allreduce"
    assert_the_first_led([machine.task(line, cluster, *task) for task in tasks])


@pytest.mark.parametrize("devices", ["cpu", "cpu,cpu"])
def test_an_evaluator_evaluates_alone(machine, devices):
    line = f"eval model.keras --data data.npz --device {devices} --json"
    evaluator = machine.task(line, machine.cluster(worker=2), "evaluator", 0).ends()
    assert json.loads(evaluator.stdout) == pytest.approx(tiny.scores(tiny.WEIGHTS), rel=1e-5)


@pytest.mark.parametrize(
    "variables",
    [{"TF_CONFIG": "{}"}, {"SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_JOB_NODELIST": "n[1-4]"}],
    ids=["empty TF_CONFIG", "batch script"],
)
def test_one_process(machine, variables):
    assert_the_first_led([machine.start(TRAIN, **variables)])


def test_one_process_loads_no_transport(machine):
    process = machine.start(TRAIN_ON)
    process.wait_until(lambda: process.stdout)
    libraries = Path(f"/proc/{process.pid}/maps").read_text()
    assert "libweft_runtime" in libraries
    assert [name for name in ("libgrpc", "libgloo", "libmpi") if name in libraries] == []


def test_a_job_that_is_not_in_the_cluster(machine):
    message = machine.task(TRAIN, machine.cluster(worker=2), "chief", 0).fails()
    assert "TF_CONFIG: the cluster has no /job:chief/task:0; its tasks are worker 0 to 1" in message


def test_a_tf_config_that_is_not_json(machine):
    assert "TF_CONFIG: it is not valid JSON" in machine.start(TRAIN, TF_CONFIG="{cluster}").fails()


SLURM = {"SLURM_NTASKS": 3, "SLURM_STEP_NODELIST": "node[001,007-015],host2"}


def test_slurm_with_a_coordinator(machine):
    step = SLURM | {"WEFT_COORDINATOR": machine.address()}
    assert_the_first_led(
        [machine.start(TRAIN, SLURM_PROCID=i, SLURM_LOCALID=i, **step) for i in range(3)]
    )


def test_mpirun_across_machines(machine, nodes):
    """A script takes the place of ssh. Rank 0 posts its address, and a token of its own making."""
    hosts = ["node001", "node002"]
    named = ["unshare", "--uts", "sh", "-ec", 'hostname $0; exec "$@"']
    remote = shlex.join(["nsenter", "-t", str(nodes[1].holder.pid), "-n", *named, hosts[1]])
    Path("reach").write_text(f'#!/bin/sh\nshift\nexec {remote} sh -c "$*"\n')
    Path("reach").chmod(0o755)
    mpirun = ["mpirun", "--allow-run-as-root", "--bind-to", "none", "--leave-session-attached"]
    mpirun += ["--mca", "plm_rsh_agent", Path("reach").resolve(), "--host", ",".join(hosts)]
    job = machine.start([*nodes[0].enter, *named, hosts[0], *mpirun, *command(TRAIN)])
    assert job.ends().stdout.count("loss ") == 1
    os.rename("out.npz", "mpirun.npz")
    weft(f"launch -n 2 -- {TRAIN}")
    assert same_bits("mpirun.npz", "out.npz")
    assert_trained_like_one_process()


@pytest.mark.parametrize("flags", ["", "--collectives gloo"])
def test_mpirun_wins_over_slurm(machine, flags):
    slurm = [f"{name}={value}" for name, value in (SLURM | {"SLURM_PROCID": 0}).items()]
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm", "isolated"]
    job = machine.start([*mpirun, "-n", 2, "env", *slurm, *command(f"{TRAIN} {flags}")])
    assert job.ends().stdout.count("loss ") == 1
    assert_trained_like_one_process()
