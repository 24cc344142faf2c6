"""Tries every block of code or output in the manual, with a test for each page.

A page's test fails if it leaves a block untried. Data sets are cut short unless the run is long.
"""

import json
import os
import re
import shlex
import signal
import sys
from functools import partial
from math import ceil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from formats import png
from made_up import write
from manual import compiler, excerpts, pages, samples
from manual.reader import IS_LONG, Reader, write_script
from numpy.testing import assert_allclose
from shell import BIN, SIMULATOR, load, only_array, weft, weft_json
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

# Programs are built as the pages say, with no sanitizer's runtime.
pytestmark = pytest.mark.unsanitized

COVERED = set()
TWO_WORKERS = ["weft", "launch", "-n", "2", "--exec", "--"]
SHORT_BENCH = {"bench mnist_cnn": "bench mnist_cnn --seconds 0.01"}
# As `weft launch` has them, for ranks that stay on loopback.
LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


def follows(path):
    COVERED.add(path)
    return pytest.mark.parametrize("page", [path], indirect=True, ids=[""])


@pytest.fixture(scope="session")
def fragments(prefix, tmp_path_factory):
    program = tmp_path_factory.mktemp("manual") / "fragments"
    compiler.build_fragments(prefix, program)
    return program


@pytest.fixture
def page(request, plain_environment, tmp_path_factory):
    if not IS_LONG:
        samples.fashion_mnist()
    fragments = partial(request.getfixturevalue, "fragments")
    reader = Reader(request.param, tmp_path_factory.mktemp("reader"), fragments)
    failures = request.session.testsfailed
    yield reader
    if request.session.testsfailed == failures:
        assert reader.untried() == [], "no test tries these blocks"


def test_each_page_with_blocks_has_a_test():
    assert {path for path in pages.PATHS if pages.read(path).blocks} == COVERED


def assert_takes(page, program, words):
    """The program's own parser takes the values, and its help has the flags."""
    usage = page.execute([*program, *words, "--help"]).stdout
    assert {word for word in words if word.startswith("--")} <= set(re.findall(r"--[\w-]+", usage))


def assert_dev_takes(page, calls):
    usage = page.execute([pages.ROOT / "dev", "--help"]).stdout
    assert calls
    for name, command, *words in calls:
        assert name == "dev"
        entry = "".join(re.findall(rf"(?m)^  {command}\b.*(?:\n {{8,}}.*)*", usage))
        assert entry, f"./dev has no command {command}"
        if command == "bench":
            assert_takes(page, [sys.executable, "tools/peers/compare.py"], words)
        elif command == "build":
            page.execute(["ninja", "-C", BIN.parent, "-t", "query", *words])
        elif command in ("lint", "format"):
            assert all((pages.ROOT / word).exists() for word in words)
        else:
            assert set(words) <= set(re.findall(r"[\w-]+", entry))


def assert_gives_logits(scores):
    assert_allclose(scores, samples.logits(), atol=1e-5)


def accuracy_in(output):
    return float(re.findall(r"accuracy (\S+)", output)[-1])


def search_paths(prefix):
    """These stand for an installation under /usr."""
    return {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}


def tags_of(run):
    return set(EventAccumulator(run).Reload().Tags()["tensors"])


# Starting


@follows("README.md")
def test_readme(page):
    assert_dev_takes(page, page.run("./dev demo").calls)
    page.fragment("regression")
    page.shows("trainStep", (pages.ROOT / "examples/linear_regression.cpp").read_text())


@follows("docs/install.md")
def test_install(page, prefix):
    """test_install.py tries the packages, and builds the project of which this page shows parts."""
    version = weft("--version").stdout.split()[1]
    Path(f"weft-{version}-linux-x86_64").symlink_to(prefix)
    installing = page.run("apt install")
    assert installing.stdout.split() == ["weft", version]
    names = [Path(call[-1]).name for call in installing.calls]
    assert names == [f"weft_{version}_amd64.deb", f"weft-{version}-linux-x86_64.tar.gz"]

    project = Path("examples/project/CMakeLists.txt").read_text()
    page.shows("find_package", project, {"REQUIRED)": "REQUIRED)\n..."})
    page.shows("FetchContent", project)
    Path("fashion_cnn.cpp").symlink_to("examples/fashion_cnn.cpp")
    page.run("g++", **search_paths(prefix))
    assert os.access("fashion_cnn", os.X_OK)


@follows("docs/tutorial.md")
def test_tutorial(page, prefix):
    page.shows("max_pooling2d", page.run("weft inspect").stdout)
    page.shows("epoch 1/3", page.run("--checkpoint-dir").stderr, same_figures=False)
    used = page.run("weft predict").stdout
    # Only the whole data set teaches it these three.
    guesses = {} if IS_LONG else {f"{c},{c}": f"...,{c}" for c in ("2,Pullover", "9,Ankle boot")}
    page.shows("class_name", used, guesses, same_figures=False)
    enough = 0.85 if IS_LONG else 0.4
    assert accuracy_in(used) > enough
    assert accuracy_in(page.run("weft launch").stdout) > enough
    assert accuracy_in(page.run("cnn.onnx").stdout) == accuracy_in(used)
    assert Path("cnn.h").exists()

    found = search_paths(prefix)
    page.save('mine.weftmodel", model', "train.cpp")
    output = page.run("./train", **found).stdout
    own, saved = map(float, re.findall(r"accuracy (\S+)", output))
    assert own == pytest.approx(saved, abs=1e-4)
    assert own > enough
    losses = list(map(float, page.fragment("ownStep").stdout.split()))
    assert losses[-1] < losses[0]

    page.save("Program::load", "serve.cpp")
    np.save("blank.npy", np.zeros((1, 28, 28, 1), "f4"))
    weft("run cnn.weftmodel --input blank.npy -o scores.npz")
    assert page.run("./serve", **found).stdout == f"class {only_array('scores.npz').argmax()}\n"


@follows("docs/migrating.md")
def test_migrating(page):
    samples.mlp_with_weights("model.keras")
    samples.npz()
    assert page.run("horovodrun").stdout.count("loss ") == 2
    # That compiles the column of C++.
    page.fragments()


@follows("docs/cli.md")
def test_cli(page):
    page.run("weft new cnn")
    assert Path("classes.csv").read_text().startswith("class,class_name\n")
    assert Path("cnn.weft").exists()
    # The example wants the accuracy that the real data gives.
    lines = page.take("weft launch", shorten=SHORT_BENCH | {"_mlp": "_mlp --quick"}).splitlines()
    page.shell("\n".join(lines[:-1]))
    assert "test accuracy" in page.shell(lines[-1], WEFT_DATA_DIR="none").stdout


# C++


@follows("docs/api.md")
def test_api(page):
    for name in ("firstStep", "arrays", "feeds", "straightThrough", "recompute", "recurrence"):
        page.fragment(name)
    samples.mlp_with_weights("cnn.keras")
    weft("compile cnn.keras --batch 1 -o cnn.weft")
    assert "f32[1,28,28,1]" in page.fragment("compiledProgram").stdout
    page.shows("cannot multiply", page.fragment("wrongShape").stdout)


@follows("docs/layers.md")
def test_layers(page):
    page.shows("1040 parameters", page.fragment("layers").stdout)


@follows("docs/training.md")
def test_training(page):
    for name in ("fitWithCallbacks", "minimize", "ownCallback"):
        page.fragment(name)
    assert "val_accuracy" in Path("log.csv").read_text()
    scores = page.fragment("severalOutputs").stdout.split()
    assert sorted(scores) == ["kind_accuracy", "kind_loss", "loss", "price_loss"]
    assert set(scores) <= set(page.page.code)


@follows("docs/debugging.md")
def test_debugging(page):
    page.shows("largest: 1.25", page.fragment("printing").stdout)
    messages = page.fragment("notFinite").stdout + page.fragment("nanVariable").stdout
    page.shows("log gives -inf", messages)
    samples.mlp_with_weights("model.keras")
    samples.npz("train.npz")
    page.run("--check-numerics")


@follows("docs/profiler.md")
def test_profiler(page):
    def categories():
        trace = json.loads(Path("trace.json").read_text())
        Path("trace.json").unlink()
        return {event.get("cat") for event in trace["traceEvents"]}

    page.run("--profile", shorten=SHORT_BENCH)
    assert {"step", "kernel"} <= categories()
    assert "GFLOP/s" in page.fragment("profile").stdout
    assert {"step", "kernel"} <= categories()


# Data


@follows("docs/data.md")
def test_data(page):
    samples.photos("photos")
    page.fragment("pipeline")
    samples.cnn()
    for rank in range(3):
        samples.npz(f"local/part-{rank}.npz")
    page.run("{rank}")


@follows("docs/images.md")
def test_images(page):
    samples.cnn()
    samples.photos("photos/train")
    samples.photos("photos/test")
    assert "val_accuracy" in page.run("weft train").stdout
    page.fragment("imageFolder")
    # Their contents decide how they are decoded.
    for name in ("cat.0", "dog.0"):
        write(f"pets/{name}.jpg", png(samples.examples()[0][0]))
    page.fragment("imageFiles")


@follows("docs/records.md")
def test_records(page):
    samples.cnn()
    samples.records("train-0.tfrecord", "image/encoded", "image/class/label")
    samples.tfds("tensorflow_datasets/mnist/3.0.1", "mnist")
    samples.npz("mnist.npz", ("x_train", "y_train"))
    from_records, _, from_arrays = page.run("weft train").stdout.splitlines()
    assert from_records == from_arrays
    page.fragment("records")

    samples.records("train-00003.tfrecord")
    damaged = bytearray(Path("train-00003.tfrecord").read_bytes())
    damaged[-10] ^= 1
    write("train-00003.tfrecord", bytes(damaged))
    message = weft("train cnn.json --data train-00003.tfrecord", status=1).stderr
    page.shows("bad checksum", message, {"record 1042": "...record 32"})


@follows("docs/tables.md")
def test_tables(page):
    samples.cnn()
    weft("new mlp --input 4 --classes 3 -o mlp.json")
    rows = samples.iris()
    write("iris.csv", samples.table(rows))
    write("new.csv", samples.table(row[:4] for row in rows[:3]))
    images, labels = samples.examples()
    write("mnist/images/part-00000", samples.table(images.reshape(-1, 784)))
    write("mnist/labels/part-00000", samples.table(labels[:, None]))
    page.run("weft predict")
    assert len(Path("classes.csv").read_text().splitlines()) == 3
    page.fragment("table")

    rows[11][2] = "n/a"
    write("iris.csv", samples.table(rows))
    page.shows("n/a", weft("train mlp.json --data iris.csv --label species", status=1).stderr)


@follows("docs/text.md")
def test_text(page):
    samples.reviews("reviews/train")
    samples.reviews("reviews/test")
    write("new_reviews/first.txt", "A fine film.")
    assert re.search(r"\n(0,neg|1,pos)\n$", page.run("weft new text").stdout)
    page.fragment("subwords")
    page.save("### SubwordTextEncoder", "shown.subwords")
    weft("train text.json --data reviews/train --vocabulary shown.subwords --save-vocabulary again")
    page.shows("### SubwordTextEncoder", Path("again").read_text())


@follows("docs/datasets.md")
def test_datasets(page, web):
    """No test has CIFAR-10's real files, so a mirror can only be seen to be asked for them."""
    mirror = {"http://files.example": web.url}
    assert "404" in page.run("WEFT_DATA_MIRROR", mirror, status=1).stderr
    assert {request.path for request in web.requests} == {"/weft/cifar10/cifar-10-binary.tar.gz"}

    samples.cnn()
    samples.tfds("datasets/cifar10/3.0.2", "cifar10")
    assert "cifar-10-binary.tar.gz" in page.run("weft data list").stdout


@follows("docs/remote.md")
def test_remote(page, web, hdfs):
    samples.cnn()
    web.files["/cnn.json"] = Path("cnn.json").read_bytes()
    hdfs.put("/digits/part-00000", samples.pixel_table().encode())
    servers = {
        "https://models.example.com": web.url,
        "hdfs://namenode": f"hdfs://{hdfs.name_node.address}",
        "/scratch/weft": "copies",
    }
    page.run("WEFT_REMOTE_CACHE", servers, WEFT_HDFS_NAMENODES=hdfs.name_node.url)
    assert {"/runs/7/cnn.weftmodel", "/runs/7/saves/step-00000001.safetensors"} < set(hdfs.files())
    assert os.listdir("copies")


# Models and their files


@follows("docs/models.md")
def test_models(page):
    samples.mlp()
    samples.mlp_with_weights("model.keras")
    samples.mlp_with_weights("old.h5")
    samples.npz()
    page.fragment("kerasFile")
    weft("train model.json --data data.npz --optimizer", page.take("adamw(").strip())
    page.run("trained.h5")
    assert weft_json("eval new.keras --data data.npz") == weft_json("eval old.h5 --data data.npz")
    page.fragment("kerasSave")
    check_against_peer(page, "/tmp/keras")


@follows("docs/tensorflow-ops.md")
def test_tensorflow_ops(page):
    check_against_peer(page, "/tmp/tf")


def check_against_peer(page, environment):
    for name in ("pip", "python"):
        page.stand_in(f"venv/bin/{name}")
    *_, (_, script, *words) = page.run("-m venv", {environment: "venv"}).calls
    assert_takes(page, [sys.executable, script], words)


@follows("docs/importing.md")
def test_importing(page):
    samples.onnx_classifier("resnet.onnx")
    samples.frozen_graph()
    samples.npy("images.npy", (-1, 1, 28, 28))
    samples.npy()
    samples.photos("photos")
    page.run("weft inspect")
    assert_gives_logits(only_array("scores.npz"))
    assert only_array("features.npz").shape == (32, 784)
    page.fragment("imported")
    assert_gives_logits(np.load("scores.npy"))


@follows("docs/onnx.md")
def test_onnx(page):
    samples.onnx_classifier("model.onnx")
    samples.npy(shape=(-1, 1, 28, 28))
    page.run("weft inspect")
    assert_gives_logits(only_array("y.npz"))

    Path("cases/node").mkdir(parents=True)
    Path("cases/node/test_abs").symlink_to("/usr/share/libonnx-testdata/data/node/test_abs")
    fewer = {"*resize*": "*resize_upsample_scales_nearest"}
    some = {} if IS_LONG else {"GTEST_FILTER": "*test_abs:BackendCases.*"}
    output = page.run("--gtest_filter", {"=FOLDER": "=cases"}, shorten=fewer, **some).stdout
    assert len(re.findall(r"\[  PASSED  \] [1-9]", output)) == 3


@follows("docs/tensorflow.md")
def test_tensorflow(page):
    samples.tensorflow_saved_model("exported")
    samples.frozen_graph()
    samples.graph_and_checkpoint("graph.pbtxt", "train_dir")
    samples.npy()
    inspect, *runs = page.take("weft inspect").splitlines()
    assert "serving_default" in page.shell(inspect).stdout
    for line in runs:
        page.shell(line)
        assert_gives_logits(only_array("out.npz"))
        os.remove("out.npz")


@follows("docs/exporting.md")
def test_exporting(page):
    def input_of(path):
        return onnxruntime.InferenceSession(path).get_inputs()[0].shape

    samples.mlp()
    samples.onnx_classifier("resnet18.onnx")
    page.run("weft train")
    assert input_of("cnn.onnx") == ["batch", 28, 28, 1]
    assert "resnet18_run" in Path("resnet18.h").read_text()
    os.remove("cnn.onnx")
    page.fragment("exports")
    assert input_of("cnn.onnx") == ["batch", 28, 28, 1]
    assert re.search(rf"CNN_INPUT_0_ELEMENTS {8 * 784}\b", Path("cnn.h").read_text())

    weft("compile cnn.onnx -o model.so")
    page.save("model_run", "main.c")
    page.run("cc main.c")
    page.execute(["./main"])


@follows("docs/checkpoints.md")
def test_checkpoints(page):
    samples.cnn()
    page.run("--checkpoint-every")
    page.shows("resuming from", page.run("--checkpoint-every").stderr, same_figures=False)
    samples.npy()
    page.run("weft inspect", on_gpu(page, "--device gpu"))
    assert only_array("y.npz").shape == (32, 10)
    page.fragment("savedModels")

    os.rename("saves", "first")
    page.fragment("checkpointCallbacks")
    assert len(os.listdir("best")) == 1
    os.rename("saves", "second")
    assert page.fragment("checkpointFolder").stdout.split() == list(map(str, range(250)))
    assert page.fragment("checkpointFolder").stdout.split() == list(map(str, range(200, 250)))


@follows("docs/formats.md")
def test_formats(page):
    samples.mlp()
    samples.npz()
    weft("train model.json --data data.npz --steps 1875 --checkpoint-dir saves --save w.npz",
         "--checkpoint-every", "1875epochs")  # fmt: skip
    output = page.python("load_file", after="print(weights['dense/bias'].tolist())").stdout
    assert json.loads(output) == load("w.npz")["dense/bias"].tolist()

    weft("compile model.json -o model.weft")
    assert "arena_bytes" in page.run("protoc").stdout

    def parameters(llvm, name):
        return re.findall(r"\b(?:ptr|i\d+)\b", re.search(rf"void @{name}\((.*)\)", llvm)[1])

    source = f'#include <stdint.h>\nextern "C" {page.take("firstTask")} auto *used = kernel;'
    declared = compiler.compile_text(source, "-S", "-emit-llvm", "-o", "-")
    emitted = weft("compile examples/dense_step.mlir --emit llvm").stdout
    assert parameters(declared, "kernel") == parameters(emitted, "contraction_0")


@follows("docs/tensorboard.md")
def test_tensorboard(page):
    fewer = {"--epochs 14 --steps-per-epoch 201": "--epochs 2 --steps-per-epoch 2"}
    assert page.run("weft new", shorten=fewer).calls == [["tensorboard", "--logdir", "logs"]]
    for run in ("f32/train", "f32/validation", "bf16/train", "bf16/validation"):
        assert "epoch/accuracy" in tags_of(f"logs/{run}")
    page.fragment("boardCallback")
    assert "epoch/loss" in tags_of("logs/wide/validation")
    page.fragment("boardWriter")
    assert tags_of("logs/gan") == {"loss", "samples"}


# Clusters


@follows("docs/cluster.md")
def test_cluster(page, machine):
    samples.cnn()
    page.run("weft launch")
    assert "conv2d/kernel" in load("w.npz")
    page.fragment("allReduce", TWO_WORKERS)
    assert list(load("w.npz")) == ["dense/kernel", "dense/bias"]
    os.remove("model.keras")
    page.fragment("shardedOptimizer", TWO_WORKERS)
    weft("inspect model.keras")
    machine.servers()
    page.fragment("placement")

    # Factors that stand side by side are multiplied.
    formula = re.search(r"R\(S\) = (.*)", page.take("R(S)"))[1].replace("256 KiB", str(256 << 10))
    formula = re.sub(r"(?<=[\w)]) (?=[\w(])", " * ", formula)
    time = eval(formula, {"ceil": ceil, "N": 4, "B": 1e8, "L": 1e-3, "S": 5e6})
    model = "import step_model; print(step_model.Ring(4, 1e8, 1e-3).all_reduce(5e6))"
    modelled = page.execute([sys.executable, "-B", "-c", model], PYTHONPATH="tools/peers").stdout
    assert time == pytest.approx(float(modelled))


@follows("docs/evaluator.md")
def test_evaluator(page):
    samples.cnn()
    for _ in range(2):
        assert "val_accuracy" in page.run("--evaluator").stderr
    assert "epoch/accuracy" in tags_of("logs/evaluator")
    exports = "\n".join(map(str, Path("models").glob("*/*")))
    page.shows("model.weftmodel", exports, same_figures=False)


@follows("docs/recovery.md")
def test_recovery(page, machine):
    samples.mlp("cnn.json")
    page.run("weft launch")
    os.rename("saves", "launched")

    endless = {"/shared/saves": "saves", "--epochs 10": "--epochs 1000000"}
    line = page.take("--min-workers", endless).replace("\\\n", "")
    chief, *others = machine.workers([BIN / "weft", *shlex.split(line)[1:]], 4)
    chief.wait_until(lambda: "epoch" in chief.stderr and any(Path("saves").glob("step-*")))
    os.kill(chief.pid, signal.SIGKILL)

    def messages():
        return "".join(other.stderr for other in others)

    others[0].wait_until(lambda: re.search(r"(?s)warning: restart.*resuming[^\n]*\n", messages()))
    # What finds the loss first words it.
    as_here = {"/shared/saves": "saves", " at node0:2222 is lost: Socket closed": "...\n..."}
    page.shows("warning: restart", messages(), as_here, same_figures=False)


@follows("docs/launchers.md")
def test_launchers(page, machine):
    """Each scheduler has tests of its own. Here its command's words go to a job on loopback."""
    config = page.take('"cluster"', {f"node{i}:2222": machine.address() for i in range(4)})
    line = "train model.keras --data data.npz --strategy allreduce"
    tasks = [machine.start(line, TF_CONFIG=config)]
    for job in ("chief", "worker", "ps"):
        tasks.append(machine.task(line, json.loads(config)["cluster"], job, 0))
    assert ["loss" in task.ends().stdout for task in tasks] == [False, True, False, False]

    ((_, flag, nodes, script, *words),) = page.run("sbatch").calls
    assert (flag, nodes.isdigit()) == ("--nodes", True)
    write_script(page.tools / "srun", 'while [[ $1 == -* ]]; do shift; done; exec "$@"')
    page.execute(["bash", script, *words], SLURM_CPUS_PER_TASK=1, SLURM_JOB_ID=7, SLURM_NTASKS=1)
    assert Path("trained.keras").exists()

    page.run("mpirun", {"node1,node2": "localhost:2"}, **LOCAL_MPI)
    assert any(Path("checkpoints").glob("step-*"))

    calls = page.run("kubectl").calls
    files = [Path(call[call.index("-f") + 1]) for call in calls if "-f" in call]
    assert len(files) == 3
    assert all(file.exists() for file in files)
    (create,) = (call for call in calls if call[1:3] == ["create", "secret"])
    key = re.fullmatch(r"--from-literal=(\w+)=[0-9a-f]{64}", create[-1])[1]
    assert re.search(rf"name: {create[-2]},?\s+key: {key}\b", files[-1].read_text())

    (words,) = page.run("yarntf-submit", {"MODEL": "model.keras", "SOURCE": "data.npz"}).calls
    main, arguments = words[words.index("--main") + 1], words[words.index("--args") + 1 :]
    assert "loss" in page.execute([sys.executable, main, *arguments]).stdout


# Only `./dev test --cluster` has PySpark, so the others take its place here.
WITHOUT_SPARK = """
import sys
from unittest import mock
for name in ("pyspark", "pyspark.sql", "pyarrow", "pyarrow.compute"):
    sys.modules[name] = mock.MagicMock()
import weft_spark
spark = mock.MagicMock()
weft_spark.train = mock.create_autospec(weft_spark.train)
weft_spark.predict = mock.create_autospec(weft_spark.predict)
"""
WITH_SPARK = """
import contextlib, pathlib, spark_cluster
from manual import samples
cleanup = contextlib.ExitStack()
pathlib.Path("spark").mkdir()
spark = cleanup.enter_context(spark_cluster.session(pathlib.Path("spark").resolve()))
digits = [(x.ravel().tolist(), int(y)) for x, y in zip(*samples.examples())]
for name in ("train", "new"):
    spark.createDataFrame(digits, ["pixels", "digit"]).write.parquet(f"{pathlib.Path.cwd()}/{name}")
"""
REPORT_A_KILL = """
import traceback
from weft_spark._process import _failure
print(*traceback.format_exception_only(_failure("worker 1", -9, "")))
"""


@follows("docs/spark.md")
def test_spark(page, hdfs):
    samples.cnn()
    places = {"hdfs:///digits": f"file://{Path.cwd()}", "hdfs://namenode": hdfs.url}
    after = "print(*weft_spark.train.call_args.args[1:])"
    mocked = {"PYTHONPATH": "tools/spark", "PYTHONDONTWRITEBYTECODE": 1}
    words = page.python("import", places, before=WITHOUT_SPARK, after=after, **mocked).stdout
    samples.npz()
    weft(f"train {words} --data data.npz")
    report = page.execute([sys.executable, "-c", WITHOUT_SPARK + REPORT_A_KILL], **mocked)
    page.shows("WeftError", report.stdout)

    if "WEFT_CLUSTER_TESTS" in os.environ:
        places["workers=4"] = "workers=2"
        tests = Path(__file__).parent
        ran = page.python(
            "import", places, before=WITH_SPARK, after="cleanup.close()", PYTHONPATH=tests
        )
        assert "prediction" in ran.stdout
        assert "/runs/7/step-00000003.safetensors" in hdfs.files()


# Hardware and the compiler


def on_gpu(page, *parts):
    """Puts the page's `weft` on the simulator. Without one, it gives replacements for the CPU."""
    if not (SIMULATOR / "run").exists():
        return {part: part.replace("gpu", "cpu") for part in parts}
    write_script(page.tools / "weft", f'exec {SIMULATOR}/run {BIN}/weft "$@"')
    return {}


@follows("docs/gpu.md")
def test_gpu(simulator, page):
    on_gpu(page)
    # The simulator takes minutes over an epoch, so even a long run has two steps.
    page.run("weft devices", {"fashion_mnist:train": "fashion_mnist:train[:4] --batch 2"})
    assert "__global__" in Path("step.cu").read_text()
    page.fragment("secondGpu", [SIMULATOR / "run"])
    assert (
        "mlp" in page.run("simulator/run", shorten={"mlp": "mlp --batch 2 --seconds 0.01"}).stdout
    )

    page.stand_in("weft-gpu/run")
    pack, unpack, _ = page.run("gpu-bundle", {"[FOLDER...]": "", "[LOGS]": ""}).calls
    assert_dev_takes(page, [pack])
    assert f"build/{unpack[-1]}" in (pages.ROOT / "dev").read_text()
    bench, (_, script, *words) = page.run("compare.py").calls
    assert_dev_takes(page, [bench])
    assert_takes(page, [sys.executable, script.replace("weft-gpu/", "tools/")], words)


@follows("docs/performance.md")
def test_performance(page):
    assert_dev_takes(page, page.run("./dev bench").calls)


@follows("docs/architecture.md")
def test_architecture(page):
    stages = {
        "graph": "weft.gradient",
        "optimized": "weft.compare",
        "plan": "weft.buffers",
        "kernels": "weft.strategy",
        "asm": "vbroadcastss",
    }
    for stage, part in stages.items():
        real = page.run("--emit STAGE", {"STAGE": stage}).stdout
        assert excerpts.has_code(real, page.take(part)), (
            f"{page.page.block(part)} is not in\n{real}"
        )


@follows("docs/extending.md")
def test_extending(page):
    for block in page.page.blocks:
        if block.language != "sh":
            page.quotes(block.text)
    assert_dev_takes(page, page.run("./dev test").calls)
    optimized = page.run("./dev build")
    assert_dev_takes(page, optimized.calls)
    assert "weft.pad" in optimized.stdout
    assert re.search(r"\[  PASSED  \] [1-9]", page.run("--gtest_filter").stdout)
