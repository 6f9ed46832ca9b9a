"""Score people with a saved model."""

import argparse
import re
import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fairsweep.exits import exit_on_user_error
from fairsweep.export import as_text, inert, require_writable, write

if TYPE_CHECKING:
    import pandas as pd

    from fairsweep.predictors.saved import SavedModel


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fairsweep predict", description=__doc__)
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", help="such as outputs/jobs/<job>/model")
    add("--nodes", required=True, help="the people to score: their ids and the model's columns")
    add("--edges", help="their links, also to stored people, if the model was trained on links")
    add("--graph", metavar="DIR", help="the job's graph folder, if it is not beside the model")
    add("--update", action="store_true", help="the rows of stored people may have new values")
    add("--separate", action="store_true", help="the tables are another graph than the stored one")
    add("--out", type=Path, help="a .csv, .tsv or .parquet file; by default, CSV is printed")
    add("--reasons", type=int, metavar="K", help="name the K columns that moved each score most")
    add("--edge-columns", type=_names, metavar="A,B", help="the two ends of an edge")
    add("--edge-weight", metavar="COLUMN", help="the weights, if not named as in training")
    add("--edge-only-nodes", action="store_true", help="also score ids that only --edges holds")
    add("--decimal", choices=["point", "comma"], help="where the file leaves it open")
    add("--text-encoding", default="utf-8", metavar="NAME")
    add(
        "--allow",
        action="append",
        default=[],
        metavar="NAME",
        help="a column, links or no_attributes: score it although it is unlike the training data",
    )
    add("--trust", action="append", default=[], metavar="PACKAGE", help="with your own classes")
    return parser


def _hyphenated(word: str) -> str:
    """A flag may be written like the setting that it stands for, as in `--edge_columns`."""
    return re.sub(r"^--\w+", lambda flag: flag[0].replace("_", "-"), word)


def _names(text: str) -> list[str]:
    names = text.strip("[]").split(",")
    if len(names) != 2:
        raise argparse.ArgumentTypeError("name two columns, as in source,target")
    return names


def _shares(model: "SavedModel", decisions: "pd.Series") -> str:
    if model.task.classes:
        shares = decisions.value_counts(normalize=True).items()
        return ", ".join(f"{share:.1%} {name}" for name, share in shares)
    outcomes = model.encoding and model.encoding.outcomes
    return f"{decisions.mean():.1%} positive" + (f" ({outcomes[1]})" if outcomes else "")


@exit_on_user_error
def main() -> None:
    args = _parser().parse_args(list(map(_hyphenated, sys.argv[1:])))
    if args.out:
        require_writable(args.out, [args.nodes, args.edges])
    from fairsweep.predictors.saved import load_model

    model = load_model(args.model, args.trust, args.graph)
    scores = model.predict(
        args.nodes,
        args.edges,
        reasons=args.reasons,
        edge_columns=args.edge_columns,
        edge_weight=args.edge_weight,
        edge_only_nodes=args.edge_only_nodes,
        update=args.update,
        separate=args.separate,
        decimal=args.decimal,
        text_encoding=args.text_encoding,
        allow=args.allow,
        prefix="--",
    )
    if "predicted" in scores and scores["predicted"].dtype.kind != "i":
        scores["predicted"] = scores["predicted"].map(cache(inert))
    if args.out:
        write(scores, args.out)
        print(f"Scored {len(scores):,} nodes, {_shares(model, scores['decision'])}: {args.out}")
    else:
        as_text(scores).to_csv(sys.stdout, index=False)


if __name__ == "__main__":
    main()
