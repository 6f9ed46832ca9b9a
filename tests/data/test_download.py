"""Downloads, from a server on this machine's loopback address."""

import hashlib
import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from fairsweep.data.download import DataFolder, UnavailableError
from fairsweep.data.published import FILES, Published
from fairsweep.errors import UserError

CONTENT = b"0 1\n" * 5000
PLAIN, ZIPPED = "toy/plain.txt", "toy/zipped.txt"


def zipped(content, name="zipped.txt"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.writestr(f"__MACOSX/._{name}", b"resource fork")
    return buffer.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if (body := self.server.body) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.missing))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def published(monkeypatch):
    checksum = hashlib.sha256(CONTENT).hexdigest()
    monkeypatch.setitem(FILES, PLAIN, Published("repo/plain.txt", checksum))
    monkeypatch.setitem(FILES, ZIPPED, Published("repo/zipped.txt.zip", checksum))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.missing, server.requests = CONTENT, 0, []
        server.folder = DataFolder(tmp_path, f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("name", [PLAIN, ZIPPED])
def test_a_file_is_downloaded_once_with_a_progress_bar(server, tmp_path, capsys, name):
    server.body = CONTENT if name == PLAIN else zipped(CONTENT)
    for _ in range(2):
        assert server.folder.fetch(name).read_bytes() == CONTENT
    assert server.requests == [f"/{FILES[name].path}"]
    assert files_in(tmp_path) == [name.removeprefix("toy/")]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "body", "missing", "reason"),
    [
        (PLAIN, b"something else", 0, "checksum is not the published one"),
        (PLAIN, CONTENT[:100], 50, "IncompleteRead"),
        (PLAIN, None, 0, "404"),
        (ZIPPED, zipped(b"something else"), 0, "checksum is not the published one"),
        (ZIPPED, zipped(CONTENT, "other.txt"), 0, "holds no zipped.txt"),
        (ZIPPED, b"<html>sign in</html>", 0, "not a zip file"),
    ],
    ids=["changed", "interrupted", "gone", "changed in zip", "other zip", "no zip"],
)
def test_a_failed_download_leaves_nothing_and_can_be_tried_again(
    server, tmp_path, name, body, missing, reason
):
    server.body, server.missing = body, missing
    with pytest.raises(UnavailableError, match=reason):
        server.folder.fetch(name)
    assert files_in(tmp_path) == []
    server.body, server.missing = CONTENT if name == PLAIN else zipped(CONTENT), 0
    assert server.folder.fetch(name).read_bytes() == CONTENT


def test_offline_the_error_names_the_file_its_address_and_the_folder(tmp_path):
    with socket.socket() as silent:  # our own port, on which nothing listens
        silent.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UnavailableError) as raised:
            DataFolder(tmp_path, host).fetch(PLAIN)
    message = str(raised.value)
    assert message.startswith("Could not get plain.txt (")
    assert message.endswith(
        f"refused). Download {host}/repo/plain.txt and put it in {tmp_path}/toy"
    )


def test_with_downloads_off_the_error_gives_the_public_address_and_nothing_is_written(tmp_path):
    with pytest.raises(UnavailableError, match=r"turned off.*https://\S+/german/german\.csv"):
        DataFolder(tmp_path).fetch("german/german.csv")
    assert not any(tmp_path.iterdir())


def test_a_zip_put_there_by_hand_is_unpacked(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / f"{ZIPPED}.zip").write_bytes(zipped(CONTENT))
    assert DataFolder(tmp_path).fetch(ZIPPED).read_bytes() == CONTENT


def test_a_changed_file_is_refused_and_never_replaced(server, tmp_path):
    server.folder.fetch(PLAIN).write_bytes(b"my edits")
    with pytest.raises(UserError, match=r"dataset\.verify=false"):
        server.folder.fetch(PLAIN)
    assert server.folder.fetch(PLAIN, verify=False).read_bytes() == b"my edits"
