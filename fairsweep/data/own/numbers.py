"""Read a column as numbers, whichever way its decimals, thousands and signs are written."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairsweep.data.own.table import Decimal, Table, key

SAMPLE = 1000
MARKS: dict[Decimal, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_SPACE = " \u00a0\u202f\u2009'’"  # also written between thousands
_UNIT = f"[{_SPACE}]*[$€£¥₹%][{_SPACE}]*"
_ISO_DATE = r"\d{4}[-/]\d\d[-/]\d\d([T ].*)?"


def _pattern(decimal: Decimal) -> str:
    mark, thousands = MARKS[decimal]
    whole = (
        rf"(\d+|[1-9]\d{{0,2}}(([{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}|([{_SPACE}]\d{{3}})+))"
    )
    return rf"[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?"


def numbers(table: Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The values, NaN where there is none, and which cells hold something else than a number."""
    missing = set(map(key, table.dialect.missing_words))
    if table.is_typed(column):
        values = table.cells[column].to_numpy(dtype=float, na_value=np.nan)
        stray = np.isinf(values)
    else:
        values = _parsed(table, column)
        stray = ~np.isfinite(values)
        if stray.any():
            codes, words = pd.factorize(table.text(column)[stray])
            stray[stray] = np.array([key(word) not in missing for word in words.tolist()])[codes]
    sentinels = pd.to_numeric(list(missing), errors="coerce")
    return np.where(stray | np.isin(values, sentinels), np.nan, values), stray


def days(table: Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Like `numbers`, for dates written as 2024-01-31: the days since 1970."""
    text = table.text(column)
    dated = text.where(text.str.fullmatch(_ISO_DATE)).str.replace("/", "-")
    moments = pd.to_datetime(dated, format="ISO8601", utc=True, errors="coerce")
    values = ((moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy()
    return values, np.isnan(values) & table.categories(column).notna()


def _parsed(table: Table, column: str) -> np.ndarray:
    text = table.text(column)
    cells = pa.array(text)
    if (
        (table.delimiter == "," and table.dialect.decimal != "comma")
        or not pc.any(pc.match_substring(cells, ".")).as_py()
        or (table.dialect.decimal != "comma" and _evidence(text.head(SAMPLE)) == {"point"})
    ):
        with suppress(pa.ArrowInvalid):  # plain numbers, by far the most common, need no pattern
            _cast(cells[:SAMPLE])  # since a long column is slow to fail
            return _cast(cells)
        empty = pc.is_in(cells, pa.array(table.dialect.missing_words, cells.type))
        with suppress(pa.ArrowInvalid):
            return _cast(pc.if_else(empty, None, cells))
    codes, spellings = pd.factorize(text)
    return _by_style(table, column, _bare(pd.Series(spellings)), codes)


def _by_style(table: Table, column: str, spellings: pd.Series, codes: np.ndarray) -> np.ndarray:
    if table.dialect.decimal:
        return _read(spellings, table.dialect.decimal)[codes]
    point, comma = (_read(spellings, decimal)[codes] for decimal in MARKS)
    lead = np.isfinite(point).sum() - np.isfinite(comma).sum()
    if lead:
        return point if lead > 0 else comma
    unclear = (point != comma) & np.isfinite(point) & np.isfinite(comma)  # 1.234 or 1,234
    if not unclear.any():
        return point
    dotted = not spellings.str.contains(",", regex=False).any()
    if dotted and table.delimiter not in (";", "\t"):
        return point
    elsewhere = _table_evidence(table)
    if len(elsewhere) == 1:
        return point if "point" in elsewhere else comma
    setting = table.dialect.setting("decimal")
    table.refuse(
        unclear & (not dotted or table.delimiter == ";" or bool(elsewhere)),
        column,
        "has numbers whose mark could separate decimals or thousands",
        f"Say which mark the decimals have: {setting}=point or {setting}=comma.",
    )
    return point


def _bare(text: pd.Series) -> pd.Series:
    """Without a currency or percent sign, and with a plain minus."""
    text = text.str.replace(_UNIT, "", regex=True).str.replace("−", "-")
    return text.str.replace(r"^\((.+)\)$|^(.+)-$", r"-\1\2", regex=True)


def _read(text: pd.Series, decimal: Decimal) -> np.ndarray:
    mark, thousands = MARKS[decimal]
    valid = text.where(text.str.fullmatch(_pattern(decimal)))
    plain = valid.str.replace(f"[{thousands}{_SPACE}+]", "", regex=True).str.replace(mark, ".")
    return _cast(pa.array(plain))


def _cast(text: pa.Array) -> np.ndarray:
    return np.array(text.cast(pa.float64()))


def _evidence(text: pd.Series) -> set[Decimal]:
    """The decimal marks without which some of these cells would be no number."""
    point, comma = (text.str.fullmatch(_pattern(decimal)) for decimal in MARKS)
    alone = (point & ~comma, comma & ~point)
    return {decimal for decimal, cells in zip(MARKS, alone, strict=True) if cells.any()}


def _table_evidence(table: Table) -> set[Decimal]:
    heads = [table.text(column).head(SAMPLE) for column in table.columns]
    return _evidence(_bare(pd.concat(heads)))
