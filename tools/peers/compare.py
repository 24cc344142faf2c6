"""Runs Weft and its peers in turn on the same cores, and prints the results as Markdown."""

import argparse
import json
import math
import sys
import time
from pathlib import Path
from types import ModuleType

import bench_cnns
import bench_demo
import bench_depth
import bench_inference
import bench_matmuls
import bench_scaling
import bench_threads
import bench_training
import peers
import random_cnns
from engines import Options
from flags import ROOT, add_shared, parse_and_pin
from processes import Report
from workloads import WORKLOADS

# Each has `measure`, which yields its cases, and `show`, which prints them.
PARTS: dict[str, ModuleType] = {
    "training": bench_training,
    "inference": bench_inference,
    "cnns": bench_cnns,
    "matmuls": bench_matmuls,
    "threads": bench_threads,
    "depth": bench_depth,
    "demo": bench_demo,
    "scaling": bench_scaling,
}


def make_parser() -> argparse.ArgumentParser:
    parts = "\n".join(f"  {name:10} {part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=f"{__doc__}\n\nparts:\n{parts}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument

    def add_list(flag: str, metavar: str, choices: list[str]) -> None:
        add(flag, nargs="+", choices=choices, metavar=metavar, help="of " + ", ".join(choices))

    def add_path(flag: str, default: Path | None, meaning: str) -> None:
        shown = " (%(default)s)" if default else ""
        add(flag, type=Path, default=default, metavar="PATH", help=meaning + shown)

    add_list("--only", "PART", list(PARTS))
    add_list("--workloads", "NAME", list(WORKLOADS))
    add_list("--peers", "PEER", list(peers.CPU_PEERS))
    seeds = range(random_cnns.COUNT)
    add("--cnns", nargs="+", type=int, choices=seeds, metavar="SEED", help=f"of 0 to {seeds[-1]}")
    parser.set_defaults(workloads=list(WORKLOADS), cnns=list(seeds))
    add("--device", choices=peers.PEERS, default="cpu", help="for every engine (%(default)s)")
    add_shared(parser)
    add(
        "--seconds",
        type=float,
        default=3,
        help="of timed steps in a turn of training or scaling; others take a quarter (%(default)s)",
    )
    add("--epochs", type=int, default=3, help="of the demo (%(default)s)")
    add("--redraw", action="store_true", help="measure nothing, and show the results that are kept")
    add_path(
        "--caches",
        None,
        "keeps what the peers compile between runs, and spares torch.compile its extra run from "
        "an empty cache; in training, Weft and JAX still have theirs",
    )
    add_path("--results", ROOT / "build" / "bench", "keeps each case's latest reports, as JSON")
    add_path("--chart", ROOT / "docs" / "speed.svg", "drawn if all peers train on all workloads")
    return parser


def obstacles(options: Options) -> dict[str, str]:
    """The parts that these options leave nothing to measure in, each with the reason."""
    found = {}
    if not bench_training.chosen_peers(options):
        found["training"] = "a peer that trains"
    if not any(WORKLOADS[name].optimizer for name in options.workloads):
        found["inference"] = "a workload that infers"
    if options.threads == 1:
        found |= dict.fromkeys(("threads", "scaling"), "--threads 2 or more")
    if options.device != "cpu":
        found |= dict.fromkeys(PARTS.keys() - {"training", "inference"}, "--device cpu")
    return found


def parse_options() -> Options:
    parser = make_parser()
    options = Options(**vars(parse_and_pin(parser)))
    known = list(peers.PEERS[options.device])
    options.peers = options.peers or known
    if not set(options.peers) <= set(known):
        parser.error(f"the peers for --device {options.device} are {' and '.join(known)}")
    needs = obstacles(options)
    options.only = options.only or [part for part in PARTS if part not in needs]
    for part in (part for part in options.only if part in needs):
        parser.error(f"the part {part} needs {needs[part]}")
    if not 0 <= options.seconds < math.inf:
        parser.error("--seconds must be a number of 0 or more")
    if not options.redraw and not options.weft.is_file():
        parser.error(f"{options.weft} does not exist; build it first")
    options.weft = options.weft.resolve()
    options.caches = options.caches and options.caches.resolve()
    return options


def file_of(options: Options, part: str) -> Path:
    return options.results / f"{part}-{options.device}-{options.threads}.json"


def kept_cases(options: Options, part: str) -> dict[str, Report]:
    path = file_of(options, part)
    return json.loads(path.read_text()) if path.exists() else {}


def measure(options: Options, part: str) -> dict[str, Report]:
    """Keeps each case as it comes, so that a run that is cut short loses only the last."""
    kept, cases = kept_cases(options, part), {}
    path = file_of(options, part)
    for folder in filter(None, (options.results, options.caches)):
        folder.mkdir(parents=True, exist_ok=True)
    for name, case in PARTS[part].measure(options):
        cases[name] = case | {"measured": time.strftime("%F %R UTC", time.gmtime())}
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(kept | cases, indent=1))
        draft.replace(path)
    return cases


def main() -> None:
    options = parse_options()
    if options.redraw:
        options.only = [part for part in options.only if file_of(options, part).exists()]
        if not options.only:
            sys.exit(f"{options.results} has no such results; measure them first")

    print(f"Device: {options.device}. Threads: {options.threads}.")
    for part in options.only:
        cases = (kept_cases if options.redraw else measure)(options, part)
        PARTS[part].show(cases)
        if options.redraw:
            times = [case["measured"] for case in cases.values()]
            print(f"\nMeasured from {min(times)} to {max(times)}.")
        if part == "training" and bench_training.is_complete(cases):
            bench_training.draw(options, cases)
            print(f"Drew {options.chart}", file=sys.stderr)


if __name__ == "__main__":
    main()
