"""What the operating system may do to a command."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from claimsift.cli.app import main

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a POSIX shell")
WITH_A_PATH = [
    "demo --out {}",
    "inspect {} --target fraud",
    "train {} --target fraud --out {out}",
    "train claims.csv --config {} --out {out}",
    "train claims.csv --target fraud --out {}",
    "score {} new.csv --out {out}/w.csv",
    "score model.claimsift {} --out {out}/w.csv",
    "score model.claimsift new.csv --out {}",
    "monitor {} new.csv",
    "monitor model.claimsift {}",
    "monitor model.claimsift new.csv --out {}",
    "serve {}",
    "select {} --target fraud --method pearson",
    "study {} --out {out}",
    "simulate --out {}",
]


@pytest.mark.parametrize("arguments", WITH_A_PATH)
@pytest.mark.parametrize("path", ["x" * 300 + ".csv", "forbidden/x.csv"], ids=["long", "forbidden"])
def test_a_path_that_cannot_be_used_is_named_before_any_training(
    cli, trained, tmp_path, monkeypatch, arguments, path
):
    def forbidding(call):
        def guarded(name, *rest, **options):
            if "forbidden" in Path(str(name)).parts[:-1]:
                raise PermissionError(errno.EACCES, "Permission denied", str(name))
            return call(name, *rest, **options)

        return guarded

    monkeypatch.chdir(trained)
    monkeypatch.setattr(os, "stat", forbidding(os.stat))
    if arguments.endswith("--out {}"):
        monkeypatch.setattr("claimsift.training.fraud.train.train_model", None)
    ended = cli(*(word.format(path, out=tmp_path / "out") for word in arguments.split()))
    assert (ended.status, ended.out) == (2, "")
    assert str(Path(path)) in ended.err and "Hint:" in ended.err
    assert not list(tmp_path.iterdir())


@linux
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("--help >/dev/full", 2),
        ("inspect new.csv --target fraud >/dev/full", 2),
        ("inspect new.csv --target fraud --json >/dev/full", 2),
        ("inspect new.csv --target fraud --json >&-", 0),
        ("inspect absent.csv 2>/dev/full", 2),
        ("inspect absent.csv 2>&-", 2),
    ],
)
def test_a_full_or_closed_stream_gives_no_traceback(trained, arguments, status):
    command = ["sh", "-c", f'"$0" -m claimsift {arguments}', sys.executable]
    ended = subprocess.run(command, cwd=trained, capture_output=True, text=True, check=False)
    assert ended.returncode == status
    assert "Traceback" not in ended.stderr and "Exception" not in ended.stderr
    assert ("No space left" in ended.stderr) == (" >/dev/full" in arguments)


def test_windows_expands_only_the_home_folder_of_a_path(monkeypatch):
    given, typed = [], ["--sep", "~", "*", "%d%m%Y", "$HOME"]
    monkeypatch.setattr("claimsift.cli.app.app", lambda words, prog_name: given.extend(words))
    monkeypatch.setattr(sys, "argv", ["claimsift", *typed, "~/in.csv"])
    monkeypatch.setattr(sys, "platform", "win32")
    main()
    assert given == [*typed, f"{Path.home()}/in.csv"]
