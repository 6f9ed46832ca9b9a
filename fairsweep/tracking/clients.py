"""Open an MLflow store, without ever migrating one."""

import shlex
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlparse

import mlflow
import platformdirs
import sqlalchemy
from mlflow import MlflowClient, MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES

from fairsweep.errors import UserError
from fairsweep.files import atomic
from fairsweep.tracking import own_runs
from fairsweep.tracking.own_runs import STORE


def client(uri: str, shown: str | None = None) -> MlflowClient:
    scheme = urlparse(uri).scheme.partition("+")[0]
    if scheme in DATABASE_ENGINES:
        _require_schema(uri, shown or uri)
    try:
        return MlflowClient(uri)
    except MlflowException:
        if scheme not in ("", "file"):
            raise
        raise UserError(
            f"MLflow no longer keeps runs in a plain folder, such as {uri}. Run the same command"
            " with tracking.uri=sqlite:///FILE.db or a server's address; nothing trains twice."
        ) from None


def _require_schema(uri: str, shown: str) -> None:
    """MLflow would migrate an older store on opening it, after which its own version could not."""
    from mlflow.store.db import utils

    url = sqlalchemy.make_url(uri)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        return
    engine = utils.create_sqlalchemy_engine(uri)
    try:
        if sqlalchemy.inspect(engine).has_table("experiments"):
            utils._verify_schema(engine)
    except MlflowException:
        raise UserError(
            f"{shown} is from another version of MLflow than {mlflow.__version__}, and was left as"
            " it is. Give tracking.uri another store, or, if it is older, back it up and run:"
            f" mlflow db upgrade {shlex.quote(shown)}"
        ) from None
    finally:
        engine.dispose()


def local_client(root: Path) -> MlflowClient:
    """Its address is relative to the working folder, since no address can hold every path."""
    path = root / STORE
    if not path.exists() or not path.stat().st_size:
        with atomic(path) as scratch:  # a half-made schema could not be opened again
            _create_store(scratch)
        with own_runs.opened(root) as store:
            location = (root / "artifacts").as_uri()
            store.execute("UPDATE experiments SET artifact_location = ?", [location])
    own_runs.follow_move(root)
    return client(f"sqlite:///{STORE}", f"sqlite:///{path}")


def _create_store(path: Path) -> None:
    """MLflow's migrations take seconds, so the user's cache keeps an empty store to copy."""
    empty = platformdirs.user_cache_path("fairsweep") / f"empty-mlflow-{mlflow.__version__}.db"
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError, sqlite3.DatabaseError):
        shutil.copyfile(empty, path)
        with closing(sqlite3.connect(path)) as store:
            store.execute("SELECT * FROM experiments")  # raises if the copy is cut short
        return
    path.unlink(missing_ok=True)

    def skip_waits(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA synchronous = OFF")  # for the disk, at each of 1,700 steps

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", skip_waits)
    MlflowClient(f"sqlite:///{path.name}").search_experiments(max_results=1)
    sqlalchemy.event.remove(sqlalchemy.Engine, "connect", skip_waits)
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        store.execute("UPDATE experiments SET artifact_location = ''")  # it names this folder
        store.execute("VACUUM")
    with suppress(OSError), atomic(empty) as scratch:
        shutil.copyfile(path, scratch)
