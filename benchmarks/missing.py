"""Time FairGNN beside PyTorch Geometric, the topological embeddings, and whole FairAC seeds.

python -m benchmarks.missing [--data-dir FOLDER] [--only fairgnn] [key=value ...]
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path
from statistics import median

import torch

from benchmarks.plain_fairgnn import PlainFairGNN
from benchmarks.timing import call_timer
from fairsweep.completion.topology import deepwalk
from fairsweep.data.cache import read_dataset
from fairsweep.data.dataset import Dataset
from fairsweep.exits import exit_on_user_error
from fairsweep.files import Json
from fairsweep.graph.graph import Graph
from fairsweep.planning.plan import plan
from fairsweep.training.fit import fit

ROUNDS, WARM_UP, EPOCHS = 3, 2, 30
CPU = torch.device("cpu")


def fairgnn(dataset: Dataset, settings: Json) -> str:
    settings["trainer"]["epochs"] = WARM_UP + EPOCHS
    settings["fairness"]["estimator_epochs"] = 1
    stock = call_timer(PlainFairGNN(dataset, torch.tensor(dataset.groups == 1).float()).epoch, 1)
    rounds, ends = [], []
    for _ in range(ROUNDS):
        fit(Graph(dataset, CPU), settings, 0, lambda _: ends.append(time.process_time()))
        ours, theirs = (ends[-1] - ends[-1 - EPOCHS]) / EPOCHS, stock()
        rounds.append((1000 * ours, 1000 * theirs, theirs / ours))
    medians = map(median, zip(*rounds, strict=True))
    return "{:.1f} ms per epoch, and {:.0f} ms on stock layers: {:.0f}x".format(*medians)


def topology(dataset: Dataset, settings: Json) -> str:
    start = time.process_time()
    deepwalk(dataset.adjacency, settings["fairness"]["topology_width"], 0)
    return f"{time.process_time() - start:.1f} s"


def fairac(dataset: Dataset, settings: Json) -> str:
    start = time.process_time()
    fit(Graph(dataset, CPU), settings, 0)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{seconds:.1f} s for one seed; this process has held {peak / 2**20:.2f} GB at most"


CASES = {
    "fairac": (fairac, "dataset=nba", "fairness=fairac"),
    "topology": (topology, "dataset=credit_rebuilt", "fairness=fairac"),
    "fairgnn": (fairgnn, "dataset=bail_study", "fairness=fairgnn"),
}


@exit_on_user_error
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--data-dir", type=Path, help="as data_dir; nothing is downloaded")
    parser.add_argument("--only", choices=CASES)
    parser.add_argument("words", nargs="*", metavar="key=value", help="such as another dataset")
    arguments = parser.parse_intermixed_args()
    torch.set_num_threads(1)
    for name in [arguments.only] if arguments.only else CASES:
        measure, *words = CASES[name]
        with tempfile.TemporaryDirectory() as scratch:
            words += ["dataset.missing_rate=0.3", "seeds=[0]", "device=cpu", "download_from=null"]
            words += [f"output_dir='{scratch}'", *arguments.words]
            words += [f"data_dir='{arguments.data_dir}'"] if arguments.data_dir else []
            job = plan(list({word.partition("=")[0]: word for word in words}.values()))[0].jobs[0]
            found = measure(read_dataset(job.runs[0].dataset), job.runs[0].settings)
        print(f"{name} on {job.dataset['name']}, in CPU time on one thread: {found}", flush=True)


if __name__ == "__main__":
    main()
