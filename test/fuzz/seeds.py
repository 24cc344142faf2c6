"""The fuzz targets, and the seeds of each, all of which Weft accepts."""

import gzip
import io
import json
import struct
import zlib
from pathlib import Path

import formats
import h5py
import keras_seeds
import numpy as np
import onnx
import tensorflow_files as tf
import tiny
from formats import member
from google.protobuf import empty_pb2, unknown_fields
from shell import weft
from tensorflow_files import number
from test_tensorflow import B, W, tf2_model

SEPARATOR = b"\n<part>\n"
ROOT = Path(__file__).parents[2]
STORED = ROOT / "test/compatibility/v0.1/stored"
LARGEST = 1 << 15
PIXELS = np.arange(36, dtype="u1").reshape(3, 4, 3) * 7


def as_bytes(part):
    match part:
        case Path():
            return part.read_bytes()
        case dict():
            return json.dumps(part).encode()
        case str():
            return part.encode()
    return part


def saved(save, *arrays, **named):
    buffer = io.BytesIO()
    save(buffer, *arrays, **named)
    return buffer.getvalue()


def header_and_data(path):
    contents = path.read_bytes()
    end = 8 + int.from_bytes(contents[:8], "little")
    return contents[8:end], contents[end:]


def words(*numbers):
    return struct.pack(f"<{len(numbers)}q", *numbers)


# Each target gives a reader's name and the parts of an input, for each of its seeds.


def arrays():
    x, y = saved(np.save, PIXELS), saved(np.save, np.arange(3))
    yield "npy", x
    for array in (np.asfortranarray(PIXELS.astype(">f4")), PIXELS > 9):
        header, _, data = saved(np.save, array)[10:].partition(b"\n")
        yield "npy-header", header.strip(), data
    yield "npz", saved(np.savez_compressed, x=PIXELS, y=np.arange(3))
    yield "npz-members", "x/a.npy", x, "x/b.npy", x, "y.npy", y, "sample_weight.npy", y
    yield "gzip", gzip.compress(x, mtime=0) * 2
    yield "safetensors", STORED / "checkpoint-v1.safetensors"
    yield "checkpoint", *header_and_data(STORED / "checkpoint-v1.safetensors")
    example = words(1, 1) + b"x" + words(0, 1, 2) + b"\0\1" + words(0, 0)
    yield "cache", words(1), example


def graphs():
    yield "weftmodel", *header_and_data(STORED / "model-v1.weftmodel")
    yield "mlir", ROOT / "examples/dense_step.mlir"
    yield "weft", STORED / "model.weft"
    yield from (("executable", without_code(path)) for path in STORED.glob("*.weft"))


def without_code(program):
    """The message of a .weft, less its largest fields, which nothing parses."""
    message = empty_pb2.Empty.FromString(program.read_bytes()[32:])
    kept = b""
    for field in unknown_fields.UnknownFieldSet(message):
        if isinstance(field.data, int):
            kept += number(field.field_number, field.data)
        else:
            kept += member(field.field_number, b"" if field.field_number in (8, 9) else field.data)
    return kept


def described(contents):
    """An HDF5 file as Keras.cpp takes it."""
    description = {"groups": [], "arrays": {}, "attributes": []}

    def visit(path, item):
        if isinstance(item, h5py.Dataset):
            description["arrays"][path] = item.shape
            return
        description["groups"] += [path] if path else []
        for name, value in item.attrs.items():
            texts = [json.loads(t) if t.startswith("{") else t for t in np.ravel(value).tolist()]
            description["attributes"].append([path, name, texts])

    with h5py.File(io.BytesIO(contents)) as file:
        visit("", file)
        file.visititems(visit)
    return description


def keras():
    yield from (("keras-json", model) for model in keras_seeds.models())
    weights = described(tiny.weights_h5(tiny.WEIGHTS))
    yield "keras", tiny.config(), {"keras_version": "3.8.0"}, weights
    tiny.write_h5("a.h5")
    yield "h5", described(Path("a.h5").read_bytes()), b"GCOL\1\0\0\0" + words(4096, 1)
    yield "loss", "huber(delta=0.5)"
    yield "metric", "Precision(thresholds=[0.2], name='p')"
    yield "optimizer", "adam(learning_rate=CosineDecay(initial_learning_rate=1, decay_steps=9))"


def onnx_models():
    text = """
        <ir_version: 9, opset_import: ["": 18, "own": 1]>
        main (float[N, 3] x) => (float[N, 3] y) <float[3] w = {1, 2, 3}, int64 n = {2}> {
          z = own.Leak <slope = 0.5> (x)
          y = Loop (n, , z) <body = step (int64 i, bool go, float[N, 3] h) => (bool on, float s) {
            on = Identity (go)
            s = Mul (h, w)
          }>
        }
        <domain: "own", opset_import: ["": 18]>
        Leak <slope> (a) => (b) { b = LeakyRelu <alpha: float = @slope> (a) }
    """
    model = onnx.parser.parse_model(text)
    onnx.helper.set_model_props(model, {"weft.scale": "0.5", "weft.class.0": "cat"})
    yield "onnx", model.SerializeToString()
    tensor = onnx.TensorProto(name="w", dims=[3], data_type=1, data_location=1)
    tensor.external_data.add(key="offset", value="16")
    del model.graph.initializer[0]
    yield "onnx-trainable", model.SerializeToString(), tensor.SerializeToString()


def bundle(arrays, full_names=None):
    """The key, entry and data of each, as Imports.cpp takes them."""
    for name, array in arrays.items():
        key = name if full_names is None else name + tf.VALUE
        yield from (key, tf.entry(1, array.shape), array.tobytes())
    if full_names is not None:
        objects, _ = tf.objects(full_names)
        yield from ("_CHECKPOINTABLE_OBJECT_GRAPH", tf.entry(7, []), objects.SerializeToString())


def tensorflow():
    weights = np.ones((3, 2), "f4")
    nodes = [tf.placeholder("x", (-1, 3)), tf.node("y", "MatMul", "x", "w")]
    graph = tf.graph([*nodes, tf.const("w", weights)])
    yield "graphdef", str(graph)
    yield "graphdef-trainable", graph.SerializeToString()
    variable = tf.node("w", "VariableV2", dtype=np.float32, shape=(3, 2))
    signatures = {"serving_default": tf.signature({"x": "x:0"}, {"y": "y:0"})}
    tf.write_saved_model("saved", tf.meta_graph([*nodes, variable], signature_def=signatures))
    model = Path("saved/saved_model.pb")
    yield "saved-model", model, *bundle({"w": weights})
    extents = member(1, number(2, 3)) + member(1, b"")
    place = b"\0w\0\1\1\2" + b"".join(map(tf.ordered, [0, 3, 0, -1]))
    whole = "w", tf.entry(1, (3, 2)) + member(7, extents), b""
    yield "saved-model", model, *whole, place, tf.entry(1, (3, 2)), weights.tobytes()
    tf2_model("saved")
    yield (
        "saved-model",
        model,
        *bundle(
            {"layer/kernel": W, "layer/bias": B},
            {"layer/kernel": "dense/kernel", "layer/bias": "dense/bias"},
        ),
    )
    paths = [f"layer_with_weights-{i}/{name}" for i in (0, 1) for name in ("kernel", "bias")]
    by_object = dict(zip(paths, tiny.WEIGHTS.values(), strict=True))
    yield "keras-checkpoint", tiny.config(), *bundle(by_object, dict.fromkeys(paths, ""))
    yield "keras-checkpoint", tiny.config(), *bundle(tiny.WEIGHTS)
    yield "index", tf.table({b"": number(1, 1)}, snappy=True)


def records():
    frames = [
        formats.record(image=formats.png(PIXELS), label=1),
        formats.record(image=PIXELS, label=b"cat", a=[0.5, 2], b=[3], c=0),
        formats.record(image=PIXELS.tobytes(), label=2, height=3, width=4, depth=3),
    ]
    for frame in frames:
        yield "example", frame[12:-4]
        yield "records", frame[12:-4], frame[12:-4]
    yield "tfrecord", frames[1] * 2
    yield "tfrecord", gzip.compress(frames[0], mtime=0)
    split = {"name": "train", "shardLengths": ["2", "3"], "filepathTemplate": "{SHARD_X_OF_Y}"}
    keys = {"tuple": {"items": [{"featureKey": "image"}, {"featureKey": "label"}]}}
    tensor = {"tensor": {"shape": {"dimensions": ["-1", "2"]}, "dtype": "float32"}}
    features = {
        "image": {"image": {"shape": {"dimensions": ["28", "28", "1"]}}},
        "label": {"classLabel": {}},
        "steps": {"sequence": {"feature": tensor, "length": "3"}},
    }
    info = {"name": "set", "splits": [split], "supervisedKeys": keys}
    yield "tfds", info, {"featuresDict": {"features": features}}
    footer = {"examples": 2, "dtype": "u8", "shape": [8], "has_ends": True, "has_labels": True}
    body = (b"WEFTDATA" + words(1)).ljust(64, b"\0") + b"two rows" + words(3, 8, 0)
    yield "prepared", body, footer | {"classes": ["a"]}
    yield "idx", struct.pack(">4I", 0x803, 1, 28, 28) + bytes(784), struct.pack(">2IB", 0x801, 1, 7)
    folder = "cifar-100-binary/"
    yield "cifar", folder + "fine_label_names.txt", "a\nb\n", folder + "train.bin", bytes(3074)
    yield "imdb", "aclImdb/train/pos/1.txt", "Good.", "aclImdb/train/neg/2.txt", "Bad."


def tables():
    yield "csv", "a,b,c,d,label\n1,2.5,0,1,cat\n-3,4e2,1,0,dog\n", "b,a,c,d,label\n1,2,0,1,cat\n"
    yield "csv", "7,1,2\r\n3,4,5\r\n"
    yield "csv", '\ufeffa;b;label\n1,5;"1.234,5";0\n2,25;3;1\n'
    yield "csv", 'text\tlabel\n"two\nlines, ""quoted"""\tpos\nplain\tneg\n'
    yield "csv", "path,label\na.png,1\nb.jpg,0\n"
    yield "csv", gzip.compress(b",x,label\n0,1,True\n1,2,False\n", mtime=0)
    vocabulary = "### SubwordTextEncoder\n### Metadata: {}\n'the_'\n'é'\n'. '\n'<br />'\n"
    yield "subwords", vocabulary, "the café_.  <br />the end"
    yield "subwords", STORED / "words.subwords", "a few words"
    yield "text", "one word, two words\r\n", "\ufeffno more_words"


def images():
    yield "image", formats.png(PIXELS)
    for kind, depth, row, more in [
        (0, 8, 4, []),
        (2, 8, 12, []),
        (4, 8, 8, []),
        (6, 8, 16, []),
        (0, 16, 8, [b"tRNS\0\1"]),
        (3, 2, 1, [b"PLTE" + bytes(12)]),
    ]:
        rows = b"".join(bytes([method]) + bytes(range(row)) for method in range(5))
        header = b"IHDR" + struct.pack(">IIBB3x", 4, 5, depth, kind)
        yield "png-chunks", header, *more, b"IDAT" + rows, b"IEND"


def strings():
    yield "device", "/job:worker/replica:0/task:1/device:GPU:*"
    yield "device", "/gpu:0"
    jobs = {"chief": ["a:1"], "worker": "n{08..11}:2", "ps": {"1": "[::1]:3"}}
    yield "tf-config", {"cluster": jobs, "task": {"type": "worker", "index": 1}}
    yield "slurm", "rack[1-2]-n[001,007-015],host2", "2(x3),1"
    yield "pattern", "w-{epoch:04d}-{loss:.2f}", "w-0003-0.25.safetensors"
    yield "slice", "[-9:90%]"
    yield "names", "a-00001-of-00003.CSV.gz", "a-00000-of-00003.CSV.gz", "_SUCCESS", "é"
    yield "names", "10", "07", "-1"
    yield "size", "1.5GiB"
    yield "einsum", "bqd,bkd->bqk"
    yield from (("url", url) for url in ("webhdfs://me@[::1]:9/a/../b", "https://h/a?b=c#d"))
    yield "http", '206\ncontent-range bytes 2-6/7\netag "1"\n', "bytes"
    date = "Wed, 01 Jan 2025 00:00:00 GMT"
    yield "http", f"200\ncontent-length 7\nlast-modified {date}\ndate {date}\n", "7 bytes"
    status = {"pathSuffix": "a", "type": "FILE", "length": 1, "modificationTime": 2, "fileId": 3}
    listing = {"partialListing": {"FileStatuses": {"FileStatus": [status]}}, "remainingEntries": 0}
    yield "webhdfs", "200", {"FileStatus": status, "DirectoryListing": listing, "boolean": True}
    yield "webhdfs", "403", {"RemoteException": {"exception": "InvalidToken", "message": "no"}}
    yield "webhdfs", "307\nlocation http://localhost/data\n", ""


def worker():
    """Field numbers are those of Worker.proto and Graph.proto."""
    task = b"/job:ps/task:0"
    vector, contents = number(1, 11) + member(2, b"\4"), bytes(8)

    def session(field):
        return bytes([field << 3 | 1]) + words(7)

    def call(name, *parts):
        return f"call {name}", *parts, "end"

    def attend(own, *calls):
        hello = number(1, 1) + session(2) + member(3, task) + member(4, own)
        return "worker", *call("Attend", hello, *calls, b"")

    def transfer(name, tag, fields):
        return member(
            3, member(1, name) + member(4, member(1, b"tag") + number(2, tag * 2)) + fields
        )

    graph = (
        number(1, 1) + member(2, member(2, vector)) + member(2, member(2, vector) + number(3, 1))
    )
    graph += transfer(b"send", 1, number(2, 0)) + transfer(b"send", 2, number(2, 0))
    graph += transfer(b"receive", 3, member(3, vector)) + member(4, number(2, 2))
    routes = member(4, number(1, 1)) + member(4, number(1, 2) + member(2, b"/job:worker/task:1"))
    part = member(1, task + b"/device:CPU:0") + member(2, graph) + member(3, b"\0\1") + routes
    step, tensor = session(1) + number(2, 5), member(2, number(1, 3) + number(2, 8))
    release = call("Release", session(1) + number(2, 1))
    for own, name in ((b"", number(1, 4)), (b"/job:worker/task:0", member(2, b"w"))):
        variable = session(1) + member(2, name) + member(3, vector)
        write = call("Write", variable, contents)
        share = member(1, part) + number(2, bool(own))
        load = call("Load", session(1) + number(2, 1) + number(3, len(share)), share)
        request = member(1, step) + number(2, 1) + member(3, name) + number(4, 1)
        feed = call("Deliver", step, tensor, contents) if own else (tensor, contents)
        run = call("Run", request, contents, member(1, b""), *feed)
        yield attend(own, *write, *load, *run, *release)
        yield attend(own, *write, *write, *call("Read", variable))
    home = session(1) + member(2, b"w") + member(3, vector) + member(4, task)
    yield attend(own, *call("Publish", home), *call("Locate", home))


TARGETS = {
    "arrays": arrays,
    "graphs": graphs,
    "keras": keras,
    "onnx": onnx_models,
    "tensorflow": tensorflow,
    "records": records,
    "tables": tables,
    "images": images,
    "strings": strings,
    "worker": worker,
}


def write(folder, name, reader, *parts):
    contents = reader.encode() + b"\n" + SEPARATOR.join(map(as_bytes, parts))
    if name == "own" or len(contents) <= LARGEST:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}-{reader}-{zlib.crc32(contents):08x}").write_bytes(contents)


def write_all(folder, borrowed=()):
    """It leaves other files in the working folder."""
    for target, seeds in TARGETS.items():
        for seed in seeds():
            write(folder / target, "own", *seed)
    for target, *seed in borrowed:
        write(folder / target, "borrowed", *seed)
    weft("--add-seeds", folder, program="weft-fuzz-replay")
