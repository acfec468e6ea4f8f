"""Claims' files in backups, erasures, retention, legal holds and subject access."""

import hashlib
import json
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

from claimsift.desk import cases
from claimsift.desk.backup import back_up
from claimsift.desk.erasing.erasure import Claimant, erase, preview
from claimsift.desk.erasing.retention import apply_retention, set_retention
from claimsift.desk.errors import Forbidden
from claimsift.desk.intake import load_claims, post_claims
from claimsift.desk.investigations import actions
from claimsift.desk.investigations.legal_holds import UnderLegalHold, set_legal_hold
from claimsift.desk.photos.checker import FileChecker
from claimsift.desk.photos.files import delete_file, download_file
from claimsift.desk.photos.matches import dismiss_match
from claimsift.desk.subject_access.contents import Withheld
from claimsift.desk.subject_access.export import prepare_export, render_document
from claimsift.desk.verification import verify

from ..sample import everything, open_at_monday
from .sample_files import attach, copy_of, photo, pictures_of, share, statuses

TABLES = ("attached_files", "claim_files", "pictures", "picture_pairs", "dismissed_pairs")


def counts(store):
    stored = everything(store)
    return [len(stored[name]) for name in TABLES]


def test_a_restored_store_has_the_files_and_finds_new_copies(
    store, checker, tmp_path, shared_decoder
):
    share(checker, store, "A", "B")
    dismiss_match(store, pictures_of(store, "A").matches[0].number, "ian", "One accident.")
    back_up(store, tmp_path / "copy.db", "mia")
    with open_at_monday(tmp_path / "copy.db") as restored:
        copied, original = everything(restored), everything(store)
        assert [copied[name] for name in TABLES] == [original[name] for name in TABLES]
        attach(restored, "C", photo())
        FileChecker(restored, shared_decoder).check_waiting()
        assert {match.earlier.id for match in pictures_of(restored, "C").matches} == {"A", "B"}
        assert verify(restored).differences == []


def test_an_erasure_leaves_nothing_of_the_claims_files(store, checker, location):
    number = attach(store, "A", photo(), "zebrafish.jpg")
    attach(store, "A", b"not a picture", "zebrafish.txt")
    attach(store, "B", copy_of())
    checker.check_waiting()
    download_file(store, number, "ian")
    stored = everything(store)
    picture, [pair] = stored["pictures"][0], stored["picture_pairs"]
    blobs = (photo(), picture.codes, picture.fingerprint, picture.preview, pair.earlier_drawing)
    traces = [blob[-200:-160] for blob in blobs]
    traces += [b"zebrafish", hashlib.sha256(photo()).hexdigest().encode()]

    def found():
        if "://" not in location:
            held = b"".join(path.read_bytes() for path in Path(location).parent.glob("desk.db*"))
        else:
            cells = (cell for rows in everything(store).values() for row in rows for cell in row)
            held = b"".join(
                cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells
            )
        return [trace in held for trace in traces]

    assert all(found())
    erased = erase(store, Claimant(["A"]), "mia")
    assert not any(found())
    assert (erased.files, counts(store)) == (2, [1, 1, 1, 0, 0])
    assert any("pictures in 1 other claim (B)" in left.what for left in erased.left)
    assert (pictures_of(store, "B").matches, statuses(store, "B")) == ([], ["not-referred"])
    assert (len(checker.current_index()), verify(store).differences) == (1, [])


def test_a_claim_that_is_erased_during_a_check_leaves_no_pair(store, checker, monkeypatch):
    from claimsift.desk.photos import comparing

    def draw_and_erase(*arguments, draw=comparing.draw_pair):
        erase(store, Claimant(["A"]), "mia")
        return draw(*arguments)

    monkeypatch.setattr(comparing, "draw_pair", draw_and_erase)
    attach(store, "B", copy_of())
    share(checker, store, "A", "B")
    assert (counts(store), verify(store).differences) == ([1, 1, 1, 0, 0], [])
    assert [file.state for file in pictures_of(store, "B").files] == ["checked"]


def test_another_claims_file_that_names_the_claimant_is_listed(store, claim):
    post_claims(store, [claim("A", 5, phone="07700 900101")], "feed")
    attach(store, "B", b"Ring the other driver on 07700 900101.", "statement.txt")
    attach(store, "B", b"Nothing to see.", "other.txt")
    review = prepare_export(store, Claimant(["A"])).review
    assert [item.what for item in review if item.claim == "B"] == ["The file statement.txt"]
    left = [item.what for item in erase(store, Claimant(["A"]), "mia").left]
    [listed] = [what for what in left if "The file" in what]
    assert listed.startswith('The file "statement.txt" of claim B (checksum ')


def test_only_a_manager_deletes_a_file_and_its_matches_go_with_it(store, checker):
    share(checker, store, "A", "B")
    share(checker, store, "A", "C", seed=2)
    number = pictures_of(store, "A").files[0].number
    with pytest.raises(Forbidden):
        delete_file(store, number, "ian", "The wrong claim.")
    delete_file(store, number, "mia", "The wrong claim.")
    assert statuses(store, "ABC") == ["open", "not-referred", "open"]
    assert (counts(store), verify(store).differences) == ([3, 3, 3, 1, 0], [])


def test_a_legal_hold_covers_both_sides_of_a_match(store, checker):
    share(checker, store, "A", "B")
    set_legal_hold(store, actions.start(store, "B", "mia"), "mia", True, "R v B")
    before = everything(store)
    for claim_id in "AB":
        with pytest.raises(UnderLegalHold):
            preview(store, Claimant([claim_id]))
        with pytest.raises(UnderLegalHold):
            erase(store, Claimant([claim_id]), "mia")
        with pytest.raises(UnderLegalHold):
            delete_file(store, pictures_of(store, claim_id).files[0].number, "mia", "Why not.")
    assert everything(store) == before


def test_retention_keeps_the_original_while_the_copy_is_in_use(store, checker, claim):
    load_claims(store, pd.DataFrame([claim("OLD", 1)]), "mia", history=True)
    share(checker, store, "OLD", "B")
    set_retention(store, {"unchecked": 30}, "mia")
    assert apply_retention(store, "mia").kept == {"shares a picture with an open case": 1}
    cases.close(store, "B", "ian", "fraud", None)
    number = actions.start(store, "B", "mia")
    set_legal_hold(store, number, "mia", True, "R v B")
    assert apply_retention(store, "mia").kept == {"legal hold on investigation 1": 1}
    set_legal_hold(store, number, "mia", False, "It is over.")
    actions.set_open(store, number, "mia", False)
    later = store.now() + timedelta(60)
    store.now = lambda: later
    assert apply_retention(store, "mia").claims == 4
    assert (counts(store), verify(store).differences) == ([1, 1, 1, 0, 0], [])


def test_subject_access_lists_the_files_and_names_no_other_claim(store, checker, claim):
    post_claims(store, [claim("OTHER-77", 25)], "feed")
    share(checker, store, "A", "OTHER-77")
    prepared = prepare_export(store, Claimant(["A"]))
    [entry], sha256 = prepared.export.claims, hashlib.sha256(photo()).hexdigest()
    assert [file.sha256 for file in entry.files] == [sha256]
    assert sha256 in render_document(prepared.export)
    assert "OTHER-77" not in json.dumps(asdict(prepared.export), default=str)
    assert any("a picture that it shares" in happened.description for happened in entry.history)
    reviewed = {item.kind: item.what for item in prepared.review}
    assert reviewed[Withheld.FILES] == "The file of-A.jpg" and Withheld.MATCHES in reviewed
    plain = prepare_export(store, Claimant(["A"]), with_assessments=False).export
    assert "files" in plain.withheld and "matches" not in plain.withheld
