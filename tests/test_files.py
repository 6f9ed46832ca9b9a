import os
import stat

import pytest

from fairsweep.errors import Damaged, UserError
from fairsweep.files import atomic, is_intact, permitted, read_json, umask, write_json


def test_a_folder_is_on_the_disk_before_it_has_its_name_and_its_name_after(tmp_path, monkeypatch):
    target, synced, real = tmp_path / "seed", {}, os.fsync

    def fsync(file):
        synced[os.fstat(file if isinstance(file, int) else file.fileno()).st_ino] = target.exists()
        real(file)

    monkeypatch.setattr(os, "fsync", fsync)
    with atomic(target) as scratch:
        (scratch / "model").mkdir(parents=True)
        (scratch / "model" / "weights").write_text("1")
    assert {synced[path.stat().st_ino] for path in (target, *target.rglob("*"))} == {False}
    assert synced[tmp_path.stat().st_ino]


@pytest.mark.parametrize("left", [None, b"", b'{"', b"\0\0\0\0"])
@pytest.mark.parametrize("name", ["model/weights", ".digests.json"])
def test_a_folder_knows_when_a_file_is_lost_cut_or_zeroed(tmp_path, name, left):
    with atomic(tmp_path / "seed") as scratch:
        (scratch / "model").mkdir(parents=True)
        (scratch / "model" / "weights").write_text('{"a"')
    (tmp_path / "seed" / "notes.txt").write_text("the user's")
    assert is_intact(tmp_path / "seed")
    path = tmp_path / "seed" / name
    path.unlink() if left is None else path.write_bytes(left)
    assert not is_intact(tmp_path / "seed")


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "run.json").write_text('{"epoch')
    with pytest.raises(Damaged, match=r"run\.json is damaged"):
        read_json(tmp_path / "run.json")


@pytest.mark.parametrize(("who", "mode"), [(None, 0o600), ("group", 0o660), ("umask", 0o644)])
def test_permissions_hold_for_a_while(tmp_path, who, mode):
    before = os.umask(0o022)
    try:
        with permitted(who):
            write_json(tmp_path / "a.json", 1)
        assert umask() == 0o022
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "a.json").stat().st_mode) == mode


def test_unknown_permissions_are_refused():
    with pytest.raises(UserError, match="owner, group or umask"), permitted("all"):
        pass
