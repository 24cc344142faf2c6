"""Input that is just past a limit of docs/limits.md. Each case gives the command to try."""

import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import onnx
import tensorflow_files as tf
from formats import member, png
from onnx import helper
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c

MIB = 1 << 20
CASES = {}


def refused(message):
    def register(write):
        CASES[write.__name__] = write, message
        return write

    return register


def write(path, contents, size=0):
    """Up to `size`, zeros follow that take no room on the disk."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        file.write(contents.encode() if isinstance(contents, str) else contents)
        file.truncate(max(size, file.tell()))
    return path


def inspect(*file):
    return f"inspect {write(*file)}"


def evaluate(source):
    return f"eval model.keras --data {source}"


def nested(depth):
    return '{"a":' * depth + "0" + "}" * depth


def many_values():
    return '{"a":[' + "[]," * 4_000_000 + "0]}"


def npy(header):
    return write("a.npy", b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode())


@refused("the limit is 1048576")
def npy_header():
    return evaluate(npy(" " * (MIB + 1)))


@refused("at most 64 axes")
def npy_axes():
    return evaluate(npy(str({"descr": "<f4", "fortran_order": False, "shape": (1,) * 65})))


@refused("limit of 1100 times its size")
def zip_growth():
    with zipfile.ZipFile("a.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", bytes(MIB))
    return evaluate("a.npz")


@refused("out of memory: 'model.weights.h5' in 'a.keras' needs 2048 MiB")
def zip_entry_past_memory():
    with zipfile.ZipFile("a.keras", "w") as archive:
        archive.writestr("config.json", "{}")
        archive.writestr("model.weights.h5", bytes(2 * MIB))
        archive.filelist[-1].file_size = 2048 * MIB
    return "inspect a.keras"


def safetensors_header(text):
    return inspect("a.safetensors", struct.pack("<Q", len(text)) + text.encode())


@refused("limit of 32 MiB")
def safetensors_size():
    return inspect("a.safetensors", struct.pack("<Q", 33 * MIB) + b"{", 34 * MIB)


@refused("limit of 64 levels")
def safetensors_depth():
    return safetensors_header('{"a":' + "[" * 31 * MIB)


@refused("limit of 4000000 values")
def safetensors_values():
    return safetensors_header(many_values())


@refused("claims more than 2 GiB")
def program_size():
    return inspect("a.weft", b"\x89WEFT\r\n\x1a" + struct.pack("<3Q", 1, 2048 * MIB, 0), 2049 * MIB)


@refused("limit of 512 levels")
def graph_text_depth():
    return inspect("a.mlir", "func.func @main() attributes {a = " + "[" * MIB)


@refused("limit of 16 MiB")
def keras_size():
    return inspect("a.json", "{", 2048 * MIB)


@refused("limit of 64 levels")
def keras_depth():
    return inspect("a.json", nested(65))


@refused("limit of 4000000 values")
def keras_values():
    return inspect("a.json", many_values())


def sequential(shape, *layers):
    source = {"class_name": "InputLayer", "config": {"batch_shape": [None, *shape]}}
    model = {"class_name": "Sequential", "config": {"layers": [source, *layers]}}
    return inspect("a.json", json.dumps(model))


@refused("4000")
def keras_layers():
    return sequential([1], *[{"class_name": "Identity", "config": {}}] * 4001)


@refused("up to 8 sizes")
def keras_axes():
    return sequential([1] * 8)


@refused("past the limit")
def keras_weight():
    return sequential([1 << 15], {"class_name": "Dense", "config": {"units": (1 << 15) + 1}})


@refused("2 GiB")
def onnx_size():
    return inspect("a.onnx", b"", 2048 * MIB)


def onnx_model(nodes, functions=(), **stored):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph(nodes, "main", [x], [y], **stored)
    write("a.onnx", helper.make_model(graph, functions=functions).SerializeToString())
    np.save("one.npy", np.ones(1, "f4"))
    return "run a.onnx --input one.npy -o out.npz"


def onnx_calls(depth, body):
    functions = [
        helper.make_function(
            "", f"F{i}", ["x"], ["y"], body(f"F{i + 1}" if i < depth else "Neg"), []
        )
        for i in range(depth + 1)
    ]
    return onnx_model([helper.make_node("F0", ["x"], ["y"])], functions)


@refused("more than 64 deep")
def onnx_depth():
    return onnx_calls(65, lambda op: [helper.make_node(op, ["x"], ["y"])])


@refused("200000")
def onnx_expansion():
    def twice(op):
        return [helper.make_node(op, ["x"], ["t"]), helper.make_node(op, ["t"], ["y"])]

    return onnx_calls(40, twice)


@refused("at most 256 MiB")
def onnx_sparse():
    values = helper.make_tensor("y", onnx.TensorProto.FLOAT, [1], [1])
    indices = helper.make_tensor("", onnx.TensorProto.INT64, [1], [0])
    return onnx_model(
        [], sparse_initializer=[helper.make_sparse_tensor(values, indices, [65 * MIB])]
    )


@refused("nested too deeply")
def protobuf_depth():
    graph = b""
    for _ in range(34):
        graph = member(1, member(5, member(6, graph)))
    return inspect("a.onnx", member(7, graph) + member(8, b"\x10\x12"))


@refused("over 2 GiB")
def tensorflow_size():
    return inspect("a.pb", b"", 2048 * MIB)


@refused("too deep")
def tensorflow_text_depth():
    return inspect("a.pbtxt", "debug_info {" + "a {" * 101)


@refused("absurdly more memory")
def tensorflow_constants():
    tensor = {"dtype": 1, "tensor_shape": tf.shape_of([65 * MIB])}
    tf.write_graph("a.pb", [tf.node("y", "Const", value={"tensor": tensor})])
    return "inspect a.pb --fetch y"


@refused("the limit for a record is 256 MiB")
def record_size():
    length = struct.pack("<Q", 256 * MIB + 1)
    return evaluate(
        write("a.tfrecord", length + struct.pack("<I", masked_crc32c(length)), 257 * MIB)
    )


def tfds(*contents):
    return evaluate(Path(write("set/dataset_info.json", *contents)).parent)


@refused("the limit is 64 MiB")
def tfds_size():
    return tfds("{", 65 * MIB)


@refused("limit of 4000000 values")
def tfds_values():
    return tfds(many_values().replace("[]", "{}"))


@refused("limit of 1000000 shards")
def tfds_shards():
    split = {"name": "train", "numShards": str(1 << 62), "filepathTemplate": "dataset_info.json"}
    return tfds(json.dumps({"name": "set", "splits": [split]}))


@refused("limit of 4096 bytes")
def tfds_shard_name():
    split = {"name": "t" * MIB, "numShards": 1, "filepathTemplate": "{SPLIT}" * MIB}
    return tfds(json.dumps({"name": "set", "splits": [split]}))


@refused("limit of 16 MiB")
def table_row():
    return evaluate(write("a.csv", "a,label\n" + "1" * 17 * MIB))


@refused("1000000 columns")
def table_columns():
    return evaluate(write("a.csv", "1," * 1_000_000 + "1\n"))


@refused("100000")
def table_classes():
    return evaluate(write("a.csv", "a,label\n" + "".join(f"1,c{i}\n" for i in range(100_001))))


def image(*contents):
    write("images/a/0.png", *contents)
    return evaluate("images")


@refused("past the limit of 134217728")
def image_pixels():
    small = png(np.zeros((1, 1, 1), "u1"))
    header = b"IHDR" + struct.pack(">II", 1 << 14, (1 << 13) + 1) + small[24:29]
    return image(small[:12] + header + struct.pack(">I", zipfile.crc32(header)) + small[33:])


@refused("limit of 512 MiB")
def image_size():
    return image(b"\x89PNG\r\n\x1a\n", 513 * MIB)


def with_vocabulary(lines, size=0):
    write("a.subwords", "### SubwordTextEncoder\n### Metadata: {}\n" + lines, size)
    return "predict model.keras --vocabulary a.subwords --data texts -o out.npz"


@refused("at most 64 MiB")
def text_size():
    write("texts/a/0.txt", "a", 65 * MIB)
    return with_vocabulary("")


@refused("at most 16 MiB")
def vocabulary_size():
    return with_vocabulary("", 2048 * MIB)


@refused("more than 1024 bytes")
def subword_size():
    return with_vocabulary(f"'{'a' * 1025}'\n")


def cluster(*contents):
    """None of them has an address to listen on."""
    return f"worker --job none --task 0 --cluster {write('a.json', *contents)}"


@refused("limit of 4 MiB")
def cluster_size():
    return cluster("{", 2048 * MIB)


@refused("limit of 64 levels")
def cluster_depth():
    return cluster('{"a":[' + "{}," * MIB + nested(64) + "]}")


@refused("limit of 4 MiB")
def cluster_range():
    return cluster('{"worker": "{0..2000000000}"}')
