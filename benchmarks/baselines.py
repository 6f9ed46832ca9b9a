"""Epochs beside PyTorch Geometric."""

from collections.abc import Iterator
from functools import partial

from benchmarks.careful_nifty import CarefulNifty
from benchmarks.graphs import load
from benchmarks.plain_nifty import PlainNifty
from benchmarks.stock import BACKBONES, StockNifty, StockPlain
from benchmarks.timing import Run, apart, call_timer, compared, epoch_timer, on_cpu, table

DELTAS = {"german": 0.4, "bail": 0.25, "credit_rebuilt": 0.47}
EPOCHS = {"german": 200, "bail": 40, "credit_rebuilt": 20}  # of fairsweep's NIFTY-GCN, in a round
MOST_SLOW_ROUNDS = 2  # an edge list takes up to ten seconds an epoch


def nifty(run: Run) -> None:
    """NIFTY-GCN beside ordinary and careful PyG."""
    graphs = {name: load(name, run.data_dir) for name in run.among(DELTAS)}

    def rows() -> Iterator[list[str]]:
        for name, (label, dataset) in graphs.items():
            epochs, biases = EPOCHS[name], {"delta": DELTAS[name], "related": True}
            ours = epoch_timer(on_cpu(dataset), biased(name), epochs)
            careful = call_timer(CarefulNifty(dataset, **biases).epoch, epochs // 5)
            with apart(partial(PlainNifty, dataset, **biases), epochs // 20) as ordinary:
                yield [f"`{label}`", *compared([ours, ordinary, careful], run.rounds)]

    header = ["Graph", "fairsweep", "Ordinary PyG", "Ratio", "Careful PyG", "Ratio"]
    table("Milliseconds per NIFTY-GCN epoch:", header, rows())


def backbones(run: Run) -> None:
    """The other backbones beside stock layers, on an edge list and on the CSR path."""
    graphs = {name: load(name, run.data_dir) for name in run.among(["bail", "credit_rebuilt"])}

    def rows() -> Iterator[list[str]]:
        for name, (label, dataset) in graphs.items():
            graph, biases = on_cpu(dataset), {"delta": DELTAS[name], "related": True}
            for kind in BACKBONES:
                for method, words, program, own, epochs in (
                    ("none", ["fairness=none"], StockPlain, {}, 20),
                    ("nifty", biased(name), StockNifty, biases, 5),
                ):
                    build, quick = partial(program, dataset, kind, **own), kind != "gat"
                    ours = epoch_timer(graph, [*words, f"backbone={kind}"], epochs)
                    csr = call_timer(build(csr=True).epoch, 2 if quick else 1, warm_up=quick)
                    caches = method == "none" and kind in ("gcn2", "jk")
                    with apart(partial(build, csr=False), 1, warm_up=caches) as listed:
                        cells = compared([ours, listed, csr], min(run.rounds, MOST_SLOW_ROUNDS))
                    yield [f"`{label}`", f"`{kind}`", f"`{method}`", *cells]

    header = ["Graph", "Backbone", "Method", "fairsweep", "Edge list", "Ratio", "CSR", "Ratio"]
    table("Milliseconds per epoch, beside stock layers:", header, rows())


def biased(graph: str) -> list[str]:
    return ["fairness=nifty", "augmenter=biased", f"augmenter.delta={DELTAS[graph]}"]
