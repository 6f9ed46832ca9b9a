"""What fairsweep relies on in Hydra and MLflow beyond their documented use."""

import shutil
from pathlib import Path

import hydra
import pytest
from mlflow import environment_variables
from mlflow.utils import mlflow_tags, validation

from fairsweep.config.arguments import read_arguments
from fairsweep.config.compose import Composer
from fairsweep.tracking import mirror as tracking
from fairsweep.tracking import outbox
from fairsweep.tracking.content import safe_name
from fairsweep.ui import SECLUDED
from tests.harness import PLUGIN, SMALL, mlflow_runs


def test_a_group_s_options_include_those_of_the_user_s_folder():
    composer = Composer(read_arguments([f"--config-dir={PLUGIN / 'conf'}"]))
    assert {"troubled", "nifty"} <= set(composer.options("fairness"))
    assert composer.offers("fairness.trouble")


def test_composing_inside_another_hydra_app_leaves_that_app_its_configs(tmp_path):
    (tmp_path / "theirs.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(tmp_path)):
        assert Composer(read_arguments([])).compose({}).choices["fairness"] == "nifty"
        assert hydra.compose("theirs").answer == 42


@pytest.mark.parametrize("variables", [SECLUDED, outbox.PRIVATE, outbox.IMPATIENT])
def test_mlflow_knows_the_variables_that_restrain_it(variables):
    """It would ignore a renamed one, and send telemetry again."""
    names = {name for name in variables if name.startswith("MLFLOW_")}
    assert names
    assert names <= vars(environment_variables).keys()


def test_text_is_cut_to_what_mlflow_takes():
    assert min(validation.MAX_PARAM_VAL_LENGTH, validation.MAX_TAG_VAL_LENGTH) >= tracking.MAX_TEXT
    validation._validate_param(safe_name("age<25 & é" * 100), "")


def test_a_moved_store_keeps_its_runs_nested_and_its_artifacts_in_the_new_place(cli, tmp_path):
    words = "-m", *SMALL, "seeds=[0]", "fairness=none"
    assert cli(*words, "fairness.lr=0.1,0.2", "output_dir=old").returncode == 0
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert cli(*words, "fairness.lr=0.1,0.3", "output_dir=new").returncode == 0
    jobs, sweeps = mlflow_runs(tmp_path / "new")
    parents = {job.data.tags[mlflow_tags.MLFLOW_PARENT_RUN_ID] for job in jobs}
    assert parents == {sweep.info.run_id for sweep in sweeps}
    assert len(sweeps) == 2
    for sweep in sweeps:
        assert Path(sweep.info.artifact_uri.removeprefix("file://"), "report.html").exists()
    assert not (tmp_path / "old").exists()
