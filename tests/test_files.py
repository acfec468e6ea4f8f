import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from claimsift.errors import InputError
from claimsift.files import check_outputs, replacing, write_files

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and signals")
LONG = "x" * 300


@pytest.fixture(autouse=True)
def in_a_folder_with_claims(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("claims")


def contents():
    return {path.name: path.read_text() for path in Path().iterdir()}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def lock(monkeypatch, name):
    """As on Windows while Excel has the file open."""
    replace = os.replace

    def unless_open(source, target):
        if name in (Path(source).name, Path(target).name):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", unless_open)


@posix
@pytest.mark.parametrize(
    "spelling",
    ["./in.csv", "no/../in.csv", "a/b/../../in.csv", "soft", "hard", "no/../down/../../in.csv"],
)
def test_an_input_is_refused_as_output_however_either_is_spelt(spelling):
    Path("one/two").mkdir(parents=True)
    Path("down").symlink_to("one/two")
    Path("soft").symlink_to("in.csv")
    Path("hard").hardlink_to("in.csv")
    for output, source in ((spelling, "in.csv"), ("in.csv", spelling)):
        with pytest.raises(InputError, match="is an input"):
            check_outputs([Path(output)], [None, Path(source)])


@posix
def test_no_file_is_replaced_by_way_of_an_absent_folder():
    with pytest.raises(InputError, match="folder that does not exist"):
        write_files(Path("no/.."), {"in.csv": "new"})
    assert contents() == {"in.csv": "claims"}


@pytest.mark.parametrize("output", [LONG, f"new/{LONG}", f"new/{LONG}/w.csv", "in.csv/w.csv", "."])
def test_an_unwritable_output_is_found_beforehand(output):
    with pytest.raises(InputError):
        check_outputs([Path(output)])
    assert contents() == {"in.csv": "claims"}


def test_checking_leaves_nothing_behind():
    check_outputs([Path("new/deep/w.csv"), Path("w.csv"), Path("in.csv")], [Path(LONG)])
    assert contents() == {"in.csv": "claims"}


@posix
@pytest.mark.parametrize("earlier", [0o600, 0o640, 0o444])
def test_a_replaced_file_keeps_its_mode_and_its_part_is_private(earlier):
    (path := Path("in.csv")).chmod(earlier)
    with replacing(path) as part:
        part.write_text("new")
        assert mode(part) == 0o600
    assert (mode(path), contents()) == (earlier, {"in.csv": "new"})


def test_a_new_file_has_the_usual_mode():
    write_files(Path(), {"new.csv": ""})
    assert mode(Path("new.csv")) == mode(Path("in.csv"))


@pytest.mark.parametrize("locked", ["results.csv", "in.csv", "report.html"])
def test_a_file_open_in_excel_leaves_all_the_earlier_output(monkeypatch, locked):
    write_files(Path(), {"results.csv": "earlier", "report.html": "earlier"})
    Path("in.csv").chmod(0o640)
    before = contents(), mode(Path("in.csv"))
    lock(monkeypatch, locked)
    with pytest.raises(InputError, match=f"(?s){locked} could not.*Excel.*No part"):
        check_outputs([Path(locked)])
    with (
        pytest.raises(InputError, match=f"(?s){locked} could not.*Excel.*No part"),
        replacing(Path("results.csv")),
    ):
        write_files(Path(), dict.fromkeys(["in.csv", "summary.json", "report.html"], "new"))
    assert (contents(), mode(Path("in.csv"))) == before


def test_output_that_cannot_be_put_back_is_said_to_be_mixed(monkeypatch):
    replace = os.replace

    def only_once(source, target):
        replace(source, target)
        monkeypatch.setattr(os, "replace", lambda *_: replace("absent", "too"))

    monkeypatch.setattr(os, "replace", only_once)
    with pytest.raises(InputError, match="mixes new and earlier output"):
        write_files(Path(), {"report.html": "new", "in.csv": "new"})


@posix
@pytest.mark.parametrize(
    ("name", "handler", "left"),
    [
        ("SIGTERM", "SIG_DFL", "claims"),
        ("SIGHUP", "SIG_DFL", "claims"),
        ("SIGHUP", "SIG_IGN", "new"),
    ],
)
def test_a_signal_leaves_no_part_and_nohup_is_respected(name, handler, left):
    script = f"""
import pathlib, signal, tempfile
from claimsift.files import replacing
signal.signal(signal.{name}, signal.{handler})
with replacing(pathlib.Path("in.csv")) as part, tempfile.TemporaryDirectory(dir="."):
    part.write_text("new")
    signal.raise_signal(signal.{name})
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    status = 0 if handler == "SIG_IGN" else -getattr(signal, name)
    assert (ended.returncode, ended.stderr, contents()) == (status, b"", {"in.csv": left})
