"""Grade the agreement of a party's details other than its name.

Each grader takes pairs of values that are neither blank nor equal, as two arrays of codes into a
vocabulary of distinct values. It returns a `Grade` for each pair. An edit adds, drops or changes a
character, or swaps two neighbours.
"""

import numpy as np
from rapidfuzz.distance import OSA, Prefix

from claimsift.links.parties.addresses import house_numbers
from claimsift.links.parties.grades import (
    Grade,
    count_edits,
    longer_length,
    overlap,
    regrade,
    score_texts,
)
from claimsift.links.parties.table import Vocabulary

# One edit in a shorter town, postcode or number too often gives another real one.
_SHORTEST_WITH_TYPO = 4
# A town or a street may have one edit in about this many characters, and still be the same.
_CHARACTERS_PER_EDIT = 5
_DATE_DIGITS = 8


def _as_number(digits: str) -> int:
    """Return a date as the number YYYYMMDD, with zeros for the digits that it lacks."""
    return int(digits.ljust(_DATE_DIGITS, "0"))


def years_apart(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the difference between the years of each pair of birth dates."""
    years = vocabulary.measure(_as_number) // 10_000
    return np.asarray(np.abs(years[left] - years[right]))


def grade_birth_dates(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Grade dates YYYYMMDD. Swapping the day and the month counts as a typing error.

    A year alone, or its first of January, is similar to any date in that year. So are dates that
    are two edits apart.
    """
    numbers = vocabulary.measure(_as_number)
    left_year, left_day = np.divmod(numbers[left], 10_000)
    right_year, right_day = np.divmod(numbers[right], 10_000)
    is_same_year = left_year == right_year
    swapped_day = right_day % 100 * 100 + right_day // 100
    # A typing error in 03/02/1983 can make it read as month first, so one wrong digit is allowed.
    wrong_digits = sum(
        left_day // unit % 10 != swapped_day // unit % 10 for unit in (1, 10, 100, 1000)
    )
    is_swapped = is_same_year & (wrong_digits <= 1)
    is_year_only = (left_day <= 101) | (right_day <= 101)
    edits = count_edits(vocabulary, left, right)
    return np.select(
        [is_swapped | (edits == 1), (is_same_year & is_year_only) | (edits == 2)],
        [Grade.TYPO, Grade.SIMILAR],
        Grade.DIFFERENT,
    )


def grade_codes(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Grade phones, emails or ids, in which one edit is a typing error."""
    is_long = longer_length(vocabulary, left, right) >= _SHORTEST_WITH_TYPO
    is_typo = is_long & (count_edits(vocabulary, left, right) == 1)
    return np.where(is_typo, Grade.TYPO, Grade.DIFFERENT)


def grade_postcodes(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Grade postcodes. Long ones that differ only at the end are near each other, so similar."""
    grades = grade_codes(vocabulary, left, right)
    shared = score_texts(Prefix.similarity, vocabulary, left, right)
    is_near = shared >= np.maximum(longer_length(vocabulary, left, right) - 3, 3)
    return np.where(is_near, np.minimum(grades, Grade.SIMILAR), grades)


def grade_towns(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Grade towns, in which a few edits are typing errors."""
    allowed_edits = longer_length(vocabulary, left, right) // _CHARACTERS_PER_EDIT
    is_typo = count_edits(vocabulary, left, right) <= np.minimum(allowed_edits, 2)
    return np.where(is_typo, Grade.TYPO, Grade.DIFFERENT)


def grade_addresses(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Grade addresses. Those that share most of their words or letters are looked at closely."""
    grades = np.full(len(left), Grade.DIFFERENT, np.int8)
    return regrade(
        grades, overlap(vocabulary, left, right), _grade_address, vocabulary, left, right
    )


def _grade_address(left: str, right: str) -> Grade:
    """Grade two addresses. Another house in the same street is only similar."""
    left_numbers, right_numbers = house_numbers(left), house_numbers(right)
    left_words, right_words = set(left.split()), set(right.split())
    if left_words == right_words or left.replace(" ", "") == right.replace(" ", ""):
        return Grade.TYPO
    is_part = left_words < right_words or right_words < left_words
    if is_part and left_numbers and right_numbers and min(len(left_words), len(right_words)) > 1:
        return Grade.SHORT_FORM
    left_street, right_street = ("".join(filter(str.isalpha, text)) for text in (left, right))
    # One street may also lack letters of the other, as when a misspelt "street" is not abbreviated.
    edits = OSA.distance(left_street, right_street)
    shorter, longer = sorted((left_street, right_street), key=len)
    is_same_street = edits <= len(longer) // _CHARACTERS_PER_EDIT or (
        len(shorter) > _CHARACTERS_PER_EDIT and edits == len(longer) - len(shorter)
    )
    if is_same_street and left_numbers == right_numbers:
        return Grade.TYPO
    return Grade.SIMILAR if is_same_street or is_part else Grade.DIFFERENT
