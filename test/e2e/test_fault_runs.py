"""Four workers, each in a network namespace of its own, and a seeded fault.

With `pytest -s`, each run that kills a worker prints how soon training was back.
"""

import os
import random
import signal
import time

import pytest
import recovery
from cluster import wait_until
from network import BY_ADDRESS, NODES
from recovery import (
    JOB,
    STEPS,
    assert_same_bits,
    assert_same_but_for_rounding,
    resumed_steps,
    wait_for_line,
    wait_for_step,
)
from saves import freeze_in_a_save, last_saved

FAULTS = ["kill", "freeze", "cut", "lose", "kill_in_a_save"]
RUNS = [
    pytest.param(
        seed,
        FAULTS[seed % 5],
        # Whether the job may go on with three workers.
        seed % 2 == 1,
        marks=[] if seed in (2, 9) else [pytest.mark.cluster],
    )
    for seed in range(50)
]


@pytest.fixture(scope="module")
def reference(tmp_path_factory, shared_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("unbroken"))
        patch.setenv("WEFT_CACHE_DIR", str(shared_cache))
        recovery.write_files()
        return recovery.unbroken(NODES)


class Run:
    """Each fault returns what undoes it, as a scheduler or a technician would."""

    def __init__(self, machine, nodes, seed, is_elastic):
        self.machine, self.nodes, self.random = machine, nodes, random.Random(seed)
        self.line = f"{JOB} --max-restarts 5" + (" --min-workers 3" if is_elastic else "")
        self.workers = [self.start(index) for index in range(NODES)]
        self.victim = self.random.randrange(NODES)

    def start(self, index):
        words = self.nodes[index].weft(self.line)
        return self.machine.task(words, BY_ADDRESS, "worker", index, WEFT_TOKEN="x", WEFT_TIMEOUT=3)

    def replace(self):
        self.workers[self.victim] = self.start(self.victim)

    def kill(self):
        self.workers[self.victim].popen.kill()
        self.workers[self.victim].ends(-signal.SIGKILL)
        return self.replace

    def kill_in_a_save(self):
        self.victim = 0
        freeze_in_a_save(self.workers[0])
        return self.kill()

    def freeze(self):
        pid = self.workers[self.victim].pid
        os.kill(pid, signal.SIGSTOP)
        return lambda: os.kill(pid, signal.SIGCONT)

    def cut(self):
        node = self.nodes[self.victim]
        node.run("ip link set eth0 down")
        return lambda: node.run("ip link set eth0 up")

    def lose(self):
        node = self.nodes[self.victim]
        chance = f"-m statistic --mode random --probability {self.random.uniform(0.05, 0.7):.2f}"
        node.run(f"iptables -A INPUT -i eth0 {chance} -j DROP")
        return lambda: node.run("iptables -F INPUT")


@pytest.mark.parametrize(("seed", "fault", "is_elastic"), RUNS)
def test_a_fault_changes_no_weight(machine, nodes, reference, seed, fault, is_elastic):
    recovery.write_files()
    run = Run(machine, nodes, seed, is_elastic)
    wait_for_step(run.random.randrange(1, STEPS // 4), run.workers[0])
    repair = getattr(run, fault)()
    struck = time.monotonic()
    survivors = [worker for index, worker in enumerate(run.workers) if index != run.victim]

    if fault == "lose":
        # It may outlast the deadline, or only slow the job down.
        time.sleep(run.random.uniform(0.5, 4))
        repair()
    else:
        wait_for_line("restart 1 of", *survivors)
        assert all(f"task:{run.victim}" in worker.stderr for worker in survivors)
        last = last_saved()
        if not is_elastic:
            repair()
        chief = survivors[0] if is_elastic else run.workers[0]
        wait_until(lambda: resumed_steps(chief))
        # A chief that thaws may finish its save, if no other has taken over.
        thaws = (fault, run.victim, is_elastic) == ("freeze", 0, False)
        assert resumed_steps(chief)[0] in ((last, last + 10) if thaws else (last,))
        wait_until(lambda: last_saved() > resumed_steps(chief)[0])
        if "kill" in fault:
            print(f"back in {time.monotonic() - struck:.1f} s, elastic: {is_elastic}")
        if is_elastic and run.random.random() < 0.5:
            repair()

    for worker in survivors if is_elastic else run.workers:
        worker.ends()
    if any("with 3 of 4" in worker.stderr for worker in run.workers):
        assert_same_but_for_rounding(reference)
    else:
        assert_same_bits(reference)
