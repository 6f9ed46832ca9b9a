import shutil
from subprocess import CompletedProcess

import pytest
from playwright.sync_api import expect, sync_playwright

from fairsweep.report import main

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
FLAGS += ["--disable-background-networking", "--disable-component-update"]
OWN = ("/report.html", "/framed.html")

expect.set_options(timeout=30_000)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "outputs"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Call the command in this process, and return what a real one would."""

    def call(*args):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", ["report", *map(str, args)])
        status = 0
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        return CompletedProcess(args, status, *capsys.readouterr())

    return call


@pytest.fixture(scope="module")
def tab():
    """One for all tests, so that Plotly is compiled once."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        page, incidents = browser.new_page(offline=True), []
        page.on("request", lambda r: r.url.split("#")[0].endswith(OWN) or incidents.append(r.url))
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
        page.goto("about:blank")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.evaluate("0")  # delivers the events that are still on their way
    assert incidents == []
