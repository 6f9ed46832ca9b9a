"""Stored records that are old, or that are JSON of the wrong shape."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairsweep.errors import Damaged
from fairsweep.files import SEAL, is_intact, read_json, write_json
from fairsweep.reports.content import content
from fairsweep.reports.page import read_report, write_report
from fairsweep.results.reading import read_audit, read_record, read_result
from fairsweep.results.records import FailureRecord, MeasuredRun, Recommendation, SweepRecord
from fairsweep.tracking.records import PostedMessage
from tests.reports.outputs import add_job, add_sweep, amend

RELEASED = Path(__file__).parents[1] / "fixtures/format-1/outputs"


@pytest.mark.parametrize(
    "shape", [FailureRecord, MeasuredRun, Recommendation, SweepRecord, PostedMessage]
)
@pytest.mark.parametrize("text", ["{}", "[]", "null", '{"format": 1}', '{"format": "one"}'])
def test_json_of_another_shape_is_named_as_damaged(tmp_path, shape, text):
    (path := tmp_path / "record.json").write_text(text)
    with pytest.raises(Damaged, match=r"record\.json is damaged"):
        read_record(path, shape)


@pytest.mark.parametrize("text", ["{}", "[]", "null"])
def test_a_seal_of_another_shape_vouches_for_nothing(tmp_path, text):
    (tmp_path / SEAL).write_text(text)
    assert not is_intact(tmp_path)


@pytest.fixture(scope="module")
def two_jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("outputs")
    sweep = add_sweep(root, [add_job(root, "fair"), add_job(root, "accurate")], max_gap=50)
    shutil.copytree(RELEASED / "audits", root / "audits")
    min((root / "audits").iterdir()).rename(root / "audits/f1.json")
    return root, [root / "jobs/job-0000/result.json", sweep / "sweep.json", root / "audits/f1.json"]


@settings(max_examples=150)
@given(st.data())
def test_no_wrong_or_missing_field_stops_a_report(two_jobs, data):
    root, paths = two_jobs
    path = data.draw(st.sampled_from(paths))
    whole = path.read_text()
    inner = record = json.loads(whole)
    while True:
        key = data.draw(st.sampled_from([*inner] if type(inner) is dict else range(len(inner))))
        if not (inner[key] and type(inner[key]) in (dict, list) and data.draw(st.integers(0, 3))):
            break
        inner = inner[key]
    inner[key] = data.draw(st.sampled_from([None, "text", [], {}, 3, "deleted"]))
    if inner[key] == "deleted":
        del inner[key]
    path.write_text(json.dumps(record))
    try:
        report = read_report(root)
        content(report.commands, [], report.tradeoffs, [])
        assert "job-0001" in [j.folder.name for t in report.tradeoffs for j in t.jobs]
    finally:
        path.write_text(whole)


def test_what_format_1_lacks_is_no_difference_between_jobs(root):
    def as_released(result):
        del result["config"]["task"], result["config"]["trainer"]["capture"]

    amend(root, add_job(root, "fair"), as_released)
    amend(root, add_job(root, "accurate"), lambda result: result.update(protocol="transductive"))
    (tradeoff,) = read_report(root).tradeoffs
    old, new = tradeoff.jobs
    assert old.settings == new.settings
    assert old.result["protocol"] == "transductive"
    assert not tradeoff.varied


def test_reading_loses_nothing_that_is_stored(root):
    def extend(result):
        result["note"] = result["config"]["trainer"]["own"] = result["runs"][0]["own"] = [1]
        result["config"]["task"]["_target_"], result["protocol"] = "Own", "inductive"
        result["config"]["decision"] = {"_target_": "Decision", "rate": None}

    folder = root / amend(root, add_job(root, "fair"), extend)["folder"]
    assert read_result(folder) == read_json(folder / "result.json")


def test_an_audit_of_the_first_release_loses_its_small_cells(root):
    audit = read_json(min((RELEASED / "audits").iterdir()))
    tables = {table["columns"][0]: table for table in audit["sections"]}
    tables["Nodes"]["rows"] = [[500, 7, 3, 2, 0, 40, 9]]
    tables["Group"]["rows"] = [
        ["many", 300, 60.0, 150, 50, 100, 50.0],
        ["seldom positive", 150, 30.0, 80, 20, 50, 4.0],
        ["few to validate", 47, 9.4, 30, 2, 15, 50.0],
        ["Lovelace", 3, 0.6, 1, 1, 1, 100.0],
    ]
    tables["Feature"]["rows"] = [["guarantor=Lovelace", 0.3, "yes"], ["income", 0.2, "yes"]]
    tables["Gap"]["rows"] = [["ΔSP", 1, 90.0]]
    write_json(path := root / "audits/f1.json", audit)
    rows = {table["columns"][0]: table["rows"] for table in read_audit(path)["sections"]}
    assert rows["Nodes"] == [[500, 7, 3, "<10", 0, 40, "<10"]]
    assert rows["Group"] == [
        ["many", 300, 60.0, 150, 50, 100, 50.0],
        ["seldom positive", 150, 30.0, 80, 20, 50, "-"],
        ["few to validate", 47, 9.4, "-", "<10", "-", 50.0],
        ["Groups of fewer than 10", *"------"],
    ]
    assert [row[0] for row in rows["Feature"]] == ["guarantor (one value)", "income"]
    assert rows["Gap"] == [["ΔSP", "<10", 90.0]]
    add_job(root, "fair")
    page = write_report(root).read_text("utf-8")
    assert "seldom positive" in page
    assert "Lovelace" not in page
