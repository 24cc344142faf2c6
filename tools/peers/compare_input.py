"""Times Weft's input pipeline and tf.data in turn, and prints the results as Markdown."""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import peers
from flags import add_shared, parse_and_pin
from input_cases import CASES
from processes import HERE, Report, run
from tables import median, print_table

COMPARED = [name for name, case in CASES.items() if case.container != "npz"]
TRAINED = ["npz", "png_small"]
GROWN = ["jpeg_small", "tfrecord_floats", "csv_floats"]
GROWTH = 10


@dataclass
class Bench:
    weft: Path
    environments: Path
    only: list[str]
    threads: int
    rounds: int
    scratch: Path

    @property
    def variables(self) -> dict[str, str]:
        return peers.variables("cpu", self.threads, self.scratch)

    @cached_property
    def tensorflow(self) -> subprocess.Popen[str]:
        """One process serves all cases, since it is slow to start. It ends with its input."""
        python = peers.python_of("tf", self.environments)
        return subprocess.Popen(
            [python, HERE / "input_on_tensorflow.py", str(self.threads)],
            env=os.environ | self.variables | peers.KEEP_HEAP,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, *words: object) -> Any:
        process = self.tensorflow
        assert process.stdin and process.stdout
        print(json.dumps(list(map(str, words))), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline() or sys.exit("TensorFlow's process has failed"))

    def folder_of(self, name: str) -> Path:
        """The case's files, which are kept for as long as what makes them stays the same."""
        recipe = (HERE / "input_data.py").read_text() + repr(CASES[name])
        digest = hashlib.sha256(recipe.encode()).hexdigest()[:8]
        folder = self.environments / "input" / f"{name}-{digest}"
        if not folder.exists():
            print(f"Writing {folder}", file=sys.stderr)
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            self.ask("write", name, draft)
            draft.rename(folder)
        return folder

    def time_weft(self, name: str, folder: Path, *flags: object) -> Report:
        case = CASES[name]
        source = folder / "data.npz" if case.container == "npz" else folder
        command = [self.weft.with_name("weft-time-input"), source, "--batch", case.batch]
        image = ["--size", case.size] if case.size else []
        return run([*command, *image, *flags], self.variables)


def require_same_data(name: str, ours: Path, theirs: Path) -> None:
    with np.load(ours) as weft, np.load(theirs) as tensorflow:
        for key in tensorflow:
            if not np.array_equal(weft[key], tensorflow[key]):
                sys.exit(f"Weft and tf.data give different values for {key} of {name}")


def compare(bench: Bench, name: str) -> list[str]:
    case, folder = CASES[name], bench.folder_of(name)
    ours, theirs = bench.scratch / "weft.npz", bench.scratch / "tf.npz"
    forms = bench.ask("open", name, folder, theirs)
    if bench.time_weft(name, folder, "--sample", ours)["examples"] != case.examples:
        sys.exit(f"Weft does not give the {case.examples} examples of {name}")
    require_same_data(name, ours, theirs)
    best = max(forms, key=lambda form: bench.ask("time", form))

    # They take turns, so that a slow spell of the machine falls on both.
    rounds = [(bench.time_weft(name, folder), bench.ask("time", best)) for _ in range(bench.rounds)]
    first = [case.examples / (weft["open_s"] + weft["pass_s"]) for weft, _ in rounds]
    later = [case.examples / weft["pass_s"] for weft, _ in rounds]
    peer = [speed for _, speed in rounds]

    def over_peer(speeds: list[float]) -> str:
        ratios = [a / b for a, b in zip(speeds, peer, strict=True)]
        return f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"

    print(f"{name}: {over_peer(later)}, or {over_peer(first)} with the index", file=sys.stderr)
    stored = sum(path.stat().st_size for path in case.files(folder)) / case.examples
    speeds = (f"{statistics.median(each):,.0f}" for each in (peer, later))
    return [case.what, f"{stored:,.0f}", best, *speeds, over_peer(later), over_peer(first)]


def wait_in_training(bench: Bench, name: str, model: str) -> list[str]:
    trace = bench.scratch / "trace.json"
    cache = ["--cache"] if CASES[name].container != "npz" else []
    report = bench.time_weft(
        name, bench.folder_of(name), "--train", model, "--trace", trace, *cache
    )
    events = json.loads(trace.read_text())["traceEvents"]
    steps = [event for event in events if event.get("cat") == "step"]
    inputs = [event for event in events if event.get("cat") == "input"]
    waits = [event["dur"] for event in inputs if event["tid"] == steps[0]["tid"]]
    if len(waits) < len(steps) // 2:
        sys.exit(f"the trace has {len(steps)} steps, but only {len(waits)} waits for input")
    source = CASES[name].what + (", cached" if cache else "")
    step_ms = 1000 * report["epoch_s"] / report["steps"]
    return [source, model, f"{step_ms:.3f}", f"{sum(waits) / 1e6 / report['epoch_s']:.1%}"]


def grow(bench: Bench, name: str) -> list[str]:
    case, folder = CASES[name], bench.folder_of(name)
    with tempfile.TemporaryDirectory(dir=folder.parent) as grown:
        for path in case.files(folder):
            place = Path(grown) / path.parent.relative_to(folder)
            place.mkdir(exist_ok=True)
            for copy in range(GROWTH):
                (place / f"{path.stem}-{copy}{path.suffix}").hardlink_to(path)
        small = [bench.time_weft(name, folder) for _ in range(bench.rounds)]
        large = [bench.time_weft(name, Path(grown))]
    seconds = [median(runs, "open_s") + median(runs, "pass_s") for runs in (small, large)]
    return [
        case.what,
        " / ".join(f"{runs[0]['examples']:,}" for runs in (small, large)),
        " / ".join(f"{each:.2f}" for each in seconds),
        f"{seconds[1] / seconds[0]:.1f}x",
        " / ".join(f"{median(runs, 'peak_rss_mb'):.0f}" for runs in (small, large)),
    ]


def report(bench: Bench) -> None:
    print(f"Threads: {bench.threads}. Rounds: {bench.rounds}.")
    if names := [name for name in bench.only if name in COMPARED]:
        header = ["source", "bytes an example", "tf.data's fastest form", "tf.data", "Weft"]
        header += ["ratio (range of rounds)", "counting Weft's index"]
        title = f"Examples a second, beside TensorFlow {bench.ask('version')}"
        print_table(title, header, [compare(bench, name) for name in names])
    if "training" in bench.only:
        rows = [wait_in_training(bench, n, model) for n in TRAINED for model in ("mlp", "cnn")]
        header = ["source", "model", "step, ms", "waiting for input"]
        print_table("Training from decoded data, batch 64", header, rows)
    if "growth" in bench.only:
        header = ["source", "examples", "seconds", "ratio", "peak MiB"]
        print_table(f"{GROWTH} times the data", header, [grow(bench, name) for name in GROWN])


def main() -> None:
    parts = [*COMPARED, "training", "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    add_shared(parser)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="what to measure")
    options = parse_and_pin(parser)
    with tempfile.TemporaryDirectory() as scratch:
        report(Bench(**vars(options), scratch=Path(scratch)))


if __name__ == "__main__":
    main()
