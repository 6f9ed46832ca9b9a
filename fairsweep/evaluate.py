"""Judge scores or decisions that were made elsewhere, from one table."""

import argparse
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from fairsweep.errors import UserError
from fairsweep.exits import exit_on_user_error
from fairsweep.files import permitted, write_json, write_text

if TYPE_CHECKING:
    from fairsweep.data.own.reading import Input
    from fairsweep.results.evaluation import Evaluation

RECORD, PAGE = "evaluation.json", "report.html"


def evaluate(table: "Input", *, out: str | Path | None = None, **settings: Any) -> "Evaluation":
    """What evaluation.json holds, for a DataFrame or a file. With `out`, both files are written.

    The settings are the command's flags, as in `score="risk", threshold=5, sensitive=["sex"]`.
    """
    return _evaluate(table, Path(out) if out else None, settings, prefix="")


def _evaluate(
    table: "Input", out: Path | None, settings: dict[str, Any], prefix: str
) -> "Evaluation":
    from fairsweep.components import check, factory
    from fairsweep.data.own.scores import Scores
    from fairsweep.data.own.table import Dialect
    from fairsweep.reports.evaluation import page
    from fairsweep.results.evaluation import judge

    if out:
        _require_free(out, table)
    try:
        recipe = check("dataset", settings | {"_target_": f"{Scores.__module__}.Scores"})
        evaluation = judge(factory(recipe)().read(table, prefix))
    except UserError as error:  # the readers name the settings of a job
        names = "|".join([*Scores.__annotations__, *settings])
        spelt = Dialect(prefix=prefix).setting
        message = re.sub(rf"\bdataset\.({names})\b", lambda found: spelt(found[1]), str(error))
        raise UserError(message) from error.__cause__
    if out:
        with permitted():
            write_json(out / RECORD, evaluation)
            write_text(out / PAGE, page(evaluation))
    return evaluation


def _require_free(out: Path, table: "Input") -> None:
    """Only the files of an earlier evaluation are replaced."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Name a folder for the results.")
    written = [(out / name).resolve() for name in (RECORD, PAGE)]
    if isinstance(table, str | Path) and Path(table).expanduser().resolve() in written:
        raise UserError(f"The results in {out} would overwrite {table}. Name another folder.")
    if any(path.exists() for path in written) and not _is_evaluation(out / RECORD):
        raise UserError(f"{out} holds another {PAGE} or {RECORD}. Name another folder.")


def _is_evaluation(path: Path) -> bool:
    from fairsweep.results.evaluation import Evaluation
    from fairsweep.results.reading import read_record

    with suppress(FileNotFoundError, UserError):
        return bool(read_record(path, Evaluation))
    return False


class _Values(argparse.Action):
    """Words, or a list or a mapping as in a job's settings: `[a,b]`, `{age:[25,60]}`."""

    def __call__(self, _: Any, namespace: Any, words: Any, flag: str | None = None) -> None:
        try:
            values = [yaml.load(w, yaml.BaseLoader) if w[:1] in ("[", "{") else [w] for w in words]
            setattr(namespace, self.dest, self.joined(getattr(namespace, self.dest, None), values))
        except (yaml.YAMLError, ValueError, TypeError):
            raise argparse.ArgumentError(self, f"cannot read {' '.join(words)}") from None

    def joined(self, earlier: Any, values: list[Any]) -> Any:
        return sum(values, earlier or [])


class _Cuts(_Values):
    def joined(self, earlier: Any, values: list[Any]) -> Any:
        cuts = earlier or {}
        for value in values:
            for column, numbers in (value if isinstance(value, dict) else {"": value}).items():
                listed = [numbers] if isinstance(numbers, str) else numbers
                cuts.setdefault(column, []).extend(map(float, listed))
        return cuts


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fairsweep evaluate", description=__doc__, argument_default=argparse.SUPPRESS
    )
    add = parser.add_argument

    def add_list(flag: str, metavar: str, text: str, **options: Any) -> None:
        add(flag, nargs="+", metavar=metavar, help=text, **{"action": _Values, **options})

    add("table", metavar="TABLE", help="a row per person: CSV, TSV, Parquet, xlsx or Stata")
    add("--score", metavar="COLUMN", help="higher where the positive label is more likely")
    add("--threshold", type=float, help="a score at or above it is a positive decision")
    add("--rate", type=float, help="or the share that gets the positive decision, such as 0.2")
    add("--decision", metavar="COLUMN", help="or a column of ready decisions")
    add_list("--approved", "VALUE", "the positive decision in that column, unless it is 1 or yes")
    add("--label", required=True, metavar="COLUMN", help="the true outcome")
    add_list("--positive", "VALUE", "the positive label, unless it is 1 or yes")
    add_list("--negative", "VALUE", "needed only if more than one value is negative")
    add_list("--unlabelled", "VALUE", "values of the label that mean no label")
    add_list("--sensitive", "COLUMN", "one column, or several to cross", required=True)
    add_list("--cuts", "CUT", "groups from a number: 25 60, or '{age:[25,60]}'", action=_Cuts)
    add_list("--ungrouped", "VALUE", "sensitive values that mean no group; with [], none does")
    add_list("--slices", "COLUMN", "further columns to show results by")
    add_list("--categorical", "COLUMN", "slice columns whose numbers are codes")
    add_list("--missing", "WORD", "words that mean an empty cell")
    add("--decimal", choices=["point", "comma"], help="where the file leaves it open")
    add("--text-encoding", metavar="NAME")
    add("--text_encoding", help=argparse.SUPPRESS)
    add("--out", type=Path, default=None, metavar="DIR", help=f"for {PAGE} and {RECORD}")
    return parser


@exit_on_user_error
def main() -> None:
    settings = vars(_parser().parse_args())
    table, out = settings.pop("table"), settings.pop("out")
    from fairsweep.reports.evaluation import lines

    print(*lines(_evaluate(table, out, settings, prefix="--")), sep="\n")
    print(f"Report: {(out / PAGE).resolve()}" if out else "Add --out DIR for each group's rates.")


if __name__ == "__main__":
    main()
