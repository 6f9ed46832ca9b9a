"""Time the scoring of newcomers against a stored graph, and the building of edges by similarity."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

import fairsweep
from fairsweep.data.similarity import Similarity, link_neighbours

T = TypeVar("T")
COLUMNS, LINKS, NEWCOMERS, ROUNDS, CHECKED = 50, 10, 100, 5, 1000
JOB = ["fairness=none", "backbone=gcn2", "trainer.epochs=2"]  # more epochs score no slower


def timed(work: Callable[[], T]) -> tuple[T, float, float]:
    """Its result, and the seconds by the clock and of the CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def people(first: int, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    table = pd.DataFrame(rng.standard_normal((rows, COLUMNS), np.float32)).add_prefix("x")
    label, ids = table["x0"] + rng.normal(size=rows) > 0, names(np.arange(first, first + rows))
    return table.assign(id=ids, y=label.astype(int), group=rng.integers(2, size=rows))


def names(rows: np.ndarray) -> pd.Series:
    return "p" + pd.Series(rows).astype("str")


def links(sources: np.ndarray, nodes: int, rng: np.random.Generator) -> pd.DataFrame:
    targets = rng.integers(nodes, size=len(sources))
    return pd.DataFrame({"source": names(sources), "target": names(targets)})


def scoring(rows: int, words: list[str]) -> None:
    """Each round has other newcomers, with as many links as the stored people have."""
    rng = np.random.default_rng(0)
    tables = people(0, rows, rng), links(rng.integers(rows, size=LINKS * rows), rows, rng)
    data = fairsweep.from_frames(*tables, id="id", label="y", sensitive="group")
    with tempfile.TemporaryDirectory() as folder:
        results = fairsweep.run(data, *words, output_dir=folder)
        print(f"\n| Job | Loading | {NEWCOMERS} newcomers: first | Median | Its CPU time |")
        print("|---" * 5 + "|")
        for job in results.jobs:
            model, loading, _ = timed(lambda job=job: results.model(job))
            rounds = []
            for _ in range(ROUNDS):
                sources = np.arange(rows, rows + NEWCOMERS).repeat(2 * LINKS)
                new = people(rows, NEWCOMERS, rng), links(sources, rows, rng)
                rounds.append(timed(lambda model=model, new=new: model.predict(*new))[1:])
            seconds = loading, rounds[0][0], *map(statistics.median, zip(*rounds, strict=True))
            name = f"{job.config['fairness']['name']}, {model.predictor.hops} hops"
            print(f"| {name} | " + " | ".join(f"{each:.2f} s" for each in seconds) + " |")


def neighbours(rows: int) -> None:
    """Independent columns are the hardest case. Those of real tables move together."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((rows, COLUMNS), np.float32)
    factors = (rng.normal(size=(rows, 10)) @ rng.normal(size=(10, COLUMNS))).astype(np.float32)
    rule = Similarity(neighbours=LINKS)
    print(f"| {rows:,} rows of {COLUMNS} columns | Time | CPU time | Recall |\n" + "|---" * 4 + "|")
    for name, points in (("Ten factors and noise", factors + noise), ("Independent", noise)):
        (pairs, _), wall, cpu = timed(lambda p=points: link_neighbours(p, np.arange(rows), rule))
        exact = NearestNeighbors(n_neighbors=LINKS + 1, algorithm="brute").fit(points)
        true = exact.kneighbors(points[:CHECKED], return_distance=False)[:, 1:]
        sources, targets = pairs[:, pairs[0] < CHECKED]
        recall = (true[sources] == targets[:, None]).sum() / true.size
        print(f"| {name} | {wall:.0f} s | {cpu:.0f} s | {recall:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.newcomers", description=__doc__)
    parser.add_argument("part", choices=["scoring", "neighbours"])
    parser.add_argument("words", nargs="*", metavar="key=value", help="the jobs, for scoring")
    parser.add_argument("--rows", type=int, help="by default 1,000,000 and 500,000")
    arguments = parser.parse_intermixed_args()
    if arguments.part == "scoring":
        scoring(arguments.rows or 1_000_000, arguments.words or JOB)
    else:
        neighbours(arguments.rows or 500_000)


if __name__ == "__main__":
    main()
