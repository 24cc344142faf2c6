"""Each test runs the built programs in an empty folder of its own."""

import os

import cluster
import pytest
import shell
import tiny
from installed import prefix  # noqa: F401
from network import nodes  # noqa: F401
from remote import hdfs, plain_environment, web  # noqa: F401

LAUNCHERS = (
    "TF_CONFIG",
    "SLURM_",
    "OMPI_COMM_",
    "YARNTF_",
    "WEFT_CO",
    "WEFT_TOKEN",
    "WEFT_TIMEOUT",
)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cluster") and "WEFT_CLUSTER_TESTS" not in os.environ:
        pytest.skip("./dev test --cluster runs it")


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _sandbox(tmp_path, shared_cache, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WEFT_CACHE_DIR", str(shared_cache))
    # No test reads the user's data sets, or downloads from a publisher.
    monkeypatch.setenv("WEFT_DATA_DIR", str(tmp_path / "datasets"))
    monkeypatch.setenv("WEFT_DATA_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.delenv("WEFT_CACHE_SIZE", raising=False)
    for name in [name for name in os.environ if name.startswith(LAUNCHERS)]:
        monkeypatch.delenv(name)


@pytest.fixture
def files(_sandbox):
    """Writes model.keras, model.json, weights.npz, data.npz, x.npy and tanh.mlir."""
    tiny.write_files()


@pytest.fixture
def machine(files):
    machine = cluster.Machine()
    with machine.cleanup:
        yield machine


@pytest.fixture
def simulator(monkeypatch):
    """Runs each command on the simulator, and gives a function that sets its knobs."""
    run = shell.SIMULATOR / "run"
    if not run.exists():
        pytest.skip("this build has no CUDA Toolkit")
    plain = shell.command
    monkeypatch.setattr(shell, "command", lambda *a, **k: [run, *plain(*a, **k)])
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def set_knobs(**knobs):
        for name, value in knobs.items():
            monkeypatch.setenv(f"WEFT_SIMULATOR_{name.upper()}", str(value))

    return set_knobs
