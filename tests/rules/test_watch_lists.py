"""Lists with several values in a cell, and lists that can match nothing."""

import json

import pandas as pd
import pytest

from claimsift.errors import InputError

WATCHED = ("Watched", "flag", '{ column = "phone", list = "list.csv" }')


def fired(model, claims, rules):
    return (model.score(claims, rules=rules)["rules"] == "Watched").tolist()


def test_every_phone_in_a_cell_of_the_list_matches(model, claims, rules_file, tmp_path):
    cells = ["0161 496 0001 / 0161 496 0002", "0161 496 0003 (home) or 0161 496 0004"]
    pd.DataFrame({"phone": cells}).to_csv(tmp_path / "list.csv", index=False)
    phones = [f"+44 161 496 000{n}" for n in range(1, 6)]
    assert fired(model, claims[:5].assign(phone=phones), rules_file(WATCHED)) == [True] * 4 + [
        False
    ]


def test_a_listed_flat_matches_only_in_its_street(model, claims, rules_file, tmp_path):
    (tmp_path / "list.csv").write_text('address\n"Flat 2; 14 Oak Road"\n')
    rules = rules_file(("Watched", "flag", '{ column = "address", list = "list.csv" }'))
    addresses = ["Flat 2; 14 Oak Road", "Flat 2, 14 Oak Road", "Flat 2; 98 Elm Street"]
    assert fired(model, claims[:3].assign(address=addresses), rules) == [True, True, False]


def test_a_lone_column_may_hold_unquoted_semicolons(model, claims, rules_file, tmp_path):
    others = "".join(f"0161 496 01{n:02}\n" for n in range(12))
    (tmp_path / "list.csv").write_text(f"phone\n{others}0161 496 0001; 0161 496 0002\n")
    batch = claims[:3].assign(phone=[f"0161 496 000{n}" for n in range(1, 4)])
    assert fired(model, batch, rules_file(WATCHED)) == [True, True, False]


@pytest.mark.parametrize("form", ["jsonl", "parquet", "frame"])
def test_arrays_are_several_values_in_claims_and_lists(model, claims, rules_file, tmp_path, form):
    listed = {"address": ["1 Elm St, Ayr", "2 O'Neil Rd"]}
    (tmp_path / "list.jsonl").write_text(json.dumps(listed))
    rules = rules_file(("Watched", "flag", '{ column = "address", list = "list.jsonl" }'))
    addresses = [["9 Oak Rd", "2 ONEIL RD"], ["1 elm st ayr"], [], ["1 Elm St", "Ayr"]]
    source = frame = claims[:4].assign(address=addresses)
    if form == "jsonl":
        frame.to_json(source := tmp_path / "claims.jsonl", orient="records", lines=True)
    elif form == "parquet":
        frame.to_parquet(source := tmp_path / "claims.parquet")
    assert fired(model, source, rules) == [True, True, False, False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("phone\nunknown\nn/a\n", "only placeholders"),
        ("phone\n4.47701E+11\n4.47702E+11\n", "cut its numbers short"),
        ("garage\nG001\nG002\n", 'Did you mean column = "garage"'),
        ("iban\nNL91ABNA0417164300\nBE68 5390 0754 7034\n", "holds phone numbers"),
    ],
)
def test_a_list_that_can_match_nothing_is_refused(
    model, claims, rules_file, tmp_path, content, cause
):
    (tmp_path / "list.csv").write_text(content)
    with pytest.raises(InputError, match=f'(?s)"Watched".*can match nothing.*{cause}'):
        model.score(claims.assign(phone="0161 496 0001"), rules=rules_file(WATCHED))


def test_a_list_of_phones_needs_no_header(model, claims, rules_file, tmp_path):
    (tmp_path / "list.csv").write_text("0161 496 0001\n0161 496 0002\n")
    phones = ["+44 161 496 0001", "0161 496 0003"]
    assert fired(model, claims[:2].assign(phone=phones), rules_file(WATCHED)) == [True, False]


def test_a_listed_phone_matches_only_in_its_country(model, claims, rules_file, tmp_path):
    (tmp_path / "list.csv").write_text("phone\n+47 412 34 567\n")
    batch = claims[:3].assign(phone=["004741234567", "41234567", "+45 41234567"])
    assert fired(model, batch, rules_file(WATCHED)) == [True, True, False]


@pytest.mark.parametrize("foreign", ["+49 30 23125123", "+1 415 555 0132", "+33 6 12 34 56 70"])
def test_a_foreign_phone_leaves_the_national_ones_matching(
    model, claims, rules_file, tmp_path, foreign
):
    (tmp_path / "list.csv").write_text(f"phone\n{foreign}\n07700 900461\n")
    batch = claims[:3].assign(phone=[foreign, "+44 7700 900461", "+44 7700 900462"])
    assert fired(model, batch, rules_file(WATCHED)) == [True, True, False]


def test_a_lone_column_may_hold_unquoted_commas(model, claims, rules_file, tmp_path):
    """A spreadsheet that separates fields with semicolons does not quote a comma."""
    (tmp_path / "list.csv").write_text("address\n9 Elm St\nFlat 2, 14 Oak Road\n4 Mill Lane\n")
    rules = rules_file(("Watched", "flag", '{ column = "address", list = "list.csv" }'))
    batch = claims[:3].assign(address=["Flat 2 14 Oak Road", "Flat 2", "4 Mill Lane"])
    assert fired(model, batch, rules) == [True, False, True]
