"""Find, and trust, the trade-off between accuracy and fairness of a graph neural network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairsweep.api import Results, Tables, from_frames, from_pyg, run
    from fairsweep.errors import UserError
    from fairsweep.predictors.saved import load_model

__all__ = ["Results", "Tables", "UserError", "from_frames", "from_pyg", "load_model", "run"]
_OUTSIDE_API = {"UserError": "errors", "load_model": "predictors.saved"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that commands start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_OUTSIDE_API.get(name, 'api')}"), name)
