"""Checks a model of step time on links of limited speed, and prints what it predicts for GPUs."""

import argparse
import json
import math
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import step_forecast
from flags import BUILT_WEFT
from model_json import entry
from processes import Report, output_of, run, scratch
from slow_links import Link, Node, isolate, network
from step_model import Ring, Weight, buckets_of, cpu_step
from tables import print_table, three_digits

LINKS = (Link(200), Link(500), Link(1000), Link(200, delay_ms=1), Link(200, delay_ms=4))
FASTEST = max(LINKS, key=lambda link: link.megabits)


@dataclass(frozen=True)
class Stack:
    """Dense layers of one width, so that the backward pass has the same work in each."""

    layers: int
    width: int
    batch: int

    def weights(self) -> list[Weight]:
        return [Weight(self.width**2), Weight(self.width, 0)] * self.layers

    def write(self, path: Path) -> None:
        dense = [entry("Dense", units=self.width, activation="relu")] * self.layers
        source = entry("InputLayer", batch_shape=[None, self.width])
        settings = {"optimizer": entry("SGD", learning_rate=1e-3), "loss": "mse"}
        model = entry("Sequential", layers=[source, *dense]) | {"compile_config": settings}
        path.write_text(json.dumps(model))


# Its four kernels are a bucket each.
TIMED = Stack(layers=4, width=512, batch=256)
# A step of this is all latency.
PROBE = Stack(layers=1, width=4, batch=1)


@dataclass
class Bench:
    weft: Path
    seconds: float
    folder: Path

    def run(self, stack: Stack, nodes: list[Node], together: bool) -> list[Report]:
        """The chief's report, or those of processes that run side by side and never meet."""
        stack.write(self.folder / "model.json")
        line = [self.weft, "bench", self.folder / "model.json", "--batch", stack.batch]
        line += ["--threads", 1, "--seconds", self.seconds, "--insecure", "--json"]
        cluster = {"worker": [f"{node.address}:2222" for node in nodes]}

        def start(rank: int) -> Report:
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": rank}})
            variables = {"TF_CONFIG": config if together else ""}
            variables["WEFT_CACHE_DIR"] = str(self.folder / "cache")
            words = [*nodes[rank].enter, *line]
            if together and rank > 0:
                output_of(words, variables)
                return {}
            return run(words, variables)

        with ThreadPoolExecutor(len(nodes)) as pool:
            return list(filter(None, pool.map(start, range(len(nodes)))))

    def step(self, stack: Stack, nodes: list[Node], together: bool = True) -> float:
        reports = self.run(stack, nodes, together)
        return statistics.mean(float(report["median_ms"]) for report in reports) / 1e3

    def rows(self, workers: int) -> Iterator[list[str]]:
        """Nothing in a prediction comes from the run that it is compared with."""
        with network(workers, FASTEST) as nodes:
            compute = self.step(TIMED, nodes, together=False)
            hops = cpu_step(Ring(workers, math.inf, latency=1), 0, buckets_of(PROBE.weights()))
            own_latency = self.step(PROBE, nodes) / hops
        for link in LINKS:
            ring = Ring(workers, link.bandwidth, own_latency + link.delay_ms / 1e3)
            predicted = cpu_step(ring, compute, buckets_of(TIMED.weights()))
            with network(workers, link) as nodes:
                measured = self.step(TIMED, nodes)
            times = (three_digits(1e3 * t) for t in (ring.latency, compute, predicted, measured))
            yield [str(workers), f"{link.megabits:,}", *times, f"{predicted / measured - 1:+.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--weft", type=Path, default=BUILT_WEFT, metavar="PATH")
    add("--workers", nargs="+", type=int, default=[2, 4], metavar="N", help="(%(default)s)")
    add("--seconds", type=float, default=1, help="of timed steps in a run (%(default)s)")
    add("--only", choices=["measured", "predicted"], help="one of the two tables")
    options = parser.parse_args()
    if not all(2 <= workers <= 64 for workers in options.workers):
        parser.error("--workers must be from 2 to 64")
    if not 0 <= options.seconds < math.inf:
        parser.error("--seconds must be a number of 0 or more")

    if options.only != "predicted":
        if not options.weft.is_file():
            parser.error(f"{options.weft} does not exist; build it first")
        isolate()
        with scratch() as folder:
            bench = Bench(options.weft.resolve(), options.seconds, folder)
            rows = [row for workers in options.workers for row in bench.rows(workers)]
        times = [f"{name}, ms" for name in ("latency", "computing", "model", "measured")]
        print_table("A step on links of limited speed", ["workers", "Mb/s", *times, "error"], rows)
    if options.only != "measured":
        step_forecast.show()


if __name__ == "__main__":
    main()
