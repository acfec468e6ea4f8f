"""Grade every field of many pairs of records."""

from dataclasses import dataclass

import numpy as np

from claimsift.links.parties import detail_grades
from claimsift.links.parties.business_names import grade_business_names
from claimsift.links.parties.grades import Grade, Grader, grade_pairs
from claimsift.links.parties.person_names import grade_names
from claimsift.links.parties.roles import PartyKind
from claimsift.links.parties.table import RecordTable

PLACE_FIELDS = ("address", "postcode", "town")
CONTACT_FIELDS = ("phone", "email", "id")
COMPARED_FIELDS: dict[PartyKind, tuple[str, ...]] = {
    "person": ("given_name", "surname", "birth_date", *PLACE_FIELDS, *CONTACT_FIELDS),
    "business": ("name", *PLACE_FIELDS, *CONTACT_FIELDS),
}
_GRADERS: dict[str, Grader] = {
    "name": grade_business_names,
    "birth_date": detail_grades.grade_birth_dates,
    "address": detail_grades.grade_addresses,
    "town": detail_grades.grade_towns,
    "postcode": detail_grades.grade_postcodes,
    **dict.fromkeys(CONTACT_FIELDS, detail_grades.grade_codes),
}
# Pairs are graded in batches of this size, which bounds the memory in use.
_BATCH_PAIRS = 500_000


@dataclass(frozen=True)
class ComparedPairs:
    """Pairs of a table's records, given by their indexes `left` and `right`.

    `grades` has a `Grade` for each pair, by field. `is_swapped` marks the pairs of people in which
    one has the given name and the surname the other way round.
    """

    table: RecordTable
    left: np.ndarray
    right: np.ndarray
    grades: dict[str, np.ndarray]
    is_swapped: np.ndarray

    def take(self, pairs: np.ndarray | slice) -> "ComparedPairs":
        """Return only some pairs, chosen by a mask, by indexes or by a slice."""
        grades = {field: values[pairs] for field, values in self.grades.items()}
        return ComparedPairs(
            self.table, self.left[pairs], self.right[pairs], grades, self.is_swapped[pairs]
        )

    def agree(self, *fields: str, worst: Grade = Grade.SHORT_FORM) -> np.ndarray:
        """Mark the pairs in which any of the fields has the grade `worst` or a better one."""
        return np.asarray(np.logical_or.reduce([self.grades[field] <= worst for field in fields]))

    def differ(self, *fields: str) -> np.ndarray:
        """Mark the pairs in which any of the fields is clearly different."""
        masks = [self.grades[field] == Grade.DIFFERENT for field in fields]
        return np.asarray(np.logical_or.reduce(masks))


def compare_pairs(table: RecordTable, left: np.ndarray, right: np.ndarray) -> ComparedPairs:
    """Grade each field of the pairs of records that `left` and `right` give by their index."""
    fields = COMPARED_FIELDS[table.kind]
    grades = {field: np.full(len(left), Grade.MISSING, np.int8) for field in fields}
    is_swapped = np.zeros(len(left), bool)
    for start in range(0, len(left), _BATCH_PAIRS):
        batch = slice(start, start + _BATCH_PAIRS)
        if table.kind == "person":
            names = grade_names(table, left[batch], right[batch])
            grades["given_name"][batch], grades["surname"][batch] = names.given_name, names.surname
            is_swapped[batch] = names.is_swapped
        for field in _GRADERS.keys() & fields:
            if len(table.fields[field].vocabulary.values) > 1:
                grades[field][batch] = _best_grades(table, field, left[batch], right[batch])
    return ComparedPairs(table, left, right, grades, is_swapped)


def _best_grades(table: RecordTable, field: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Grade one field. Where records list several phones or emails, the best two count."""
    values = table.values_of(field)
    grades = [
        grade_pairs(_GRADERS[field], first.vocabulary, first.codes[left], second.codes[right])
        for first in values
        for second in values
    ]
    return np.asarray(np.minimum.reduce(grades))
