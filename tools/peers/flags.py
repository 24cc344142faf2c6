"""The flags that the comparisons with other frameworks share."""

import argparse
import os
from pathlib import Path

from processes import HERE

ROOT = HERE.parents[1]
BUILT_WEFT = ROOT / "build" / "bin" / "weft"


def add_shared(parser: argparse.ArgumentParser) -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cores = len(os.sched_getaffinity(0))
    add = parser.add_argument
    add(
        "--weft",
        type=Path,
        default=BUILT_WEFT,
        metavar="PATH",
        help="the program, with weft-fma-peak and weft-time-input beside it (%(default)s)",
    )
    add(
        "--environments",
        type=Path,
        default=cache / "weft-peers",
        metavar="PATH",
        help="holds the peers and their data; what is missing is fetched or made (%(default)s)",
    )
    add("--threads", type=int, default=min(2, cores), help="cores, or workers (%(default)s)")
    add("--rounds", type=int, default=3, help="turns of each engine, for a median (%(default)s)")


def parse_and_pin(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Keeps this process to `--threads` cores, which every engine inherits."""
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if not 1 <= options.threads <= len(cores):
        parser.error(f"--threads must be from 1 to {len(cores)}, the cores that it may use")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    os.sched_setaffinity(0, cores[: options.threads])
    return options
