"""The GPU back end without a GPU: NVIDIA's compilers take its code, and the simulator runs it."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import shell
import tiny
from cluster import assert_close
from numpy.testing import assert_allclose
from shell import BIN, SIMULATOR, load, refuse, same_bits, weft, weft_json

BUILD = BIN.parent
if not (SIMULATOR / "run").exists():
    pytest.skip("this build has no CUDA Toolkit", allow_module_level=True)

pytestmark = pytest.mark.usefixtures("files")

ARCHITECTURES = ["sm_80", "sm_90", "sm_100"]
TRAIN = "train model.keras --data data.npz --no-shuffle --batch 4 --save-weights out.npz"
RUN = "run model.keras --input x.npy -o out.npz --device gpu"


@pytest.fixture
def toolkit(monkeypatch):
    """The folder of NVIDIA's programs. Weft gets the real NVRTC, and no GPU."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    programs = Path(re.search(r"^CUDAToolkit_BIN_DIR:PATH=(.+)", cache, re.MULTILINE)[1])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(programs.parent / "lib64"), prepend=":")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    return programs


def benchmark_step(workload, monkeypatch):
    """The graph of the very step that `weft bench` times."""
    with monkeypatch.context() as patch:
        patch.setenv("WEFT_DUMP", "dump")
        weft(f"bench {workload} --seconds 0")
    (step,) = [g for g in Path("dump").glob("*/graph.mlir") if "weft.gradient" in g.read_text()]
    return step


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("model", ["mlp", "cnn"])
def test_a_step_compiles_with_no_gpu(toolkit, model, architecture):
    weft(f"new {model} -o new.json")
    line = f"compile new.json --train --batch 8 --target cuda:{architecture}"
    kernels = re.findall(r"__global__ .* (\w+)\(", weft(f"{line} --emit cuda").stdout)
    ptx = weft(f"{line} --emit ptx").stdout
    assert f"\n.target {architecture}\n" in ptx
    assert kernels
    assert re.findall(r"\.entry (\w+)", ptx) == kernels
    assert not re.search(r"\b(atom|red)\.", ptx)


@pytest.mark.parametrize("workload", ["mlp", "mnist_cnn"])
def test_the_benchmarks_kernels_do_not_spill(toolkit, monkeypatch, workload):
    step = benchmark_step(workload, monkeypatch)
    for architecture in ARCHITECTURES:
        ptx = weft(f"compile {step} --target cuda:{architecture} --emit ptx").stdout
        Path("step.ptx").write_text(ptx)
        line = [toolkit / "ptxas", "-v", f"-arch={architecture}", "--fmad=false", "step.ptx"]
        report = subprocess.run(line, capture_output=True, text=True, check=True).stderr
        spills = re.findall(r"(\d+) bytes spill stores, (\d+) bytes spill loads", report)
        assert len(spills) >= ptx.count(".entry") > 0
        assert set(spills) == {("0", "0")}


def test_the_cnn_step_is_one_launch_of_few_kernels(simulator):
    weft("new cnn -o cnn.json")
    line = "inspect cnn.json --train --batch 64 --device gpu"
    (report,) = weft_json(line)
    assert report["launches"] <= 20
    assert f"{report['launches']} kernels and library calls" in weft(line).stdout

    simulator(trace="calls.txt")
    weft("bench mnist_cnn --device gpu --seconds 0")
    lines = [line for line in Path("calls.txt").read_text().splitlines() if "cuCtx" not in line]
    warm_steps = "\n".join(lines).split("cuGraphLaunch\n")[-4:-1]
    assert len(warm_steps) == 3
    for step in warm_steps:
        calls = re.findall(r"^\w+", step, re.MULTILINE)
        assert set(calls) <= {"cuMemcpyHtoDAsync_v2", "cuStreamSynchronize"}
        assert 0 < len(re.findall(r"^  (kernel|matmul|convolution)", step, re.MULTILINE)) <= 20


@pytest.mark.parametrize("plans", ["good", "none"], ids=["cudnn", "baseline"])
def test_training_agrees_with_numpy(simulator, plans):
    simulator(plans=plans, trace="calls.txt")
    weft(f"{TRAIN} --epochs 2 --device gpu")
    assert ("cudnnBackendExecute" in Path("calls.txt").read_text()) == (plans == "good")
    assert_close(load("out.npz"), tiny.train(tiny.batches_of(4) * 2)[-1])


def test_a_cnn_trains_as_on_the_cpu_in_any_order_of_threads(simulator):
    # No pooling window has two inputs within a rounding, of which either could win.
    random = np.random.default_rng(1)
    np.savez("data.npz", x=random.random((24, 28, 28), "f4"), y=random.integers(0, 10, 24))
    weft("new cnn -o cnn.json")
    line = "train cnn.json --data data.npz --batch 8 --optimizer sgd(momentum=0.9) --save-weights"
    (on_cpu,) = weft_json(f"{line} cpu.npz")
    (on_gpu,) = weft_json(f"{line} gpu.npz --device gpu")
    assert on_gpu["loss"] == pytest.approx(on_cpu["loss"], rel=1e-5)
    assert_close(load("gpu.npz"), load("cpu.npz"))
    simulator(seed=1)
    weft(f"{line} again.npz --device gpu:1")
    assert same_bits("gpu.npz", "again.npz")


@pytest.mark.parametrize(("rows", "columns", "axis"), [(3, 1000, 1), (100, 40, 0)])
def test_a_reduction_needs_its_barrier(simulator, rows, columns, axis):
    x = np.arange(rows * columns, dtype="f4").reshape(rows, columns) % 7
    np.save("x.npy", x)
    given, result = f"tensor<{rows}x{columns}xf32>", f"tensor<{x.shape[1 - axis]}xf32>"
    Path("sum.mlir").write_text(f"""
        func.func @main(%x: {given}) -> {result} {{
          %sum = weft.reduce sum %x over [{axis}] : ({given}) -> {result}
          return %sum : {result}
        }}""")

    def is_right():
        weft("run sum.mlir --input x.npy -o out.npz --device gpu")
        return np.array_equal(shell.only_array("out.npz"), x.sum(axis))

    assert is_right()
    simulator(lost_barrier=1)
    assert not is_right()


@pytest.mark.parametrize(
    ("knobs", "suffix", "cause"),
    [
        ({"gpus": 0}, "", "finds no GPU"),
        ({"gpus": 1}, ":1", "only gpu:0 is visible"),
        ({"driver": 0}, "", "driver does not start"),
        ({"driver": 11080}, "", "supports CUDA 11.8"),
        ({"architecture": 61}, "", "cannot compile for sm_61"),
        ({"memory": 1000}, "", "out of memory on gpu:0"),
        ({}, " --memory-limit 1KiB", "the memory limit is 1024 bytes"),
    ],
)
def test_an_unfit_gpu_is_refused_by_name(simulator, knobs, suffix, cause):
    simulator(**knobs)
    assert cause in refuse(RUN + suffix)


def test_hidden_gpus_are_not_used(simulator, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "CUDA_VISIBLE_DEVICES" in refuse(RUN)


@pytest.mark.parametrize("name", ["cuda", "nvrtc", "cublasLt", "cudnn"])
def test_a_library_that_does_not_load_is_named(monkeypatch, name):
    """An empty file stands for a missing one, since the real one may be installed."""
    (library,) = (BUILD / "simulator").glob(f"lib{name}.so.*")
    Path(library.name).touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{Path.cwd()}:{library.parent}")
    assert re.search(f"cannot load .*{library.name}.*needs", refuse(RUN))
    weft(RUN.replace("gpu", "cpu"))


def test_a_bad_label_is_the_same_error_as_on_the_cpu(simulator):
    np.savez("data.npz", x=tiny.X, y=np.where(np.arange(10) == 5, 77, tiny.Y))
    message = refuse(f"{TRAIN} --device gpu")
    assert "77" in message
    assert message == refuse(TRAIN)


def test_devices_lists_the_visible_gpus_or_says_why_not(simulator):
    simulator(gpus=2, architecture=86, memory=1 << 30)
    _, *gpus = weft_json("devices")
    assert [gpu["device"] for gpu in gpus] == ["gpu:0", "gpu:1"]
    assert (gpus[1]["target"], gpus[1]["memory_bytes"]) == ("cuda:sm_86", 1 << 30)
    assert re.search(r"^gpu:1 .*cuda:sm_86, 1.0 GiB$", weft("devices").stdout, re.MULTILINE)
    simulator(gpus=0)
    assert [device["device"] for device in weft_json("devices")] == ["cpu"]
    assert "finds no GPU" in weft("devices").stderr


@pytest.mark.parametrize(
    ("words", "target"),
    [
        ("--target cuda", "cuda:sm_80"),
        ("--device gpu", "cuda:sm_90"),
        ("--device gpu --target cuda", "cuda:sm_90"),
        ("--device gpu --target cuda:sm_100", "cuda:sm_100"),
    ],
)
def test_the_target_follows_the_device(simulator, words, target):
    (report,) = weft_json(f"inspect model.keras {words}")
    assert report["target"] == target


@pytest.mark.parametrize(("program", "verb"), [("weft", "run"), ("weft-run", "")])
def test_a_program_runs_where_it_was_compiled_for(simulator, program, verb):
    weft("compile model.keras --batch 10 --target cuda:sm_80 -o model.weft")
    line = f"{verb} model.weft --input x.npy -o out.npz"
    assert "compiled for sm_80, but gpu:0" in refuse(line, program=program)
    assert "not compiled for a CPU" in refuse(f"{line} --device cpu", program=program)
    simulator(architecture=86)
    weft(line, program=program)
    assert_allclose(load("out.npz")["scores"], tiny.predict(tiny.WEIGHTS, tiny.X), rtol=1e-5)


def test_bench_names_the_device_of_a_program(simulator):
    weft("compile model.keras --train --batch 4 --device gpu -o step.weft")
    (report,) = weft_json("bench step.weft --seconds 0")
    assert report["device"] == "gpu"
    assert report["last_loss"] < report["first_loss"]


@pytest.mark.parametrize("model", ["model.keras", "model.weft"])
@pytest.mark.parametrize("precision", ["f32", "tf32"])
def test_precision_reaches_the_libraries(simulator, model, precision):
    weft("compile model.keras --batch 10 --device gpu -o model.weft")
    simulator(trace="calls.txt")
    weft(f"run {model} --input x.npy -o out.npz --device gpu --precision {precision}")
    assert ("tf32" in Path("calls.txt").read_text()) == (precision == "tf32")
