"""Python values as command-line overrides."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairsweep.errors import UserError
from fairsweep.sweep.arguments import spell


def override(key: str, value: Any) -> str:
    return f"{key}={spell(_plain(value))}"


def _plain(value: Any) -> Any:
    """NumPy's values, tuples, ranges and paths, as what the command line can spell."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, pd.Series):
        raise UserError(f"give the column's name, such as {value.name!r}, not its values")
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, Path) else value
