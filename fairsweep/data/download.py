"""Find published files in the data folder, and download those that are missing."""

import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from fairsweep.data.published import FILES
from fairsweep.errors import UserError
from fairsweep.files import atomic, file_digest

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
            if not remote.exists():
                self._download(address, remote, published.sha256 if remote == path else None)
            if remote != path:
                _unzip(remote, path, published.sha256)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"Could not get {remote.name} ({_reason(error)}). "
                f"Download {address} and put it in {path.parent}"
            ) from error

    def _download(self, address: str, path: Path, sha256: str | None) -> None:
        if not self.download_from:
            raise ValueError("downloads are turned off")
        import pooch

        pooch.get_logger().setLevel("WARNING")
        with atomic(path) as scratch:
            pooch.HTTPDownloader(progressbar=True, timeout=30)(address, str(scratch), None)
            if sha256:
                _require_checksum(scratch, sha256)
            elif not zipfile.is_zipfile(scratch):
                raise ValueError("what arrived is not a zip file")


def _unzip(archive: Path, path: Path, sha256: str) -> None:
    try:
        with zipfile.ZipFile(archive) as zipped, atomic(path) as scratch:
            member = {Path(name).name: name for name in zipped.namelist()}[path.name]
            with zipped.open(member) as source, scratch.open("wb") as target:
                shutil.copyfileobj(source, target)
            _require_checksum(scratch, sha256)
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"the copy in the folder holds no readable {path.name}") from error


def _require_checksum(path: Path, sha256: str) -> None:
    if file_digest(path) != sha256:
        raise ValueError("its checksum is not the published one")


def _reason(error: Exception) -> str:
    """The innermost cause, since HTTP libraries wrap it in several long ones."""
    cause: BaseException = error
    while isinstance(cause, OSError) and cause.__context__:
        cause = cause.__context__
    while cause is not error and cause.__context__:
        cause = cause.__context__
    return getattr(cause, "strerror", None) or str(cause)
