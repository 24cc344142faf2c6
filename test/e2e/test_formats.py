"""The format of the data changes nothing, and nor does its size."""

import json
import resource
import zlib
from functools import partial
from pathlib import Path

import formats
import numpy as np
import pytest
from sequential import write_sequential
from shell import only_array, refuse, same_bits, weft

LABELS = np.repeat(np.arange(3), 4)


def pixels(*shape):
    return np.random.default_rng(0).integers(0, 256, (len(LABELS), *shape), "u1")


def write_classifier(shape):
    pool, dense = {"pool_size": 2}, {"units": 3, "activation": "softmax"}
    layers = ("AveragePooling2D", pool), ("Flatten", {}), ("Dense", dense)
    write_sequential("model.json", shape, *layers)


def train(source, weights):
    return (
        f"train model.json --data {source} --save-weights {weights} --scale 1/255 --offset -0.5"
        " --loss sparse_categorical_crossentropy --optimizer sgd --seed 3"
    )


def shards_with_class_names(x, y):
    Path("shards").mkdir()
    Path("shards/_SUCCESS").touch()
    frames = [
        formats.record(image=formats.png(image), label=f"class{label}".encode())
        for image, label in zip(x, y, strict=True)
    ]
    Path("shards/part-00000").write_bytes(b"".join(frames[:5]))
    Path("shards/part-00001").write_bytes(zlib.compress(b"".join(frames[5:])))
    return "shards"


def raw(image):
    return {"image": image.tobytes()} | dict(
        zip(("height", "width", "depth"), image.shape, strict=True)
    )


FORMATS = {
    "png folder": formats.png_folder,
    "csv": formats.csv,
    "records": formats.records,
    "gzipped records": partial(formats.records, opener=formats.quick_gzip),
}
OTHER_RECORDS = {
    "integers": partial(formats.records, fields=lambda image: {"image": image}),
    "floats": partial(formats.records, fields=lambda image: {"image": image.astype("f4")}),
    "raw pixels": partial(formats.records, fields=raw),
    "shards": shards_with_class_names,
}


@pytest.mark.parametrize("launch", ["", "launch -n 2 -- "])
@pytest.mark.parametrize("name", FORMATS | OTHER_RECORDS)
def test_each_format_trains_to_the_bits_of_an_npz(name, launch):
    x = pixels(4, 6, 3)
    write_classifier(x.shape[1:])
    for write, weights in ((formats.npz, "a.npz"), ((FORMATS | OTHER_RECORDS)[name], "b.npz")):
        weft(f"{launch}{train(write(x, LABELS), weights)} --batch 5 --epochs 2")
    assert same_bits("a.npz", "b.npz")


# What `weft train` needs for a small model, and some room for its input.
MEMORY_LIMIT = 200 << 20


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", ["npz", *FORMATS])
def test_a_set_larger_than_the_memory_limit_trains(name):
    x = pixels(64, 64, 3) % 10  # Single digits keep the CSV small.
    times = MEMORY_LIMIT * 11 // 10 // x.nbytes
    write_classifier(x.shape[1:])
    source = FORMATS.get(name, formats.npz)(x, LABELS, times)
    line = f"{train(source, 'weights.npz')} --batch 64 --threads 2 --json"
    result = weft(line, limit=(resource.RLIMIT_DATA, MEMORY_LIMIT))
    assert json.loads(result.stdout)["step"] == -(-len(x) * times // 64)
    for path in Path().glob("examples.*"):
        path.unlink()


def large_array():
    """Past the 64 MiB that are loaded. Each element says where it is."""
    return (np.arange(4200 * 4096, dtype="i4") % 1009).reshape(4200, 64, 64)


@pytest.mark.parametrize(
    ("save", "convert"),
    [
        (np.savez, np.asarray),
        (np.savez_compressed, lambda x: x.astype(">i4")),
        (np.savez, lambda x: np.asfortranarray(x.astype(">f4"))),
    ],
    ids=["stored", "compressed and big-endian", "in Fortran's order"],
)
def test_an_array_that_is_not_loaded_gives_its_rows(save, convert):
    x = large_array()
    write_sequential("model.json", x.shape[1:], ("Cropping1D", {"cropping": [61, 1]}))
    save("large.npz", other=np.arange(5), x=convert(x))
    weft("predict model.json --data large.npz -o out.npz")
    assert np.array_equal(only_array("out.npz"), x[:, 61:63])


def test_damage_to_an_array_that_is_not_loaded_is_found():
    write_classifier((64, 64, 1))
    np.savez("large.npz", x=large_array(), y=np.zeros(4200))
    with open("large.npz", "r+b") as file:
        file.seek(1 << 25)
        file.write(b"????")
    assert "'x.npy' in 'large.npz' is damaged" in refuse(train("large.npz", "weights.npz"))


def test_a_broken_image_in_a_record_is_named_or_skipped():
    x = pixels(4, 6, 3)
    write_classifier(x.shape[1:])
    weft(train(formats.records(x, LABELS), "a.npz"))
    with open("examples.tfrecord", "ab") as file:
        file.write(formats.record(image=formats.png(x[0])[:60], label=0))
    line = train("examples.tfrecord", "b.npz")
    assert "record 13 of 'examples.tfrecord'" in weft(line, status=1).stderr
    assert "record 13" in weft(f"{line} --skip-bad-examples").stderr
    assert same_bits("a.npz", "b.npz")


def test_a_field_of_words_is_not_taken_for_numbers():
    write_sequential("model.json", [2], ("Dense", {"units": 3}))
    frames = [formats.record(image=word, label=0) for word in (b"no", b"ok")]
    source = formats.repeated("words.tfrecord", frames, 1)
    assert "is text, which needs --vocabulary" in refuse(train(source, "weights.npz"))
