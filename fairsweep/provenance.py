"""Which code and libraries produced a result."""

import ast
import importlib.util
import platform
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from fairsweep.definitions import Code, Package
from fairsweep.errors import UserError
from fairsweep.files import digest
from fairsweep.settings import package_of

PACKAGE = Path(__file__).parent
LIBRARIES = (
    *("fairsweep", "torch", "torch-geometric"),
    *("numpy", "scipy", "pandas", "scikit-learn", "lightgbm"),
)
INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())

# Where the work behind each kind of stored file begins.
TRAINING = ("fairsweep.pipeline.seed._copy_trained", "fairsweep.pipeline.seed.dataset_at")
MEASURING = ("fairsweep.pipeline.seed._finish",)
GATHERING = ("fairsweep.pipeline.gathering.write_result",)


class _Users(NamedTuple):
    """A package of the user's, with the user's other modules that it imports."""

    digest: str
    packages: set[str]
    uses: set[str]  # dotted paths in fairsweep


_seen: dict[str, _Users] = {}  # by package, as this process imported it
_digests: dict[frozenset[str], str] = {}  # of fairsweep's own code, by where it begins


@cache
def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **found}


def code_behind(sections: Mapping[str, Any]) -> list[str]:
    """The classes of these sections, and the user's own that a `_target_` in a setting names."""
    classes = [section["_target_"] for section in sections.values()]
    inner = sorted({*targets_within(dict(sections))} - {*classes})
    return classes + [path for path in inner if _source_files(package_of(path), own_only=True)]


def targets_within(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from [str(value["_target_"])] if "_target_" in value else []
        value = list(value.values())
    for item in value if isinstance(value, list) else []:
        yield from targets_within(item)


def code_digest(*targets: str) -> str:
    """Changes with the libraries, and with what the code at these dotted paths does.

    Of fairsweep, the functions, classes and constants count that they lead to. Of the user's
    code, whole packages do.
    """
    users = _users(targets)
    roots = frozenset(targets).union(*(each.uses for each in users))
    if roots not in _digests:
        _digests[roots] = digest(_as_imported().reached(roots))
    return digest(versions(), _digests[roots], [each.digest for each in users])


def source_digest(*targets: str) -> str:
    """Quick, and changes whenever `code_digest` does, but also with any other edit of fairsweep."""
    return digest(versions(), _as_imported().digest, [each.digest for each in _users(targets)])


def note_imported(targets: Iterable[str]) -> None:
    """So that `forget_changed_code` knows these modules, even if no job comes of them."""
    _users(tuple(target for target in targets if package_of(target) in sys.modules))


def forget_changed_code() -> None:
    """In a long-lived process, such as a notebook, have edited modules imported afresh."""
    edited = _digests and (now := read_package(PACKAGE)).digest != _as_imported().digest
    if edited and any(digest(now.reached(roots)) != old for roots, old in _digests.items()):
        raise UserError("fairsweep has changed since it was imported; restart Python")
    for package, users in list(_seen.items()):
        if _read_users(package).digest != users.digest:
            del _seen[package]
            for name in [name for name in sys.modules if name.partition(".")[0] in users.packages]:
                del sys.modules[name]


def read_package(folder: Path) -> Package:
    def name(path: Path) -> str:
        parts = path.relative_to(folder.parent).with_suffix("").parts
        return ".".join(parts).removesuffix(".__init__")

    return Package({name(path): path.read_bytes() for path in folder.rglob("[!.]*.py")})


@cache
def _as_imported() -> Package:
    return read_package(PACKAGE)


def _users(targets: tuple[str, ...]) -> list[_Users]:
    packages = sorted({*map(package_of, targets)} - {"fairsweep"})
    for package in set(packages) - _seen.keys():
        _seen[package] = _read_users(package)
    return [_seen[package] for package in packages]


def _read_users(package: str) -> _Users:
    files = {package: _source_files(package)}
    digests, uses, unread = {}, set(), list(files[package])
    while unread:
        code = _code((path := unread.pop()).read_bytes())
        digests[path] = code.digest
        uses |= {name for name in code.imports if name.partition(".")[0] == "fairsweep"}
        for name in {*map(package_of, code.imports)} - {*files, "fairsweep", ""}:
            if own := _source_files(name, own_only=True):
                files[name] = own
                unread += own
    by_package = {name: [digests[path] for path in paths] for name, paths in files.items()}
    return _Users(digest(by_package), set(files), uses)


@lru_cache(maxsize=4096)
def _code(source: bytes) -> Code:
    try:
        return Code(ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError):  # a compiled module, or a stray file
        return Code([ast.Constant(source)])


def _source_files(package: str, *, own_only: bool = False) -> list[Path]:
    if package in ("", "__main__") or not getattr(sys.modules.get(package, sys), "__spec__", None):
        return []
    if (spec := importlib.util.find_spec(package)) is None:
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
    places = [p for p in places if not (own_only and any(map(p.is_relative_to, INSTALLED)))]
    return [f for place in places for f in (sorted(place.rglob("*.py")) or [place]) if f.is_file()]
