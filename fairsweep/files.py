"""Files that appear whole or not at all, and digests that name them."""

import hashlib
import json
import math
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Json = dict[str, Any]

SCRATCH = re.compile(r"\.(?P<stem>.*)\.[0-9a-f]{12}\.partial(\.[^.]*)?")
ABANDONED_SECONDS = 3600


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes `path`'s place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch(path)
    try:
        yield scratch
        if path.is_dir():  # a rename cannot replace a folder, but it can move one aside
            aside = path.rename(_scratch(path))
            scratch.replace(path)
            remove(aside)
        else:
            scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise
    finally:
        remove(scratch)


def scratch_in(folder: Path) -> dict[Path, str]:
    """The scratch paths of `atomic` in a folder, each with the stem of the path that it is for."""
    matches = {path: SCRATCH.fullmatch(path.name) for path in folder.glob(".*.partial*")}
    return {path: match["stem"] for path, match in matches.items() if match}


def remove_abandoned(folder: Path) -> None:
    """Delete what killed writers left, in a folder where no write pauses for an hour."""
    for path in scratch_in(folder):
        with suppress(OSError):  # another process was first, or it is another user's
            if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                remove(path)


def _scratch(path: Path) -> Path:
    return path.with_name(f".{path.stem[:40]}.{uuid.uuid4().hex[:12]}.partial{path.suffix}")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(_strict(content), indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _strict(value: Any) -> Any:
    """JSON has no infinity, so `beta=inf` is written as the text "inf"."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def digest(*parts: Any) -> str:
    """A short, stable name for JSON-like values."""
    text = json.dumps(_strict(parts), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def array_digest(*arrays: Any) -> str:
    return digest([hashlib.sha256(array.tobytes()).hexdigest() for array in arrays])


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
