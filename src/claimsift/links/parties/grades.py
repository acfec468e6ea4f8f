"""Grade how well two values of a field agree.

Each function grades many pairs at once. `left` and `right` are arrays of codes into a vocabulary
of distinct values, and the result is an array of `Grade` values.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.fuzz import ratio, token_set_ratio
from rapidfuzz.process import cpdist

from claimsift.links.parties.table import BLANK, Vocabulary


class Grade(IntEnum):
    """How well two values agree, from best to worst. Models store weights in this order."""

    SAME = 0
    TYPO = 1
    SHORT_FORM = 2
    INITIAL = 3
    SIMILAR = 4
    DIFFERENT = 5
    MISSING = 6


# Texts overlap if they share this percentage of their characters.
_OVERLAP_PERCENT = 70

# Grades pairs of values that are neither blank nor equal.
Grader = Callable[[Vocabulary, np.ndarray, np.ndarray], np.ndarray]


def grade_pairs(
    grader: Grader, vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Grade the blank and the equal pairs, and ask `grader` about the others."""
    grades = np.where(left == right, np.int8(Grade.SAME), np.int8(Grade.DIFFERENT))
    grades[(left == BLANK) | (right == BLANK)] = Grade.MISSING
    unequal = np.flatnonzero(grades == Grade.DIFFERENT)
    if len(unequal):
        grades[unequal] = grader(vocabulary, left[unequal], right[unequal])
    return grades


def score_texts(
    scorer: Any, vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray, **options: Any
) -> np.ndarray:
    """Apply one of rapidfuzz's measures to each pair of values."""
    texts = vocabulary.values
    return cpdist(texts[left].tolist(), texts[right].tolist(), scorer=scorer, **options)


def count_edits(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Count the characters to add, drop, change or swap to turn one value into the other."""
    return score_texts(OSA.distance, vocabulary, left, right, dtype=np.int16)


def overlap(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Mark the pairs that share most of their characters, in order or as whole words."""
    shares = [
        score_texts(scorer, vocabulary, left, right, score_cutoff=_OVERLAP_PERCENT)
        for scorer in (ratio, token_set_ratio)
    ]
    return np.asarray(np.logical_or(*shares))


def longer_length(vocabulary: Vocabulary, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return the length of each pair's longer value."""
    sizes = vocabulary.measure(len)
    return np.asarray(np.maximum(sizes[left], sizes[right]))


def regrade(
    grades: np.ndarray,
    where: np.ndarray,
    grade_texts: Callable[[str, str], Grade],
    vocabulary: Vocabulary,
    left: np.ndarray,
    right: np.ndarray,
) -> np.ndarray:
    """Replace the marked grades by those of a Python function, which suits only a few pairs."""
    texts = vocabulary.values
    grades[where] = list(map(grade_texts, texts[left[where]], texts[right[where]]))
    return grades
