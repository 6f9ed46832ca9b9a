"""fairsweep's runs in the `mlflow.db` of an `output_dir`, which may hold the user's runs too."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fairsweep.errors import UserError

STORE = "mlflow.db"
KEY_TAG = "fairsweep.key"
PEOPLE_TAG = "people"  # of a run whose artifacts hold predictions and models
FILES_TAG = "fairsweep.files"  # of a logged model: which of its parts the store holds
OURS = f"run_uuid IN (SELECT run_uuid FROM tags WHERE key = '{KEY_TAG}')"
LOADER, DATA = "fairsweep.tracking.pyfunc", "data"  # of a logged model
LAST_USED = "coalesce(end_time, start_time)"  # a resumed sweep keeps its start
OUR_MODELS = f"model_id IN (SELECT model_id FROM logged_model_tags WHERE tag_key = '{KEY_TAG}')"


@contextmanager
def opened(root: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(root / STORE, timeout=120)) as store, store:
            yield store
    except sqlite3.DatabaseError as error:
        damaged = type(error) is sqlite3.DatabaseError  # its subclasses are for other troubles
        remedy = " Move it away, and run the same commands again to fill a new one." * damaged
        raise UserError(f"{root / STORE} cannot be used ({error}).{remedy}") from None


def artifacts(root: Path, run_id: str) -> Path:
    return root / "artifacts" / run_id / "artifacts"


def model_artifacts(root: Path, model_id: str) -> Path:
    return root / "artifacts" / "models" / model_id / "artifacts"


def logged_files(root: Path) -> list[Path]:
    """What its logged models hold of their jobs' folders, even if the store has been moved away."""
    wrappers = root.glob("artifacts/models/*/artifacts/MLmodel")
    return [path.parent / DATA for path in wrappers if LOADER.encode() in path.read_bytes()]


def run_ids(root: Path) -> list[str]:
    with opened(root) as store:
        return [run_id for (run_id,) in store.execute(f"SELECT run_uuid FROM runs WHERE {OURS}")]


def place(root: Path, *ids: str) -> None:
    """Have these runs keep their artifacts in `root`, wherever their experiment keeps its own."""
    with opened(root) as store:
        places = [(artifacts(root, run_id).as_uri(), run_id) for run_id in ids]
        store.executemany("UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?", places)


def place_models(root: Path, *ids: str) -> None:
    """The same for logged models, and for the versions that were registered from them."""
    location = "(SELECT artifact_location FROM logged_models WHERE model_id = ?2)"
    with opened(root) as store:
        places = [(model_artifacts(root, model_id).as_uri(), model_id) for model_id in ids]
        for change in (
            f"model_versions SET storage_location = ?1 WHERE storage_location = {location}",
            "logged_models SET artifact_location = ?1 WHERE model_id = ?2",
        ):
            store.executemany(f"UPDATE {change}", places)


def follow_move(root: Path) -> None:
    """MLflow keeps absolute locations, and would go on using those from before a move."""
    placed = "artifact_uri LIKE 'file:%/artifacts/' || run_uuid || '/artifacts'"
    with opened(root) as store:
        query = f"SELECT run_uuid, artifact_uri FROM runs WHERE {OURS} AND {placed}"
        found = store.execute(query).fetchall()
        query = f"SELECT model_id, artifact_location FROM logged_models WHERE {OUR_MODELS}"
        models = store.execute(query).fetchall()
    place_models(root, *(m for m, uri in models if uri != model_artifacts(root, m).as_uri()))
    place(root, *(run_id for run_id, uri in found if uri != artifacts(root, run_id).as_uri()))


def forget_people(root: Path) -> None:
    with opened(root) as store:
        store.execute(f"DELETE FROM tags WHERE key = '{PEOPLE_TAG}' AND {OURS}")
        store.execute(f"DELETE FROM logged_model_tags WHERE tag_key = '{FILES_TAG}'")


def latest_experiment(root: Path) -> int:
    query = f"SELECT experiment_id FROM runs WHERE {OURS} AND lifecycle_stage = 'active'"
    with opened(root) as store:
        return (store.execute(f"{query} ORDER BY {LAST_USED} DESC").fetchone() or [0])[0]
