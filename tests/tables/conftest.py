from unittest.mock import Mock

import pytest

from fairsweep.config.compose import Composer

COMPOSED = {}


@pytest.fixture(autouse=True)
def without_mlflow(monkeypatch):
    """Tables read result files, and starting MLflow would cost more than most of these tests."""
    monkeypatch.setattr("fairsweep.sweep.session.Outbox", lambda *_: Mock(close=lambda *_: None))


@pytest.fixture(autouse=True)
def composing_once(monkeypatch):
    """These tests read only the built-in configs, so all can share what Hydra made of them."""
    create = Composer.__init__

    def sharing(composer, arguments):
        create(composer, arguments)
        composer._composed = COMPOSED

    monkeypatch.setattr(Composer, "__init__", sharing)
