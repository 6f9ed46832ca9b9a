import shlex
import shutil
from statistics import fmean

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from fairsweep.evaluate import evaluate
from fairsweep.files import write_json
from fairsweep.reports.baseline import compare_tradeoffs
from fairsweep.reports.page import read_report, write_page, write_report
from tests.reports.outputs import add_job, add_method, add_mixed_sweep, add_sweep, measured
from tests.test_evaluate import risks

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
HOSTILE = "</script><!--<img src=x onerror=alert(1)><a href='x'>a</a><b>&amp; %{x} $x$ {{7}} é"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    """One for all tests, so that Plotly is compiled once."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        page, incidents = browser.new_page(offline=True), []
        page.on("request", lambda r: r.url.endswith("/report.html") or incidents.append(r.url))
        page.on("console", lambda m: m.type == "error" and incidents.append(m.text))
        page.on("pageerror", lambda error: incidents.append(error))
        page.on("dialog", lambda dialog: incidents.append(dialog.message) or dialog.dismiss())
        yield page, incidents


@pytest.fixture
def show(tab):
    """Open a report offline. Any request, dialog, script error or blocked load fails the test."""
    page, incidents = tab
    incidents.clear()
    page.set_viewport_size({"width": 1280, "height": 720})

    def open_report(path):
        page.goto(path.as_uri())
        return page

    yield open_report
    page.evaluate("0")  # delivers the events that are still on their way
    assert incidents == []


def traces(page, plot):
    """Without those that only fill the legend."""
    drawn = page.locator(plot).evaluate("plot => plot.data")
    return {trace["name"]: trace for trace in drawn if trace["x"] != [None]}


def column(page, section, position):
    return page.locator(f"{section} tbody td:nth-child({position})").all_inner_texts()


def larger_gap(runs, part, metric):
    return fmean(max(run[part][metric], run[part][f"{metric}_at_base_rate"]) for run in runs)


def point_at(page, plot, trace):
    point = (
        page.locator(f"{plot} .scatterlayer .trace:has(.point)").nth(trace).locator(".point").first
    )
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator(f"{plot} .hovertext")


def test_the_page_recommends_plots_compares_and_sorts(tmp_path, show):
    report = read_report(tmp_path, add_mixed_sweep(tmp_path, max_gap=8))
    page = show(write_page(report, compare_tradeoffs(report.tradeoffs, ["fairness=none"], ["auc"])))
    _, runs, summary = measured("fair")
    test = summary["test"]

    advice = page.locator("#recommendation")
    expect(advice).to_contain_text("Take job 1")
    balanced = "Balanced accuracy{mean:.1f}on test, {low:.1f} to {high:.1f}"
    expect(advice).to_contain_text(balanced.format(**test["balanced_accuracy"]))
    cost = measured("accurate")[2]["test"]["auc"]["mean"] - test["auc"]["mean"]
    expect(advice).to_contain_text(f"AUC −{cost:.1f}")
    command = "fairsweep fairness=nifty augmenter.delta=0.1 augmenter.beta=0.3"
    expect(advice.locator("code")).to_have_text(command)

    drawn = {name: trace["customdata"] for name, trace in traces(page, "#plot-val").items()}
    apart = {"Other": [2], "Collapsed": [3], "Near chance": [4]}
    assert drawn == apart | {"Front": [1, 0], "Baseline": [0], "Recommended": [1]}
    for name, metric in (("ΔSP", "delta_sp"), ("ΔEO", "delta_eo")):
        page.locator("#gaps").get_by_role("button", name=name, exact=True).click()
        star = traces(page, "#plot-test")["Recommended"]
        assert star["x"] == pytest.approx([larger_gap(runs, "test", metric)], abs=1e-5)
        high = max(test[metric]["high"], test[f"{metric}_at_base_rate"]["high"])
        assert high - 1e-5 < star["x"][0] + star["error_x"]["array"][0] < high + 1

    expect(page.locator("#comparison tbody tr").first).to_contain_text("worse")
    page.locator("#effect-plots").scroll_into_view_if_needed()
    expect(page.locator("#effect-plots .xtitle")).to_have_text(["fairness", "δ", "β"])
    expect(page.locator("#effect-plots .plot").last.locator(".xtick")).to_have_text(["0.3", "inf"])
    groups = runs[0]["groups"]["test"].values()
    assert column(page, "#groups", 2) == [str(group["nodes"]) for group in groups]
    assert traces(page, "#curves")["Training"]["y"][0] == pytest.approx(1 - 2 / 300, abs=1e-4)

    for expected in ("421035", "301245"):  # the failure stays last
        page.locator("#jobs").get_by_role("button", name="Val. AUC").click()
        assert column(page, "#jobs", 1) == list(expected)
    page.locator("#filter").fill("Failed")
    expect(page.locator("#jobs tbody tr")).to_contain_text(["nifty ran out of memory"])

    expect(point_at(page, "#plot-val", 0)).to_contain_text("δ 0.2β inf")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#job-heading")).to_contain_text("Job 2 in detail")


def test_the_card_and_both_plots_show_the_gap_that_the_limit_is_on(tmp_path, show):
    _, runs, summary = measured("lenient")
    val, test = (larger_gap(runs, part, "delta_sp") for part in ("val", "test"))
    limit = (val + test) / 2
    assert summary["test"]["delta_sp"]["high"] < val < limit < test
    jobs = [add_job(tmp_path, "lenient", name=name) for name in ("biased_attributes", "random")]
    jobs.append(add_job(tmp_path, "fair", name="biased_edges"))
    add_sweep(tmp_path, jobs, max_gap=limit)
    page = show(write_report(tmp_path))
    advice = page.locator("#recommendation")
    expect(advice).to_contain_text(f"Guarded ΔSP{test:.1f}")
    expect(advice).to_contain_text(f"its guarded ΔSP is {test:.1f}, above the limit")
    change = test - larger_gap(measured("fair")[1], "test", "delta_sp")
    expect(advice).to_contain_text("job 2 (augmenter biased_edges), the fairest on validation")
    expect(advice).to_contain_text(f"guarded ΔSP +{change:.1f}")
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
    for place in ("h1", "#about", "#recommendation .chips", "#groups", "#jobs"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.locator("#audit").inner_text().count(HOSTILE) == 4
    command = page.locator("#recommendation code").inner_text()
    assert shlex.split(command) == ["fairsweep", *jobs[0]["overrides"]]
    expect(point_at(page, "#plot-val", 1)).to_contain_text(f"{HOSTILE} {HOSTILE}")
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
    assert list(traces(page, "#plot-test")) == ["Collapsed"]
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


def test_the_page_of_an_evaluation_shows_rates_and_slices_and_keeps_text_as_text(show, tmp_path):
    name = HOSTILE.casefold()
    table = risks(3000).rename(columns={"decile": name}).replace({"race": {"b": name}})
    table.loc[:4, "sex"] = "seldom"
    roles = {"score": name, "label": "again", "sensitive": "race", "slices": "sex"}
    found = evaluate(table, threshold=5, out=tmp_path, **roles)
    page = show(tmp_path / "report.html")

    for place in ("main > section:first-of-type", "#groups", "#slices .warning"):
        expect(page.locator(place)).to_contain_text(name)
    rates = found["groups"]["race=a"]
    ends = rates["intervals"]["positive_rate"]
    shown = f"{rates['positive_rate']:.1f}\n{ends['low']:.1f} to {ends['high']:.1f}"
    assert shown in column(page, "#groups", 5)
    assert column(page, "#slices", 1).count("sex=f") == 4
    assert "seldom" not in (tmp_path / "report.html").read_text("utf-8")
