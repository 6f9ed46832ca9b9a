"""Customers with one of three tiers, which follows a column that follows their group."""

import numpy as np
import pandas as pd

TIERS = ["Bronze", "Gold", "Silver"]
ROLES = {"id": "person", "label": "tier", "sensitive": "sex"}


def customers(rows=900, seed=0):
    rng = np.random.default_rng(seed)
    male, spend, visits = rng.random(rows) < 0.5, *rng.normal(size=(2, rows))
    district = rng.normal(size=rows) + 2.0 * male - 1
    logits = np.column_stack([-2 * spend, 2 * spend + district, 2 * visits])
    return pd.DataFrame(
        {
            "person": [f"p{seed}-{row}" for row in range(rows)],
            "spend": spend,
            "visits": visits,
            "district": district,
            "noise": rng.normal(size=rows),
            "region": rng.choice(["north", "south"], rows),
            "sex": np.where(male, "m", "f"),
            "tier": np.array(TIERS)[(logits + rng.gumbel(size=logits.shape)).argmax(1)],
        }
    )


def communities(rows=600, seed=0):
    """No features. Most links stay within a tier."""
    rng = np.random.default_rng(seed)
    nodes = customers(rows, seed)[["person", "sex"]].assign(tier=np.resize(TIERS, rows))
    one = rng.integers(rows, size=4 * rows)
    other = (one + 3 * rng.integers(1, rows // 3, len(one)) + (rng.random(len(one)) < 0.1)) % rows
    return nodes, pd.DataFrame(nodes["person"].to_numpy()[np.c_[one, other]], columns=["a", "b"])
