"""Writes all seeds into a folder: borrowed.py FOLDER.

To those of seeds.py it adds the files of other tests, some of which Weft refuses.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
import seeds
from keras_seeds import layer, sequential
from shell import BIN, weft
from tensorboard.compat.proto import graph_pb2

ONNX_CASES = Path("/usr/share/libonnx-testdata/data")
READERS = {
    ".pb": ("tensorflow", "graphdef"),
    ".pbtxt": ("tensorflow", "graphdef"),
    ".onnx": ("onnx", "onnx-trainable"),
    ".json": ("keras", "keras-json"),
    ".csv": ("tables", "csv"),
}


def from_end_to_end_tests():
    """With a `weft` that fails at once, each test leaves just the files that it began with."""
    Path("bin").mkdir()
    Path("bin/weft").symlink_to("/bin/false")
    names = ["tensorflow", "tensorflow_control", "imported", "keras_files", "tables"]
    tests = [seeds.ROOT / f"test/e2e/test_{name}.py" for name in names]
    flags = ["--basetemp=left", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
    subprocess.run(
        [sys.executable, "-m", "pytest", *flags, *tests],
        env=os.environ | {"WEFT_BUILD_DIR": os.getcwd()},
        capture_output=True,
        check=False,
    )
    for path in Path("left").rglob("*"):
        if path.name == "saved_model.pb":
            yield "tensorflow", "saved-model", path
        elif path.suffix in READERS and path.is_file():
            yield *READERS[path.suffix], path


def from_tensorflow_ops():
    """A graph for each result, since a small input is quick to read."""
    for path in sorted(seeds.ROOT.glob("test/e2e/stored/tensorflow_ops/*.pb")):
        graph = graph_pb2.GraphDef.FromString(path.read_bytes())
        nodes = {node.name: node for node in graph.node}
        sources = {n.name: [re.sub(r"^\^|:\d+$", "", i) for i in n.input] for n in graph.node}
        for result in sorted(nodes.keys() - {i for each in sources.values() for i in each}):
            needed = [result]
            for name in needed:
                needed += set(sources[name]) - set(needed)
            part = graph_pb2.GraphDef(
                node=[nodes[name] for name in needed], versions=graph.versions
            )
            yield "tensorflow", "graphdef", part.SerializeToString()


def from_onnx_cases():
    """Inputs after the first become initializers, since many give a shape or an axis."""
    for path in sorted(ONNX_CASES.glob("*/*/model.onnx")):
        model = onnx.load(path)
        for index, value in list(enumerate(model.graph.input))[1:]:
            stored = path.parent / f"test_data_set_0/input_{index}.pb"
            if stored.exists() and value.type.HasField("tensor_type"):
                model.graph.initializer.append(onnx.load_tensor(stored))
                model.graph.initializer[-1].name = value.name
        yield "onnx", "onnx", model.SerializeToString()


def from_lit_tests():
    for path in sorted((seeds.ROOT / "test/lit").rglob("*.mlir")):
        text = re.sub(r"\s*//.*", "", path.read_text())
        for function in re.findall(r"^func\.func.*?^}", text, re.DOTALL | re.MULTILINE):
            yield "graphs", "mlir", function


def from_the_compiler():
    """Executables with a loop, checks and, if this build has CUDA, calls of libraries."""
    layers = layer("Conv1D", filters=2, kernel_size=2), layer("GRU", units=2)
    settings = {"optimizer": "sgd", "loss": "sparse_categorical_crossentropy"}
    Path("a.json").write_text(
        json.dumps(sequential((40, 2), *layers) | {"compile_config": settings})
    )
    for target in ["cpu", "cuda:sm_90"] if (BIN.parent / "simulator").exists() else ["cpu"]:
        weft("compile a.json --train --batch 2 -o a.weft --target", target)
        yield "graphs", "executable", seeds.without_code(Path("a.weft"))


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        sources = (
            from_end_to_end_tests,
            from_tensorflow_ops,
            from_onnx_cases,
            from_lit_tests,
            from_the_compiler,
        )
        seeds.write_all(folder, (seed for source in sources for seed in source()))
