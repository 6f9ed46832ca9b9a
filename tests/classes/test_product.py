"""From a user's tables to the saved model, in this process."""

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import f1_score
from torch_geometric.data import Data

import fairsweep
from fairsweep import predict
from fairsweep.errors import UserError
from fairsweep.planning.plan import plan
from fairsweep.reports.page import read_report, write_page
from fairsweep.results.recommendation import flaw
from fairsweep.results.verdict import verdict_of
from fairsweep.search.trials import Search
from fairsweep.tables.experiment import load as load_experiment
from fairsweep.tables.experiment import select
from fairsweep.tracking import content
from tests.classes.tables import ROLES, TIERS, communities, customers
from tests.reports.conftest import show, tab  # noqa: F401 - fixtures

QUICK = ("task=classes", "hydra/launcher=basic", "trainer.epochs=40", "fairness.lr=0.03")
NAMES = ["=Bronze", "Gold", "Silver"]
SUPPORTED = {"none", "penalty", "boosted", "nifty", "fairgnn"}


def run(tables, folder, *words):
    return fairsweep.run(tables, *QUICK, *words, output_dir=str(folder))


@pytest.fixture(scope="module")
def nodes():
    return customers(3000).replace({"Bronze": NAMES[0]})


@pytest.fixture(scope="module")
def grid(nodes, tmp_path_factory):
    tables = fairsweep.from_frames(nodes, **ROLES, neighbours=0, slices=["region"])
    words = ("fairness=penalty", "fairness.weight=0,1", "fairness.gap=delta_sp", "seeds=[0,1]")
    return run(tables, tmp_path_factory.mktemp("classes"), *words)


def test_the_figures_are_those_that_predict_gives_to_the_test_people(grid, nodes):
    job = grid.jobs[1]
    logged = grid.predictions(job, model=True).query("split == 'test'")
    tested = nodes.loc[logged.index]
    scored, figures = grid.model(job).predict(tested), job.result["model"]["test"]
    assert logged["label"].tolist() == tested["tier"].tolist()
    assert (
        scored["decision"].tolist() == scored["predicted"].tolist() == logged["decision"].tolist()
    )
    f1 = f1_score(tested["tier"], scored["decision"], average="macro")
    assert figures["macro_f1"]["value"] == pytest.approx(100 * f1)
    shares = 100 * pd.crosstab(tested["sex"].to_numpy(), scored["decision"], normalize="index")
    assert figures["delta_sp"]["value"] == pytest.approx(np.ptp(shares.to_numpy(), axis=0).max())
    gold = job.result["model"]["groups"]["test"]["sex=f"]["classes"]["Gold"]
    assert gold["positive_rate"] == pytest.approx(shares.loc["f", "Gold"])
    chances = scored[[f"probability_{name}" for name in NAMES]]
    np.testing.assert_allclose(chances.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_allclose(chances.mean(), tested["tier"].value_counts(True)[NAMES], atol=0.05)


def test_the_verdict_finds_the_fair_model_and_tells_macro_f1(grid):
    folders, results = zip(*((job.folder, job.result) for job in grid.jobs), strict=True)
    verdict = verdict_of(folders, results, "delta_sp", None)
    assert (verdict["finding"], verdict["recommended"]) == ("fairer", f"jobs/{folders[1].name}")
    assert verdict["changes"]["macro_f1"]["after"] > 55


def test_near_chance_follows_the_number_of_classes(grid):
    result = grid.jobs[0].result
    for accuracy, expected in ((39.0, "near chance"), (41.0, None)):
        figure = {"balanced_accuracy": {"value": accuracy, "low": None, "high": None}}
        model = result["model"] | {"val": result["model"]["val"] | figure}
        assert flaw(result | {"model": model}, "sp_eo") == expected


def test_reasons_explain_the_class_that_was_given(grid, nodes):
    typical = nodes.head(3).assign(spend=[-2, 2, 0], visits=[0, 0, 2], district=0.0, noise=0.0)
    scored = grid.model(grid.jobs[0]).predict(typical, reasons=1)
    assert scored["decision"].tolist() == NAMES
    assert scored["reason_1"].tolist() == ["spend", "spend", "visits"]
    assert (scored["effect_1"] > 1).all()
    assert {each["name"] for each in grid.jobs[0].result["model"]["columns"][:2]} == {
        "spend",
        "visits",
    }


def test_predict_writes_class_names_as_text(grid, nodes, tmp_path, monkeypatch, capsys):
    nodes.head(50).to_csv(given := tmp_path / "new.csv", index=False)
    words = [grid.jobs[0].model(), "--nodes", given, "--out", tmp_path / "out.csv"]
    monkeypatch.setattr("sys.argv", ["predict", *map(str, words)])
    predict.main()
    written = pd.read_csv(tmp_path / "out.csv")
    assert {*written["decision"]} == {*written["predicted"]} == {"'=Bronze", "Gold", "Silver"}
    assert f"{(written['decision'] == 'Gold').mean():.1%} Gold" in capsys.readouterr().out


def test_the_card_and_mlflows_tables_go_class_by_class(grid):
    job = grid.jobs[0]
    card, rows = (job.model() / "card.md").read_text(), content.tables(job.result)["groups"]
    rate = job.result["model"]["groups"]["test"]["sex=m"]["classes"]["Gold"]["positive_rate"]
    assert f"| {rate:.1f} (" in card.partition("### The class `Gold`")[2].partition("###")[0]
    chance = job.result["model"]["test"]["delta_sp_by_chance"]["value"]
    assert f"| ΔSP by chance | {chance:.1f} |" in card
    north = job.result["model"]["slices"]["region"]["alone"]["region=north"]
    given = " | ".join(f"{north['classes'][name]['positive_rate']:.1f}" for name in NAMES)
    assert f"| `region=north` | {north['nodes']} | {north['accuracy']:.1f} | {given} |" in card
    assert "positive" not in card.lower()
    cell = {"split": "test", "group": "sex=m", "class": "Gold", "metric": "positive_rate"}
    assert [row["value"] for row in rows if cell.items() <= row.items()] == [rate]


def test_the_pyfunc_answers_as_its_signature_says(grid, nodes):
    from mlflow.models.utils import _enforce_schema

    from fairsweep.predictors.description import read_description
    from fairsweep.tracking.pyfunc import Served, signature

    model = grid.model(grid.jobs[0])
    answer = Served(model).predict(nodes.head(20))
    outputs = signature(read_description(model.folder), text_ids=True).outputs
    assert list(answer) == outputs.input_names()
    _enforce_schema(answer, outputs)
    assert answer["decision"].tolist() == model.predict(nodes.head(20))["decision"].tolist()


def test_the_report_shows_each_class_and_the_level_of_chance(grid, show):  # noqa: F811
    report = read_report(grid.sweeps[0].root, gap="delta_sp")
    page, model = show(write_page(report)), grid.jobs[1].result["model"]
    advice, cells = page.inner_text("#advice"), model["groups"]["test"]
    rate = cells["sex=m"]["classes"]["Gold"]["positive_rate"]
    assert f"{rate:.1f}% of sex=m (plain model: " in advice
    assert f"gives ΔSP {model['test']['delta_sp_by_chance']['value']:.1f} and" in advice
    assert "positive" not in advice
    assert page.locator("#groups tbody td:first-child").all_inner_texts()[::2] == NAMES
    assert f"{rate:.1f}" in page.locator("#groups tbody tr").nth(3).inner_text()
    assert "Test macro F1" in page.inner_text("#job-table")


def test_a_search_among_methods_leaves_out_those_for_yes_or_no(tmp_path):
    words = ["task=classes", "search=methods", "dataset.nodes=200", f"output_dir={tmp_path}"]
    methods = Search(plan(words)[0]).methods
    assert set(methods.own) == SUPPORTED
    assert methods.refused["fairsin"] == "fairness=fairsin does not support task=classes"


@pytest.mark.parametrize("hops", [0, 1])
def test_a_newcomer_without_features_is_placed_as_a_test_person_is(hops, tmp_path):
    nodes, links = communities()
    words = ("fairness=none", "backbone=sign", f"backbone.hops={hops}", "seeds=[0]")
    results = run(fairsweep.from_frames(nodes, links, **ROLES), tmp_path, *words)
    assert results.recommended.result["model"]["test"]["macro_f1"]["value"] > 85
    model, logged = results.model(), results.predictions(model=True).query("split == 'test'")
    again = model.predict(nodes.loc[logged.index, ["person"]])
    np.testing.assert_allclose(again["score"], logged["score"], atol=1e-4)

    renamed = {name: f"new {name}" for name in logged["node"]}
    theirs = links[links.isin([*renamed]).any(axis=1)].replace(renamed)
    twins = model.predict(pd.DataFrame({"person": [*renamed.values()]}), theirs, reasons=1)
    assert (twins["decision"].to_numpy() == logged["decision"].to_numpy()).mean() > 0.95
    if not hops:  # or the twins also change their neighbours' degrees
        np.testing.assert_allclose(twins["score"], logged["score"], atol=1e-4)
    assert set(twins["reason_1"]) == {"neighbours"}
    with pytest.raises(UserError, match="cannot score another graph"):
        model.predict(nodes, links, separate=True)


def test_a_pyg_graph_gets_its_own_numbers_back_and_needs_no_x(tmp_path):
    nodes, links = communities()
    y, ends = nodes["tier"].map(TIERS.index) + 1, links.map(lambda name: int(name[3:]))
    data = Data(y=torch.tensor(y), edge_index=torch.tensor(ends.to_numpy().T))
    tables = fairsweep.from_pyg(data, (nodes["sex"] == "m").to_numpy())
    model = run(tables, tmp_path, "fairness=none", "seeds=[0]").model()
    assert (model.predict(tables.nodes, tables.edges)["decision"] == y).mean() > 0.85
    with pytest.raises(UserError, match="cannot score another graph"):
        model.predict(tables.nodes, (tables.edges * 7 + 1) % 600)


def test_the_leaderboard_holds_every_method_that_supports_classes():
    experiment = load_experiment(name := "leaderboard-aminer_s")
    assert name in select(["leaderboard"])
    jobs = experiment.by_arm([job.config for job in plan([f"experiment={name}"])[0].composed])
    assert {config["fairness"]["name"] for config in jobs.values()} == SUPPORTED


@pytest.mark.parametrize("word", ["fairness=none", "search=methods"])
def test_classes_without_groups_are_refused(word, tmp_path):
    tables = fairsweep.from_frames(customers(300), id="person", label="tier", neighbours=0)
    with pytest.raises(fairsweep.UserError, match="task=classes needs groups"):
        run(tables, tmp_path, word)
