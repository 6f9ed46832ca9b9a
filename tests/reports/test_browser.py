import shlex

import pandas as pd
import pytest
from playwright.sync_api import expect

from fairsweep.evaluate import evaluate
from fairsweep.files import write_json
from fairsweep.reports.baseline import compare_tradeoffs
from fairsweep.reports.page import read_report, write_page, write_report
from tests.reports.browser import column, point_at, traces
from tests.reports.outputs import add_job, add_method, add_mixed_sweep, add_sweep, amend, deployed
from tests.test_evaluate import risks

HOSTILE = "</script><!--<img src=x onerror=alert(1)><a href='x'>a</a><b>&amp; %{x} $x$ {{7}} é"


def larger_gap(model, part, metric, end="value"):
    return max(model[part][name][end] for name in (metric, f"{metric}_at_base_rate"))


def test_the_page_recommends_plots_compares_and_sorts(tmp_path, show):
    report = read_report(tmp_path, add_mixed_sweep(tmp_path, max_gap=8))
    page = show(write_page(report, compare_tradeoffs(report.tradeoffs, ["fairness=none"], ["auc"])))
    model, plain = deployed("fair")[1], deployed("accurate")[1]

    advice = page.locator("#recommendation")
    expect(advice).to_contain_text("Take the model of job 1")
    expect(advice.locator(".verdict")).to_contain_text("is fairer than the plain one")
    for title, metric in (("Gains", "delta_sp"), ("Losses", "auc")):
        change = "goes from {:.1f} to {:.1f}".format(
            *(m["test"][metric]["value"] for m in (plain, model))
        )
        expect(advice.locator(".block", has_text=f"{title} against")).to_contain_text(change)
    expect(advice.locator(".command")).to_contain_text(f"predict {tmp_path}/jobs/job-0001/model")
    command = (
        f"fairsweep fairness=nifty augmenter.delta=0.1 augmenter.beta=0.3 output_dir={tmp_path}"
    )
    expect(page.locator("#job-heading code")).to_have_text(command)
    expect(page.locator("#again code")).to_have_text(
        f"fairsweep -m search.name=tuning output_dir={tmp_path}"
    )

    drawn = {name: trace["customdata"] for name, trace in traces(page, "#plot-val").items()}
    apart = {"Other": [2], "Near chance": [4], "Plain": [0]}
    assert drawn == apart | {"Front": [1, 0], "Baseline": [0], "Recommended": [1]}
    for name, metric in (("ΔSP", "delta_sp"), ("ΔEO", "delta_eo")):
        page.locator("#gaps").get_by_role("button", name=name, exact=True).click()
        star = traces(page, "#plot-test")["Recommended"]
        assert star["x"] == pytest.approx([larger_gap(model, "test", metric)], abs=1e-5)
        assert star["y"] == pytest.approx([model["test"]["auc"]["value"]])
        high = star["x"][0] + star["error_x"]["array"][0]
        assert high == pytest.approx(larger_gap(model, "test", metric, "high"))

    expect(page.locator("#comparison tbody tr").first).to_contain_text("worse")
    page.locator("#effect-plots").scroll_into_view_if_needed()
    expect(page.locator("#effect-plots .xtitle")).to_have_text(["fairness", "δ", "β"])
    expect(page.locator("#effect-plots .plot").last.locator(".xtick")).to_have_text(["0.3", "inf"])
    groups = model["groups"]["test"].values()
    rates = [(g["positive_rate"], *g["intervals"]["positive_rate"].values()) for g in groups]
    assert column(page, "#groups", 4) == [
        "{:.1f}\n{:.1f} to {:.1f}".format(*each) for each in rates
    ]
    assert column(page, "#groups", 2) == [str(group["nodes"]) for group in groups]
    assert traces(page, "#curves")["Training loss"]["y"][0] == pytest.approx(1 - 2 / 300, abs=1e-4)

    for expected in ("421035", "301245"):  # the failure stays last
        page.locator("#jobs").get_by_role("button", name="Validation AUC").click()
        assert column(page, "#jobs", 1) == list(expected)
    page.locator("#filter").fill("Failed")
    expect(page.locator("#jobs tbody tr")).to_contain_text(["nifty ran out of memory"])

    expect(point_at(page, "#plot-val", "Other")).to_contain_text("δ 0.2β inf")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#job-heading")).to_contain_text("Job 2 in detail")


def test_the_card_and_both_plots_show_the_gap_that_the_limit_is_on(tmp_path, show):
    model = deployed("lenient")[1]
    val, test = (larger_gap(model, part, "delta_sp") for part in ("val", "test"))
    limit = max(val, test) + 0.1
    assert model["test"]["delta_sp"]["high"] < test  # the larger gap is that at the base rate
    jobs = [add_job(tmp_path, "lenient", name=name) for name in ("biased_attributes", "random")]
    jobs.append(add_job(tmp_path, "fair", name="biased_edges"))
    add_sweep(tmp_path, jobs, max_gap=limit)
    page = show(write_report(tmp_path))
    advice = page.locator("#recommendation")
    expect(advice).to_contain_text(f"cannot confirm the limit: its gap (ΔSP) is {test:.1f}")
    for plot, value in (("#plot-val", val), ("#plot-test", test)):
        assert traces(page, plot)["Recommended"]["x"] == pytest.approx([value], abs=1e-5)
    expect(page.locator("#jobs tbody tr").first).to_contain_text("job 0 of tuning")
    page.set_viewport_size({"width": 300, "height": 800})
    page.locator("#effect-plots").scroll_into_view_if_needed()
    ticks = page.locator("#effect-plots .xtick text").filter(visible=True)
    expect(ticks).to_have_text(["biased_attributes", "biased_edges", "random"])


def test_a_search_over_methods_tells_them_apart(tmp_path, show):
    chosen = [("fair", "penalty", "thresholds"), ("beaten", "penalty", "none")]
    chosen += [("beaten", "fairgnn", "none"), ("beaten", "fairgnn", "none")]
    for beta, (model, method, postprocess) in enumerate(chosen):
        parts = {"fairness": {"name": method, "beta": beta}, "postprocess": {"name": postprocess}}
        add_method(tmp_path, model, backbone={"name": "sign"}, **parts)
    page = show(write_report(tmp_path))
    expect(page.locator("#recommendation .chip")).to_have_text(["penalty+sign+thresholds", "β 0"])
    for place in ("#recommendation .warning", "#methods", "#job-heading"):
        expect(page.locator(place)).to_contain_text("group at prediction time")
    expect(page.locator("#methods .chip")).to_have_text(["● penalty", "● fairgnn"])
    drawn = traces(page, "#plot-val")
    assert drawn["Front"]["marker"]["symbol"] == ["triangle-up"]
    penalty, *fairgnn = drawn["Other"]["marker"]["color"]
    assert drawn["Front"]["marker"]["color"][0] == penalty != fairgnn[0] == fairgnn[1]
    expect(page.locator("#effect-plots h3")).to_have_text(["fairness=fairgnn", "fairness=penalty"])
    for position, ticks in ((1, ["2", "3"]), (3, ["0", "1"])):
        plot = page.locator("#effect-plots .plot").nth(position)
        plot.scroll_into_view_if_needed()
        expect(plot.locator(".xtick")).to_have_text(ticks)


def test_names_stay_text(tmp_path, show):
    named = {"data": HOSTILE, "group": HOSTILE, "method": HOSTILE}
    jobs = [add_job(tmp_path, "fair", **named, **{HOSTILE: HOSTILE})]
    jobs += [add_job(tmp_path, model, **named, **{HOSTILE: 1}) for model in ("beaten", "failed")]
    section = {"title": HOSTILE, "note": HOSTILE, "columns": [HOSTILE], "rows": [[HOSTILE]]}
    write_json(tmp_path / "audits" / "f1.json", {"format": 1, "sections": [section]})
    page = show(write_report(tmp_path, add_sweep(tmp_path, jobs, name=HOSTILE)))

    assert page.title().startswith(HOSTILE)
    for place in ("h1", "#about", "#advice .chips", "#advice .pair", "#groups", "#jobs"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.locator("#audit").inner_text().count(HOSTILE) == 4
    command = page.locator("#job-heading code").inner_text()
    assert shlex.split(command) == ["fairsweep", *jobs[0]["overrides"], f"output_dir={tmp_path}"]
    expect(point_at(page, "#plot-val", "Front")).to_contain_text(f"{HOSTILE} {HOSTILE}")
    page.locator("#effect-plots").scroll_into_view_if_needed()
    expect(page.locator("#effect-plots .xtitle")).to_have_text(HOSTILE)
    expect(page.locator("#effect-plots .xtick")).to_have_text(["1", HOSTILE])
    assert page.locator("img, main a").count() == 0


def test_each_dataset_has_its_own_advice_and_long_tables_unfold(tmp_path, show):
    jobs = [add_job(tmp_path, "fair", delta=number / 100) for number in range(30)]
    jobs.append(add_job(tmp_path, "collapsed", data="bail", fingerprint="f2"))
    page = show(write_report(tmp_path, add_sweep(tmp_path, jobs, max_gap=0.01)))
    expect(page.locator("#recommendation")).to_contain_text("Nothing qualifies")
    expect(page.locator("#recommendation")).to_contain_text("The nearest is job 0")
    page.locator("#dataset").select_option("bail")
    expect(page.locator("#recommendation")).to_contain_text("1 collapsed")
    expect(page.locator("#tradeoff")).to_be_hidden()
    assert column(page, "#jobs", 1) == ["30"]
    page.locator("#dataset").select_option("loans")
    expect(page.locator("#jobs tbody tr")).to_have_count(25)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#jobs tbody tr")).to_have_count(30)
    page.locator("#jobs tbody tr").nth(7).press("Enter")
    expect(page.locator("#job-heading")).to_contain_text("Job 7 in detail")


def test_a_sweep_in_which_every_job_failed(tmp_path, show):
    page = show(write_report(tmp_path, add_sweep(tmp_path, [add_job(tmp_path, "failed")])))
    expect(page.locator("#recommendation")).to_contain_text("No job finished")
    expect(page.locator("#jobs")).to_contain_text("nifty ran out of memory")
    expect(page.locator("#tradeoff")).to_be_hidden()


def test_a_job_without_epochs_has_no_empty_plot_of_them(tmp_path, show):
    sweep = add_mixed_sweep(tmp_path, max_gap=8)
    expect(show(write_report(tmp_path, sweep)).get_by_text("Learning curves")).to_be_visible()
    for path in tmp_path.glob("jobs/*/curves.parquet"):
        pd.read_parquet(path)[:0].to_parquet(path)
    page = show(write_report(tmp_path, sweep))
    expect(page.locator("#runs table")).to_be_visible()
    expect(page.get_by_text("Learning curves")).to_be_hidden()


def test_a_collapsed_job_shows_no_gap(tmp_path, show):
    page = show(write_report(tmp_path, add_mixed_sweep(tmp_path)))
    row = page.locator("#jobs tbody tr", has=page.locator(".status.collapsed"))
    cells = row.locator("td").all_inner_texts()
    assert not any(character.isdigit() for character in cells[4] + cells[-2] + cells[-1])
    row.click()
    expect(page.locator("#job-heading .warning")).to_contain_text(
        "nearly everyone the same decision"
    )
    assert "AUC" in column(page, "#metrics", 1)
    assert not {"ΔSP", "ΔEO", "Impact ratio"} & set(column(page, "#metrics", 1))


def test_a_selection_score_is_no_loss_and_an_audit_accuses_no_column(tmp_path, show):
    job = add_job(tmp_path, "fair")
    amend(tmp_path, job, lambda result: result["config"]["trainer"].update(selection="tradeoff"))
    leaks = {"title": "Columns that give the label away", "note": "", "columns": [], "rows": []}
    write_json(tmp_path / "audits" / "f1.json", {"format": 1, "sections": [leaks]})
    page = show(write_report(tmp_path))
    axes = {name: trace["yaxis"] for name, trace in traces(page, "#curves").items()}
    assert axes == {"Training loss": "y", "Selection score": "y2"}
    expect(page.locator("#audit h3")).to_have_text("Does a column give the label away?")


def test_the_page_of_an_evaluation_shows_rates_and_slices_and_keeps_text_as_text(show, tmp_path):
    name = HOSTILE.casefold()
    table = risks(3000).rename(columns={"decile": name}).replace({"race": {"b": name}})
    table.loc[:4, "sex"] = "seldom"
    roles = {"score": name, "label": "again", "sensitive": "race", "slices": "sex"}
    found = evaluate(table, threshold=5, out=tmp_path, **roles)
    page = show(tmp_path / "report.html")

    for place in ("main > section:first-of-type", "#groups", "#slices .warning"):
        expect(page.locator(place)).to_contain_text(name)
    expect(page.locator(".tile", has_text="ΔSP")).to_contain_text("share of positive decisions")
    rates = found["groups"]["race=a"]
    ends = rates["intervals"]["positive_rate"]
    shown = f"{rates['positive_rate']:.1f}\n{ends['low']:.1f} to {ends['high']:.1f}"
    assert shown in column(page, "#groups", 4)
    assert column(page, "#slices", 1).count("sex=f") == 4
    assert "seldom" not in (tmp_path / "report.html").read_text("utf-8")
