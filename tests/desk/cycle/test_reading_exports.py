"""How the cycle reads exports, and what it says when it cannot."""

import os

import pytest

from claimsift.desk.views import claim_view

from .nights import TRAIN


def export_in(nights, claims, encoding):
    path = nights.export("today.csv", "")
    written = path.stat().st_mtime
    claims.assign(claim_id="Zoë-1").to_csv(path, index=False, encoding=encoding)
    os.utime(path, (written, written))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_encoding_of_training_serves_exports_that_need_it(sqlite_nights, new_claims, encoding):
    sqlite_nights.configure(train=TRAIN + 'encoding = "cp1252"\n')
    export_in(sqlite_nights, new_claims[:1], encoding)
    assert sqlite_nights.run_book().exports[0]["new"] == 1
    assert claim_view(sqlite_nights.store, "Zoë-1").claim.id == "Zoë-1"


def test_a_hint_names_a_key_of_the_config_and_no_flag(sqlite_nights, new_claims):
    export_in(sqlite_nights, new_claims[:1], "cp1252")
    [failure] = sqlite_nights.run().attention
    assert "the key encoding" in failure.hint and "--" not in failure.hint
