from unittest.mock import Mock

import pytest


@pytest.fixture(autouse=True)
def without_mlflow(monkeypatch):
    """Tables read result files, and starting MLflow would cost more than most of these tests."""
    monkeypatch.setattr("fairsweep.sweep.session.Outbox", lambda *_: Mock(close=lambda *_: None))
