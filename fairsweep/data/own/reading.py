"""Open a file, a frame or a NetworkX graph as a `Table`. A file's suffix says what it is."""

import bz2
import csv
import datetime
import gzip
import lzma
import re
import struct
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairsweep.data.formulas import require_computed
from fairsweep.data.graphs import is_network, network_frame, read_graphml
from fairsweep.data.own.table import HEADER_WITHIN, Dialect, Table, key, listed
from fairsweep.errors import UserError

Input: TypeAlias = str | Path | pd.DataFrame | Any  # or a graph; see `fairsweep.data.graphs`

MAX_BYTES = 8 * 2**30
MAX_WORKBOOK_BYTES = 2**29
MAX_COLUMNS = 10_000
MAX_CELLS = 10**9
EXACT_BELOW = 1e15  # spreadsheets keep 15 digits
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TYPED = (".parquet", ".pq", ".dta", ".graphml")
UNPACK: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
ARCHIVES = (".zip", ".zst", ".7z", ".tar", ".tgz")
FOREIGN = (".npy", ".npz", ".mat", ".mtx", ".pt", ".pkl", ".gml", ".gexf", ".json", ".sav", ".rds")
DELIMITERS = ("\t", ";", "|", ",", " ")  # a tie goes to the one less likely inside a value
HEAD = 2**20  # characters from which the delimiter is told
CHUNK_CELLS = 8_000_000
_SHEET = re.compile(rf"(.+(?:{'|'.join(map(re.escape, WORKBOOKS))})):(.+)", re.IGNORECASE)
_BROKEN = (OSError, ValueError, LookupError, EOFError, csv.Error, struct.error, zlib.error)


def locate(address: str) -> tuple[Path, str | None]:
    """The file and the sheet of `book.xlsx:Sheet`, or of a plain path."""
    sheet = _SHEET.fullmatch(address)
    path = Path(sheet[1] if sheet else address).expanduser()
    if not path.is_file():
        raise UserError(f"{path.absolute()} is not a file")
    suffix, inner = path.suffix.lower(), Path(path.stem).suffix.lower()
    if suffix in ARCHIVES or (suffix in UNPACK and inner in ARCHIVES + WORKBOOKS + TYPED + FOREIGN):
        raise UserError(f"{path} is compressed. Unpack it first.")
    if suffix in FOREIGN:
        raise UserError(f"{path}: {suffix} is not read. Save it as CSV, Parquet or GraphML.")
    limit = MAX_WORKBOOK_BYTES if suffix in WORKBOOKS else MAX_BYTES
    if path.stat().st_size > limit:
        raise UserError(f"{path} is larger than the limit of {limit / 2**30:g} GiB")
    return path, sheet[2] if sheet else None


def read_table(
    source: Input, dialect: Dialect, wanted: Iterable[str] = (), role: str = "nodes"
) -> Table:
    """The table without its empty rows. `wanted` column names help to tell a file's delimiter."""
    source = network_frame(source, role) if is_network(source) else source
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(role, with_index(source), dialect)
    if not isinstance(source, str | Path):
        kinds = "a path, a DataFrame, an array" if role == "edges" else "a path, a DataFrame"
        raise UserError(f"{role} must be {kinds} or a NetworkX graph, not {type(source).__name__}")
    address = str(source)
    path, sheet = locate(address)
    keys, delimiter = set(map(key, wanted if dialect.header else ())), None
    try:
        if path.suffix.lower() in TYPED:
            frame = _typed(path, role)
            return Table.from_frame(frame.attrs.get("fairsweep_name", address), frame, dialect)
        if path.suffix.lower() in WORKBOOKS:
            cells = _sheet(path, sheet, keys)
        else:
            delimiter, cells = _delimited(path, dialect.text_encoding, keys)
    except UnicodeError:
        raise UserError(
            f"{path} is not {dialect.text_encoding} text. Save it as CSV UTF-8, or name its "
            f"encoding: {dialect.setting('text_encoding')}=cp1252 for Excel's plain CSV, or "
            "utf-16."
        ) from None
    except (*_BROKEN, lzma.LZMAError) as error:
        raise UserError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    cells = _tidy(cells)
    if cells.empty:
        raise UserError(f"{address} is empty")
    return Table(address, cells, dialect, delimiter, named=False)


def _require_size(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise UserError(
            f"{path} is beyond the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        )


def _tidy(cells: pa.Table) -> pd.DataFrame:
    """Trimmed, numbered from 1, and without empty rows, empty columns or footnotes."""
    columns, filled = {}, np.zeros(len(cells), dtype=np.int16)
    for position, column in enumerate(cells.columns):
        present = np.array(pc.binary_length(column := pc.utf8_trim_whitespace(column))) > 0
        if present.any():
            columns[str(position + 1)] = column
            filled += present
    keep = filled > 0
    if (filled > 1).any():  # a footnote is a lone cell after the last full row and a gap
        end = np.flatnonzero(filled > 1)[-1] + 1
        keep[end:] &= np.minimum.accumulate(keep[end:])
    if not columns:
        return pd.DataFrame()
    tidy = pa.table(columns) if keep.all() else pa.table(columns).filter(keep)
    return tidy.to_pandas().set_axis(np.flatnonzero(keep) + 1)


def _most_named(rows: Iterable[Iterable[object]], wanted: set[str]) -> int:
    return max((len(wanted & {key(str(cell)) for cell in row}) for row in rows), default=0)


def _delimited(path: Path, encoding: str, wanted: set[str]) -> tuple[str, pa.Table]:
    with UNPACK.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
        lines = file.read(HEAD).lstrip("\ufeff").split("\n")[:1000]

    def split(delimiter: str, most: int = HEAD) -> list[list[str]]:
        spaced = (line[:most].expandtabs() if delimiter == " " else line[:most] for line in lines)
        return list(csv.reader(spaced, delimiter=delimiter, skipinitialspace=True))

    def fit(delimiter: str) -> tuple[int, float]:
        rows = [row for row in split(delimiter, csv.field_size_limit() // 8) if len(row) > 1]
        plain = sum(not row[0].startswith(("#", "%")) for row in rows)  # edge lists have comments
        return _most_named(rows[:HEADER_WITHIN], wanted), plain / 2 if delimiter == " " else plain

    delimiter = max(DELIMITERS, key=fit)
    width = max(map(len, split(delimiter)), default=0) + 1  # a spare, to catch longer rows
    rows = path.stat().st_size * len(lines) // sum(len(line.encode()) + 1 for line in lines)
    _require_size(path, rows, width - 1)
    chunks = pd.read_csv(
        path,
        sep=r"\s+" if delimiter == " " else delimiter,
        encoding=encoding,
        header=None,
        names=range(width),
        index_col=False,
        dtype="str",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
        chunksize=CHUNK_CELLS // width,
    )
    parts: list[pa.Table] = []
    with chunks:
        for chunk in chunks:  # a packed file tells its size only now
            parts.append(pa.table({str(name): pa.array(cells) for name, cells in chunk.items()}))
            _require_size(path, sum(map(len, parts)), width - 1)
    cells = pa.concat_tables(parts)
    _refuse_swallowed_rows(path, cells, delimiter, width - 2)
    return delimiter, cells


def _refuse_swallowed_rows(path: Path, cells: pa.Table, delimiter: str, separators: int) -> None:
    """Two stray quotes make one cell of all the rows between them."""
    for column in cells.columns if delimiter != " " else []:
        for row in np.flatnonzero(pc.match_substring(column, "\n")):
            cell = column[row].as_py()
            if cell.count(delimiter) >= max(separators, 2) * cell.count("\n"):
                raise UserError(
                    f"{path}, row {row + 1}: a cell opens a quote that runs on over other rows. "
                    "Remove the stray quotation mark."
                )


def _sheet(path: Path, name: str | None, wanted: set[str]) -> pa.Table:
    """The named sheet, or else the only one that fits."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            load = partial(book.get_sheet_by_name, load_merged_cells=False)
            sheets = {title: load(title) for title in book.sheet_names}
    except CalamineError as error:
        raise ValueError(f"it is not a readable workbook ({error})") from error
    filled = {title: sheet for title, sheet in sheets.items() if sheet.end}
    if not filled:
        raise UserError(f"{path} is empty")
    fits = {
        title: (sheet.width > 1, _most_named(sheet.to_python(nrows=HEADER_WITHIN), wanted))
        for title, sheet in filled.items()
        if name is None or key(title) == key(name)
    }
    chosen = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(chosen) != 1:
        example = f"{path}:{next(iter(chosen or filled))}"
        raise UserError(f"{path} has the sheets {listed(filled)}. Name one, as in {example}")
    sheet = sheets[chosen[0]]
    _require_size(path, sheet.height, sheet.width)
    require_computed(path, chosen[0])
    columns = zip(*sheet.to_python(skip_empty_area=False), strict=True)
    return pa.table({str(n): list(map(_cell_text, cells)) for n, cells in enumerate(columns)})


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        if abs(cell) >= EXACT_BELOW:
            return f"{cell:.14e}"
        return str(int(cell)) if cell.is_integer() else repr(cell)
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _typed(path: Path, role: str) -> pd.DataFrame:
    if path.suffix.lower() == ".dta":
        return pd.read_stata(path)
    if path.suffix.lower() == ".graphml":
        return network_frame(read_graphml(path), role)
    from pyarrow import parquet

    shape = parquet.read_metadata(path)
    _require_size(path, shape.num_rows, shape.num_columns)
    frame = with_index(pd.read_parquet(path, dtype_backend="numpy_nullable"))
    # The Python API's copy of a frame has only the names of the columns that are not used.
    return frame.reindex(columns=frame.attrs.get("fairsweep_columns"), fill_value="")


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with any named index as a column, since ids are often kept there."""
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(names) if names else frame
