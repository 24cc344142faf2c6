"""Input past a limit, and too little memory, end in a message and the status 1."""

import resource
import subprocess
from functools import partial
from itertools import pairwise

import past_limits
import pytest
from formats import member
from onnx import helper
from past_limits import MIB
from shell import TIMEOUT, command

# A sanitizer reserves far more than any of these caps.
pytestmark = pytest.mark.unsanitized

ADDRESSES, DATA = resource.RLIMIT_AS, resource.RLIMIT_DATA


def capped(line, kind, mebibytes):
    return subprocess.run(
        command(line),
        preexec_fn=partial(resource.setrlimit, kind, (mebibytes * MIB,) * 2),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )


def assert_refused(result, message):
    assert result.returncode == 1, result.stderr
    assert message in result.stderr


@pytest.mark.parametrize("name", past_limits.CASES)
def test_input_past_a_limit_is_refused_within_a_gigabyte(files, name):
    write, message = past_limits.CASES[name]
    assert_refused(capped(write(), DATA, 950), message)


def test_a_stream_that_never_ends_runs_out_of_memory(files):
    assert_refused(capped("eval model.keras --data /dev/zero", DATA, 100), "out of memory")


def test_a_message_that_outgrows_memory_is_an_error():
    line = past_limits.inspect("a.onnx", member(7, b"\n\0" * 4 * MIB))
    assert_refused(capped(line, DATA, 100), "out of memory")


def test_a_graph_too_large_to_trace_is_an_error():
    def tenfold(op):
        names = ["x", *"abcdefghi", "y"]
        return [helper.make_node(op, [a], [b]) for a, b in pairwise(names)]

    line = past_limits.onnx_calls(4, tenfold)
    assert_refused(capped(line, DATA, 64), "out of memory: tracing")


def test_a_step_too_large_to_run_is_an_error(files):
    resizing = {"class_name": "UpSampling2D", "config": {"size": [2048, 2048]}}
    past_limits.sequential([7, 6, 2], resizing)
    assert_refused(capped("run a.json --input x.npy -o out.npz", DATA, 950), "out of memory")


@pytest.mark.parametrize("kind", [DATA, ADDRESSES], ids=["data", "addresses"])
def test_training_with_any_memory_succeeds_or_says_that_it_lacks_it(files, monkeypatch, kind):
    least = next(size for size in range(8, 1000, 8) if capped("--help", kind, size).returncode == 0)
    monkeypatch.setenv("WEFT_CACHE_DIR", "cache")
    line, lacks = "train model.keras --data data.npz --threads 4", set()
    for mebibytes in range(least, 1000, 6):
        result = capped(line, kind, mebibytes)
        if result.returncode == 0:
            break
        assert_refused(result, "out of memory")
        lacks.add(result.stderr)
    assert result.returncode == 0
    assert any("MiB more" in message for message in lacks)
