"""Write people.csv and links.csv: made-up borrowers, and who vouched for whom."""

import numpy as np
import pandas as pd

PEOPLE = 2000

rng = np.random.default_rng(0)
merit, woman = rng.normal(size=PEOPLE), rng.random(PEOPLE) < 0.45
people = pd.DataFrame(
    {
        "person": [f"{number:04}" for number in range(PEOPLE)],
        "sex": np.where(woman, "F", "M"),
        "age": rng.integers(18, 70, PEOPLE),
        "income": rng.lognormal(7.8 + 0.2 * merit - 0.15 * woman, 0.25).round(2),
        "savings": pd.Series(rng.lognormal(8 + merit)).round().mask(rng.random(PEOPLE) < 0.1),
        "job": np.where(rng.random(PEOPLE) < 0.2 + 0.3 * woman, "part time", "full time"),
        "owns_home": np.where(merit + rng.normal(size=PEOPLE) > 0.5, "yes", "no"),
        "repaid": np.where(merit - 0.5 * woman + rng.normal(0.5, 0.6, PEOPLE) > 0, "yes", "no"),
    }
)
people.to_csv("people.csv", index=False)

circle = np.argsort(merit + 2 * woman + rng.normal(0, 0.5, PEOPLE))  # like vouches for like
places = rng.integers(PEOPLE - 50, size=3 * PEOPLE)
ids = people["person"].to_numpy()[circle]
links = {"from": ids[places], "to": ids[places + rng.integers(1, 50, len(places))]}
pd.DataFrame(links).to_csv("links.csv", index=False)
