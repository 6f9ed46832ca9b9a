"""Every method, backbone and augmenter of conf/, on every graph."""

from collections.abc import Callable

from benchmarks.graphs import GENERATED, PUBLISHED, load, options
from benchmarks.timing import Run, figure, on_cpu, table, train
from fairsweep.graph.graph import Graph

TIMED = 3
METHOD_WARM_UP = 5  # FairGB begins with so many plain epochs
MOST_NODES = {"edits": 2000}  # it works on all pairs of nodes


def components(run: Run) -> None:
    """Every method, backbone and augmenter, on published and on generated graphs."""
    datasets = dict(load(name, run.data_dir) for name in run.among([*PUBLISHED, *GENERATED]))
    graphs = {label: on_cpu(dataset) for label, dataset in datasets.items()}

    def grid(title: str, group: str, cell: Callable[[Graph, str], str]) -> None:
        rows = (
            [f"`{option}`", *(cell(graph, option) for graph in graphs.values())]
            for option in options(group)
        )
        table(title, [f"`{group}=`", *graphs], rows)

    sizes = ([label, *_sizes(graph)] for label, graph in graphs.items())
    table("The graphs:", ["Graph", "Nodes", "Edges", "Largest degree", "Columns"], sizes)
    grid(
        "Milliseconds per epoch in each stage (and seconds to start, where more than one):",
        "fairness",
        _method,
    )
    grid("Milliseconds per epoch, with `fairness=none` / `fairness=nifty`:", "backbone", _backbone)
    grid("Milliseconds per epoch of NIFTY-GCN:", "augmenter", _augmenter)


def _sizes(graph: Graph) -> list[str]:
    nodes, columns = graph.x.shape
    degree = int(graph.structure.degree.max()) - 1
    return [f"{size:,}" for size in (nodes, graph.structure.adjacency.edges, degree, columns)]


def _method(graph: Graph, name: str) -> str:
    if len(graph.x) > MOST_NODES.get(name, len(graph.x)):
        return "not timed"
    start, epochs = train(graph, [f"fairness={name}"], TIMED, METHOD_WARM_UP)
    stages = " + ".join(figure(1000 * epoch) for epoch in epochs)
    return f"{stages} ({figure(start)} s)" if start > 1 else stages


def _backbone(graph: Graph, name: str) -> str:
    timed = 1 if name == "pyg" else TIMED  # an edge list takes seconds
    methods = ("fairness=none", "fairness=nifty")
    return " / ".join(_epoch(graph, [method, f"backbone={name}"], timed) for method in methods)


def _augmenter(graph: Graph, name: str) -> str:
    return _epoch(graph, ["fairness=nifty", f"augmenter={name}"], TIMED)


def _epoch(graph: Graph, overrides: list[str], timed: int) -> str:
    return figure(1000 * train(graph, overrides, timed, warm_up=1).epochs[-1])
