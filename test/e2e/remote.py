"""What the tests of remote files share."""

import os
import random
import subprocess
from contextlib import closing

import pytest
from servers import Hdfs, Web
from shell import TIMEOUT, command

# Exit statuses of weft-test-files, which are from `ErrorCode`.
INVALID, NOT_FOUND, UNSUPPORTED, IO, UNAVAILABLE, DENIED = 10, 12, 13, 14, 17, 18
CONTENTS = random.Random(0).randbytes(700_001)
OTHER_CONTENTS = CONTENTS[::-1]
# The commands of weft-test-files that read a whole file.
WAYS = ["stream", "whole", "in-order", "shuffled"]


@pytest.fixture
def plain_environment(_sandbox, monkeypatch):
    ours = ("WEFT_REMOTE_", "WEFT_HDFS_", "HADOOP_", "SSL_CERT_")
    for name in list(os.environ):
        if name.startswith(ours) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("WEFT_REMOTE_RETRIES", "2")


@pytest.fixture
def web():
    with closing(Web()) as server:
        server.files["/f"] = CONTENTS
        yield server


@pytest.fixture
def hdfs():
    with closing(Hdfs()) as cluster:
        yield cluster


def run(action, path, *more, send=b""):
    line = command(action, path, *more, program="weft-test-files")
    return subprocess.run(line, input=send, capture_output=True, timeout=TIMEOUT, check=False)


def succeed(action, path, *more, send=b""):
    result = run(action, path, *more, send=send)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def listed(action, path):
    return [tuple(row.split("\t")) for row in succeed(action, path).decode().splitlines()]


def failure(status, action, path, *more, send=b""):
    """The message, which must name the file."""
    result = run(action, path, *more, send=send)
    message = result.stderr.decode()
    assert result.returncode == status, message
    assert f"'{path}'" in message
    return message
