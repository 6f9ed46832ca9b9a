"""Reasons name true causes, and their sizes are what changing the table by hand gives."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairsweep import UserError, load_model, predict
from fairsweep.explanations import effects as blocks
from fairsweep.explanations import reasons
from fairsweep.learning import Scorer
from fairsweep.results.reading import read_result
from tests.explanations.planted import CAUSES, effects, planted
from tests.people import links, people, save
from tests.test_newcomers import EDGES, FEATURES, LINKS, NEW, NODES, job
from tests.test_released import FIXTURE, SCORES


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return load_model(
        job(tmp_path_factory.mktemp("job"), "fairness=none backbone=sign seeds=[0,1]")
    )


def with_scorer(model, scorer):
    return replace(model, predictor=scorer, reader=replace(model.reader, predictor=scorer))


def median(model, column):
    return next(each.fill for each in model.encoding.inputs if each.column == column)


@pytest.mark.parametrize(
    "words", ["fairness=penalty trainer.epochs=60", "fairness=boosted fairness.rounds=400"]
)
def test_planted_causes_are_found_and_noise_is_not(tmp_path, words):
    nodes, edges, truth = planted(2000)
    folder = job(tmp_path, words, nodes, edges)
    scored = load_model(folder).predict(nodes, edges, reasons=7)
    found, sizes = effects(scored), np.sort(truth.abs())
    for cause in CAUSES:
        assert np.corrcoef(found[cause], truth[cause])[0, 1] > 0.8
    clear = sizes[:, -1] > sizes[:, -2] + 1
    assert (scored["reason_1"] == truth.abs().idxmax(axis=1))[clear].mean() > 0.85
    assert scored["reason_1"].isin(CAUSES).mean() > 0.95  # nor is their own wealth
    assert {each["name"] for each in read_result(folder)["model"]["columns"][:3]} == {*CAUSES}


def test_a_gcn_blames_the_causes_although_it_weighs_a_person_like_a_neighbour(tmp_path):
    nodes, edges, truth = planted(2000)
    words = "fairness=none backbone=gcn trainer.epochs=100 fairness.lr=0.02"
    scored = load_model(job(tmp_path, words, nodes, edges)).predict(nodes, edges, reasons=7)
    assert (effects(scored)[CAUSES].corrwith(truth) > [0.8, 0.8, 0.5]).all()
    assert scored["reason_1"].str.startswith("noise").mean() < 0.01


@pytest.mark.parametrize("words", ["backbone=gcn", "backbone=gat", "backbone=mlp seeds=[0,1]"])
def test_an_effect_is_what_a_typical_value_in_that_one_row_changes(tmp_path, words):
    model = load_model(job(tmp_path, f"fairness=none {words}"))
    scored = model.predict(NEW, LINKS, reasons=6)

    def fall(row, column, value):
        changed = NEW.copy()
        changed.loc[NEW.index[row], column] = value
        return scored["score"][row] - model.predict(changed, LINKS)["score"][row]

    known = zip(model.encoding.inputs, model.reader.mean, strict=True)
    shares = {each.value: share for each, share in known if each.column == "job"}
    for row in (0, NEW["debt"].isna().to_numpy()[4:].argmax() + 4):
        expected = {name: fall(row, name, median(model, name)) for name in ("income", "debt")}
        expected["job"] = sum(share * fall(row, "job", name) for name, share in shares.items())
        found = effects(scored).loc[row, list(expected)].to_dict()
        assert found == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    "words", ["fairness=none backbone=gcn2", "fairness=boosted", "fairness=fairac"]
)
def test_reasons_do_not_depend_on_the_batch(tmp_path, words, monkeypatch):
    model = load_model(job(tmp_path, words))
    together = effects(model.predict(NODES, EDGES, reasons=6))[:20]
    monkeypatch.setattr(blocks, "VALUES_AT_ONCE", 1)
    apart = effects(model.predict(NODES[:20], reasons=6))
    assert together.abs().sum().sum() > 0
    assert (together.sub(apart, fill_value=0).abs() < 3e-4).all(axis=None)


class Outside(Scorer):
    """The first feature, and twice the sum of the neighbours' second. It has only `score`."""

    def score(self, view):
        x = view.features()
        return (x[:, 0] + 2 * (view.edges.propagate(x, "sum") - x)[:, 1]).numpy()


class Tied(Outside):
    def score(self, view):
        return super().score(view) + np.zeros(len(NODES), dtype=np.float32)


class Centred(Outside):
    """Twins would move its mean."""

    def score(self, view):
        return super().score(view) - view.x[:, 2].mean().item()


@pytest.mark.parametrize("scorer", [Outside(), Tied(), Centred()])
def test_a_scorer_from_outside_gets_its_exact_reasons(model, scorer):
    outside = with_scorer(model, scorer)
    batch, income = outside.read(NODES, EDGES), model.encoding.inputs[0]
    x, found = batch.view.x.numpy(), effects(outside.predict(NODES, EDGES, reasons=6))
    own = (x[:, 0] - income.scaled(income.fill)) * batch.nodes.observed
    age = x[:, 1] - model.reader.mean[1]
    np.testing.assert_allclose(found["income"], own, atol=2e-4)
    around = 2 * (batch.nodes.adjacency.matrix @ age - age)
    if isinstance(scorer, Centred):  # which also hears from all others
        third = x[:, 2] - model.reader.mean[2]
        around -= (third.sum() - third) / len(x)
    np.testing.assert_allclose(found["neighbours"], around, atol=2e-4)
    assert "age" not in found


def test_a_model_that_is_tied_to_a_large_graph_is_refused(model, monkeypatch):
    monkeypatch.setattr(reasons, "MOST_ONE_BY_ONE", 10**6)
    with pytest.raises(UserError, match="tied to its whole graph"):
        with_scorer(model, Tied()).predict(NODES, EDGES, reasons=1)


def test_a_score_that_follows_the_number_of_links_has_neighbours_for_its_reason(model):
    class Popular(Scorer):
        hops = 1

        def score(self, view):
            return view.edges.degree[:, 0].numpy()

    scored = with_scorer(model, Popular()).predict(NODES, EDGES, reasons=2)
    usual = round(model.reader.profile.degree) + 1
    np.testing.assert_allclose(effects(scored)["neighbours"], scored["score"] - usual)
    assert scored["reason_2"].isna().all()


@pytest.mark.parametrize("words", ["fairness=none backbone=sign", "fairness=boosted"])
def test_on_a_wide_table_the_leads_find_what_trying_every_column_does(tmp_path, words, monkeypatch):
    nodes, edges, _ = planted(400, noise=90)
    model = load_model(job(tmp_path, words, nodes, edges))
    led = model.predict(nodes[:30], reasons=2)
    monkeypatch.setattr(reasons, "TRIED", 1000)
    pd.testing.assert_frame_equal(led, model.predict(nodes[:30], reasons=2), atol=1e-4)


@pytest.mark.parametrize("as_feature", [False, True])
def test_thresholds_per_group_make_the_group_a_reason(tmp_path, as_feature):
    words = (
        f"fairness=none backbone=linear postprocess=thresholds dataset.use_sensitive={as_feature}"
    )
    model = load_model(job(tmp_path, words))
    pair = pd.concat([NEW[:1].assign(person=sex, sex=sex) for sex in "fm"])
    scored = model.predict(pair, reasons=6)
    assert len({*model.offsets.groups.values()}) == 2
    difference = scored["score"].diff()[1]
    assert effects(scored)["sex"].diff()[1] == pytest.approx(difference, abs=2e-4)


def test_reasons_are_sorted_and_empty_where_there_are_no_more(model):
    scored = model.predict(NEW, LINKS, reasons=9)
    pd.testing.assert_frame_equal(scored.iloc[:, :5], model.predict(NEW, LINKS))
    assert {*effects(scored)} == {*FEATURES, "neighbours"}
    assert (scored.filter(like="effect_").abs().diff(axis=1).fillna(0) <= 0).all(axis=None)
    assert scored[["reason_7", "reason_9", "effect_9"]].isna().all(axis=None)
    bare = scored[NEW["income"].isna().to_numpy()]
    assert bare["reason_1"].tolist() == ["neighbours"]
    assert bare["reason_2"].isna().all()


@pytest.mark.parametrize("count", [0, -1, 1.5, True, "3", 10**9])
def test_a_senseless_number_of_reasons_is_refused(model, count):
    with pytest.raises(UserError, match="reasons must be a whole number from 1 to 100"):
        model.predict(NEW, LINKS, reasons=count)


def test_column_names_stay_text_and_apart_from_the_neighbours(tmp_path, monkeypatch):
    nodes = people(120).rename(columns={"income": "=1+1", "age": "neighbours"})
    folder = job(tmp_path, "fairness=none backbone=gcn", nodes, links(nodes))
    words = ["predict", folder, "--nodes", save(nodes, tmp_path / "new.csv"), "--reasons", 6]
    for name, read, formula in (
        ("a.csv", pd.read_csv, "'=1+1"),
        ("a.parquet", pd.read_parquet, "=1+1"),
    ):
        monkeypatch.setattr(sys, "argv", [*map(str, words), "--out", str(tmp_path / name)])
        predict.main()
        names = {formula, "neighbours (column)", "neighbours", "debt", "job", "owner"}
        assert {*effects(read(tmp_path / name))} == names


@pytest.mark.parametrize("name", [name for name in SCORES if "-edits-" not in name])
def test_a_released_model_gives_reasons(name):
    files = [each and FIXTURE / each for each in (SCORES[name]["nodes"], SCORES[name]["edges"])]
    model = load_model(FIXTURE / "outputs/jobs" / name / "models/seed-0")
    scored = model.predict(*files, reasons=1)
    np.testing.assert_allclose(scored["score"], SCORES[name]["scores"], atol=1e-5)
    named = scored["reason_1"].dropna()  # a barely trained network is flat around some people
    assert len(named) > len(scored) / 2
    assert named.isin([*pd.read_csv(files[0]), "neighbours"]).all()
