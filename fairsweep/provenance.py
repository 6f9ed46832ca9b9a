"""Which code and libraries produced a result."""

import importlib.util
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

from fairsweep.files import digest, file_digest

PACKAGE = Path(__file__).parent
CANNOT_CHANGE_RESULTS = {
    *("api.py", "audit", "embed.py", "export.py", "predict.py"),
    *("report", "sweep", "tables", "ui.py"),
}
LIBRARIES = ("fairsweep", "torch", "torch-geometric", "numpy", "scipy", "pandas", "scikit-learn")


@cache
def versions() -> dict[str, str]:
    found = {name: metadata.version(name) for name in LIBRARIES}
    return {"python": platform.python_version(), **found}


def code_digest(*targets: str) -> str:
    """Changes with fairsweep's training code, its libraries, or a package that holds a target."""
    packages = {"fairsweep", *(target.partition(".")[0] for target in targets)}
    return digest(versions(), [_package_digest(package) for package in sorted(packages)])


@cache
def _package_digest(package: str) -> str:
    spec = importlib.util.find_spec(package)
    assert spec is not None, "targets are imported before they are hashed"
    folders = [Path(folder) for folder in spec.submodule_search_locations or []]
    files = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
    if package == "fairsweep":
        files = [f for f in files if f.relative_to(PACKAGE).parts[0] not in CANNOT_CHANGE_RESULTS]
        files.append(PACKAGE / "sweep" / "seed.py")  # it decides what a finished seed holds
    return digest([file_digest(path) for path in files or [Path(str(spec.origin))]])
