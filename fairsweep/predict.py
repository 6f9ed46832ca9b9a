"""Score a graph with a saved model."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from fairsweep.errors import UserError
from fairsweep.files import atomic
from fairsweep.sweep.cli import exit_on_user_error

if TYPE_CHECKING:
    import pandas as pd

DELIMITERS = {".csv": ",", ".tsv": "\t"}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m fairsweep.predict", description=__doc__)
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", help="such as outputs/jobs/<job>/models/seed-0")
    add("--nodes", required=True, help="a table with the id and the model's columns, in any order")
    add("--edges", help="not needed if the model's edges were built by similarity")
    add("--out", type=Path, help="a .csv, .tsv or .parquet file; by default, CSV is printed")
    add("--edge_columns", type=_names, metavar="A,B", help="the two ends of an edge")
    add("--decimal", choices=["point", "comma"], help="where the file leaves it open")
    add("--text_encoding", default="utf-8", metavar="NAME")
    add("--trust", action="append", default=[], metavar="PACKAGE", help="that holds your backbone")
    return parser


def _names(text: str) -> list[str]:
    names = text.strip("[]").split(",")
    if len(names) != 2:
        raise argparse.ArgumentTypeError("name two columns, as in source,target")
    return names


@exit_on_user_error
def main() -> None:
    args = _parser().parse_args()
    if args.out:
        _require_writable(args.out, [args.nodes, args.edges])
    from fairsweep.saved import load_model

    scores = load_model(args.model, args.trust).predict(
        args.nodes,
        args.edges,
        edge_columns=args.edge_columns,
        decimal=args.decimal,
        text_encoding=args.text_encoding,
        prefix="--",
    )
    if args.out:
        _write(scores, args.out)
        print(f"Scored {len(scores):,} nodes, {scores['decision'].mean():.1%} positive: {args.out}")
    else:
        _as_text(scores).to_csv(sys.stdout, index=False)


def _require_writable(out: Path, inputs: list[str | None]) -> None:
    if out.suffix.lower() not in (*DELIMITERS, ".parquet") or out.is_dir():
        raise UserError(f"--out {out} must be a file that ends in .csv, .tsv or .parquet")
    if out.resolve() in [Path(name).resolve() for name in inputs if name]:
        raise UserError(f"--out {out} would overwrite an input. Choose another name.")


def _write(scores: "pd.DataFrame", out: Path) -> None:
    with atomic(out) as scratch:
        if out.suffix.lower() in DELIMITERS:
            _as_text(scores).to_csv(scratch, sep=DELIMITERS[out.suffix.lower()], index=False)
        else:
            scores.to_parquet(scratch, index=False)


def _as_text(scores: "pd.DataFrame") -> "pd.DataFrame":
    """With an apostrophe before any id that a spreadsheet would run as a formula."""
    ids = scores["node"].astype("str")
    risky = ids.str.match("[-=+@]") & ~ids.str.fullmatch(r"[-+]\d+")
    return scores.assign(node=ids.mask(risky, "'" + ids))


if __name__ == "__main__":
    main()
