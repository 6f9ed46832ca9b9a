"""A table for the terminal that never breaks a number across lines."""

from itertools import zip_longest

from rich.cells import cell_len
from rich.text import Text

from fairsweep.terminal.progress import console

GAP = "  "


class Columns:
    def __init__(self, *headings: str) -> None:
        self._rows, self._styles = [headings], ["bold"]

    def add_row(self, *cells: str, style: str | None = None) -> None:
        self._rows.append(cells)
        self._styles.append(style or "")

    def show(self) -> None:
        """Columns that do not fit the window go below, beside a copy of the first."""
        first, *others = zip_longest(*self._rows, fillvalue="")
        blocks = [_padded(first, left=True)]
        for column in (_padded(cells, left=False) for cells in others if any(cells)):
            if console.is_terminal and cell_len(blocks[-1][0] + GAP + column[0]) > console.width:
                blocks.append(_padded(first, left=True))
            blocks[-1] = [line + GAP + cell for line, cell in zip(blocks[-1], column, strict=True)]
        for block in blocks:
            console.print()
            for line, style in zip(block, self._styles, strict=True):
                console.print(Text(line.rstrip(), style), soft_wrap=True)
        console.print()


def _padded(cells: tuple[str, ...], *, left: bool) -> list[str]:
    width = max(map(cell_len, cells))
    spaces = [" " * (width - cell_len(cell)) for cell in cells]
    return [c + s if left else s + c for c, s in zip(cells, spaces, strict=True)]
