from fairsweep.tables.experiment import Experiment, load
from fairsweep.tables.results import METRICS, results_sheet
from tests.reports.outputs import config_of


def result(delta, mean, std=1.0):
    return {
        "config": config_of(augmenter={"delta": delta}),
        "dataset": {"name": "german"},
        "runs": [{"collapsed": flag} for flag in (True, False, False)],
        "summary": {"test": {metric: {"mean": mean, "std": std} for metric in METRICS}},
    }


def test_rows_meet_their_published_values_by_settings_and_not_by_position():
    experiment = Experiment(
        name="table-5.11",
        kind="results",
        title="",
        grids=[],
        settings=["augmenter.delta"],
        published=[[0, "70 ± 1", "60 ± 1", 5, None], [0.4, "50 ± 1", "69 ± 1", 5, None]],
    )
    sheet = results_sheet(experiment, [result(0.2, 1.0), result(0.4, 69.0), result(0.0, 71.0)], [])
    columns = ("δ", "AUC", "Thesis AUC", "ΔSP", "ΔEO", "Collapsed")
    assert [[row[column] for column in columns] for row in sheet.rows] == [
        ["0", "71.00 ± 1.00", "70.00 ± 1.00", "71.00 ± 1.00 †", "71.00 ± 1.00 ?", "1 of 3"],
        ["0.4", "69.00 ± 1.00 †", "50.00 ± 1.00", "69.00 ± 1.00", "69.00 ± 1.00 ?", "1 of 3"],
        ["0.2", "1.00 ± 1.00", "–", "1.00 ± 1.00", "1.00 ± 1.00", "1 of 3"],
    ]
    assert [record["disagrees"] for record in sheet.records[:4]] == [False, True, None, None]
    assert "AUC +10.00 (higher in 2 of 2)" in sheet.notes[0]


def test_a_tiny_difference_is_not_marked_however_small_the_spreads():
    published = [[0, "3.90 ± 0.00", "3.40 ± 0.00", None, None]]
    experiment = load("table-5.11").model_copy(
        update={"settings": ["augmenter.delta"], "published": published}
    )
    row = results_sheet(experiment, [result(0, 3.92, std=0.0)], []).rows[0]
    assert (row["AUC"], row["ΔSP"]) == ("3.92 ± 0.00", "3.92 ± 0.00 †")
