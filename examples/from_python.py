"""Audit, compare and predict from Python, on the tables that loans.py writes."""

import pandas as pd

import fairsweep

people = pd.read_csv("people.csv", dtype={"person": str})
links = pd.read_csv("links.csv", dtype=str)
loans = fairsweep.from_frames(people, links, id="person", label="repaid", sensitive="sex")
print(loans.audit()["Groups"])

results = fairsweep.run(loans, "fairness=none,nifty", "trainer.epochs=200", seeds=[0])
print(results.table()[["fairness", "auc", "delta_sp", "delta_eo"]])
print(results.model().predict(people, links).head())
