import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from fairsweep.reports.page import read_report, write_report
from fairsweep.reports.terminal import _interval
from tests.reports.outputs import (
    add_job,
    add_mixed_sweep,
    add_sweep,
    amend,
    config_of,
    job_of,
)


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8")).group(1))


def test_a_sweeps_page_holds_its_own_jobs_once_and_the_folders_page_holds_all(root):
    first, second = add_job(root, "fair"), add_job(root, "accurate")
    sweep = add_sweep(root, [second, second])
    assert write_report(root, sweep) == sweep / "report.html"
    assert write_report(root) == root / "report.html"
    for page, expected in ((sweep, [second]), (root, [second, first])):
        (tradeoff,) = data_of(page / "report.html")["tradeoffs"]
        assert [f"jobs/{job['folder']}" for job in tradeoff["jobs"]] == [
            e["folder"] for e in expected
        ]


def test_the_page_names_no_person(root):
    assert "person-" not in write_report(root, add_mixed_sweep(root)).read_text("utf-8")


def test_other_data_never_shares_a_front(root):
    add_job(root, "fair", fingerprint="first")
    add_job(root, "beaten", fingerprint="second")
    tradeoffs = read_report(root).tradeoffs
    assert [tradeoff.recommended.number for tradeoff in tradeoffs] == [0, 1]
    assert [tradeoff.title for tradeoff in tradeoffs] == ["loans (first)", "loans (second)"]


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, ("delta_eo", 9)),
        ({"gap": "delta_eo"}, ("delta_eo", 9)),
        ({"max_gap": 0}, ("delta_eo", 0)),
        ({"gap": "delta_sp"}, ("delta_sp", None)),
    ],
)
def test_the_latest_limit_on_that_data_holds_unless_another_is_asked_for(root, asked, expected):
    job, elsewhere = add_job(root, "fair"), add_job(root, "fair", fingerprint="other")
    stated = [
        (job, "delta_sp", 1),
        (job, "delta_eo", 9),
        (job, "sp_eo", None),
        (elsewhere, "sp_eo", 2),
    ]
    for time, (entry, gap, limit) in enumerate(stated):
        os.utime(add_sweep(root, [entry], gap=gap, max_gap=limit) / "sweep.json", (time, time))
    tradeoff = read_report(root, **asked).tradeoffs[0]
    assert (tradeoff.gap, tradeoff.max_gap) == expected


def test_a_deleted_job_is_listed_as_gone(root):
    sweep = add_sweep(root, [add_job(root, "fair"), add_job(root, "accurate")])
    shutil.rmtree(root / "jobs" / "job-0000")
    (gone,) = data_of(write_report(root, sweep))["failures"]
    assert (gone["number"], gone["error"]) == (0, "Its result.json is gone.")


def test_writing_a_page_imports_no_heavy_library(root):
    add_job(root, "fair")
    script = (
        "import pathlib, sys; from fairsweep.reports.page import write_report;"
        "write_report(pathlib.Path(sys.argv[1]));"
        "print({'torch', 'mlflow', 'optuna', 'hydra', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, root], text=True) == "set()\n"


def test_the_folders_page_says_what_each_sweep_calls_a_job(root):
    first, second, _ = (add_job(root, model) for model in ("fair", "accurate", "beaten"))
    add_sweep(root, [second, first], name="grid")
    add_sweep(root, [first | {"trial": 7}])
    add_sweep(root, [second | {"trial": 4}])
    assert [set(job.origins) for job in read_report(root).jobs] == [
        {"job 0 of grid", "job 4 of sweep-2"},
        {"job 1 of grid", "job 7 of sweep-1"},
        set(),
    ]


OFF = {"delta": 0.0, "tau": None, "beta": "inf"}
ON = {"delta": 0.4, "tau": 0.1, "beta": 0.3}


@pytest.mark.parametrize(
    ("augmenter", "typed", "expected"),
    [
        ({"name": "random", **OFF}, [], []),
        ({"name": "random", **OFF}, ["+augmenter.delta=0"], ["delta"]),
        ({"name": "biased_edges", **OFF, "delta": 0.4}, [], ["delta"]),
        ({"name": "biased_attributes", **ON, "delta": 0.0}, [], ["tau", "beta"]),
        ({"name": "biased", **ON, "delta": 0.0, "beta": "inf"}, [], ["delta", "tau", "beta"]),
        ({"name": "biased", **ON, "tau": None}, [], ["delta", "tau"]),
        ({"name": "biased", **ON, "edge_drop_rate": 0}, [], ["tau", "beta"]),
    ],
)
def test_settings_without_effect_are_left_out(augmenter, typed, expected):
    job = job_of(overrides=typed, augmenter=augmenter)
    assert [key for key in ON if f"augmenter.{key}" in job.settings] == expected


def test_titles_hold_only_what_tells_the_data_apart(root):
    for fingerprint, splits, share in (("a", None, 0.1), ("b", [1, 2], 0.1), ("c", None, 0.2)):
        dataset = {"name": "loans", "val_share": share, "verify": not splits, "budget": share * 50}
        config = config_of(dataset=dataset, splits=splits)
        amend(
            root,
            add_job(root, "fair", fingerprint=fingerprint),
            lambda result, config=config: result.update(config=config),
        )
    assert [tradeoff.title for tradeoff in read_report(root).tradeoffs] == [
        "loans (val_share 0.1)",
        "loans (val_share 0.1, splits [1,2])",
        "loans (val_share 0.2)",
    ]


def test_no_negative_zero():
    assert _interval(-0.01, -0.04, -0.0, "+") == "+0.0 [+0.0, +0.0]"


@pytest.mark.parametrize("models", [[], ["failed"]])
def test_a_sweep_without_a_finished_job_is_an_error(root, command, models):
    sweep = add_sweep(root, [add_job(root, model) for model in models])
    done = command(sweep)
    assert (done.returncode, (sweep / "report.html").exists()) == (2, bool(models))
    assert "no finished jobs" in done.stderr


def test_the_command_prints_the_advice_the_comparison_and_the_path(root, cli):
    sweep = add_mixed_sweep(root)
    done = cli(sweep, "--max-gap", 100, "--baseline", "fairness=none", module="fairsweep.report")
    assert done.returncode == 0, done.stderr
    assert "loans\nTake the model of job 0." in done.stdout
    assert f"\n  fairsweep predict {root}/jobs/job-0000/model --nodes" in done.stdout
    assert re.search(r"Job 1: .*\n.*worse\n.*worse\n +ΔSP .*better\n.*better\n", done.stdout)
    assert "Jobs without useful decisions are left out: 2." in done.stdout
    assert done.stdout.endswith(f"Report: {sweep / 'report.html'}\n")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["elsewhere"], "no jobs in elsewhere"),
        (["outputs", "--max-gap", "nan"], "--max-gap must be"),
        (["outputs", "--only", "1"], "needs --baseline"),
    ],
)
def test_bad_input_gets_one_line(root, command, args, message):
    add_job(root, "fair")
    done = command(*args)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "is damaged") for text in ("{", "{}", "[]", '{"format": 1}')),
        ('{"format": 2}', "is not in a format"),
    ],
)
def test_a_result_that_cannot_be_read_costs_one_job(root, text, message):
    sweep = add_sweep(root, [add_job(root, "accurate"), add_job(root, "fair")])
    (root / "jobs" / "job-0000" / "result.json").write_text(text)
    data = data_of(write_report(root, sweep))
    (failure,) = data["failures"]
    assert failure["error"].startswith(f"jobs/job-0000/result.json {message}")
    assert failure["command"] == f"fairsweep fairness=nifty output_dir={root}"
    assert data["tradeoffs"][0]["advice"]["job"] == 1
