"""People whose label has three known causes: a number, a category, and their friends' wealth."""

import numpy as np
import pandas as pd

CAUSES = ["income", "job", "neighbours"]


def planted(rows, noise=3, seed=0):
    """The table, its links, and what each cause adds to each person's log-odds."""
    rng = np.random.default_rng(seed)
    ends = rng.integers(rows, size=(3 * rows, 2))
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0)
    income, wealth = rng.normal(size=(2, rows))
    job = rng.choice(["clerk", "cook", "pilot"], rows)
    to, source = np.concatenate([ends, ends[:, ::-1]]).T
    around = np.bincount(to, wealth[source], rows) / np.bincount(to, minlength=rows).clip(1)
    by_job = 2.0 * (job == "pilot") - 2.0 * (job == "cook")
    truth = pd.DataFrame(dict(zip(CAUSES, (2 * income, by_job, 4 * around), strict=True)))
    nodes = pd.DataFrame(rng.normal(size=(rows, noise)).round(3)).add_prefix("noise")
    nodes = nodes.assign(
        person=np.arange(rows),
        income=(3000 + 900 * income).round(),
        wealth=wealth.round(3),
        job=job,
        sex=rng.choice(["f", "m"], rows),
        repaid=np.where(truth.sum(axis=1) + rng.logistic(size=rows) > 0, "yes", "no"),
    )
    return nodes, pd.DataFrame(ends, columns=["lender", "borrower"]), truth


def effects(scored):
    """People x the names of their reasons, with zero for one that is not among them."""
    ranks = range(1, len(scored.filter(like="reason_").columns) + 1)
    pairs = (scored[[f"reason_{k}", f"effect_{k}"]].set_axis(["name", "by"], axis=1) for k in ranks)
    wide = pd.concat(pairs).dropna().pivot(columns="name", values="by")
    return wide.reindex(scored.index).fillna(0)
