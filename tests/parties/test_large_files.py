"""A large file takes shortcuts and uses threads, and must get the answers that single claims do."""

from random import Random

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.people import made_up_people
from claimsift.links.parties.comparison import compare_pairs
from claimsift.links.parties.matching import find_parties
from claimsift.links.parties.records import make_records
from claimsift.links.parties.table import RecordTable

# So few records or pairs take no shortcut.
FEW = 400
# Titles, suffixes, placeholders, abbreviations, punctuation and other scripts.
WORDS = (
    *("mr", "sr", "jr", "senior", "iii", "the", "driver", "third party", "unknown", ",", "-", ""),
    *("ann", "annabel", "j", "john", "o'brien", "müller", "王伟", "иван", "ltd", "motors"),
    *("2", "14", "14a", "flat", "north", "street", "hauptstr.", "hauptstrasse", "hazelwood"),
)


def draw_cells(size: int) -> dict[str, pa.Array]:
    """Draw texts for each field. Each row is a mistyped copy of the first of its four."""
    random = Random(0)

    def draw(field: str) -> str:
        if field == "birth_date":
            return f"{random.randint(1930, 2005)}-{random.randint(1, 12)}-{random.randint(1, 28)}"
        if field in ("postcode", "id"):
            return "".join(random.choices("abcdefgh123456789", k=random.randint(3, 8)))
        return " ".join(random.choices(WORDS, k=random.randint(1, 4)))

    def mistype(text: str, alphabet: str) -> str:
        for _ in range(random.randint(0, 3)):
            place = random.randint(0, len(text))
            added = "".join(random.choices(alphabet, k=random.randint(0, 1)))
            text = text[:place] + added + text[place + random.choice((0, 1, 1, 4)) :]
        return text

    cells = {}
    for field in ("name", "birth_date", "address", "town", "postcode", "id"):
        alphabet = "0123456789" if field == "birth_date" else "aeqz7 ß伟"
        originals = [draw(field) for _ in range(size // 4)]
        cells[field] = pa.array([mistype(text, alphabet) for text in originals for _ in range(4)])
    return cells


@pytest.fixture(scope="module")
def cells():
    return draw_cells(10 * FEW)


def test_many_rows_get_the_records_that_few_rows_do(cells):
    in_parts = [
        make_records("person", {name: texts[row : row + FEW] for name, texts in cells.items()}, FEW)
        for row in range(0, 10 * FEW, FEW)
    ]
    together = make_records("person", cells, 10 * FEW)
    assert together.to_pylist() == pa.concat_arrays(in_parts).to_pylist()


def test_many_pairs_get_the_grades_that_few_pairs_do(cells):
    table = RecordTable("person", make_records("person", cells, 10 * FEW))
    left = np.repeat(np.arange(table.size - 4), 4)
    right = left + np.tile(np.arange(1, 5), table.size - 4)
    in_parts = [
        compare_pairs(table, left[pair : pair + FEW], right[pair : pair + FEW])
        for pair in range(0, len(left), FEW)
    ]
    for field, grades in compare_pairs(table, left, right).grades.items():
        assert grades.tolist() == [grade for part in in_parts for grade in part.grades[field]]


def test_the_parties_do_not_depend_on_the_number_of_cores(monkeypatch):
    people = made_up_people(30_000)
    people["name"] = people["given_name"] + " " + people["surname"]
    fields = ("name", "birth_date", "address", "town", "postcode")
    texts = {field: pa.array(people[field].tolist()) for field in fields}

    def match(cores: int) -> list[list[int]]:
        monkeypatch.setattr(pa, "cpu_count", lambda: cores)
        found = find_parties("person", make_records("person", texts, len(people)))
        return [indexes.tolist() for indexes in (found.parties, *found.joins, *found.doubtful)]

    assert match(cores=4) == match(cores=1)
