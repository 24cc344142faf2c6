"""Each number keeps its meaning: its column, its class and its example."""

import csv
import gzip
import os
import subprocess
import threading
from pathlib import Path

import formats
import numpy as np
import pytest
from made_up import write, write_png
from sequential import seen, write_echo
from shell import TIMEOUT, command, load, refuse, weft, weft_json

X = np.random.default_rng(0).integers(0, 256, (12, 4, 4, 3), "u1")
Y = np.arange(12)


def table(path, header, rows):
    write(path, "".join(",".join(map(str, row)) + "\n" for row in [header, *rows] if row))


def predicted(line):
    return list(csv.DictReader(weft(f"predict {line}").stdout.splitlines()))


def labels_in(flags, model="echo.json"):
    write_echo([4, 4, 3])
    weft(f"predict {model} --data {flags} --with-labels -o out.npz")
    return load("out.npz")["label"].tolist()


@pytest.fixture
def pets():
    rows = [[i, 50 - i * i, "cat" if i % 2 else "dog"] for i in range(12)]
    table("pets.csv", ["x0", "x1", "label"], rows)
    table("turned.csv", ["label", "x1", "x0"], [row[::-1] for row in rows])
    weft("new mlp --input 2 --classes 2 -o mlp.json")
    return rows


@pytest.fixture
def flat():
    for number, pixels in enumerate(X):
        write_png(f"flat/{number}.png", pixels)


@pytest.mark.parametrize("source", ["days/*.csv", "days", "d*/[ab].csv[:3]"])
def test_an_output_may_not_replace_a_file_that_a_source_comes_to(pets, source):
    for name in "ab":
        write(f"days/{name}.csv", Path("pets.csv").read_text())
    write_echo([2])
    assert "also an input" in refuse(f"predict echo.json --data {source} -o days/a.csv")
    train = f"train mlp.json --data pets.csv --validation {source} --csv-log days/b.csv"
    assert "also an input" in refuse(train)


def test_an_output_may_lie_among_images(flat):
    write_echo([4, 4, 3])
    for _ in range(2):
        assert not weft("predict echo.json --data flat -o flat/out.csv").stderr


def test_patterns_and_ranges_choose_columns_in_the_order_of_training(pets):
    header, rows = ["x0", "x1", "y0", "y1"], [[a, b, a / 2, -b] for a, b, _ in pets]
    table("a.csv", header, rows)
    table("b.csv", ["x1", "x0", "y1", "y0"], [[b, a, d, c] for a, b, c, d in rows])
    train = "train mlp.json --loss mse --metric mae --feature x* --label y* --data"
    (same,) = weft_json(f"{train} a.csv --validation a.csv --checkpoint-dir saves")
    (turned,) = weft_json(f"{train} a.csv --validation b.csv --save m.weftmodel")
    assert turned["val_loss"] == same["val_loss"]
    for flags in ("", "--feature x* --label y*", "--feature 0-1 --label 2-3"):
        assert weft_json(f"eval m.weftmodel --data b.csv {flags}")[0]["loss"] == same["val_loss"]

    table("c.csv", ["x1", "x2", "y0", "y1"], rows)
    assert '"x0", which the training' in refuse("eval m.weftmodel --data c.csv --feature x*")
    renamed = weft_json("eval m.weftmodel --data c.csv --feature x1 --feature x2")
    assert renamed[0]["loss"] == same["val_loss"]

    table("d.csv", ["x0", "x1", "y1", "y0"], rows)
    assert "cannot resume" in refuse(f"{train} d.csv --checkpoint-dir saves --epochs 2")


@pytest.mark.parametrize("first", [0, 5])
def test_numbered_folders_agree_with_numbers_from_any_format(first):
    names = Y + first
    for name, pixels in zip(names, X, strict=True):
        write_png(f"folders/{name}/a.png", pixels)
    weft("new mlp --input 4x4x3 --classes 12 -o mlp.json")
    weft("train mlp.json --data folders --save m.weftmodel")
    assert weft_json("inspect m.weftmodel")[0]["classes"] == list(map(str, names))

    np.savez("all.npz", x=X, y=names)
    np.save("x.npy", X)
    np.save("y.npy", names)
    table("all.csv", [], [[*x.ravel(), f"{name}.0"] for x, name in zip(X, names, strict=True)])
    sources = ["all.npz", "x.npy --labels y.npy", "all.csv --label -1", formats.records(X, names)]
    for source in sources:
        assert labels_in(source, "m.weftmodel") == Y.tolist(), source
    if first:
        np.savez("all.npz", x=X, y=Y)
        assert '"0", is not one of 5, 6' in refuse("eval m.weftmodel --data all.npz")


def test_numbered_folders_are_those_numbers_to_a_model_that_has_no_names():
    np.savez("all.npz", x=X, y=Y)
    for name in (3, 10):
        write_png(f"folders/{name}/a.png", X[name])
    weft("new mlp --input 4x4x3 --classes 12 -o mlp.json")
    weft("train mlp.json --data all.npz --save m.weftmodel")
    assert labels_in("folders", "m.weftmodel") == [10, 3]


@pytest.mark.parametrize(
    ("header", "name"),
    [(["filename", "label"], "{}.png"), (["id", "kind"], "{}"), ([], "flat/{}.png")],
)
def test_labels_go_to_the_files_that_they_name(flat, header, name):
    rows = [[name.format(i), 100 + i] for i in Y]
    table("labels.csv", header, rows)
    expected = [100 + int(i) for i in sorted(map(str, Y))]
    assert labels_in("flat --labels labels.csv") == expected
    assert labels_in("flat[:3] --labels labels.csv") == expected[:3]

    predict = "predict echo.json --data flat --labels labels.csv --with-labels -o out.npz"
    table("labels.csv", header, [*rows, rows[3]])
    assert "flat/3.png is named twice" in refuse(predict)
    table("labels.csv", header, rows[1:])
    assert "flat/0.png has no label" in refuse(predict)
    assert labels_in("flat --labels labels.csv --skip-bad-examples") == expected[1:]


def test_labels_that_name_no_files_go_by_position(flat):
    table("labels.csv", ["id", "label"], [[f"row{i}", i] for i in Y])
    assert labels_in("flat --labels labels.csv") == Y.tolist()


@pytest.mark.parametrize("shape", [(16, 1), (1, 16), (16, 1, 1), (16, 3)])
def test_pixels_in_a_line_are_unflattened(shape):
    pixels = X[..., : np.prod(shape) // 16]
    np.savez("line.npz", x=pixels.reshape(-1, *shape))
    np.testing.assert_array_equal(seen(pixels.shape[1:], "--data line.npz"), pixels)


def test_a_column_of_file_names_does_not_displace_the_training_columns(pets):
    weft("train mlp.json --data pets.csv --save m.weftmodel")
    table("named.csv", ["file", "x0", "x1", "label"], [["a.png", *row] for row in pets])
    assert predicted("m.weftmodel --data named.csv") == predicted("m.weftmodel --data pets.csv")


def test_a_missing_label_and_a_repeated_header_are_no_classes(pets):
    text = Path("pets.csv").read_text()
    write("more.csv", f"{text}1,2,NA\n{text}")
    assert '"NA" marks a missing value' in refuse("train mlp.json --data more.csv")
    result = weft("train mlp.json --data more.csv --skip-bad-examples --save m.weftmodel")
    assert "skipped 1 bad example of more.csv, and kept 24" in result.stderr
    assert weft_json("inspect m.weftmodel")[0]["classes"] == ["cat", "dog"]
    write("more.csv", text + Path("turned.csv").read_text())
    assert "line 14: the header comes again" in refuse("train mlp.json --data more.csv")


def test_a_header_that_looks_like_data_is_no_class(pets):
    table("years.csv", [2019, 2020, "kind"], pets)
    assert 'give --label "kind"' in refuse("train mlp.json --data years.csv --label -1")
    weft("train mlp.json --data years.csv --label kind")


def test_the_folders_of_tools_are_no_classes():
    for name in ("cat", "dog", "_temporary"):
        write_png(f"pets/{name}/a.png", X[0])
    write("pets/__pycache__/a.pyc", "")
    assert labels_in("pets") == [0, 1]
    assert load("out.npz")["label_names"].tolist() == ["cat", "dog"]


def test_ids_beside_paths_are_no_labels(flat):
    Path("flat/0.png").rename("0.jfif")
    weft("new mlp --input 4x4x3 --classes 2 -o mlp.json")
    table("paths.csv", ["id", "path"], [[1, "0.jfif"]])
    assert "choose their column with --label" in refuse("train mlp.json --data paths.csv")
    table("paths.csv", ["kind", "path"], [[1, "0.jfif"]])
    assert 'taken to be its column "kind"' in weft("train mlp.json --data paths.csv").stderr


def test_a_table_may_come_through_a_pipe(pets):
    write_echo([2])
    contents = gzip.compress(Path("pets.csv").read_bytes())
    expected = weft("predict echo.json --data pets.csv").stdout
    line = command("predict echo.json --data /dev/stdin --format csv")
    piped = subprocess.run(line, input=contents, capture_output=True, timeout=TIMEOUT, check=True)
    assert piped.stdout.decode() == expected
    os.mkfifo("pipe.csv")
    threading.Thread(target=Path("pipe.csv").write_bytes, args=[contents], daemon=True).start()
    assert weft("predict echo.json --data pipe.csv").stdout == expected


def test_predictions_say_which_examples_were_kept(flat):
    write("flat/1.gif", "GIF89a")
    write("flat/10.png", "")
    write_echo([4, 4, 3])
    rows = predicted("echo.json --data flat --skip-bad-examples --batch 4")
    assert [int(row["index"]) for row in rows] == [0, 2, *range(4, 13)]


def test_a_label_that_is_not_used_may_be_missing():
    write_echo([1])
    write("a.csv", "x,label\n1,cat\n2,\n3,Cat\n")
    assert len(predicted("echo.json --data a.csv")) == 3
    one = np.ones(1, "f4")
    write("a.tfrecord", formats.record(image=one, label=b"cat") + formats.record(image=one))
    assert len(predicted("echo.json --data a.tfrecord")) == 2


def test_a_run_resumes_only_with_its_columns_and_classes(pets):
    train = "train mlp.json --checkpoint-dir saves --data"
    weft(f"{train} pets.csv")
    write("other.csv", Path("pets.csv").read_text().replace("cat", "eel"))
    for other in ("turned.csv", "other.csv"):
        assert "other classes, columns" in refuse(f"{train} {other} --epochs 2")
    weft(f"{train} pets.csv --epochs 2")


def test_a_missing_shard_is_noted():
    write_echo([1])
    for number in range(3):
        write(f"shards/a.tfrecord-0000{number}-of-00003", formats.record(image=np.ones(1, "f4")))
    assert not weft("predict echo.json --data shards").stderr
    Path("shards/a.tfrecord-00001-of-00003").unlink()
    for source in ("shards", "shards/a.*"):
        assert "only 2 of the 3 shards" in weft(f"predict echo.json --data {source}").stderr
    assert not weft("predict echo.json --data shards/a.tfrecord-00000-of-00003").stderr


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_ends_do_not_change_the_ids_of_a_cell(end):
    write("v.subwords", "### SubwordTextEncoder\n### Metadata: {}\n'a'\n")
    write("a.csv", f'text,label\n"a{end}a",0\n'.encode())
    assert seen([4], "--data a.csv --vocabulary v.subwords").tolist() == [[1, 2 + ord("\n"), 1, 0]]
