"""Small stand-ins for the files that the manual names. All images are Fashion-MNIST's."""

import gzip
import json
import os
import struct
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import tensorflow_files as tf
from formats import png, record
from made_up import write
from shell import weft

INSTALLED = Path("/usr/share/datasets/fashion-mnist")
WEIGHTS = np.random.default_rng(0).normal(0, 0.01, (784, 10)).astype("f4")


@cache
def examples(count=32, split="train"):
    def read(kind, header, size):
        with gzip.open(INSTALLED / f"{split}-{kind}-ubyte.gz") as file:
            return np.frombuffer(file.read(header + size), np.uint8, offset=header)

    images = read("images-idx3", 16, count * 784).reshape(count, 28, 28, 1)
    return images, read("labels-idx1", 8, count)


def fashion_mnist():
    """The start of each split, where Weft looks before it takes Debian's."""
    for split, count in (("train", 640), ("t10k", 64)):
        images, labels = examples(count, split)
        for kind, header, array in (
            ("images-idx3", struct.pack(">4I", 0x803, count, 28, 28), images),
            ("labels-idx1", struct.pack(">2I", 0x801, count), labels),
        ):
            path = Path(os.environ["WEFT_DATA_DIR"], f"{split}-{kind}-ubyte.gz")
            write(path, gzip.compress(header + array.tobytes(), compresslevel=0))


def cnn(path="cnn.json"):
    weft("new cnn -o", path)


def mlp(path="model.json"):
    weft("new mlp -o", path)


def mlp_with_weights(path):
    mlp("untrained.json")
    weft("compile untrained.json -o", path)


def npz(path="data.npz", names=("x", "y")):
    Path(path).parent.mkdir(exist_ok=True)
    np.savez(path, **dict(zip(names, examples(), strict=True)))


def npy(path="x.npy", shape=(-1, 28, 28, 1)):
    np.save(path, (examples()[0] / np.float32(255)).reshape(shape))


def photos(folder):
    """Three classes."""
    for number, image in enumerate(examples()[0]):
        write(f"{folder}/class{number % 3}/{number}.png", png(image))


def records(path, image="image", label="label"):
    frames = [record(**{image: png(x), label: y}) for x, y in zip(*examples(), strict=True)]
    write(path, b"".join(frames))


def tfds(folder, name):
    """As TensorFlow Datasets prepares one."""
    for split in ("train", "test"):
        records(f"{folder}/{name}-{split}.tfrecord-00000-of-00001")
    splits = [{"name": split, "shardLengths": ["32"]} for split in ("train", "test")]
    write(f"{folder}/dataset_info.json", json.dumps({"name": name, "splits": splits}))


def table(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def pixel_table():
    rows = ([*x.ravel(), y] for x, y in zip(*examples(), strict=True))
    return table([[*(f"pixel{i}" for i in range(784)), "label"], *rows])


def iris():
    names = ["sepal_length", "sepal_width", "petal_length", "petal_width", "species"]
    species = ["setosa", "versicolor", "virginica"]
    return [names, *([5.1, 3.5, 1 + i % 3, 0.2, species[i % 3]] for i in range(15))]


def reviews(folder):
    for number in range(8):
        mood, word = [("neg", "dull"), ("pos", "fine")][number % 2]
        write(f"{folder}/{mood}/{number}.txt", f"A {word} film, of {number} acts.")


def onnx_classifier(path):
    """As PyTorch exports one: channels come first, and it gives logits."""
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 18]>
        net (float[N, 1, 28, 28] images) => (float[N, 10] logits) {
          flat = Flatten(images)
          logits = MatMul(flat, kernel)
        }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "kernel"))
    onnx.save(model, path)


def tensorflow_nodes(image, kernel):
    return [
        tf.placeholder(image, (-1, 28, 28, 1)),
        tf.const("rows", np.array([-1, 784], np.int32)),
        tf.node("pool_3", "Reshape", image, "rows"),
        kernel,
        tf.node("logits", "MatMul", "pool_3", "kernel"),
    ]


def frozen_graph(path="frozen.pb"):
    tf.write_graph(path, tensorflow_nodes("image", tf.const("kernel", WEIGHTS)))


def graph_and_checkpoint(path, folder):
    kernel = tf.node("kernel", "VariableV2", dtype=np.float32, shape=WEIGHTS.shape)
    tf.write_graph(path, tensorflow_nodes("x", kernel))
    tf.write_bundle(f"{folder}/model.ckpt-9", {"kernel": WEIGHTS})
    write(f"{folder}/checkpoint", 'model_checkpoint_path: "model.ckpt-9"\n')


def tensorflow_saved_model(folder):
    signatures = {"serving_default": tf.signature({"images": "x:0"}, {"scores": "logits:0"})}
    nodes = tensorflow_nodes("x", tf.const("kernel", WEIGHTS))
    tf.write_saved_model(folder, tf.meta_graph(nodes, signature_def=signatures))


def logits():
    """What each of those graphs makes of `npy`."""
    return examples()[0].reshape(-1, 784) / 255 @ WEIGHTS
