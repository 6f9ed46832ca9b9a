"""Which code and libraries produced a result."""

import ast
import importlib.util
import platform
import re
import site
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path

from fairsweep.errors import UserError
from fairsweep.files import digest, file_digest

PACKAGE = Path(__file__).parent
CANNOT_CHANGE_RESULTS = {
    *("api", "audit.py", "clean.py", "cli", "config", "embed.py", "execution", "exits.py"),
    *("export.py", "audits", "planning", "predict.py", "report.py", "reports", "results"),
    *("search", "sweep", "tables", "terminal", "testing.py", "tracking", "ui.py"),
}
LIBRARIES = ("fairsweep", "torch", "torch-geometric", "numpy", "scipy", "pandas", "scikit-learn")
INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())

_seen: dict[str, tuple[str, set[str]]] = {}  # by package, as this process imported it


@cache
def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **found}


def code_digest(*targets: str) -> str:
    """Changes with fairsweep's training code, its libraries, or the user's code behind a target."""
    packages = sorted({"fairsweep", *(re.split("[.:]", target)[0] for target in targets)})
    for package in set(packages) - _seen.keys():
        _seen[package] = _hashed(package)
    return digest(versions(), [_seen[package][0] for package in packages])


def forget_changed_code() -> None:
    """In a long-lived process, such as a notebook, have edited modules imported afresh."""
    for package, (hashed, packages) in list(_seen.items()):
        if _hashed(package)[0] == hashed:
            continue
        if package == "fairsweep":
            raise UserError("fairsweep has changed since it was imported; restart Python")
        del _seen[package]
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]


def _hashed(package: str) -> tuple[str, set[str]]:
    """The digest of a package and of the user's own modules that it imports, and their names."""
    files = {package: _source_files(package)}
    unread = [] if package == "fairsweep" else list(files[package])
    while unread:
        for name in _imports(unread.pop()) - files.keys() - {"fairsweep"}:
            if own := _source_files(name, own_only=True):
                files[name] = own
                unread += own
    return digest({name: list(map(file_digest, paths)) for name, paths in files.items()}), set(
        files
    )


def _source_files(package: str, *, own_only: bool = False) -> list[Path]:
    spec = PathFinder.find_spec(package) if own_only else importlib.util.find_spec(package)
    if spec is None:
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
    places = [p for p in places if not (own_only and any(map(p.is_relative_to, INSTALLED)))]
    files = [f for place in places for f in (sorted(place.rglob("*.py")) or [place]) if f.is_file()]
    if package == "fairsweep":
        files = [f for f in files if f.relative_to(PACKAGE).parts[0] not in CANNOT_CHANGE_RESULTS]
    return files


def _imports(path: Path) -> set[str]:
    names = []
    with suppress(SyntaxError, ValueError):  # a stray file, or one whose import will say so
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.append(str(node.module))
    return {name.partition(".")[0] for name in names}
