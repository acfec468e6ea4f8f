import numpy as np
import pyarrow as pa
import pytest

from claimsift.columns.column import Column, ColumnType
from claimsift.features.link_values import link_keys, link_values, phone_digits_of


def keys(texts, **options):
    return link_keys(pa.array(texts), **options).to_pylist()


def column(name, cells):
    levels = tuple(sorted(set(cells) - {""}))
    codes = np.array([levels.index(cell) if cell else -1 for cell in cells], np.int32)
    return Column(ColumnType(name, "text"), codes, levels)


@pytest.mark.parametrize(
    ("digits", "spellings"),
    [
        (10, ["07700 900123", "+44 7700 900123", "+44 (0)7700-900123", "0044 7700900123"]),
        (10, ["07700900123", "7700900123", "7700900123.0", "447700900123", "'+447700900123"]),
        (10, ["(415) 555-0132", "+1 415 555 0132", "1-415-555-0132", "415.555.0132 x12"]),
        (9, ["06 12 34 56 70", "+33 6 12 34 56 70", "Tel: 06.12.34.56.70", "０６１２３４５６７０"]),
        (10, ["20 12 34 56", "+45 20123456", "(+45) 2012 3456"]),
        (None, ["GB29 NWBK 6016 1331 9268 19", "gb29nwbk60161331926819"]),
        (None, ["00412345", "412345", "41-23-45", "412 345", "412345.0"]),
        (None, ["12 High St.", "12 HIGH ST", " 12,  high st"]),
        (None, ["Große Straße 5", "GROSSE STRASSE 5"]),
        (None, ["3 rue de l'Église", "3 RUE DE L EGLISE"]),
        (None, ["Ann.Lee@Example.com", " ann.lee@example.com", "<ann.lee@example.com>"]),
    ],
)
def test_spellings_of_one_value_share_a_key(digits, spellings):
    found = set(keys(spellings, phone_digits=digits))
    assert len(found) == 1 and "" not in found


@pytest.mark.parametrize(
    "pair",
    [
        ["Flat 1, 23 High St", "Flat 12, 3 High St"],
        ["a.b@example.com", "ab@example.com"],
        ["1111", "111"],
        ["Garage 7", "Garage 70"],
        ["東京都港区1", "東京都北区1"],
        ["कमल", "कमाल"],
    ],
)
def test_different_values_stay_apart(pair):
    assert len(set(keys(pair)) - {""}) == 2


@pytest.mark.parametrize("digits", [None, 10])
def test_blanks_and_placeholders_have_no_key(digits):
    placeholders = ["", " ", "-", "N/A", "#N/A", "Unknown", "not given", "NONE", "xxxx", "0", "-1"]
    placeholders += ["00000000000", "+44 0000 000000", "999-999-9999", "1111111111", "0123456789"]
    placeholders += ["noemail@example.com", "GB00 0000 0000 0000", "4.47701E+11"]
    assert keys(placeholders, phone_digits=digits) == [""] * len(placeholders)


def test_an_exact_code_keeps_its_zeros():
    assert keys(["0042", "042"], exact=True) == ["0042", "042"]


def test_a_cell_may_hold_several_values():
    found = link_values(column("party", ["P1; p2", "", "unknown", "P2"]))
    assert found.rows.tolist() == [0, 0, 3]
    assert found.keys.take(found.codes).to_pylist() == ["p1", "p2", "p2"]


def test_phones_are_known_by_their_name_or_their_country_codes():
    national = [f"07700 9{number:05}" for number in range(50)]
    assert phone_digits_of(column("Mobile", national)) == 10
    assert phone_digits_of(column("account", national)) is None
    assert phone_digits_of(column("k3", [f"+33 6 12 34 56 {n}" for n in range(10, 60)])) == 9
    assert phone_digits_of(column("phone", ["P1", "P2"])) is None
    assert phone_digits_of(column("phone", ["", ""])) is None
