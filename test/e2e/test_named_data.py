"""`weft data`, against a mirror on loopback that has Fashion-MNIST's real files."""

import functools
import gzip
import json
import re
import struct
import threading
from pathlib import Path

import numpy as np
import pytest
from servers import suffer
from shell import TIMEOUT, command, refuse, same_bits, shown_on_a_terminal, weft, weft_json

DEBIAN = Path("/usr/share/datasets/fashion-mnist")
IMAGES, LABELS = "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"
HOME = Path("datasets/fashion_mnist")
PREPARE = "data prepare fashion_mnist:test"
TRAIN = "train mlp.json --data fashion_mnist:test[:500] --scale 1/255"


@functools.cache
def published(name):
    """The publisher's file is Debian's, with a time and a name in its gzip header."""
    packaged = (DEBIAN / name).read_bytes()
    header = b"\x1f\x8b\x08\x08" + struct.pack("<I", 1504176627) + packaged[8:10]
    return header + name.removesuffix(".gz").encode() + b"\0" + packaged[10:]


@pytest.fixture
def mirror(web, plain_environment, monkeypatch):
    web.files = {f"/all/fashion_mnist/{name}": published(name) for name in (IMAGES, LABELS)}
    monkeypatch.setenv("WEFT_DATA_MIRROR", f"{web.url}/all")
    return web


def asked_of(mirror):
    return [request.path for request in mirror.requests]


def without_debian(line, then="true"):
    """The words that run a command where Debian's package is not to be seen."""
    script = f'mount -t tmpfs none {DEBIAN} && {then} && exec "$@"'
    return ["unshare", "-rm", "sh", "-c", script, "sh", *command(line)]


def held():
    return sorted(path.name for path in HOME.iterdir())


def has_a_draft():
    return any(path.stat().st_size > 0 for path in HOME.glob(".weft-*"))


def test_the_list_has_every_name_and_writes_nothing():
    listed = {row["name"]: row for row in weft_json("data list")}
    assert list(listed) == [
        *["mnist", "fashion_mnist", "cifar10", "cifar100", "svhn_cropped"],
        *["imdb_reviews", "imdb_reviews/subwords8k", "cycle_gan/horse2zebra"],
    ]
    assert listed["cycle_gan/horse2zebra"]["splits"] == ["trainA", "trainB", "testA", "testB"]
    assert [name for name, row in listed.items() if row["ready"]] == ["fashion_mnist"]
    assert re.search(r"^cifar10 .* no +162\.2 MiB$", weft("data list").stdout, re.MULTILINE)
    assert list(Path().iterdir()) == []


def test_info_says_what_to_fetch_and_where_to_put_it():
    (info,) = weft_json("data info imdb_reviews/subwords8k --data-dir mine")
    assert info["example"] == {"dtype": "i32", "shape": [None]}
    assert info["classes"] == ["neg", "pos"]
    assert [(split["split"], split["state"]) for split in info["splits"]] == [
        (name, "missing") for name in ("train", "test", "unsupervised")
    ]
    (file,) = info["files"]
    text = weft("data info imdb_reviews/subwords8k --data-dir mine").stdout
    assert all(part in text for part in (file["url"], file["sha256"], "mine/imdb_reviews:"))
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("data", 2, "list|prepare|info"),
        ("data fetch mnist", 2, "list, prepare, info"),
        ("data prepare", 2, "NAME"),
        ("data info cifar", 1, "cifar10, cifar100"),
        ("data prepare cycle_gan/horse2zebra:train", 1, "trainA, trainB"),
        ("data list --data-dir http://127.0.0.1/data", 1, "WEFT_DATA_MIRROR"),
    ],
)
def test_a_wrong_request(line, status, cause):
    assert cause in refuse(line, status=status)


def test_a_download_has_the_publishers_checksums_and_trains_to_the_same_bits(mirror, machine):
    weft("new mlp -o mlp.json")
    weft(f"{TRAIN} --save-weights debian.npz")
    assert asked_of(mirror) == []
    machine.start(without_debian(f"{TRAIN} --save-weights downloaded.npz")).ends()
    assert same_bits("debian.npz", "downloaded.npz")
    assert asked_of(mirror) == list(mirror.files)
    assert held() == [".lock", IMAGES, LABELS, "test.weftdata"]


def test_the_prepared_form_is_as_the_manual_says():
    (report,) = weft_json(PREPARE)
    assert (report["state"], report["examples"]) == ("prepared", 10000)
    whole = Path(report["path"]).read_bytes()
    assert whole[:16] == b"WEFTDATA" + struct.pack("<Q", 1)
    (length,) = struct.unpack("<Q", whole[-16:-8])
    footer = json.loads(whole[-16 - length : -16])
    assert (footer["dtype"], footer["shape"]) == ("u8", [10000, 28, 28])
    pixels = gzip.decompress(published(IMAGES))[16:]
    labels = np.frombuffer(gzip.decompress(published(LABELS))[8:], np.uint8)
    assert whole[64 : -16 - length] == pixels + labels.astype("<i4").tobytes()


def test_of_many_processes_one_downloads_and_prepares(mirror, machine):
    all_there = threading.Event()
    mirror.inject(lambda answer, request: all_there.wait(TIMEOUT) and answer(request))
    processes = [machine.start(without_debian(PREPARE)) for _ in range(4)]
    processes[0].wait_until(lambda: sum("waiting" in each.stderr for each in processes) == 3)
    all_there.set()
    assert all("10,000" in each.ends().stdout for each in processes)
    assert sum("preparing" in each.stderr for each in processes) == 1
    assert asked_of(mirror) == list(mirror.files)


def test_a_waiting_process_takes_over_from_a_killed_one(mirror, machine):
    mirror.inject(suffer("stall"))
    first = machine.start(without_debian(PREPARE))
    first.wait_until(has_a_draft)
    second = machine.start(without_debian(PREPARE))
    second.wait_until(lambda: "waiting" in second.stderr)
    first.popen.kill()
    assert "10,000" in second.ends().stdout
    assert held() == [".lock", IMAGES, LABELS, "test.weftdata"]


def test_a_download_that_breaks_off_goes_on(mirror, machine):
    mirror.inject(suffer("cut"))
    assert "10,000" in machine.start(without_debian(PREPARE)).ends().stdout
    assert (HOME / IMAGES).read_bytes() == published(IMAGES)


def test_a_read_only_folder_gives_what_it_has(machine):
    weft(PREPARE)
    weft("new mlp -o mlp.json")
    read_only = "mount --bind -o ro datasets datasets"
    machine.start(without_debian(TRAIN, read_only)).ends()
    machine.start(without_debian(PREPARE, read_only)).ends()
    message = machine.start(without_debian("data prepare fashion_mnist", read_only)).fails()
    assert re.search("fashion_mnist:train.*Read-only file system", message)


def test_a_download_with_one_wrong_bit_is_not_kept(mirror, machine):
    changed = bytearray(published(IMAGES))
    changed[4] ^= 1
    mirror.files[f"/all/fashion_mnist/{IMAGES}"] = changed
    message = machine.start(without_debian(PREPARE)).fails()
    assert f"/all/fashion_mnist/{IMAGES} is not the publisher's file: its SHA-256" in message
    assert held() == [".lock"]


@pytest.mark.parametrize("fault", ["missing", "stalled"])
def test_a_failed_download_says_how_to_do_without(mirror, machine, fault):
    if fault == "missing":
        mirror.files.clear()
    else:
        mirror.inject(suffer("stall"), times=9)
    impatient = {"WEFT_REMOTE_RETRIES": 0, "WEFT_REMOTE_TIMEOUT": 1}
    message = machine.start(without_debian(PREPARE), **impatient).fails()
    assert f"/all/fashion_mnist/{IMAGES}" in message
    assert "WEFT_DATA_MIRROR" in message
    assert held() == [".lock"]

    folder = Path(re.search(r"put it in (\S+);", message)[1])
    for name in (IMAGES, LABELS):
        (folder / name).write_bytes(published(name))
    assert "10,000" in machine.start(without_debian(PREPARE)).ends().stdout


def test_only_a_terminal_gets_a_bar(mirror, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert weft(f"{PREPARE} --data-dir quiet").stderr == "preparing fashion_mnist:test\n"
    title, bar, *_, rest = shown_on_a_terminal(without_debian(PREPARE))
    assert title == f"downloading {IMAGES} (4.2 MiB)\r\n"
    assert re.fullmatch(r"\[[= ]{16}\] +\d+%(  \d+ s left)?", bar)
    assert rest == ""
