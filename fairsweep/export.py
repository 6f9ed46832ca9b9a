"""Write a table with a row per node, for people to open."""

from pathlib import Path
from typing import TYPE_CHECKING

from fairsweep.errors import UserError
from fairsweep.files import atomic

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS = {".csv": ",", ".tsv": "\t"}


def require_writable(out: Path, inputs: list[str | None]) -> None:
    if out.suffix.lower() not in (*DELIMITERS, ".parquet") or out.is_dir():
        raise UserError(f"--out {out} must be a file that ends in .csv, .tsv or .parquet")
    if out.resolve() in [Path(name).resolve() for name in inputs if name]:
        raise UserError(f"--out {out} would overwrite an input. Choose another name.")


def write(table: "pd.DataFrame", out: Path) -> None:
    with atomic(out) as scratch:
        if out.suffix.lower() in DELIMITERS:
            as_text(table).to_csv(scratch, sep=DELIMITERS[out.suffix.lower()], index=False)
        else:
            table.to_parquet(scratch, index=False)


def as_text(table: "pd.DataFrame") -> "pd.DataFrame":
    """With an apostrophe before any id that a spreadsheet would run as a formula."""
    ids = table["node"].astype("str")
    risky = ids.str.match("[-=+@]") & ~ids.str.fullmatch(r"[-+]\d+")
    return table.assign(node=ids.mask(risky, "'" + ids))
