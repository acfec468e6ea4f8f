import errno
import io
import os

import pandas as pd
import pyarrow as pa
import pytest

import claimsift
from claimsift.reading.cells.table import ReadOptions
from claimsift.reading.columns import spool, stream
from claimsift.scoring.worklist.worklist import WorklistOptions, score_claims


@pytest.fixture
def long_files(monkeypatch):
    """Any file of a few thousand claims now counts as long."""
    monkeypatch.setattr(stream, "_KEPT_BYTES", 200_000)
    monkeypatch.setattr("claimsift.scoring.pipeline.claim_file.BATCH_ROWS", 700)


@pytest.fixture
def scored(trained):
    model, request = claimsift.load(trained / "model.claimsift"), WorklistOptions(audit=0.03)
    return lambda path, folder=None: score_claims(model, path, ReadOptions(), request, folder)


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("spooled", [True, False])
def test_a_file_that_changes_after_it_was_read_changes_nothing(
    trained, scored, tmp_path, request, form, spooled
):
    claims = pd.read_csv(trained / "new.csv", dtype=str, keep_default_na=False)
    path = tmp_path / f"claims.{form}"
    getattr(claims, f"to_{form}")(path, index=False)
    whole = pa.concat_tables(scored(path).batches())
    request.getfixturevalue("long_files")
    worklist = scored(path, tmp_path if spooled else None)
    assert any(map(callable, worklist.file._stream.batches)) == spooled
    getattr(claims[::-1], f"to_{form}")(path, index=False)
    assert pa.concat_tables(worklist.batches()).equals(whole)
    path.unlink()
    assert pa.concat_tables(worklist.batches()).equals(whole)
    if os.name == "posix":
        assert not list(tmp_path.iterdir())


def test_spooled_claims_are_not_held_in_memory(trained, scored, tmp_path, long_files, monkeypatch):
    monkeypatch.setattr(stream, "_KEPT_BYTES", 0)
    held = []
    for folder in (tmp_path, None):
        before = pa.total_allocated_bytes()
        worklist = scored(trained / "new.csv", folder)
        held.append(pa.total_allocated_bytes() - before)
        del worklist
    assert held[0] < held[1] / 2


def test_a_full_disk_is_named_and_leaves_no_worklist(
    cli, trained, tmp_path, long_files, monkeypatch
):
    class FullDisk(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(spool, "TemporaryFile", lambda **where: FullDisk())
    out = tmp_path / "new" / "worklist.csv"
    ended = cli("score", trained / "model.claimsift", trained / "new.csv", "--out", out)
    assert ended.status == 2
    assert "No space left on device" in " ".join(ended.err.split())
    assert not list(tmp_path.iterdir())
