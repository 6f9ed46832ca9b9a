"""Python values as command-line overrides."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairsweep.config.arguments import require_short, write_value
from fairsweep.errors import UserError


def override(key: str, value: Any) -> str:
    return f"{key}={write_value(plain(key, value))}"


def plain(key: str, value: Any) -> Any:
    """NumPy's values, tuples, ranges and paths, as what the command line can hold."""
    if isinstance(value, Mapping):
        return {name: plain(key, item) for name, item in value.items()}
    if isinstance(value, pd.Series):
        raise UserError(f"give the column's name, such as {value.name!r}, not its values")
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index):
        require_short(key, len(value))
        return [plain(key, item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, str | int | float | Path | None):
        raise UserError(f"{key}: a setting cannot be a {type(value).__name__}")
    return str(value) if isinstance(value, Path) else value
