"""FairAC from two files with gaps in them to scores and embeddings, through the commands."""

import numpy as np
import pandas as pd
import pytest

import fairsweep
from fairsweep.embed import training_data
from tests.people import links, people, save

NODES = people(120).astype(object)
NODES.loc[:19, ["income", "age", "debt", "job", "owner"]] = None
EDGES = pd.concat([links(NODES), pd.DataFrame({"lender": ["050"], "borrower": ["guest"]})])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    files = save(NODES, folder / "people.csv"), save(EDGES, folder / "links.csv")
    roles = {"id": "person", "label": "repaid", "sensitive": "sex"}
    tables = fairsweep.from_frames(*files, **roles, edge_only_nodes=True)
    words = ("fairness=fairac,fairgnn", "trainer.epochs=5", "hydra.launcher.n_jobs=1")
    return files, fairsweep.run(tables, *words, seeds=[3], output_dir=folder)


@pytest.mark.parametrize("method", [0, 1], ids=["fairac", "fairgnn"])
def test_saved_models_give_the_logged_scores_in_any_row_order(trained, method):
    _, results = trained
    job = results.jobs[method]
    logged = results.predictions(job).set_index("node")
    assert (~logged["has_attributes"]).sum() == 21
    found = results.model(job).predict(NODES[::-1], EDGES, edge_only_nodes=True).set_index("node")
    logged = logged[logged["split"] != "val"]  # these were scored before test nodes joined
    np.testing.assert_allclose(found["score"][logged.index], logged["score"], atol=1e-5)


def test_a_new_person_without_attributes_is_completed_from_a_neighbour(trained):
    _, results = trained
    nodes = pd.concat([NODES, pd.DataFrame({"person": ["900"]})])
    edges = pd.concat([links(NODES), pd.DataFrame({"lender": ["900"], "borrower": ["060"]})])
    found = results.model(results.jobs[0]).embed(nodes, edges).set_index("node")
    np.testing.assert_allclose(found.loc["900"], found.loc["060"], atol=1e-6)
    with pytest.raises(fairsweep.UserError, match="has no completed embeddings"):
        results.model(results.jobs[1]).embed(nodes, edges)


def test_the_command_exports_the_training_graph_and_probes_it(trained, cli, tmp_path):
    files, results = trained
    done = cli(results.jobs[0].folder, "--out", "h.parquet", module="fairsweep.embed")
    assert done.returncode == 0, done.stderr
    assert "Completed embeddings" in done.stdout
    expected = results.model(results.jobs[0]).embed(*files, edge_only_nodes=True)
    assert expected.shape == (121, 129)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "h.parquet"), expected)


def test_export_refuses_changed_data_and_spares_its_inputs(trained, tmp_path):
    files, results = trained
    model = results.jobs[0].folder / "models" / "seed-3"
    with pytest.raises(fairsweep.UserError, match="would overwrite an input"):
        training_data(model, [], files[0])
    other = save(NODES.assign(age=NODES["age"][::-1].to_numpy()), tmp_path / "other.csv")
    with pytest.raises(fairsweep.UserError, match="data has changed"):
        training_data(model, [f"dataset.nodes={other}"])
