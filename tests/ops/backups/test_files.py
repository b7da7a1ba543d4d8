"""The file's format, and what is refused before any database is touched."""

import contextlib
import json
import os
import stat
import zipfile
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from config.home import NO_SECRET_KEY
from config.ops.backups import archive, records, restore
from config.ops.services.console import CannotRun
from tests.ops.backups.samples import sample

MIGRATED = {"default": ["workspaces.0001_initial"]}


def refusal(*arguments):
    """No test here may use a database, so a restore that got as far as one would fail it."""
    with pytest.raises(CannotRun) as raised:
        call_command("restore", *map(str, arguments))
    return str(raised.value)


def contents(path):
    with archive.reading(path) as reader:
        reader.verify()
        return reader.manifest, {name: b"".join(reader.pieces(name)) for name in reader.manifest.sha256}


def rewritten(path, name, change):
    """Changed by a tool that makes a sound ZIP again."""
    with zipfile.ZipFile(path) as before:
        members = {each: before.read(each) for each in before.namelist()}
    with zipfile.ZipFile(path, "w") as after:
        for each, data in (members | {name: change(members[name])}).items():
            after.writestr(each, data)
    return path


def planned(*paths, without=(), regions_only=False):
    with contextlib.ExitStack() as stack:
        readers = [stack.enter_context(archive.reading(path)) for path in paths]
        return restore.plan(readers, without=without, regions_only=regions_only)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return sample(tmp_path_factory.mktemp("whole") / "a.zip", databases=MIGRATED)


@pytest.fixture
def two_regions(settings):
    settings.REGIONS = {
        name: {"LABEL": name, "DATABASE": alias, "URL": "", "OUTSIDE_ENCODER": True, "IS_EMBEDDED": False}
        for name, alias in {"eu": "far", "us": ""}.items()
    }


@given(data=st.data())
def test_a_changed_byte_is_refused_or_changes_nothing(whole, data):
    changed = bytearray(whole.read_bytes())
    changed[data.draw(st.integers(0, len(changed) - 1))] ^= data.draw(st.integers(1, 255))
    copy = whole.with_name("changed.zip")
    copy.write_bytes(changed)

    with contextlib.suppress(CannotRun):
        assert contents(copy) == contents(whole)


@given(data=st.data())
def test_a_file_that_is_cut_short_is_refused(whole, data):
    copy = whole.with_name("cut.zip")
    copy.write_bytes(whole.read_bytes()[: data.draw(st.integers(2, whole.stat().st_size - 1))])

    assert "is damaged or cut short" in refusal(copy)


def test_a_dump_that_was_swapped_is_refused(tmp_path):
    path = rewritten(sample(tmp_path / "a.zip"), "control.dump", lambda _: b"other rows")

    assert "the checksum of control.dump is wrong" in refusal(path)


def test_what_is_no_backup_is_refused(tmp_path):
    (tmp_path / "text").write_text("Dear diary")
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as other:
        other.writestr("manifest.json", "[]")

    assert "is not a Teamlore backup" in refusal(tmp_path / "text")
    assert "is not a Teamlore backup" in refusal(tmp_path / "export.zip")
    assert "cannot be read (No such file" in refusal(tmp_path / "missing")
    assert "is not a file" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"version": 2}, "was made by a newer Teamlore"),
        ({"databases": {"default": ["workspaces.0099_later"]}}, "was made by a newer Teamlore"),
        ({"databases": {"../eu": []}}, "does not add up"),
        ({"sha256": {}}, "does not add up"),
        ({"taken_at": 5}, "lacks taken_at"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(tmp_path, fields, said):
    path = sample(tmp_path / "a.zip")

    assert said in refusal(rewritten(path, "manifest.json", lambda old: json.dumps(json.loads(old) | fields)))


def test_the_first_format_stays_readable(tmp_path, capsys):
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    manifest = {
        "format": "teamlore-backup",
        "version": 1,
        "id": "a",
        "installation": "b",
        "reason": "manual",
        "taken_at": "2026-01-01T00:00:00+00:00",
        "teamlore": "0.1.0",
        "workspaces": {},
        "settings": {},
        "databases": MIGRATED | {"eu": []},
        "sha256": dict.fromkeys(["control.dump", "region-eu.dump", "secret-key"], empty),
    }
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for name in manifest["sha256"]:
            file.writestr(name, b"")
        file.writestr("manifest.json", json.dumps(manifest))

    call_command("restore", str(tmp_path / "a.zip"), "--check")

    assert "is whole. It holds the control database and the region eu" in capsys.readouterr().out


def test_regions_that_the_settings_lack_are_named_with_what_to_set(tmp_path):
    path = sample(tmp_path / "a.zip", "default", "eu", "us", settings={"TEAMLORE_REGIONS": "us,eu"})

    assert "set TEAMLORE_REGIONS=us,eu " in refusal(path)


def test_no_region_is_left_out_unasked(tmp_path, two_regions):
    main = sample(tmp_path / "main.zip", workspaces={"1": "eu", "2": "us"})
    eu, us = sample(tmp_path / "eu.zip", "eu"), sample(tmp_path / "us.zip", "us")

    assert "No file holds the region us" in refusal(main, eu)
    assert "set TEAMLORE_REGION_US_DATABASE_URL, or give --without us" in refusal(main, eu, us)
    assert "No file holds the control database" in refusal(eu)
    assert list(planned(main, eu, without=["us"]).sources) == ["eu", "default"]
    assert list(planned(main, eu, regions_only=True).sources) == ["eu"]


def test_of_several_files_the_latest_counts_and_a_strangers_is_refused(tmp_path):
    old = sample(tmp_path / "old.zip")
    new = sample(tmp_path / "new.zip", taken_at=datetime(2026, 2, 1, tzinfo=UTC))

    assert planned(new, old).sources["default"].path == new
    assert "different installations" in refusal(old, sample(tmp_path / "x.zip", installation="theirs"))


def test_the_secret_key_must_be_the_backups_or_unset(tmp_path, settings):
    path = sample(tmp_path / "a.zip", key="the original")

    assert "TEAMLORE_SECRET_KEY is not the backup's" in refusal(path)
    settings.SECRET_KEY = NO_SECRET_KEY
    assert planned(path).secret_key == "the original"
    settings.SECRET_KEY = "the original"
    assert planned(path).secret_key is None


def test_a_file_appears_whole_and_private_or_not_at_all(tmp_path):
    target = tmp_path / "a.zip"
    target.write_text("earlier")
    with archive.drafting(target) as draft:
        draft.file.write(b"half")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]

    with archive.drafting(target) as draft:
        draft.file.write(b"later")
        draft.publish()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["later"]
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_killed_backups_draft_is_cleared_away_but_not_one_in_use(tmp_path):
    abandoned = tmp_path / f"{archive.PREFIX}x{archive.SUFFIX}"
    with archive.drafting(tmp_path / "a.zip") as slow:
        abandoned.touch()
        for path in (abandoned, slow.path):
            os.utime(path, (0, 0))
        with archive.drafting(tmp_path / "b.zip"):
            assert (abandoned.exists(), slow.path.exists()) == (False, True)


def test_pruning_takes_only_its_own_and_keeps_the_last_of_each_database(tmp_path, settings):
    def dated(day, *names, named="scheduled", **fields):
        path = tmp_path / f"teamlore-202601{day:02}T000000Z-{named}.zip"
        return sample(path, *names, **{"reason": named} | fields)

    settings.BACKUP_KEEP = 2
    kept = [dated(20), dated(19, named="upgrade"), dated(18), dated(10, "default", "eu")]
    kept += [dated(5, reason="manual"), dated(4, installation="theirs")]
    kept += [sample(tmp_path / "copy.zip", reason="scheduled"), dated(3)]
    kept[-1].write_text("No backup at all")
    dated(17)
    dated(16, named="upgrade")

    records.prune(tmp_path, "ours")

    assert set(tmp_path.iterdir()) == set(kept)
