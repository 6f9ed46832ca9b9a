"""Delete every file that fairsweep keeps about single people. Results and reports stay."""

import argparse
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from fairsweep.errors import Damaged, UserError
from fairsweep.exits import exit_on_user_error
from fairsweep.files import SCRATCH, permitted, reading, scratch_in, write_json
from fairsweep.predictors.description import lists_nodes
from fairsweep.predictors.stored import GRAPH
from fairsweep.results.disclosure import without_details, without_small_cells
from fairsweep.results.outcome import MODEL, MODEL_PREDICTIONS
from fairsweep.results.reading import Record, read_record
from fairsweep.results.records import FailureRecord, StoredResult
from fairsweep.results.workspace import Workspace
from fairsweep.tracking import own_runs

KEYED = re.compile(r"(.*-)?[0-9a-f]{16}(\.\w+)?")  # as fairsweep names things, and users do not
PREDICTIONS = ("predictions.parquet", MODEL_PREDICTIONS)
# Among them is what a method printed, which may be anything.
PER_PERSON = (*PREDICTIONS, GRAPH, "output.txt")


@exit_on_user_error
def main() -> None:
    parser = argparse.ArgumentParser(prog="fairsweep clean", description=__doc__)
    parser.add_argument("output_dir", type=Path, metavar="OUTPUT_DIR")
    parser.add_argument(
        "--people",
        action="store_true",
        required=True,
        help="delete predictions, stored graphs, cached data, inputs and models that list nodes",
    )
    parser.add_argument("--models", action="store_true", help="delete all other models too")
    arguments = parser.parse_args()
    workspace = Workspace(arguments.output_dir.expanduser().resolve())
    if not (workspace.running.is_dir() or any(_ours(*_folders(workspace)))):
        raise UserError(f"{arguments.output_dir} holds nothing of fairsweep's. Name an output_dir.")
    if workspace.in_use():
        raise UserError(f"fairsweep is running in {arguments.output_dir}. Stop it, or wait for it.")
    with permitted():
        clean(workspace, models=arguments.models)


def clean(workspace: Workspace, *, models: bool) -> None:
    *stores, jobs = _folders(workspace)
    doomed = list(_ours(*stores))
    for job in _ours(jobs):
        doomed += [*(job / name for name in PER_PERSON), *job.glob("*.log"), *scratch_in(job)]
        doomed += [model for model in job.glob("models/*") if models or lists_nodes(model)]
        doomed += [job / MODEL] * (models or lists_nodes(job / MODEL))
        _rewrite(job / "result.json", StoredResult, without_small_cells)
        _rewrite(job / "failure.json", FailureRecord, without_details)
    count = sum(map(_delete, doomed))
    for copies in _uploads(workspace.root):
        count += sum(_delete(copies / name) for name in ("models", *PREDICTIONS))
    for logged in own_runs.logged_files(workspace.root):
        count += _delete(logged if models or lists_nodes(logged / MODEL) else logged / GRAPH)
    if (workspace.root / own_runs.STORE).exists():
        own_runs.forget_people(workspace.root)
    print(f"Deleted {count:,} files from {workspace.root}. Results and reports stay.")
    if kept := sum(1 for job in _ours(jobs) for _ in job.glob("models/*")):
        print(
            f"{kept:,} models stay. They list no node, but name each group and category that they"
            " learnt, however rare. --models deletes them too. Those that read links can no longer"
            " score newcomers among the stored people."
        )


def _uploads(root: Path) -> Iterator[Path]:
    """The artifacts of its runs. Their columns tell those whose store has been moved away."""
    from pyarrow import parquet

    for path in list(root.glob("artifacts/*/artifacts/predictions.parquet")):
        with suppress(Damaged), reading(path):
            if parquet.read_schema(path).names[:3] == ["seed", "split_seed", "node"]:
                yield path.parent
    if (root / own_runs.STORE).exists():
        yield from (own_runs.artifacts(root, run_id) for run_id in own_runs.run_ids(root))


def _folders(workspace: Workspace) -> list[Path]:
    cache = workspace.cache
    return [workspace.seeds, cache / "trained", cache, workspace.root / "inputs", workspace.jobs]


def _ours(*folders: Path) -> Iterator[Path]:
    """`output_dir` may be a folder in which the user has a `cache` or `inputs` of their own."""
    paths = (path for folder in folders for path in folder.glob("*"))
    return (path for path in paths if KEYED.fullmatch(path.name) or SCRATCH.fullmatch(path.name))


def _rewrite(path: Path, shape: type[Record], disclosable: Callable[[Record], Record]) -> None:
    try:
        with suppress(FileNotFoundError):
            record, mode = read_record(path, shape), path.stat().st_mode
            if (disclosed := disclosable(record)) != record:
                write_json(path, disclosed)
                path.chmod(mode)
    except Damaged:
        path.unlink()


def _delete(path: Path) -> int:
    """How many files went. A file that cannot be deleted is an error."""
    if path.is_dir() and not path.is_symlink():
        count = sum(inner.is_file() for inner in path.rglob("*"))
        shutil.rmtree(path)
        return count
    with suppress(FileNotFoundError):
        path.unlink()
        return 1
    return 0


if __name__ == "__main__":
    main()
