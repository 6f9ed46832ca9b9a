import os
import subprocess
import sys

import joblib
import psutil
import pytest

from fairsweep.errors import UserError
from fairsweep.planning.plan import plan
from fairsweep.search.trials import Search
from tests.harness import SMALL, add_plugin


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def jobs(*words):
    return [job for each in plan([*SMALL, *words]) for job in each.jobs]


def search(*words):
    (only,) = plan([*SMALL, "search=thesis", *words])
    return Search(only)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("augmenter.detla=0.3", "augmenter.detla: .* Did you mean augmenter.delta"),
        ("+typo=1", "typo: no such setting"),
        ("+augmenter.typo=1", "augmenter.typo"),
        ("fairness=none augmenter.delta=0.4", "augmenter.delta: augmenter=none has no such"),
        ("augmenter.delta=0.51", "augmenter.delta=0.51: .* 0.5"),
        ("-m augmenter.edge_drop_rate=0.1,1.5", "augmenter.edge_drop_rate=1.5"),
        ("fairness.lr=nan", "fairness.lr=nan"),
        ("trainer.epochs=many", "trainer.epochs=many"),
        ("seeds=[1,1]", "seeds"),
        ("seeds=[]", "seeds"),
        ("-m seeds=[0],[1]", r"seeds=\[0,1,2\]"),
        ("dataset=germn", "dataset=germn: .*german"),
        ("dataset=custom", "dataset.nodes, .*dataset.label.* must be set"),
        ("augmenter.delta=0.1,0.2", "add -m"),
        ("-m output_dir=a,b", "output_dir takes one value"),
        ("hydra.sweeper.n_trials=3", "add search=methods"),
        ("search.max_gap=3", "add search=methods"),
        ("-m backbone=glob(x*)", "matches no option"),
        ("-m augmenter.delta=range(0,0.5,0)", "augmenter.delta"),
        ("dataset=[german,bail]", "-m dataset=a,b"),
        ("trainer.min_auc=80", "no effect without trainer.selection=fairest"),
        ("dataset.missing_seed=3", "no effect without dataset.missing_rate"),
        ("backbone=null", "backbone=null"),
        ("dataset=2024", "no such option"),
        ("-m dataset=german dataset.unused=a,b", r"write \[a,b\], or \[a\],\[b\]"),
        ("search=thesis hydra.sweeper.direction=minimize", "search.gap"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_key(words, message, tmp_path):
    with pytest.raises(UserError, match=message) as raised:
        plan(words.split())
    assert "\n" not in str(raised.value)
    assert not list(tmp_path.iterdir())


def test_a_mistyped_key_does_not_wait_for_torch():
    command = [sys.executable, "-X", "importtime", "-m", "fairsweep", "augmenter.detla=0.3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported
    assert "torch" not in imported


def test_a_method_brings_its_parts_and_a_choice_wins():
    plain, chosen = jobs("fairness=none")[0], jobs("fairness=none", "augmenter=fairdrop")[0]
    assert plain.config["augmenter"]["name"] == "none"
    assert chosen.config["augmenter"]["name"] == "fairdrop"


def test_a_job_ignores_a_key_that_only_others_have():
    found = jobs("-m", "augmenter=biased,random", "augmenter.delta=0.3,0.4")
    assert [job.config["augmenter"]["delta"] for job in found] == [0.3, 0.4, 0, 0]
    assert len({job.folder for job in found}) == 3


def test_equal_effective_settings_share_their_seeds():
    (biased,), (plain,) = (
        jobs("augmenter=biased_edges", "augmenter.delta=0"),
        jobs("augmenter=random"),
    )
    assert [run.key for run in biased.runs] == [run.key for run in plain.runs]


@pytest.mark.parametrize(
    "change",
    [
        "trainer.epochs=6",
        "fairness.lr=0.01",
        "backbone.width=8",
        "dataset.split_seed=1",
        "seeds=[7]",
    ],
)
def test_any_other_setting_gives_other_seeds(change):
    before, after = jobs()[0], jobs(change)[0]
    assert not {run.key for run in before.runs} & {run.key for run in after.runs}


def test_a_jobs_overrides_give_the_same_job(tmp_path):
    folder = tmp_path / "my conf" / "experiment"
    folder.mkdir(parents=True)
    (folder / "mine.yaml").write_text(
        "# @package _global_\nfairness: {lr: 0.02}\n"
        "experiment: {name: mine, grids: ['augmenter.beta=inf,1e-5', "
        "'backbone=pyg backbone.options.improved=true']}"
    )
    found = jobs("--config-dir", "my conf", "experiment=mine", "splits=[3,4]")
    assert len(found) == 3
    for job in found:
        assert job.config["fairness"]["lr"] == 0.02
        assert [again.folder for again in plan(job.overrides)[0].jobs] == [job.folder]


def test_a_users_file_may_not_hide_behind_a_built_in_name(tmp_path):
    (tmp_path / "conf" / "dataset").mkdir(parents=True)
    (tmp_path / "conf" / "dataset" / "german.yaml").write_text("name: mine")
    with pytest.raises(UserError, match="rename"):
        plan(["--config-dir=conf", "dataset=german"])


def test_delta_is_searched_from_where_it_acts():
    found = search()
    delta = found.space["augmenter.delta"]
    assert delta.low == pytest.approx(found.plan.jobs[0].homophily - 0.5, abs=0.001)
    assert (delta.high, len(found.space)) == (0.5, 5)
    assert search("dataset.homophily=0.1").space["augmenter.delta"].low == 0


def test_fixed_and_unused_keys_leave_the_space():
    found = search("augmenter=biased_edges", "augmenter.delta=0.4", "fairness.lr=interval(1,2)")
    keys = {"augmenter.edge_drop_rate", "augmenter.attribute_rate", "fairness.lr"}
    assert set(found.space) == keys
    assert search("backbone.width=interval(8,64)").space["backbone.width"].step == 1
    assert found.job({"fairness.lr": 1.5}).config["augmenter"]["delta"] == 0.4


def test_a_range_past_a_limit_is_refused_before_any_trial():
    with pytest.raises(UserError, match=r"augmenter.delta=0.7"):
        search("augmenter.delta=interval(0,0.7)")


def test_each_dataset_gets_a_search_of_its_own():
    plans = plan([*SMALL, "search=thesis", "dataset.graph_seed=1,2", "seeds=0,1"])
    assert len({Search(each).key for each in plans}) == 2
    assert all(each.jobs[0].config["seeds"] == [0, 1] for each in plans)


def test_a_study_is_named_by_all_that_its_trials_depend_on():
    changes = ["seeds=[0]", "augmenter.tau=0.1", "augmenter.tau=interval(0.1,0.2)"]
    changes += ["dataset.label_bias=0.1", "search.gap=delta_sp", "fairness.lr=0.1"]
    keys = [search(change).key for change in changes]
    assert len({search().key, *keys}) == len(changes) + 1
    harmless = ["hydra.sweeper.n_trials=3", "search.max_gap=2", "hydra.launcher.n_jobs=1"]
    assert search(*harmless).key == search().key


OWN_SEARCH = "# @package _global_\ndefaults: [thesis, _self_]\n"


@pytest.mark.parametrize(
    ("group", "text", "message"),
    [
        ("search", OWN_SEARCH + "search: {maxgap: 3}", "search.maxgap"),
        ("search", OWN_SEARCH + "tracking: {url: here}", "tracking.url"),
        ("search", OWN_SEARCH + "hydra: {sweeper: {params: {fairness.rate: '1,2'}}}", "no such"),
        ("search", OWN_SEARCH + "hydra: {sweeper: {params: {dataset.split_seed: '1,2'}}}", "never"),
        ("search", "name: mine", "shared/optuna"),
        ("experiment", "# @package _global_\nexperiment: {grid: [a=1]}", "needs grids"),
        ("experiment", "experiment: {grids: [a=1]}", "first line"),
        ("experiment", "grids: fairness=none", "experiment.grids"),
        ("dataset", "- nodes", "dataset"),
    ],
)
def test_a_slip_in_a_users_own_file_is_refused(tmp_path, group, text, message):
    (tmp_path / "conf" / group).mkdir(parents=True)
    (tmp_path / "conf" / group / "mine.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        Search(plan(["--config-dir=conf", f"{group}=mine"])[0])


def test_editing_a_module_that_a_component_imports_gives_other_seeds(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "troubled", raising=False)  # another test's copy
    method = add_plugin(tmp_path)
    with (tmp_path / "troubled.py").open("a") as code:
        code.write("import its_helper\n")
    keys = set()
    for weight in ("1", "-1", "1"):
        (tmp_path / "its_helper.py").write_text(f"WEIGHT = {weight}")
        keys.add(jobs(*method)[0].runs[0].key)
        assert int(weight) == sys.modules["its_helper"].WEIGHT
    assert len(keys) == 2


def test_column_names_outside_ascii_can_be_keys():
    words = ["dataset=custom", "dataset.nodes=a", "dataset.id=b", "dataset.label=c"]
    (only,) = plan([*words, "dataset.sensitive=d", "dataset.cuts={Größe:[40],l'âge:[1,2]}"])
    cuts = {"Größe": [40], "l'âge": [1, 2]}
    assert only.config["dataset"]["cuts"] == cuts
    again = plan(only.composer.overrides(only.composed[0]))[0]
    assert again.config["dataset"]["cuts"] == cuts


def test_workers_are_as_many_as_fit_in_memory():
    (only,) = plan(SMALL)
    only.launcher.make_room(only.jobs[0].runs)
    assert only.launcher.capacity >= min(joblib.cpu_count(), 2)
    os.truncate(
        only.jobs[0].datasets()[0], psutil.virtual_memory().total // 10
    )  # sparse, so it takes no space
    only.launcher.make_room(only.jobs[0].runs)
    assert only.launcher.capacity == 1
