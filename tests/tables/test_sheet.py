import csv
import html
import io
import re
import shutil
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fairsweep.tables.index import write_index
from fairsweep.tables.sheet import Sheet, csv_text

AWKWARD = ["[a]", "*b*", r"\input{x}", "50% & $5 #1", "a_b ^ ~", "<b>|c", "_d_", "Männlich δ 男"]


@given(st.text(st.sampled_from(list("ab1 \n\\`*_[]()<>|&;#$~!-=:")), max_size=20))
@example("a|b\\|c __d__ &amp; ![e](f)")
def test_markdown_shows_a_cell_as_it_is(text):
    sheet = Sheet("Title", [{"name": text, "next": "1"}], [], [])
    page = MarkdownIt("gfm-like", {"linkify": False}).render(sheet.markdown())
    cells = re.findall("<td>(.*)</td>", page)
    assert [html.unescape(cell) for cell in cells] == [" ".join(text.split()), "1"]
    assert "<" not in cells[0]


def test_csv_disarms_formulas_and_leaves_numbers_alone():
    record = {"=key": "=1+1", "b": " @x", "c": -1.5, "d": 'a,"b"\nc', "e": None, "f": 3}
    assert list(csv.reader(io.StringIO(csv_text([record])))) == [
        ["'=key", "b", "c", "d", "e", "f"],
        ["'=1+1", "' @x", "-1.5", 'a,"b"\nc', "", "3"],
    ]


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex and pdftotext",
)
def test_latex_compiles_and_prints_markup_as_text(tmp_path):
    rows = [{"Name": text, "ΔSP": "1.00 ± 0.50 †", "β = ∞": "–"} for text in AWKWARD]
    Sheet(" ".join(AWKWARD), rows, rows, AWKWARD).write(tmp_path, "table-5.2")
    write_index(tmp_path)
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "index.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout
    printed = subprocess.check_output(["pdftotext", tmp_path / "index.pdf", "-"], text=True)
    for text in ("[a]", "*b*", r"\input{x}", "50% & $5 #1"):
        assert printed.count(text) == 3  # caption, cell and note
