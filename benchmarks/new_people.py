"""Are the reported figures those that new people get?

    python -m benchmarks.new_people income.csv [key=value ...]

Trains on samples of GUIDE's `income` table, and has each job's model score all the other rows.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import fairsweep
from fairsweep.evaluation.metrics import measure

CODES = ["workclass", "education", "marital-status", "occupation", "relationship", "native-country"]
TOLERANCE = 2.0  # points between the mean of a reported figure and that of the other rows
COVERAGE, ENOUGH = 90.0, 40  # fewer samples cannot tell a coverage
SIGNED = ["signed ΔSP", "signed ΔEO"]


def figures(scored: pd.DataFrame, table: pd.DataFrame) -> dict[str, float | None]:
    """In percent. A signed gap is the first race's rate less the second's, so errors can cancel."""
    rows = scored.drop(columns=["label", "group"], errors="ignore").join(table, on="node")
    rows = rows.assign(label=rows["income"], group=rows["race"], cf=np.nan, consistency=np.nan)
    signed = {
        name: -100 * among.groupby("race")["decision"].mean().diff().iloc[-1]
        for name, among in zip(SIGNED, (rows, rows[rows["label"] == 1]), strict=True)
    }
    too_high = 100 * (rows["probability"] - rows["label"]).mean()
    return {**measure(rows), **signed, "probability less true rate": too_high}


def compare(table: pd.DataFrame, rows: int, seed: int, words: list[str]) -> pd.DataFrame:
    sample = table.sample(rows, random_state=seed)
    roles = {"id": "person", "label": "income", "sensitive": "race"}
    data = fairsweep.from_frames(sample.reset_index(), **roles, categorical=CODES, unused="fnlwgt")
    with tempfile.TemporaryDirectory() as folder:
        results = fairsweep.run(data, *words, output_dir=folder)
        tested = results.predictions(model=True).query("split == 'test'")
        unseen = table.drop(sample.index).reset_index()
        others = results.model().predict(unseen)
        best = results.jobs[int(results.table(model=True)["auc"].argmax())]
        accurate = figures(results.model(best).predict(unseen), table)["auc"]
    result = results.recommended.result
    assert result
    both = {"reported": figures(tested, table), "others": figures(others, table)}
    both["others"]["auc of the most accurate job"] = accurate
    found = pd.DataFrame(both).join(pd.DataFrame(result["model"]["test"]).T).astype(float)
    within = found["others"].between(found["low"], found["high"]).where(found["low"].notna())
    return found.assign(covered=100 * within.astype(float)).dropna(subset="others")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("words", nargs="*", default=["fairness=penalty"], metavar="key=value")
    parser.add_argument("--samples", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first sample")
    parser.add_argument("--rows", type=int, default=1500)
    args = parser.parse_intermixed_args()
    table = pd.read_csv(args.table).rename_axis("person")
    seeds = range(args.first, args.first + args.samples)
    found = pd.concat(compare(table, args.rows, seed, args.words) for seed in seeds)
    found["difference"] = found["reported"] - found["others"]
    by_metric = found.drop(columns="value").groupby(level=0, sort=False)
    summary = by_metric.mean().assign(standard_error=by_metric["difference"].sem())
    print(f"\nMeans over {args.samples} samples of {args.rows:,} rows:")
    print(summary.round(1).to_string())
    if summary["difference"][SIGNED].abs().max() > TOLERANCE:
        raise SystemExit(f"A reported gap is more than {TOLERANCE:g} points off")
    if args.samples >= ENOUGH and summary["covered"].min() < COVERAGE:
        raise SystemExit(f"An interval held in under {COVERAGE:g}% of the samples")


if __name__ == "__main__":
    main()
