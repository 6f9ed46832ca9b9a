"""Are the reported gaps those that new people get?

    python -m benchmarks.new_people income.csv [key=value ...]

Trains on samples of GUIDE's `income` table, and has each saved model score all the other rows.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import fairsweep

CODES = ["workclass", "education", "marital-status", "occupation", "relationship", "native-country"]
TOLERANCE = 2.0  # points between the mean reported gap and that of the other rows


def figures(scored: pd.DataFrame, table: pd.DataFrame) -> dict[str, float]:
    """In percent. A gap is the first race's rate less the second's, so errors can cancel."""
    rows = scored.join(table, on="node")
    gaps = {
        name: -among.groupby("race")["decision"].mean().diff().iloc[-1]
        for name, among in (("ΔSP", rows), ("ΔEO", rows[rows["income"] == 1]))
    }
    auc = roc_auc_score(rows["income"], rows["score"])
    return {name: 100 * value for name, value in {"AUC": auc, **gaps}.items()}


def compare(table: pd.DataFrame, rows: int, seed: int, words: list[str]) -> pd.DataFrame:
    sample = table.sample(rows, random_state=seed)
    roles = {"id": "person", "label": "income", "sensitive": "race"}
    data = fairsweep.from_frames(sample.reset_index(), **roles, categorical=CODES, unused="fnlwgt")
    with tempfile.TemporaryDirectory() as folder:
        results = fairsweep.run(data, *words, seeds=[seed], output_dir=folder)
        tested = results.predictions().query("split == 'test'")
        others = results.model().predict(table.drop(sample.index).reset_index())
    return pd.DataFrame({"reported": figures(tested, table), "others": figures(others, table)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("words", nargs="*", default=["fairness=penalty"], metavar="key=value")
    parser.add_argument("--samples", type=int, default=30)
    parser.add_argument("--rows", type=int, default=1500)
    args = parser.parse_intermixed_args()
    table = pd.read_csv(args.table).rename_axis("person")
    found = pd.concat(compare(table, args.rows, seed, args.words) for seed in range(args.samples))
    found["difference"] = found["reported"] - found["others"]
    by_metric = found.groupby(level=0)
    summary = by_metric.mean().assign(standard_error=by_metric["difference"].sem())
    print(f"\nMeans over {args.samples} samples of {args.rows:,} rows:\n{summary.round(1)}")
    if np.abs(summary["difference"][["ΔSP", "ΔEO"]]).max() > TOLERANCE:
        raise SystemExit(f"A reported gap is more than {TOLERANCE:g} points off")


if __name__ == "__main__":
    main()
