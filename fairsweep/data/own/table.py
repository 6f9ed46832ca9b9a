"""Cells with the row numbers that their file gives them, and messages that point at them."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fairsweep.errors import UserError

Decimal = Literal["point", "comma"]

MISSING = ("NA", "N/A", "#N/A", "NaN", "null", "?", "-")
HEADER_WITHIN = 100  # rows
MAX_TITLES = 10  # rows of several cells that are passed over, however short the table
EXAMPLES = 3
SYNONYMS = {"true": "yes", "false": "no"}
TRUTH = {"yes": 1, "y": 1, "t": 1, "1": 1, "no": 0, "n": 0, "f": 0, "0": 0}
_DECIMAL = re.compile(r"(-?\d+)[.,](?:00?|(\d+))")
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_PLAIN = re.compile(r"[\w.-]+", re.ASCII)
_ROW_INDEX = ("", "Unnamed: 0")  # what pandas and R call the row numbers that they add


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """What a file cannot say about itself."""

    text_encoding: str = "utf-8"
    decimal: Decimal | None = None
    missing: Sequence[str] | None = None  # words that stand for an empty cell; by default MISSING
    header: bool = True  # of a node table
    prefix: str = "dataset."  # how the user spells a setting, for messages

    def setting(self, name: str) -> str:
        return self.prefix + (name.replace("_", "-") if self.prefix == "--" else name)

    @property
    def missing_words(self) -> list[str]:
        return ["", *(MISSING if self.missing is None else self.missing)]


@lru_cache(maxsize=2**14)
def key(text: str) -> str:
    """One spelling for values that people mean alike: `Yes`, `yes ` and `TRUE`, or 1 and 1.0."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\0", "")
    text = " ".join(text.split()).rstrip(".")
    if number := _DECIMAL.fullmatch(text):
        return ".".join(filter(None, number.groups()))
    return SYNONYMS.get(text, text)


def listed(values: Iterable[object], most: int = 12) -> str:
    shown = [_short(str(value)) for value in values]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))


def typed(setting: str, names: Iterable[str]) -> str:
    """A list setting, with the quotes that Hydra and the shell need."""
    items = [name if _PLAIN.fullmatch(name) else f'"{name}"' for name in names]
    text = f"{setting}=[{','.join(items)}]"
    return shlex.quote(text) if '"' in text else text


def _short(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of trimmed text, or of numbers where the file has types. The index counts rows."""

    name: str
    cells: pd.DataFrame
    dialect: Dialect
    delimiter: str | None = None
    named: bool = True  # if not, columns are numbered from 1, and any header is among the cells

    @classmethod
    def from_frame(cls, name: str, frame: pd.DataFrame, dialect: Dialect) -> Self:
        columns = [_plain(column) for _, column in frame.items()]
        cells = pd.DataFrame(dict(enumerate(columns)), copy=False)
        table = cls(name, cells.set_axis(pd.RangeIndex(1, len(cells) + 1)), dialect)
        return table.with_names([str(column).strip() for column in frame.columns])

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns.tolist()

    @cached_property
    def _by_name(self) -> dict[str, pd.Series]:
        return dict(zip(self.columns, (cells for _, cells in self.cells.items()), strict=True))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {key(column): column for column in self.columns}

    def top(self) -> list[list[str]]:
        """The rows of an unnamed table among which a header may be."""
        return self.cells.head(HEADER_WITHIN).to_numpy().tolist()

    def with_header(self, wanted: Sequence[str]) -> Self:
        """The table below the first row that holds the most of the `wanted` column names."""
        if not self.dialect.header:
            numbers = [str(n + 1) for n in range(len(self.columns))] if self.named else self.columns
            return replace(self, cells=self.cells.set_axis(numbers, axis=1), named=True)
        if self.named:
            return self
        keys, top = {key(name) for name in wanted}, self.top()
        marks = [(len(keys & set(map(key, row))), sum(map(bool, row))) for row in top]
        found = [matches for matches, _ in marks]
        header = found.index(max(found)) if any(found) else marks.index(max(marks))
        names = [key(name) for name in top[header] if name]
        worded = any(not _NUMBER.fullmatch(name) for name in keys.intersection(names))
        whole = keys <= set(names) and len(set(names)) == len(names)
        if not worded and not whole and any(map(_NUMBER.fullmatch, names)):
            setting = "Add one, or set dataset.header=false and name columns by number, from 1."
            raise UserError(
                f"{self.name} seems to have no header, as no row names {listed(wanted)}. "
                + (setting if self.dialect.prefix == "dataset." else "Add one.")
            )
        return self.below(header).with_names(top[header])

    def below(self, position: int) -> Self:
        """The rows after a header. It refuses to pass over most of the table as titles."""
        above, cells = self.cells.iloc[: max(position, 0)], self.cells.iloc[position + 1 :]
        if ((above != "").sum(axis=1) > 1).sum() > max(len(cells), MAX_TITLES):
            raise UserError(
                f"{self.name} would be read from row {self.cells.index[position]} on, as the rows "
                "above name neither the wanted columns nor known ids. Correct or delete those."
            )
        return replace(self, cells=cells)

    def with_missing(self, words: Sequence[str] | None) -> Self:
        """With these words for an empty cell, if any are given, in place of the dialect's."""
        dialect = replace(self.dialect, missing=words)
        return self if words is None else replace(self, dialect=dialect)

    def only(self, rows: np.ndarray) -> Self:
        """The marked rows, which keep their numbers."""
        return self if rows.all() else replace(self, cells=self.cells[rows])

    def filled(self, columns: Iterable[str]) -> np.ndarray:
        """Which rows hold a value in any of these columns."""
        empty = np.ones(len(self), dtype=bool)
        for column in columns:
            if not empty.any():
                break
            empty[empty] = self.only(empty).is_empty(column)
        return ~empty

    def is_empty(self, column: str) -> np.ndarray:
        """As `categories(column).isna()`, without spelling out each of a million numbers."""
        text = self.text(column)
        words = self.dialect.missing_words
        empty = np.ones(len(self), dtype=bool)
        if not any(character.isdigit() for word in words for character in word):
            empty = ~text.str.contains("[0-9]").to_numpy()
        empty[empty] = self._categories(text[empty]).isna()
        return empty

    def with_names(self, names: list[str]) -> Self:
        kept = {}
        for position, (name, column) in enumerate(zip(names, self.columns, strict=True)):
            if name not in _ROW_INDEX:
                kept[column] = name
            elif position or not self.text(column).str.fullmatch(r"\d*").all():
                self.refuse(
                    self.text(column) != "",
                    column,
                    "has values but no name",
                    "Name it in the header, or put quotes around values that hold the separator.",
                    shown_as=f"number {position + 1}",
                )
        firsts: dict[str, str] = {}
        for column, name in list(kept.items()):
            first = firsts.setdefault(key(name), column)
            if first != column:
                if not self.cells[column].equals(self.cells[first]):
                    raise UserError(f"{self.name} has different columns named {name}. Rename one.")
                del kept[column]  # a join has repeated it
        cells = self.cells if len(kept) == len(names) else self.cells[list(kept)]
        return replace(self, cells=cells.set_axis(list(kept.values()), axis=1), named=True)

    def find(self, name: str, needed_by: str) -> str:
        """The column's own spelling of `name`."""
        if key(name) in self._spellings:
            return self._spellings[key(name)]
        raise UserError(
            f"{self.name} has no column {name}, which {needed_by} needs. "
            f"Its columns are: {listed(self.columns, 40)}."
        )

    def is_typed(self, column: str) -> bool:
        return self._by_name[column].dtype.kind in "iuf"

    def text(self, column: str) -> pd.Series:
        cells = self._by_name[column]
        return _as_text(cells) if self.is_typed(column) else cells

    def categories(self, column: str) -> pd.Categorical:
        """Each cell's `key`, or missing."""
        return self._categories(self.text(column))

    def _categories(self, text: pd.Series) -> pd.Categorical:
        codes, spellings = pd.factorize(text)
        keys = [key(spelling) for spelling in spellings.tolist()]
        levels = pd.Index(
            sorted(set(keys) - set(map(key, self.dialect.missing_words))), dtype="str"
        )
        return pd.Categorical.from_codes(levels.get_indexer(keys)[codes], levels)

    def refuse(
        self, wrong: np.ndarray, column: str, problem: str, remedy: str, shown_as: str | None = None
    ) -> None:
        """If any row is `wrong`, stop with the file, the column, example rows and the remedy."""
        rows = np.flatnonzero(wrong)
        if len(rows):
            cells = self.text(column).iloc[rows[:EXAMPLES]]
            examples = ", ".join(f"row {row} ({_short(cell)!r})" for row, cell in cells.items())
            more = f" and {len(rows) - EXAMPLES:,} more" if len(rows) > EXAMPLES else ""
            where = f"{self.name}, column {shown_as or column}"
            raise UserError(f"{where} {problem}: {examples}{more}. {remedy}")


def _plain(column: pd.Series) -> pd.Series:
    """A typed column as numbers, or else as text."""
    column = column.reset_index(drop=True)
    if column.dtype.kind in "iuf":
        return column
    return column.astype("str").fillna("").str.strip()


def _as_text(numbers: pd.Series) -> pd.Series:
    text = pa.array(numbers, from_pandas=True).cast(pa.large_string()).fill_null("")
    return pd.Series(pd.array(text, dtype="str"), numbers.index)
