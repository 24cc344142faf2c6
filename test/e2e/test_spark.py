"""weft-spark, as pip installs it, on real PySpark with separate executor processes."""

import concurrent.futures
import contextlib
import json
import os
import signal
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import spark_cluster
import tiny
from cluster import assert_close, assert_trained_like_one_process, wait_until
from numpy.testing import assert_allclose, assert_array_equal
from saves import last_saved
from shell import TIMEOUT, load, only_array, same_bits, weft
from spark_cluster import Spy

pytestmark = [pytest.mark.cluster, pytest.mark.usefixtures("files")]

SCHEMA = "id int, features array<array<array<float>>>, label int"
ROWS = [(i, x.tolist(), int(y)) for i, (x, y) in enumerate(zip(tiny.X, tiny.Y, strict=True))]
ENDLESS = "--steps 1000000000"


@pytest.fixture(scope="module")
def spark_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spark")


@pytest.fixture(scope="module")
def spark(spark_folder):
    with spark_cluster.session(spark_folder) as session:
        yield session


@pytest.fixture
def weft_spark(spark):
    import weft_spark

    return weft_spark


@pytest.fixture
def frame(spark):
    """Makes a DataFrame whose partitions have the given sizes."""

    def make(*sizes, rows=ROWS, schema=SCHEMA):
        ends = np.cumsum(sizes)
        parts = [rows[end - size : end] for size, end in zip(sizes, ends, strict=True)]
        return spark.sparkContext.parallelize(parts, len(parts)).flatMap(list).toDF(schema)

    return make


@pytest.fixture
def long_job(spark, weft_spark, frame):
    """Starts training that has no end, and gives its future once it has saved a checkpoint."""

    @contextlib.contextmanager
    def start(spy, **options):
        spy.add_flags(ENDLESS)
        flags = "--batch 4 --checkpoint-every 2steps"
        options |= {"checkpoint_dir": "saves", "weft": spy.program}
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            job = pool.submit(weft_spark.train, frame(7, 3), "model.keras", flags, **options)
            try:
                wait_until(lambda: job.done() or last_saved() > 3)
                assert not job.done(), job.result()
                yield job
            finally:
                spark.sparkContext.cancelAllJobs()
        wait_until(lambda: all(worker.is_gone() for worker in spy.started()))

    return start


def test_workers_that_read_files_train_like_one_process(weft_spark, spark_folder):
    spy = Spy()
    flags = "--no-shuffle --batch 8 --csv-log log.csv"
    history = weft_spark.train(
        os.path.abspath("data.npz"),
        "model.keras",
        flags,
        workers=2,
        save="out.npz",
        weft=spy.program,
    )
    assert_trained_like_one_process()
    assert [(epoch["epoch"], epoch["step"]) for epoch in history] == [(1, 2)]
    assert Path("log.csv").read_text().startswith("epoch,step,")

    first, second = spy.started()
    assert first.is_gone()
    assert second.is_gone()
    assert first.token == second.token
    assert len(first.token) == 64
    logs = "".join(path.read_text() for path in spark_folder.glob("home/work/*/*/std*"))
    assert "[worker 0] " in logs
    assert first.token not in logs


@pytest.mark.parametrize(
    ("sizes", "order"), [((7, 3), [0, 1, 2, 3, 4, 5, 7, 8, 6, 9]), ((0, 10), list(range(10)))]
)
def test_uneven_and_empty_partitions_train_like_one_process(weft_spark, frame, sizes, order):
    flags = "--no-shuffle --batch 8 --epochs 2"
    weft_spark.train(frame(*sizes), "model.keras", flags, save="out.npz")
    batches = tiny.batches_of(8, tiny.X[order], tiny.Y[order])
    assert_close(load("out.npz"), tiny.train(batches * 2)[-1])


def test_any_partitions_are_dealt_to_the_workers_with_rows_for_validation(weft_spark, frame):
    from pyspark.ml.linalg import Vectors

    # As Spark ML has them: flat vectors, and labels as doubles.
    rows = [(Vectors.dense(np.ravel(x)), float(y)) for _, x, y in ROWS]
    schema = ["features", "label"]
    Path("trained").mkdir()
    (epoch,) = weft_spark.train(
        frame(1, 0, 6, rows=rows, schema=schema),
        "model.keras",
        ["--weights", "weights.npz"],
        workers=2,
        validation=frame(3, rows=rows[7:], schema=schema),
        files=["weights.npz"],
        save="trained/out.npz",
    )
    trained = tiny.train([(tiny.X[:7], tiny.Y[:7])], weights=tiny.OTHER_WEIGHTS)[-1]
    assert_close(load("trained/out.npz"), trained)
    expected = tiny.scores(trained, tiny.X[7:], tiny.Y[7:])["loss"]
    assert epoch["val_loss"] == pytest.approx(expected, abs=1e-5)


def test_inference_equals_weft_predict(weft_spark, frame):
    data = frame(7, 0, 3).withColumnRenamed("id", "row.id")
    scored = weft_spark.predict(data, "model.keras", "--batch 1")
    rows = weft_spark.predict(scored, "model.keras", output="class", into="class").collect()
    assert [tuple(row[:3]) for row in rows] == ROWS

    weft("predict model.keras --data data.npz --batch 1 -o scores.npz")
    assert_array_equal([row["prediction"] for row in rows], only_array("scores.npz"))
    assert [row["class"] for row in rows] == only_array("scores.npz").argmax(axis=1).tolist()


def test_columns_go_to_a_models_inputs_and_outputs_by_name(weft_spark, frame):
    def dense(name, source):
        config = {"name": name, "units": 1, "use_bias": False, "kernel_initializer": "ones"}
        return {"class_name": "Dense", "config": config, "inbound_nodes": [[[source, 0, 0, {}]]]}

    layers = [
        {"class_name": "InputLayer", "config": {"name": name, "batch_shape": [None, 2]}}
        for name in ("pair", "pixels")
    ]
    config = {
        "layers": [*layers, dense("sum", "pair"), dense("light", "pixels")],
        "input_layers": [["pair", 0, 0], ["pixels", 0, 0]],
        "output_layers": [["sum", 0, 0], ["light", 0, 0]],
    }
    Path("two.json").write_text(json.dumps({"class_name": "Functional", "config": config}))
    rows = [(1, 2.0, bytearray([3, 4]), 0.0, 1.0), (5, 6.0, bytearray([7, 200]), 0.0, 0.0)]
    data = frame(1, 1, rows=rows, schema="a int, b double, raw binary, zero float, weight float")
    features = {"pixels": "raw", "pair": ["a", "b"]}

    weft_spark.train(
        data,
        "two.json",
        "--loss mae --optimizer sgd --learning-rate 0.1",
        features=features,
        labels={"sum": "zero", "light": "zero"},
        sample_weights="weight",
        save="two.weftmodel",
    )
    into = {"light": "l", "sum": "s"}
    found = weft_spark.predict(data, "two.weftmodel", features=features, into=into).collect()
    # The step takes 0.1 / 2 of the first row from weights of 1.
    assert_allclose([row.s for row in found], [[2.75], [10.15]], rtol=1e-6)
    assert_allclose([row.l for row in found], [[5.75], [165.95]], rtol=1e-6)


def test_memory_does_not_grow_with_the_partition(weft_spark):
    import pyarrow as pa
    from weft_spark import _columns, _spool

    spool = _spool.Spool(Path("part"), [_columns.Field("x", "x", "")])
    tracemalloc.start()
    for value in range(100):
        spool.add(pa.record_batch({"x": np.full(1 << 17, value)}))
    spool.finish()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60 << 20
    written = np.concatenate([only_array(path) for path in sorted(Path("part").iterdir())])
    assert_array_equal(written, np.arange(100).repeat(1 << 17))


def test_the_driver_gets_the_error_of_the_worker_at_fault_and_does_not_restart(weft_spark, frame):
    spy = Spy()
    # Only worker 1 has a file of labels that is no such thing.
    np.save("labels0.npy", tiny.Y[:5])
    Path("labels1.npy").write_text("nonsense")
    with pytest.raises(weft_spark.WeftError) as raised:
        weft_spark.train(
            frame(5, 5),
            "model.keras",
            "--labels labels{rank}.npy",
            files=["labels0.npy", "labels1.npy"],
            save="out.npz",
            checkpoint_dir="saves",
            max_restarts=1,
            weft=spy.program,
        )
    assert str(raised.value).startswith("worker 1 ended with status 1: ")
    assert "labels1.npy" in str(raised.value)
    assert "gave up" not in str(raised.value)
    assert len(spy.started()) == 2
    assert not Path("out.npz").exists()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((9, ROWS[9][1], None), "the column 'label' has a null"),
        ((9, ROWS[9][1][:2], 0), "the column 'features' has values of the sizes 2 and 7"),
    ],
)
def test_a_bad_row_names_its_column(weft_spark, frame, row, message):
    with pytest.raises(weft_spark.WeftError, match=message):
        weft_spark.train(frame(5, 5, rows=[*ROWS[:9], row]), "model.keras")


def test_a_failing_query_is_sparks_error_and_no_lost_worker(weft_spark, frame):
    data = frame(5, 5).selectExpr("features", "label div (id - 8) as label")
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO") as raised:
        weft_spark.train(data, "model.keras")
    assert not isinstance(raised.value, weft_spark.WeftError)


def test_a_missing_program_is_named(weft_spark, frame):
    with pytest.raises(weft_spark.WeftError, match="cannot find the program 'no-weft'"):
        weft_spark.train(frame(10), "model.keras", weft="no-weft")


def test_bad_arguments_are_refused_on_the_driver(weft_spark, frame):
    data = frame(5, 5)
    with pytest.raises(ValueError, match="needs a checkpoint_dir"):
        weft_spark.train(data, "model.keras", max_restarts=1)
    with pytest.raises(ValueError, match="need their number"):
        weft_spark.train("data.npz", "model.keras")
    with pytest.raises(FileNotFoundError, match="there is no folder nowhere"):
        weft_spark.train(data, "model.keras", save="nowhere/out.npz")
    with pytest.raises(FileNotFoundError, match=r"other\.keras"):
        weft_spark.train(data, "other.keras")
    with pytest.raises(TypeError, match="'label' is of string"):
        weft_spark.train(data.withColumn("label", data.label.cast("string")), "model.keras")
    with pytest.raises(ValueError, match="there is a column 'label' already"):
        weft_spark.predict(data, "model.keras", into="label")


def test_a_cancelled_job_leaves_no_process_or_file_and_does_not_restart(spark, long_job):
    spy = Spy()
    with long_job(spy, max_restarts=1) as job:
        assert not any(worker.is_gone() for worker in spy.started())
        spark.sparkContext.cancelAllJobs()
        assert "cancelled" in str(job.exception(TIMEOUT))
    assert len(spy.started()) == 2


@pytest.mark.parametrize(("victim", "workers"), [("worker", None), ("task", None), ("executor", 2)])
def test_a_job_that_loses_a_worker_ends_with_the_bits_of_an_unbroken_one(
    weft_spark, frame, long_job, victim, workers, caplog
):
    spy = Spy()
    with long_job(spy, workers=workers, max_restarts=1, save="out.npz") as job:
        chief = spy.worker(0)
        os.kill(chief.pid, signal.SIGSTOP)
        wait_until(lambda: spark_cluster.status_of(chief.pid)[0] == "T")
        saved = last_saved()
        spy.add_flags(f"--steps {saved + 10}")
        os.kill(chief.processes()[victim], signal.SIGKILL)
        history = job.result(TIMEOUT)
    # An epoch has 3 steps, and a fresh start would report the first.
    assert saved < history[0]["step"] <= saved + 3
    assert "restart 1 of 1: " in caplog.text
    assert len({worker.token for worker in spy.started()}) == 2

    flags = f"--batch 4 --steps {saved + 10}"
    weft_spark.train(frame(7, 3), "model.keras", flags, workers=workers, save="whole.npz")
    assert same_bits("out.npz", "whole.npz")


def test_when_restarts_run_out_the_error_is_the_first_failure(weft_spark, long_job):
    spy = Spy()
    with long_job(spy, max_restarts=1) as job:
        os.kill(spy.worker(1).pid, signal.SIGKILL)
        wait_until(lambda: len(spy.started()) == 4)
        os.kill(spy.worker(0).pid, signal.SIGKILL)
        error = job.exception(TIMEOUT)
    assert isinstance(error, weft_spark.WeftError)
    assert str(error) == "worker 1 was killed by signal 9 (Killed)"
    assert error.__notes__ == ["After restart 1: worker 0 was killed by signal 9 (Killed)"]


def test_a_frozen_worker_is_named_and_removed(long_job):
    spy = Spy(WEFT_TIMEOUT=5)
    with long_job(spy) as job:
        os.kill(spy.worker(1).pid, signal.SIGSTOP)
        error = job.exception(TIMEOUT)
    assert "rank 1 (/job:worker/task:1) is lost" in str(error)
    assert error.lost
