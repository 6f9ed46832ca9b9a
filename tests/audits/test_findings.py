import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from fairsweep.audits.findings import audit
from tests.people import links, load, people

NODES = people(2000)
LEAKS = "Columns that give the label away"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    rng = np.random.default_rng(1)
    repaid = NODES["repaid"] == "yes"
    nodes = NODES.assign(
        height=(rng.normal(170, 20, 2000) + 10 * (NODES["sex"] == "m")).round(),
        status=np.where(repaid, rng.choice(list("ace"), 2000), rng.choice(list("bdf"), 2000)),
        delay=np.where(repaid, 0, rng.normal(size=2000)),
    )
    return load(tmp_path_factory.mktemp("audit"), nodes, links(nodes))


def rows(dataset, title, tau=0.09):
    sections = audit(dataset, tau)["sections"]
    return next(section["rows"] for section in sections if section["title"].startswith(title))


def test_it_is_plain_json_and_blind_to_test_labels(dataset):
    labels = dataset.labels.copy()
    labels[dataset.rows("test")] = 0
    texts = [
        json.dumps(audit(each, 0.09), allow_nan=False)
        for each in (dataset, replace(dataset, labels=labels))
    ]
    assert texts[0] == texts[1]


def test_groups(dataset):
    women = NODES[NODES["sex"] == "f"]
    seen = women.drop(dataset.rows("test"), errors="ignore")
    name, nodes, *_, base_rate = rows(dataset, "Groups")[0]
    assert (name, nodes) == ("sex=f", len(women))
    assert base_rate == round(100 * (seen["repaid"] == "yes").mean(), 1)


def test_random_edges_have_the_homophily_of_chance(dataset):
    [[homophily, by_chance, acts]] = rows(dataset, "Homophily")
    assert homophily == pytest.approx(by_chance, abs=1.5)
    assert float(acts.split()[0]) == pytest.approx(homophily / 100 - 0.5, abs=0.001)


def test_proxies_follow_tau(dataset):
    present = dataset.for_fitting()
    expected = spearmanr(present.x[:, dataset.feature_names.index("height")], present.groups)[0]
    first, second, *_ = rows(dataset, "Proxy")
    assert (first, second[2]) == (["height", round(expected, 3), "yes"], "no")
    assert rows(dataset, "Proxy", tau=0.5)[0][2] == "no"


def test_leaks_that_no_order_shows(dataset):
    assert {row[0] for row in rows(dataset, LEAKS) if row[2] == "yes"} == {"status", "delay"}


def test_no_value_count_or_rate_of_a_few_people_is_shown(tmp_path):
    nodes = people(400).assign(guarantor="none")
    women = nodes.index[nodes["sex"] == "f"]
    nodes.loc[women[:9], "guarantor"] = "Ann Lee"
    nodes.loc[women[9:49], "guarantor"] = "the bank"
    nodes.loc[women[50:56], "sex"] = "rare"
    nodes.loc[women[60:84], ["sex", "repaid"]] = ["modest", "yes"]
    nodes.loc[women[90:92], "sex"] = ""
    dataset = load(tmp_path, nodes, links(nodes), use_sensitive=True)
    assert {"guarantor=ann lee", "sex=rare"} <= set(dataset.feature_names)
    found = audit(dataset, 0)
    text = json.dumps(found)
    assert "guarantor=the bank" in text
    assert "ann lee" not in text
    assert "rare" not in text
    assert ["sex=modest", 24, 6.0, "-", "<10", "<10", "-"] in rows(dataset, "Groups")
    for section in found["sections"]:
        for row in section["rows"] if section["title"] != "Columns" else []:
            assert not [cell for cell in row if type(cell) is int and 0 < cell < 10], row


def test_copies_of_the_label_are_found_without_test_labels(dataset):
    assert audit(dataset, 0.09)["copies"].keys() == {"status", "delay"}
    labels = dataset.labels.copy()
    labels[dataset.rows("test")] = np.arange(len(dataset.rows("test"))) % 2
    assert audit(replace(dataset, labels=labels), 0.09)["copies"].keys() == {"status", "delay"}


def test_luck_in_a_small_wide_table_is_no_copy(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(0).integers(4, size=(24, 300))).add_prefix("w")
    found = audit(load(tmp_path, people(24).join(noise), neighbours=0), 0.09)
    assert max(row[1] for row in found["sections"][-2]["rows"]) >= 95
    assert not found["copies"]


def test_the_smallest_gap_agrees_with_the_normal_approximation(dataset):
    sizes, rate = np.bincount(dataset.groups[dataset.rows("test")]), dataset.labels.mean()
    expected = 196 * np.sqrt(rate * (1 - rate) * (1 / sizes).sum())
    parity, opportunity = rows(dataset, "The smallest gap")
    assert parity[2] == pytest.approx(expected, rel=0.04)
    assert opportunity[2] == pytest.approx(expected / np.sqrt(rate), rel=0.06)


def test_the_command_finds_that_time_gives_bails_label_away(cli, shared_data):
    done = cli("dataset=bail", f"data_dir={shared_data}", module="fairsweep.audit")
    assert done.returncode == 0, done.stderr
    assert "Nearly the label itself: TIME." in " ".join(done.stdout.split())
    assert "0.036 to 0.5" in done.stdout
    assert "Does a column give the label away?" in done.stdout


@pytest.mark.parametrize("title", ["Homophily", "Proxy", "Columns that"])
def test_absent_test_people_do_not_guide_the_choice_of_columns_or_settings(dataset, title):
    dataset, tested = replace(dataset, protocol="inductive"), dataset.split == 2
    x, groups = dataset.x.copy(), dataset.groups.copy()
    x[tested], groups[tested] = 9, 0
    assert rows(replace(dataset, x=x, groups=groups), title) == rows(dataset, title)
