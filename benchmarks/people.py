"""Files of people whose true identities are known, and how well a matching recovers them.

Each file has the columns of FIELDS that its source has, and the true `person`.
"""

from datetime import date, timedelta
from random import Random

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.tables import public_file
from claimsift.demo import spellings

FIELDS = ("given_name", "surname", "birth_date", "address", "town", "postcode")
_PUBLIC_NAMES = {
    "first_name": "given_name",
    "date_of_birth": "birth_date",
    "dob": "birth_date",
    "suburb": "town",
    "birth_place": "town",
}


def public_people(name: str) -> pd.DataFrame:
    """Read one of the public files of people."""
    people = pd.read_csv(public_file(f"people/{name}"), dtype=str, keep_default_na=False)
    return people.rename(columns=_PUBLIC_NAMES)


def with_relatives(people: pd.DataFrame, share: float, seed: int = 0) -> pd.DataFrame:
    """Give this share of the people a spouse, as many a son of their name, and as many a namesake.

    The birth dates must begin with the year.
    """
    random = Random(seed)
    complete = people[(people != "").all(axis=1)].drop_duplicates("person").to_dict("records")
    added = []
    for person in complete:
        stranger, other = random.sample(complete, 2)
        name = {field: person[field] for field in ("given_name", "surname")}
        year = int(person["birth_date"][:4])
        spouse_born = f"{year + random.randint(-5, 5)}{other['birth_date'][4:]}"
        son_born = f"{year + random.randint(20, 38)}{stranger['birth_date'][4:]}"
        relatives = {
            "spouse": person | {"given_name": other["given_name"], "birth_date": spouse_born},
            "son": person | {"birth_date": son_born},
            "namesake": stranger | name | {"birth_date": other["birth_date"]},
        }
        for relation, relative in relatives.items():
            if random.random() < share:
                added.append(relative | {"person": f"{person['person']} {relation}"})
    return pd.concat([people, pd.DataFrame(added)]).sample(frac=1, random_state=seed)


def made_up_people(rows: int, common_share: float = 0, seed: int = 0) -> pd.DataFrame:
    """Make up households whose members have one to four rows each, with errors, blanks and moves.

    `common_share` of the people are called John Smith, and as many give one large building as
    their address.
    """
    random = Random(seed)

    def draw_home() -> tuple[str, str, str]:
        address, street_postcode = spellings.draw_address(random)
        town = int(2_000 * random.random() ** 3)
        return address, spellings.draw_surname(Random(town)), f"{street_postcode}{town}"

    made: list[tuple[object, ...]] = []
    home, surname = draw_home(), spellings.draw_surname(random)
    while len(made) < rows:
        if random.random() < 0.7:
            home, surname = draw_home(), spellings.draw_surname(random)
        name = spellings.draw_given_name(random.choice(("Male", "Female")), random), surname
        if random.random() < common_share:
            name = "John", "Smith"
        lives_at = ("1 Park Road", "London", "N1 1AA") if random.random() < common_share else home
        born, person = date(1940, 1, 1) + timedelta(random.randrange(65 * 365)), len(made)
        for _ in range(random.choice((1, 1, 2, 3, 4))):
            address, town, postcode = draw_home() if random.random() < 0.08 else lives_at
            words = spellings.spell_name(*name, 0.2, random).replace(",", "").split(" ", 1)
            details = (
                spellings.spell_birth_date(born, 0.2, random),
                spellings.spell_address(address, 0.2, random),
                town,
                postcode,
            )
            made.append(
                (*words, *("" if random.random() < 0.05 else text for text in details), person)
            )
    return pd.DataFrame(made[:rows], columns=[*FIELDS, "person"]).sample(frac=1, random_state=seed)


def pairwise_scores(truth: ArrayLike, found: ArrayLike) -> tuple[float, float, float]:
    """Return the precision, recall and F1 over all the pairs of rows that are one person."""
    rows = pd.DataFrame({"truth": np.asarray(truth), "found": np.asarray(found)})

    def pairs(*columns: str) -> int:
        sizes = rows.groupby(list(columns)).size()
        return int((sizes * (sizes - 1) // 2).sum())

    right = pairs("truth", "found")
    precision, recall = right / pairs("found"), right / pairs("truth")
    return precision, recall, 2 * precision * recall / (precision + recall)
