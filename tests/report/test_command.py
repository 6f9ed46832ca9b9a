import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from fairsweep.errors import UserError
from fairsweep.report.baseline import compare_boards
from fairsweep.report.page import read_report, write_report
from tests.report.outputs import add_job, add_mixed_sweep, add_sweep


@pytest.fixture
def root(tmp_path):
    return tmp_path / "outputs"


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8")).group(1))


def test_a_sweeps_page_holds_its_own_jobs_once_and_the_folders_page_holds_all(root):
    first, second = add_job(root, "fair"), add_job(root, "accurate")
    sweep = add_sweep(root, [second, second])
    assert write_report(root, sweep) == sweep / "report.html"
    assert write_report(root) == root / "report.html"
    for page, expected in ((sweep, [second]), (root, [first, second])):
        (board,) = data_of(page / "report.html")["boards"]
        assert [f"jobs/{job['folder']}" for job in board["jobs"]] == [e["folder"] for e in expected]


def test_the_page_names_no_person(root):
    assert "person-" not in write_report(root, add_mixed_sweep(root)).read_text("utf-8")


def test_other_data_never_shares_a_front(root):
    add_job(root, "fair", fingerprint="first")
    add_job(root, "beaten", fingerprint="second")
    boards = read_report(root).boards
    assert [board.recommended.number for board in boards] == [0, 1]
    assert [board.title for board in boards] == ["loans (first)", "loans (second)"]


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
    board = read_report(root, **asked).boards[0]
    assert (board.gap, board.max_gap) == expected


def test_a_deleted_job_is_listed_as_gone(root):
    sweep = add_sweep(root, [add_job(root, "fair"), add_job(root, "accurate")])
    shutil.rmtree(root / "jobs" / "job-0000")
    (gone,) = data_of(write_report(root, sweep))["failures"]
    assert (gone["number"], gone["error"]) == (0, "Its result.json is gone.")


def test_writing_a_page_imports_no_heavy_library(root):
    add_job(root, "fair")
    script = (
        "import pathlib, sys; from fairsweep.report.page import write_report;"
        "write_report(pathlib.Path(sys.argv[1]));"
        "print({'torch', 'mlflow', 'optuna', 'hydra', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, root], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["fairness=none"], 0),
        (["augmenter.delta=0.10"], 1),
        (["fairness=nifty", "augmenter.beta=inf"], 2),
        (["outputs/jobs/job-0003/"], 3),
    ],
)
def test_ways_to_name_the_baseline(root, names, expected):
    boards = read_report(root, add_mixed_sweep(root)).boards
    (comparison,) = compare_boards(boards, names, ["auc"])
    assert comparison.baseline.number == expected
    assert len(comparison.rows) == 4


def test_the_correction_counts_the_jobs_on_every_dataset(root):
    def width():
        comparison = compare_boards(read_report(root).boards, ["fairness=none"], ["auc"])[0]
        found = comparison.rows[0][1]["auc"]
        return found.high - found.low

    widths = []
    for fingerprint in ("first", "second"):
        add_job(root, "accurate", method="none", fingerprint=fingerprint)
        add_job(root, "fair", fingerprint=fingerprint)
        widths.append(width())
    assert widths[1] > 1.1 * widths[0]


def test_a_job_that_cannot_be_compared_says_why_and_stops_no_other(root):
    boards = read_report(root, add_mixed_sweep(root)).boards
    (root / "jobs" / "job-0001" / "predictions.parquet").unlink()
    (_, lost), (_, found), *_ = compare_boards(boards, ["fairness=none"], ["auc"])[0].rows
    assert "lost its predictions" in lost
    assert found["auc"].verdict == "worse"


@pytest.mark.parametrize(
    ("name", "message"),
    [("fairness=nifty", "4 jobs on loans.*job-0001"), ("fairness=fairrf", "No finished job here")],
)
def test_a_baseline_must_be_one_job(root, name, message):
    with pytest.raises(UserError, match=message):
        compare_boards(read_report(root, add_mixed_sweep(root)).boards, [name], ["auc"])


def test_the_command_prints_the_advice_the_comparison_and_the_path(root, cli):
    sweep = add_mixed_sweep(root)
    done = cli(sweep, "--max-gap", 100, "--baseline", "fairness=none", module="fairsweep.report")
    assert done.returncode == 0, done.stderr
    assert "loans: take job 0." in done.stdout
    assert "\n  fairsweep fairness=none\n" in done.stdout
    assert re.search(r"Job 1: .*\n.*worse\n.*worse\n +ΔSP .*better\n.*better\n", done.stdout)
    assert "(collapsed)" in done.stdout
    assert done.stdout.endswith(f"Report: {sweep / 'report.html'}\n")


@pytest.mark.parametrize(
    ("args", "damage", "message"),
    [
        (["elsewhere"], None, "no jobs in elsewhere"),
        (["outputs", "--max-gap", "nan"], None, "--max-gap must be"),
        (["outputs"], "{", "result.json is damaged"),
        (["outputs"], '{"format": 2}', "not in a format"),
    ],
)
def test_bad_input_gets_one_line(root, cli, args, damage, message):
    entry = add_job(root, "fair")
    if damage:
        (root / entry["folder"] / "result.json").write_text(damage)
    done = cli(*args, module="fairsweep.report")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr
