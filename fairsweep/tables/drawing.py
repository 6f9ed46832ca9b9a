"""What all figures share: their style, their fonts and their files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font, get_font_names

from fairsweep.files import Json, atomic, write_text
from fairsweep.tables.sheet import csv_text, markdown_text

CJK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Arial Unicode MS",
)
FONTS = ["DejaVu Sans", *(name for name in CJK_FONTS if name in get_font_names())]
STYLE: Any = {
    "font.family": FONTS,
    "text.parse_math": False,
    "font.size": 9,
    "savefig.dpi": 110,
    "pdf.fonttype": 42,
}
MARKERS = (("o", "#0072b2"), ("^", "#d55e00"), ("s", "#009e73"))


def drawable(text: str) -> bool:
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in FONTS]
    return all(any(font.get_char_index(ord(letter)) for font in fonts) for letter in text)


@contextmanager
def saved_figure(
    name: str,
    caption: str,
    records: list[Json],
    notes: list[str],
    folder: Path,
    inches: tuple[float, float],
) -> Iterator[Figure]:
    """Yield an empty figure, then save it with its numbers and a page that shows it."""
    with rc_context(STYLE):
        figure = Figure(figsize=inches, layout="constrained")
        figure.suptitle(caption)
        yield figure
        for suffix in ("png", "pdf"):
            with atomic(folder / f"{name}.{suffix}") as scratch:
                figure.savefig(scratch)
    write_text(folder / f"{name}.csv", csv_text(records))
    title = markdown_text(caption)
    paragraphs = [f"## {title}", f"![{title}]({name}.png)", *map(markdown_text, notes)]
    write_text(folder / f"{name}.md", "\n\n".join(paragraphs) + "\n")
