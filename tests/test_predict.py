"""From two files to a saved model, and from that model to scores."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file, save_file

from fairsweep import UserError, load_model, predict
from fairsweep.config.sources import CONF
from fairsweep.data.cache import read_dataset
from fairsweep.graph.graph import Graph
from fairsweep.planning.plan import plan
from fairsweep.predictors.stored import link_graphs
from fairsweep.training.fit import fit
from tests.graphs import predict as score
from tests.graphs import save_network
from tests.people import links, people, save

NODES = people(120)
EDGES = links(NODES)
ROLES = ["dataset=custom", "dataset.id=person", "dataset.label=repaid", "dataset.positive=yes"]


def train(folder, *words):
    """One seed as a worker trains it, without the processes and stores around that."""
    [job] = plan([*words, "trainer.epochs=3", "seeds=[0]", f"output_dir={folder}"])[0].jobs
    settings, dataset = job.runs[0].settings, read_dataset(job.datasets()[0])
    graph = Graph(dataset, torch.device("cpu"))
    model = fit(graph, settings, 0).model
    save_network(folder / "model", model, settings, dataset)
    link_graphs({folder / "model": job.datasets()[0]}, folder / "cache", folder)
    return folder / "model", score(model, graph, dataset)


def train_own(folder, *words, nodes=NODES):
    files = [f"dataset.nodes={save(nodes, folder / 'people.csv')}", "dataset.sensitive=sex"]
    return train(folder, *ROLES, *files, *words)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return train_own(folder, f"dataset.edges={save(EDGES, folder / 'links.csv')}")[0]


@pytest.fixture
def command(monkeypatch, tmp_path):
    def run(*words):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["predict", *map(str, words)])
        predict.main()

    return run


def test_the_commands_reproduce_the_logged_scores_by_id(cli, tmp_path):
    save(NODES, tmp_path / "people.csv")
    save(EDGES, tmp_path / "links.csv")
    files = ["dataset.nodes=people.csv", "dataset.edges=links.csv"]
    groups = ["dataset.sensitive=[sex,age]", "dataset.cuts={age:40}", "dataset.use_sensitive=true"]
    done = cli(*ROLES, *files, *groups, "trainer.epochs=3", "seeds=[0]")
    assert done.returncode == 0, done.stderr
    [job] = (tmp_path / "outputs/jobs").iterdir()
    shuffled = NODES.drop(columns="repaid").sample(frac=1, random_state=0).iloc[:, ::-1]
    save(shuffled.to_csv(index=False, sep=";", decimal=","), tmp_path / "new.csv")
    words = [job, "--nodes", "new.csv", "--edges", "links.csv", "--out", "scores.csv"]
    done = cli(*words, module="fairsweep.predict")
    assert done.returncode == 0, done.stderr
    scores = pd.read_csv(tmp_path / "scores.csv", dtype={"node": str}, index_col="node")
    logged = pd.read_parquet(job / "predictions.parquet").set_index("node").loc[shuffled["person"]]
    assert scores.index.tolist() == shuffled["person"].tolist()
    scores, logged = (table[logged["split"] != "val"] for table in (scores, logged))
    np.testing.assert_allclose(scores["score"], logged["score"], atol=1e-5)
    assert scores["decision"].tolist() == logged["decision"].tolist()


@pytest.mark.parametrize("backbone", sorted(p.stem for p in (CONF / "backbone").glob("*.yaml")))
def test_every_backbone_is_restored_with_its_built_edges(tmp_path, backbone):
    words = ["dataset.similarity=0.8", "dataset.protocol=transductive"]
    folder, logged = train_own(tmp_path, f"backbone={backbone}", *words)
    scores = load_model(folder).predict(NODES.drop(columns=["sex", "repaid"]))
    np.testing.assert_allclose(scores["score"], logged["score"], atol=1e-5)


@pytest.mark.parametrize("name", ["german", "bail"])
def test_a_benchmark_model_scores_the_published_files(tmp_path, shared_data, name):
    folder, logged = train(tmp_path, f"dataset={name}", f"data_dir={shared_data}")
    files = (shared_data / name / f"{name}{ending}" for ending in (".csv", "_edges.txt"))
    np.testing.assert_allclose(
        load_model(folder).predict(*files)["score"], logged["score"], atol=1e-4
    )


def test_unseen_categories_count_as_none_of_the_known(trained, caplog):
    model = load_model(trained)
    pilots, divers = (
        model.predict(NODES.assign(job=job), EDGES, allow="job") for job in ("pilot", "diver")
    )
    assert pilots.equals(divers)
    assert not pilots.equals(model.predict(NODES.assign(job="clerk"), EDGES))
    assert "column job: 120 of 120 rows hold a value that the model has not learnt" in caplog.text


def test_without_a_stored_graph_a_few_rows_are_none_to_find_neighbours_in(tmp_path):
    model = load_model(edited(train_own(tmp_path, "dataset.neighbours=5")[0], tmp_path))
    with pytest.raises(UserError, match="Train it again"):
        model.predict(NODES[:10])
    assert len(model.predict(NODES)) == len(NODES)
    assert len(model.predict(NODES[:10], allow="links")) == 10


def test_other_links_do_not_stand_in_for_built_ones(tmp_path):
    with pytest.raises(UserError, match="Leave out --edges"):
        load_model(train_own(tmp_path, "dataset.neighbours=5")[0]).predict(
            NODES, EDGES, prefix="--"
        )


@pytest.mark.parametrize("given", [True, False])
def test_a_model_that_ignores_links_scores_anyone_alone(tmp_path, caplog, given):
    edges = [f"dataset.edges={save(EDGES, tmp_path / 'links.csv')}"] * given
    folder, logged = train_own(tmp_path, "fairness=penalty", "backbone.hops=0", *edges)
    for each in (None, EDGES):
        alone = load_model(folder).predict(NODES[:1], each)
        assert alone["score"].tolist() == pytest.approx([logged["score"][0]], abs=1e-5)
    assert not caplog.text


def test_a_model_remembers_that_edges_may_name_people_without_rows(tmp_path):
    edges = [f"dataset.edges={save(EDGES, tmp_path / 'e.csv')}", "dataset.edge_only_nodes=true"]
    folder, logged = train_own(tmp_path, *edges, nodes=NODES[5:])
    scores = load_model(folder).predict(NODES[5:], EDGES)
    np.testing.assert_allclose(scores["score"], logged["score"], atol=1e-5)


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        (NODES.drop(columns="age"), EDGES, "no column age, which the model needs"),
        (NODES.assign(age="old"), EDGES, "column age should hold numbers"),
        (pd.concat([NODES, people(121)[120:]]), None, "needs edges"),
    ],
)
def test_tables_that_do_not_fit(trained, nodes, edges, message):
    with pytest.raises(UserError, match=message):
        load_model(trained).predict(nodes, edges)


def test_ids_stay_text_in_a_spreadsheet_and_inputs_stay_whole(trained, command, tmp_path):
    save(NODES[:3].assign(person=["=1+1", "-5", "@a"]), tmp_path / "new.csv")
    words = [trained, "--nodes", "new.csv", "--edges", save(EDGES[:0], tmp_path / "none.csv")]
    with pytest.raises(SystemExit):
        command(*words, "--out", tmp_path / "new.csv")
    command(*words, "--out", "scores.csv")
    command(*words, "--out", "scores.parquet")
    assert pd.read_csv("scores.csv")["node"].tolist() == ["'=1+1", "-5", "'@a"]
    assert pd.read_parquet("scores.parquet")["node"].tolist() == ["=1+1", "-5", "@a"]


def edited(trained, tmp_path, **changes):
    """A copy in format 1, which has no digest to give the changes away."""
    path = shutil.copytree(trained, tmp_path / "copy") / "model.json"
    described = json.loads(path.read_text())
    later = {"digest", "files", "profile", "roster", "graph"}
    kept = {name: described[name] for name in described.keys() - later}
    path.write_text(json.dumps(kept | {"format": 1} | changes))
    return path.parent


def test_a_foreign_backbone_is_not_even_imported(trained, tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("from fairsweep.backbones.gcn import GCN")
    monkeypatch.syspath_prepend(tmp_path)
    folder = edited(trained, tmp_path, backbone={"_target_": "stranger.GCN", "width": 16})
    with pytest.raises(UserError, match="--trust stranger"):
        load_model(folder)
    assert "stranger" not in sys.modules
    scores = load_model(folder, trust=["stranger"]).predict(NODES, EDGES)
    assert scores.equals(load_model(trained).predict(NODES, EDGES))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"backbone": {"_target_": "fairsweep.backbones.base.nn.Linear"}}, "is no backbone"),
        ({"backbone": {"_target_": "fairsweep.backbones.gcn.GCN", "width": 3}}, "not a whole"),
        ({"format": 3}, "has format 3"),
        ({"encoding": {}}, "not trained on a table"),
        ({"encoding": {"features": 1}}, "not a whole"),
    ],
)
def test_files_that_are_no_model(trained, tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        load_model(edited(trained, tmp_path, **changes)).predict(NODES, EDGES)


PYG = {"_target_": "fairsweep.backbones.pyg.PyG", "layer": "GATConv", "depth": 1, "width": 4}


@pytest.mark.parametrize(
    "backbone",
    [
        PYG | {"depth": 100_000, "options": {}},
        PYG | {"depth": 8, "width": 4096, "options": {"heads": 64}},
        {"_target_": "fairsweep.backbones.graphless.MLP", "width": 4096, "dropout": 0.0},
    ],
)
def test_a_network_beyond_its_weights_is_not_built(trained, tmp_path, backbone):
    with pytest.raises(UserError, match=r"a larger network than|depth=100000") as refusal:
        load_model(edited(trained, tmp_path, backbone=backbone))
    assert len(str(refusal.value)) < 400


@pytest.mark.parametrize("method", ["fairness=fairac", "fairness=edits"])
def test_a_change_to_any_file_of_a_model_is_refused(tmp_path, method):
    folder = train_own(tmp_path, method, "dataset.protocol=transductive")[0]
    paths = list(folder.iterdir())
    assert len(paths) > 2
    for path in paths:
        whole = path.read_bytes()
        other = whole.replace(b'"scale": true', b'"scale": false')
        path.write_bytes(other if path.suffix == ".json" else whole[:-8] + b"\1" * 8)
        with pytest.raises(UserError, match=f"{path.name} has changed since it was saved"):
            load_model(folder)
        path.write_bytes(whole)
    load_model(folder)


def test_a_description_may_be_laid_out_anew(trained, tmp_path):
    path = shutil.copytree(trained, tmp_path / "copy") / "model.json"
    text = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True)
    path.write_text(text, newline="\r\n")
    scores = load_model(path.parent).predict(NODES, EDGES)
    assert scores.equals(load_model(trained).predict(NODES, EDGES))


def test_without_a_digest_undefined_scores_are_still_no_decisions(trained, tmp_path):
    encoding = json.loads((trained / "model.json").read_text())["encoding"]
    encoding["features"][0]["scale"] = 0
    with pytest.raises(UserError, match="not a whole"):
        load_model(edited(trained, tmp_path / "scale", encoding=encoding))
    path = edited(trained, tmp_path) / "model.safetensors"
    save_file(load_file(path) | {"head.bias": torch.tensor([torch.nan])}, path)
    with pytest.raises(UserError, match="no finite score"):
        load_model(path.parent).predict(NODES, EDGES)


def test_the_model_and_its_output_say_what_a_decision_means(tmp_path, command, capsys):
    nodes = NODES.assign(**{"=repaid": (NODES["repaid"] == "yes").astype(int)})
    words = ["dataset.label='=repaid'", "dataset.positive=0", "dataset.unused=repaid"]
    files = [f"dataset.nodes={save(nodes, tmp_path / 'people.csv')}", "dataset.sensitive=sex"]
    folder, _ = train(tmp_path, *ROLES[:2], *files, *words)
    assert load_model(folder).encoding.outcomes == ("=repaid=1", "=repaid=0")
    command(folder, "--nodes", "people.csv", "--out", "scores.csv")
    assert "positive (=repaid=0)" in capsys.readouterr().out
    meanings = pd.read_csv("scores.csv").groupby("decision")["predicted"].agg(set)
    assert meanings.to_dict() == {0: {"'=repaid=1"}, 1: {"'=repaid=0"}}


def test_a_job_with_several_seeds_asks_for_one(trained, tmp_path):
    for seed in (0, 1):
        shutil.copytree(trained, tmp_path / f"models/seed-{seed}")
    with pytest.raises(UserError, match=r"a model per seed \(seed-0, seed-1\)"):
        load_model(tmp_path)


def test_on_a_fixed_split_test_labels_change_no_score(tmp_path):
    nodes = NODES.assign(part=np.resize(["train", "val", "test"], len(NODES)))
    other = nodes.assign(repaid=nodes["repaid"].mask(nodes["part"] == "test", "no"))
    first, second = (
        train_own(tmp_path, "dataset.split_column=part", nodes=each)[1] for each in (nodes, other)
    )
    assert not first["label"].equals(second["label"])
    assert first["score"].equals(second["score"])


def test_a_model_remembers_how_its_files_are_read(tmp_path):
    nodes = NODES.assign(income=NODES["income"].map(lambda x: f"{1 + x / 1000:.3f}")).drop(
        columns="debt"
    )
    edges = save(EDGES.assign(broker="001"), tmp_path / "links.csv")
    described = ["dataset.decimal=comma", "dataset.edge_columns=[lender,borrower]"]
    model, logged = train_own(tmp_path, f"dataset.edges={edges}", *described, nodes=nodes)
    scores = load_model(model).predict(tmp_path / "people.csv", edges)
    np.testing.assert_allclose(scores["score"], logged["score"], atol=1e-5)


def test_games_are_not_scored_as_neighbours(tmp_path):
    model, logged = train_own(tmp_path, f"dataset.edges={save(EDGES, tmp_path / 'links.csv')}")
    edges = EDGES.set_axis(["user_id", "game_id"], axis=1)
    with pytest.raises(UserError, match=r"add edge_columns=\[user_id,game_id\]"):
        load_model(model).predict(NODES, edges)
    scores = load_model(model).predict(NODES, edges, edge_columns=["user_id", "game_id"])
    np.testing.assert_allclose(scores["score"], logged["score"], atol=1e-5)


def test_an_unseen_group_is_not_scored_as_the_first(tmp_path):
    model = load_model(train_own(tmp_path, "dataset.use_sensitive=true")[0])
    with pytest.raises(UserError, match="knows sex=f, sex=m"):
        model.predict(NODES.replace({"sex": {"m": "male"}}))


def test_a_lone_node_without_attributes_scores_alike_beside_anyone(tmp_path):
    edges = f"dataset.edges={save(EDGES, tmp_path / 'links.csv')}"
    model = load_model(train_own(tmp_path, "fairness=fairac", edges)[0])
    nodes = NODES.astype(object)
    nodes.loc[0, ["income", "age", "debt", "job", "owner"]] = None
    pairs = (nodes.iloc[[0, k]] for k in (1, 2, 3))
    scores = [model.predict(pair, EDGES[:0], separate=True)["score"][0] for pair in pairs]
    np.testing.assert_allclose(scores, scores[0], atol=1e-6)


def test_row_numbers_of_another_graph_do_not_name_training_nodes(tmp_path):
    nodes = NODES.drop(columns="person").astype(object)
    nodes.loc[::3, ["income", "age", "debt", "job", "owner"]] = None
    edges = EDGES.astype(int)
    words = [
        "fairness=fairac",
        "dataset.id=null",
        f"dataset.edges={save(edges, tmp_path / 'e.csv')}",
    ]
    folder, logged = train_own(tmp_path, *words, nodes=nodes)
    model = load_model(folder)
    np.testing.assert_allclose(model.predict(nodes, edges)["score"], logged["score"], atol=1e-5)
    others = links(NODES, seed=1).astype(int)
    forward = model.predict(nodes, others)["score"]
    backward = model.predict(nodes[::-1], len(nodes) - 1 - others)["score"]
    np.testing.assert_allclose(forward, backward[::-1], atol=1e-5)
