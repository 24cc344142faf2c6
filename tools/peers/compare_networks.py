"""Checks imported networks against their makers, and times them beside ONNX Runtime."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import peers
from flags import add_shared, parse_and_pin
from processes import HERE, run
from tables import median, print_table

# The environment that makes each.
NETWORKS = {"resnet18": "timm", "minilm": "timm", "mobilenet_v2": "tf", "resnet50": "tf"}
TOLERANCE = 1e-4


@dataclass
class Options:
    weft: Path
    environments: Path
    only: list[str]
    threads: int
    rounds: int
    seconds: float


def folder_of(options: Options, name: str, variables: dict[str, str]) -> Path:
    folder = options.environments / "networks" / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        python = peers.python_of(NETWORKS[name], options.environments)
        command = [python, HERE / "get_network.py", name, draft]
        subprocess.run(list(map(str, command)), env=os.environ | variables, stdout=2, check=True)
        draft.rename(folder)
    return folder


def difference(ours: Path, theirs: Path) -> float:
    """The largest among the outputs, relative to that output's norm."""
    with np.load(ours) as got, np.load(theirs) as expected:
        pairs = zip(got.values(), expected.values(), strict=True)
        largest = float(np.max([np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs]))
    if not largest <= TOLERANCE:
        sys.exit(f"Weft's outputs differ from {theirs.name} by {largest}")
    return largest


def compare(options: Options, name: str, scratch: Path) -> list[str]:
    variables = peers.variables("cpu", options.threads, scratch)
    folder = folder_of(options, name, variables)
    model = onnx = folder / "model.onnx"
    if not model.exists():
        model, onnx = folder / "model.keras", scratch / "model.onnx"
        run([options.weft, "compile", model, "-o", onnx, "--json"], variables)

    inputs, shapes = [], []
    with np.load(folder / "inputs.npz") as arrays:
        for key, array in arrays.items():
            np.save(scratch / f"{key}.npy", array)
            inputs += ["--input", f"{key}={scratch / key}.npy"]
            shapes += ["--shape", f"{key}={'x'.join(map(str, array.shape))}"]
    ours, theirs = scratch / "weft.npz", scratch / "onnxruntime.npz"
    flags = ["--threads", options.threads, "--json"]
    cold = run([options.weft, "run", model, *inputs, "-o", ours, *flags], variables)

    python = peers.python_of("onnxruntime", options.environments)
    peer = [python, HERE / "time_onnxruntime.py", onnx, folder / "inputs.npz", theirs]
    bench = [options.weft, "bench", model, "--mode", "infer", *shapes, *flags]
    weft, runtime = [], []
    # They take turns, so that a slow spell of the machine falls on both.
    for _ in range(options.rounds):
        weft.append(run([*bench, "--seconds", options.seconds], variables))
        runtime.append(run([*peer, options.threads, options.seconds], variables))
    ours_ms, theirs_ms = median(weft, "median_ms"), median(runtime, "median_ms")
    keras = folder / "keras.npz"
    return [
        f"{name}{model.suffix}",
        f"{ours_ms:.2f}",
        f"{theirs_ms:.2f} ({runtime[0]['version']})",
        f"{theirs_ms / ours_ms:.2f}x",
        f"{cold['wall_s']:.1f}",
        f"{difference(ours, theirs):.0e}",
        f"{difference(ours, keras):.0e}" if keras.exists() else "-",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_shared(parser)
    add = parser.add_argument
    add("--only", nargs="+", choices=NETWORKS, default=list(NETWORKS), help="what to measure")
    add("--seconds", type=float, default=2, help="of each turn (%(default)s)")
    options = Options(**vars(parse_and_pin(parser)))
    rows = []
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(compare(options, name, Path(scratch)))
    header = ["network", "Weft, ms", "ONNX Runtime, ms", "Weft's speed", "first `weft run`, s"]
    print_table("Batch 1", [*header, "difference from ONNX Runtime", "from Keras"], rows)


if __name__ == "__main__":
    main()
