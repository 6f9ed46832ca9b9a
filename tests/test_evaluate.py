import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fl
from sklearn import metrics as sk

from fairsweep.errors import UserError
from fairsweep.evaluate import evaluate, main

ROLES = {"label": "again", "sensitive": "race"}
WORDS = "people.csv --score decile --threshold 5 --label again --sensitive race --out out"


def risks(rows=600):
    rng = np.random.default_rng(0)
    race = rng.choice(["a", "b", "c"], rows)
    chance = rng.beta(2 + (race == "b"), 3).round(3)
    columns = {
        "race": race,
        "sex": rng.choice(["f", "m"], rows),
        "age": rng.integers(18, 80, rows),
        "chance": chance,
        "decile": np.ceil(10 * chance).astype(int),
        "again": (rng.random(rows) < chance).astype(int),
    }
    return pd.DataFrame(columns)


def values(evaluation):
    return {name: figure["value"] for name, figure in evaluation["metrics"].items()}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Returns evaluation.json. The table is `risks()` until a test writes another."""
    monkeypatch.chdir(tmp_path)
    risks().to_csv("people.csv", index=False)

    def call(words):
        monkeypatch.setattr("sys.argv", ["evaluate", *shlex.split(words)])
        main()
        return json.loads((tmp_path / "out/evaluation.json").read_text())

    return call


def test_it_equals_fairlearn_with_a_score_at_the_threshold_positive(command):
    table = risks()
    found = command(f"{WORDS} --positive 1 --sensitive sex")
    pair, by = (table["again"], table["decile"] >= 5), table[["race", "sex"]]
    expected = {
        "delta_sp": fl.demographic_parity_difference(*pair, sensitive_features=by),
        "impact_ratio": fl.demographic_parity_ratio(*pair, sensitive_features=by),
        "equalized_odds": fl.equalized_odds_difference(*pair, sensitive_features=by),
        "delta_fpr": fl.false_positive_rate_difference(*pair, sensitive_features=by),
        "auc": sk.roc_auc_score(table["again"], table["decile"]),
        "average_precision": sk.average_precision_score(table["again"], table["decile"]),
    }
    assert {name: values(found)[name] / 100 for name in expected} == pytest.approx(expected)
    rates = pair[1].groupby([table["race"], table["sex"]]).mean()
    assert found["groups"]["race=b & sex=m"]["positive_rate"] == pytest.approx(
        100 * rates["b", "m"]
    )
    same = evaluate(table, score="decile", threshold=5, label="again", sensitive=["race", "sex"])
    assert (same["metrics"], same["groups"]) == (found["metrics"], found["groups"])


def test_only_probabilities_have_a_calibration():
    table = risks()
    deciles = evaluate(table, score="decile", threshold=5, **ROLES)
    assert values(deciles)["calibration_error"] is None
    assert deciles["groups"]["race=a"]["mean_probability"] is None
    chances = evaluate(table, score="chance", threshold=0.5, **ROLES)
    assert chances["metrics"]["calibration_error"]["low"] == 0
    mean = 100 * table.query("race == 'a'")["chance"].mean()
    assert chances["groups"]["race=a"]["mean_probability"] == pytest.approx(mean)
    inflated = evaluate(
        table.assign(chance=table["chance"] ** 0.3), score="chance", rate=0.5, **ROLES
    )
    assert inflated["metrics"]["calibration_error"]["low"] > 15


def test_ready_decisions_give_the_same_gaps_and_no_auc():
    table = risks().assign(held=lambda t: np.where(t["decile"] >= 5, "Jail", "free"))
    scored = evaluate(table, score="decile", threshold=5, **ROLES)
    ready = evaluate(table, decision="held", approved="jail", slices="sex", **ROLES)
    assert ready["metrics"]["equalized_odds"] == scored["metrics"]["equalized_odds"]
    assert values(ready)["auc"] is values(ready)["delta_sp_at_base_rate"] is None
    assert ready["slices"]["sex"]["crossed"]["sex=f"]["race=a"]["auc"] is None
    both = evaluate(table, score="decile", decision="held", approved="jail", **ROLES)
    assert both["metrics"] == scored["metrics"]


def test_a_rate_splits_no_tie():
    table = risks()
    shares = [100 * (table["decile"] >= cut).mean() for cut in range(1, 11)]
    found = values(evaluate(table, score="decile", rate=0.2, **ROLES))["positive_rate"]
    assert found == pytest.approx(min(shares, key=lambda share: abs(share - 20)))


def test_a_single_precision_score_at_the_threshold_is_positive():
    table = risks().assign(chance=lambda t: (t["decile"] / 10).astype("float32"))
    table.loc[0, "chance"] = np.nan
    found = values(evaluate(table, score="chance", threshold=0.7, **ROLES))
    assert found["positive_rate"] == pytest.approx(100 * (table["decile"][1:] >= 7).mean())


def test_a_rate_is_the_users_choice_but_never_everyone():
    assert not evaluate(risks(), score="chance", rate=0.02, **ROLES)["cautions"]
    table = risks().assign(decile=lambda t: t["decile"].clip(lower=4))
    found = values(evaluate(table, score="decile", rate=0.97, **ROLES))
    assert found["positive_rate"] == pytest.approx(100 * (table["decile"] > 4).mean())


def test_labels_of_the_approved_alone_hide_no_gap():
    table = risks()
    approved = table["decile"] >= 5
    known = table.assign(again=table["again"].where(approved))
    found = evaluate(known, score="decile", threshold=5, slices="sex", **ROLES)
    ratio = fl.demographic_parity_ratio(table["again"], approved, sensitive_features=table["race"])
    assert values(found)["impact_ratio"] == pytest.approx(100 * ratio)
    assert values(found)["accuracy"] == pytest.approx(100 * table["again"][approved].mean())
    women = found["slices"]["sex"]["crossed"]["sex=f"]["race=a"]["positive_rate"]
    assert women == pytest.approx(100 * approved[table.eval("sex == 'f' and race == 'a'")].mean())


def test_a_group_without_any_score_is_named():
    table = risks().assign(decile=lambda t: t["decile"].where(t["race"] != "b"))
    assert "race=b" in evaluate(table, score="decile", threshold=5, **ROLES)["cautions"][0]


def test_rows_without_a_score_are_left_out_and_counted():
    table = risks().astype({"decile": float})
    table.loc[:49, "decile"] = np.nan
    found, rest = (
        evaluate(each, score="decile", threshold=5, slices="sex", **ROLES)
        for each in (table, table[50:])
    )
    assert (found["metrics"], found["slices"]) == (rest["metrics"], rest["slices"])
    assert re.search("decision: 50", " ".join(found["notes"]))


def test_scores_that_point_the_wrong_way_are_named():
    right, wrong = (
        evaluate(risks(), score="decile", threshold=5, positive=value, **ROLES) for value in (1, 0)
    )
    assert not right["cautions"]
    assert "worse than chance" in wrong["cautions"][0]


@pytest.mark.parametrize("cuts", ["25 60", "[25,60]", "'{age:[25,60]}'"])
def test_cuts_make_groups(command, cuts):
    found = command(WORDS.replace("race", f"age --cuts {cuts}"))
    assert list(found["groups"]) == ["age<=25", "25<age<=60", "age>60"]


def test_the_advice_of_a_message_works_as_printed(command, capsys):
    table = risks().replace({"race": {"c": "NA"}})
    table.to_csv("people.csv", index=False, sep=";", decimal=",")
    with pytest.raises(SystemExit):
        command(WORDS)
    as_group, as_missing = re.findall(r"--ungrouped=\[\w*\]", capsys.readouterr().err)
    assert len(command(f"{WORDS} {as_group}")["groups"]) == 3
    assert len(command(f"{WORDS} {as_missing}")["groups"]) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score": "decile"}, "just one of threshold, rate and decision"),
        ({"score": "chance", "threshold": 5}, "runs from .* gives everyone the same decision"),
        ({"score": "sex", "threshold": 5}, "should hold numbers: row 1"),
        ({"score": "risk", "threshold": 5}, "no column risk, which score needs"),
        ({"score": "again", "threshold": 1}, "must be different columns"),
        ({"score": "decile", "decision": "again"}, "must be different columns"),
        ({"score": "decile", "rate": 20}, "rate=20: should be less than 1"),
        ({"score": "decile", "threshold": np.nan}, "finite"),
        ({"decision": "sex"}, "holds f, m. Say which is the positive decision"),
        ({"decision": "flag", "positive": 0}, "Say which is the positive decision"),
        ({"decision": "decile", "approved": 9}, "one value must be left"),
    ],
)
def test_what_is_unclear_is_refused(settings, message):
    with pytest.raises(UserError, match=message):
        evaluate(risks().assign(flag=lambda t: t["decile"] > 4), **ROLES, **settings)


@pytest.mark.parametrize("name", ["report.html", "evaluation.json"])
def test_no_file_of_the_users_is_replaced(tmp_path, name):
    risks().to_csv(tmp_path / name, index=False)
    before = (tmp_path / name).read_bytes()
    for table in (tmp_path / name, risks()):
        with pytest.raises(UserError, match="Name another folder"):
            evaluate(table, score="decile", threshold=5, out=tmp_path, **ROLES)
    assert (tmp_path / name).read_bytes() == before


def test_the_command_loads_no_torch(tmp_path):
    risks().to_csv(tmp_path / "people.csv", index=False)
    words = [sys.executable, "-X", "importtime", "-m", "fairsweep", "evaluate", *WORDS.split()]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "pandas" in done.stderr
    assert "torch" not in done.stderr
    assert "Impact ratio" in done.stdout
    assert "get a positive decision" in done.stdout
