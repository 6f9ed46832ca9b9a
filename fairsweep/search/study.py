"""A search's study in Optuna's store."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import optuna
from optuna.storages import RDBStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState, create_trial
from sqlalchemy.exc import SQLAlchemyError

from fairsweep.errors import UserError
from fairsweep.files import atomic
from fairsweep.results.workspace import Workspace

DIRECTIONS = [StudyDirection.MAXIMIZE, StudyDirection.MINIMIZE]
KILLED = "killed"  # of a trial that lost its worker: the last trial sampled before that was known
SAMPLED = "sampled"  # of a trial that has all its parameters


class StudyStore:
    """Each `output_dir` has a study of its own, as a trial's results exist only there."""

    def __init__(self, workspace: Workspace, address: str | None, name: str) -> None:
        self.workspace, self.address, self.name = workspace, address, name
        self.file = workspace.root / "optuna.db"

    def open(self, *, retry_killed: bool) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        name = f"{self.name}-{self.workspace.identity()}" if self.address else self.name
        with self.workspace.lock("optuna"):
            storage = self._storage()
            create = partial(
                optuna.create_study, storage=storage, study_name=name, directions=DIRECTIONS
            )
            study = create(load_if_exists=True)
            if retry_killed and (trials := _before_the_first_kill(study.trials)):
                optuna.delete_study(study_name=name, storage=storage)  # no trial can be reopened
                study = create()
                study.add_trials(trials)
        return study

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, optuna.exceptions.StorageInternalError, ImportError) as error:
            cause = getattr(error.__cause__, "orig", None) or getattr(error, "orig", error)
            reason = str(cause).partition("\n")[0]
            if type(cause) is sqlite3.DatabaseError:  # its subclasses are for other troubles
                reason = (
                    f"{self.address or self.file} is damaged ({reason}). Move it away and run the"
                    " same command, which rebuilds the study from the finished seeds"
                )
            raise UserError(f"Optuna's store: {reason}") from None

    def _storage(self) -> RDBStorage:
        try:
            if self.address:  # a server may drop a connection while a trial trains
                return RDBStorage(self.address, engine_kwargs={"pool_pre_ping": True})
            if not self.file.exists():
                with atomic(self.file) as scratch:
                    _sqlite(scratch).engine.dispose()
            return _sqlite(self.file)
        except RuntimeError as error:  # another version's schema; the message has the remedy
            raise UserError(f"Optuna's store: {error}") from None


def _sqlite(file: Path) -> RDBStorage:
    connect = partial(sqlite3.connect, file, timeout=120)  # no address can hold every path
    return RDBStorage("sqlite://", engine_kwargs={"creator": connect})


def _before_the_first_kill(trials: list[FrozenTrial]) -> list[FrozenTrial]:
    """The trials as they stood then, since those sampled later were steered by the failure."""
    killed = next((t for t in trials if t.state.is_finished() and KILLED in t.user_attrs), None)
    if killed is None:
        return []
    under_way = trials[killed.number : killed.user_attrs[KILLED] + 1]
    return trials[: killed.number] + [
        create_trial(
            state=TrialState.RUNNING,
            params=trial.params,
            distributions=trial.distributions,
            user_attrs={key: True for key in trial.user_attrs if key == SAMPLED},
            system_attrs=trial.system_attrs,
        )
        for trial in under_way
    ]
