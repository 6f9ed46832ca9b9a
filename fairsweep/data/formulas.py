"""A script that writes a workbook stores its formulas, but cannot compute their values."""

import io
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from fairsweep.errors import UserError


def require_computed(path: Path, sheet: str) -> None:
    """In place of a value, openpyxl stores nothing, and XlsxWriter 0 with a plea to recalculate."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        parts = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        target = next(p.attrib["Target"] for p in parts if p.get("Id") in entry.attrib.values())
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    if not re.search(rb"<(\w+:)?f[ >]", content):
        return
    values = {}
    for _, cell in ElementTree.iterparse(io.BytesIO(content)):
        if cell.tag.endswith("}c"):
            if cell.find("{*}f") is not None and cell.get("t") not in ("str", "inlineStr"):
                values[cell.get("r")] = cell.findtext("{*}v") or ""
            cell.clear()
    stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None and {*values.values()} == {"0"}
    if lacking := [place for place, value in values.items() if stale or not value]:
        raise UserError(
            f"{path}, sheet {sheet} has {len(lacking):,} formulas whose values were never "
            f"computed, as in cell {lacking[0]}. Recalculate it in Excel or LibreOffice, and save."
        )
