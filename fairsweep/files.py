"""Files that appear whole or not at all, and digests that name them."""

import hashlib
import json
import math
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes `path`'s place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")
    try:
        yield scratch
        if path.is_dir():  # a rename cannot replace a folder, but it can move one aside
            with atomic_removal(path):
                scratch.replace(path)
        else:
            scratch.replace(path)
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_removal(folder: Path) -> Iterator[None]:
    """Free a folder's name at once, and delete its contents afterwards."""
    aside = folder.rename(folder.with_name(f".{uuid.uuid4().hex[:12]}.partial"))
    yield
    shutil.rmtree(aside)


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
