"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence


def literal(text: str) -> str:
    """A code span, since nothing in one is a link, a tag or emphasis."""
    text = "".join(each if each.isprintable() else " " for each in text).strip() or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def literals(texts: Iterable[str]) -> str:
    return ", ".join(map(literal, texts))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        f"| {' | '.join(c.replace('|', chr(92) + '|') for c in row)} |" for row in lines
    )


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)
