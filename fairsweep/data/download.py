"""Find published files in the data folder, and download those that are missing."""

import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from fairsweep.data.published import FILES
from fairsweep.errors import UserError
from fairsweep.files import atomic, file_digest, remove_abandoned

HOME = "https://raw.githubusercontent.com"


class UnavailableError(UserError):
    """A published file is not in the data folder and could not be downloaded."""


@dataclass(frozen=True)
class DataFolder:
    path: Path
    download_from: str | None = None  # a host laid out like HOME; without one, nothing is fetched

    def fetch(self, name: str, *, verify: bool = True) -> Path:
        """The local path of a published file. A file that is already there is never replaced."""
        path = self.path / name
        if name not in FILES:
            if not path.is_file():
                raise UserError(f"{path} does not exist, and is not a published file")
        elif not path.exists():
            self._obtain(name, path)
        elif verify and file_digest(path) != FILES[name].sha256:
            raise UserError(
                f"{path} differs from the published file. Delete it to download it again, "
                "or pass dataset.verify=false to use it as it is."
            )
        return path

    def _obtain(self, name: str, path: Path) -> None:
        published = FILES[name]
        remote = path.with_name(Path(published.path).name)
        address = f"{(self.download_from or HOME).rstrip('/')}/{published.path}"
        try:
            if remote.exists():  # a zip that was put there by hand
                _install(remote, path, published.sha256)
            elif not self.download_from:
                raise ValueError("downloads are turned off")
            else:
                with tempfile.TemporaryDirectory() as folder:
                    _download(address, arrived := Path(folder, remote.name))
                    _install(arrived, path, published.sha256)
        except (OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise UnavailableError(
                f"Could not get {remote.name} ({_reason(error)}). "
                f"Download {address} and put it in {path.parent}"
            ) from error


def _download(address: str, path: Path) -> None:
    import pooch

    pooch.HTTPDownloader(progressbar=True, timeout=30)(address, str(path), None)


def _install(arrived: Path, path: Path, sha256: str) -> None:
    """Put a file in place, from a copy of it or from a zip that holds it."""
    remove_abandoned(path.parent)
    with atomic(path) as scratch:
        if arrived.suffix == ".zip":
            _unzip(arrived, path.name, scratch)
        else:
            shutil.copyfile(arrived, scratch)
        if file_digest(scratch) != sha256:
            raise ValueError("its checksum is not the published one")


def _unzip(archive: Path, name: str, path: Path) -> None:
    with zipfile.ZipFile(archive) as zipped:
        members = {Path(member).name: member for member in zipped.namelist()}
        if name not in members:
            raise ValueError(f"it holds no {name}")
        with zipped.open(members[name]) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)


def _reason(error: BaseException) -> str:
    """The innermost cause, since HTTP libraries wrap it in several long ones."""
    return _reason(error.__context__) if error.__context__ else str(error)
