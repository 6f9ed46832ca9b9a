"""A card says what its job's result does, as a reader of Markdown sees it."""

import copy
import re
import shlex
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fairsweep import load_model, predict
from fairsweep.cards.card import card
from fairsweep.cards.facts import Facts
from fairsweep.cards.limits import limits
from fairsweep.cards.markdown import literal, table
from fairsweep.clean import clean
from fairsweep.evaluation.groups import measure_groups
from fairsweep.files import read_json
from fairsweep.results.reading import read_result
from fairsweep.results.scoring import predict_flags
from fairsweep.results.workspace import Workspace
from tests.explanations.planted import effects, planted
from tests.people import save
from tests.test_newcomers import job

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "<img src=x>|[a](b)`*"
NODES, EDGES, _ = planted(600)
NODES = NODES.rename(columns={"income": HOSTILE})
NODES["sex"] = NODES["sex"].mask(NODES.index < 24, "seldom")
PLAIN = Facts({"train": 900, "val": 900, "test": 900}, None, *[False] * 5)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    words = "fairness=none backbone=sign trainer.epochs=30 seeds=[0,1] dataset.slices=[job]"
    return job(tmp_path_factory.mktemp("job"), f"{words} decision.rate=0.3", NODES, EDGES)


def text_of(folder):
    return (folder / "model/card.md").read_text("utf-8")


def row_of(text, first):
    line = next(line for line in text.splitlines() if line.startswith(f"| {first}"))
    return line.strip("| ").split(" | ")[1:]


def test_its_figures_are_those_of_the_models_test_people(folder):
    nodes, text = pd.read_parquet(folder / "model-predictions.parquet"), text_of(folder)
    women = nodes.query("split == 'test' and group == 'sex=f'")
    people, selected, *_ = row_of(text, "`sex=f`")
    assert (people, selected.split()[0]) == (str(len(women)), f"{100 * women.decision.mean():.1f}")
    auc = read_result(folder)["model"]["test"]["auc"]
    assert row_of(text, "AUC")[0] == "{value:.1f} ({low:.1f} to {high:.1f})".format(**auc)
    assert all(words in text for words in ("top 30%", "`repaid=yes`", "### By `job`", "2 training"))


def test_a_small_group_is_not_even_named(folder):
    assert "sex=seldom" in read_result(folder)["model"]["groups"]["test"]
    assert "seldom" not in text_of(folder)
    assert "A group has fewer than 10 test people" in text_of(folder)


def test_a_columns_name_stays_text(folder):
    page = MARKDOWN.render(text_of(folder))
    assert "<td><code>&lt;img src=x&gt;|[a](b)`*</code></td>" in page
    assert not re.search("<img|<a ", page)


@given(st.text("a`|\\<>*[]() \n&#", min_size=1).filter(str.strip))
def test_any_text_fills_one_cell_as_it_is(text):
    tokens = MARKDOWN.parse(table(["a", "b"], [[literal(text), "z"]]))
    *_, cell, last = (token.children for token in tokens if token.type == "inline")
    assert [(t.type, t.content) for t in cell] == [("code_inline", text.replace("\n", " ").strip())]
    assert last[0].content == "z"


def test_its_command_works_as_pasted(folder, monkeypatch):
    monkeypatch.chdir(root := folder.parents[1])
    save(NODES, root / "new.csv")
    save(EDGES, root / "new-links.csv")
    monkeypatch.setattr(sys, "argv", shlex.split(re.search("sh\n(.*)", text_of(folder))[1])[1:])
    predict.main()
    assert pd.read_csv(root / "scores.csv")["reason_3"].notna().all()


def test_its_command_trusts_a_backbone_of_the_users_own(folder):
    described = read_json(folder / "model/model.json") | {"backbone": {"_target_": "mine.nets.Net"}}
    assert predict_flags(described)[-2:] == ["--trust", "mine"]


def test_the_columns_are_near_the_mean_reasons_of_all_people(folder):
    everyone = effects(load_model(folder).predict(NODES, EDGES, reasons=7)).abs().mean()
    columns = read_result(folder)["model"]["columns"]
    found = [each["effect"] for each in columns]
    assert found == sorted(found, reverse=True)
    np.testing.assert_allclose(found, everyone[[each["name"] for each in columns]], rtol=0.4)


@pytest.mark.parametrize(
    ("words", "edges", "answers"),
    [
        ("fairness=none backbone=mlp", EDGES, "No No No No"),
        ("fairness=none backbone=gcn postprocess=thresholds", EDGES, "Yes No Yes Yes"),
        ("fairness=none backbone=gcn dataset.use_sensitive=true", None, "Yes No No No"),
        ("fairness=boosted", EDGES, "No Yes Yes Yes"),
    ],
)
def test_it_says_what_the_model_needs_and_outlives_a_cleaning(tmp_path, words, edges, answers):
    folder = job(tmp_path, words, NODES, edges)
    clean(Workspace(folder.parents[1]), models=False)
    assert re.findall(r"\? \| (Yes|No)", text_of(folder)) == answers.split()
    assert ("learn from the validation people" in text_of(folder)) == ("boosted" in words)


def group(people, probability):
    """A fifth are positive."""
    labels = np.arange(people) % 5 == 0
    columns = {"label": labels, "score": labels - 0.5, "decision": labels, "group": "all"}
    return measure_groups(pd.DataFrame(columns | {"probability": probability}))["all"]


def test_a_group_whose_probabilities_are_off_is_a_limit(folder):
    result = read_result(folder)
    groups = {"right": group(300, 0.22), "off": group(300, 0.3), "unsure": group(50, 0.3)}
    result["model"]["groups"]["test"] = groups
    [said] = [line for line in limits(result, PLAIN) if "do not hold" in line]
    assert "`off`: they average 30.0, where 20.0 (" in said


def figure(low, high):
    return {"value": (low + high) / 2, "low": low, "high": high}


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ({"auc": figure(49, 55)}, "better than chance"),
        ({"delta_sp": figure(2, 6)}, "beyond chance: the gap is 4.0 (2.0 to 6.0)"),
        ({"delta_eo": figure(0, 14)}, "uncertain by more than 10 points"),
        ({"impact_ratio": figure(60, 79)}, "It fails the four-fifths"),
        ({"impact_ratio": figure(75, 95)}, "not shown to meet the four-fifths"),
        ({"calibration_error": figure(6, 9)}, "probabilities are off"),
    ],
)
def test_a_limit_is_listed_only_where_the_result_shows_it(folder, figures, words):
    result = copy.deepcopy(read_result(folder))
    result["model"] |= {"groups": {"test": {"all": group(300, 0.2)}}, "worst_slice": None}
    test = result["model"]["test"]
    test |= dict.fromkeys(test, figure(0, 4)) | dict.fromkeys(
        ["auc", "impact_ratio"], figure(85, 90)
    )
    [always] = limits(result, PLAIN)
    test |= figures
    [added] = {*limits(result, PLAIN)} - {always}
    assert words in added
    assert list(limits(result, replace(PLAIN, people={"test": 9}))) == [always]


def test_collapse_and_the_protocol_come_first(folder):
    result = read_result(folder) | {"protocol": "transductive"}
    result["model"]["collapsed"] = True
    first, second, *_ = limits(result, PLAIN)
    assert "Do not use" in first
    assert "were in the training graph" in second


def test_it_says_when_equal_scores_keep_the_rate_from_being_met(folder):
    result = read_result(folder)
    assert "equal scores" not in card(result, PLAIN)
    result["model"]["val"]["positive_rate"]["value"] = 45.0
    assert "Of the validation people 45.0% get a positive decision" in card(result, PLAIN)
