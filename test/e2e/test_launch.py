"""`weft launch` itself, mostly with shell scripts for workers."""

import json
import os
import signal
from pathlib import Path

import pytest
from cluster import over_each_library, wait_until
from shell import command, refuse, weft, weft_json

pytestmark = pytest.mark.usefixtures("files")

# Sets $i to the worker's number, with or without MPI.
NUMBER = 'i=${OMPI_COMM_WORLD_RANK-$(echo "$TF_CONFIG" | sed \'s/.*"index"://; s/}*$//\')}'
# Each leaves a child in a session of its own, and writes down both processes.
LINGER = "setsid sleep 1000 & echo $$ $! >draft$i; mv draft$i pids$i; wait"


def script(text, library="gloo", flags="-n 2"):
    words = ["sh", "-c", f"{NUMBER}; {text}", "sh", "--collectives", library]
    return command(f"launch {flags} --exec --", *words)


def lingering(job):
    """The processes of two workers that LINGER."""
    job.wait_until(lambda: len(list(Path().glob("pids*"))) == 2)
    return [int(word) for file in sorted(Path().glob("pids*")) for word in file.read_text().split()]


def alive(pids):
    return [pid for pid in pids if Path(f"/proc/{pid}").exists()]


def test_each_task_gets_the_cluster_and_the_jobs_own_token(machine):
    def launch():
        job = machine.start(script('echo "$WEFT_TOKEN $TF_CONFIG"', flags="-n 2 --ps 1")).ends()
        tokens, configs = zip(*(line.split() for line in job.stdout.splitlines()), strict=True)
        (token,) = set(tokens)
        return token, [json.loads(config) for config in configs]

    token, configs = launch()
    assert len(token) == 64
    assert token != launch()[0]
    tasks = sorted((config["task"]["type"], config["task"]["index"]) for config in configs)
    assert tasks == [("ps", 0), ("worker", 0), ("worker", 1)]
    cluster = configs[0]["cluster"]
    assert all(config["cluster"] == cluster for config in configs)
    addresses = {*cluster["worker"], *cluster["ps"]}
    assert [address.split(":")[0] for address in addresses] == ["127.0.0.1"] * 3


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_workers_share_the_cores(workers):
    cores = weft_json("devices")[0]["threads"]
    lines = weft_json(f"launch -n {workers} -- devices")
    threads = [line["threads"] for line in lines if line["device"] == "cpu"]
    assert threads == [max(cores // workers, 1)] * workers


@over_each_library
def test_stderr_is_prefixed_and_stdout_is_not(machine, library):
    job = machine.start(script("echo out$i; printf 'one\\nunfinished' >&2", library)).ends()
    assert sorted(job.stdout.splitlines()) == ["out0", "out1"]
    expected = [f"[worker {i}] {line}" for i in range(2) for line in ("one", "unfinished")]
    assert sorted(job.stderr.splitlines()) == expected


@over_each_library
def test_arguments_arrive_as_they_were_typed(library):
    words = [":", "echo", "", "a b", "$HOME", "--mca", "--", "-n", "--collectives", library]
    assert weft("launch -n 1 --exec -- printf %s|", *words).stdout.split("|")[:-1] == words


def test_bad_usage_is_reported_once():
    assert refuse("launch -n 3 -- train model.keras", status=2).count("needs --data") == 1


def test_a_program_that_does_not_exist():
    assert "cannot run ./absent" in refuse("launch -n 2 --exec -- ./absent").splitlines()[-1]


@over_each_library
def test_the_first_failure_gives_the_status_and_stops_the_rest(machine, library):
    job = machine.start(script(f"trap 'echo no luck >&2; exit 7' USR1; {LINGER}", library))
    pids = lingering(job)
    os.kill(pids[2], signal.SIGUSR1)
    assert job.ends(7).stderr.endswith("\nweft: error: worker 1 ended with status 7: no luck\n")
    assert alive(pids) == []


@pytest.mark.skipif("WEFT_LONG_TESTS" not in os.environ, reason="it waits for 5 s")
def test_a_parameter_server_that_never_ends_is_stopped(machine):
    text = f"case $TF_CONFIG in *'type\":\"ps'*) {LINGER};; esac"
    machine.start(script(text, flags="-n 1 --ps 1")).ends()
    assert alive(Path("pids0").read_text().split()) == []


def test_a_killed_worker_is_named_and_one_that_ignores_sigterm_is_killed(machine):
    job = machine.start(script(f"trap '' TERM; {LINGER}"))
    pids = lingering(job)
    os.kill(pids[0], signal.SIGKILL)
    assert "worker 0 was killed by signal 9" in job.ends(128 + signal.SIGKILL).stderr
    assert alive(pids) == []


@over_each_library
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGTERM", "SIGKILL"],
)
def test_nothing_outlives_the_launcher(machine, library, send, number):
    # A shell's background job, as this test may be, ignores SIGINT.
    job = machine.start(["env", "--default-signal=INT", *script(LINGER, library)])
    pids = lingering(job)
    os.kill(pids[0], signal.SIGSTOP)
    send(job.pid, number)
    job.ends(-number)
    if number == signal.SIGKILL:
        wait_until(lambda: not alive(pids))
    assert alive(pids) == []


def test_a_job_that_is_told_to_stop_has_time_to_save(machine):
    """It takes longer than a job that has failed would be given."""
    job = machine.start(script(f"trap 'sleep 4; touch saved$i; exit' TERM; {LINGER}"))
    lingering(job)
    os.kill(job.pid, signal.SIGTERM)
    job.ends(-signal.SIGTERM)
    assert sorted(path.name for path in Path().glob("saved*")) == ["saved0", "saved1"]
