"""Recognise the words for yes and no, and for fraud and honest, in many languages."""

from collections.abc import Collection, Sequence

import numpy as np

from claimsift.reading.cells.distinct import DistinctCells
from claimsift.reading.cells.names import category_key
from claimsift.reading.parsing.readings import missing_tag

_YES_WORDS = (
    "yes|y|true|t|1|sì|si|sí|sim|s|oui|o|ja|j|vrai|wahr|vero|verdadero|verdadeiro|waar|tak|evet|да"
    "|是|はい|fraud|fraudulent|fraude|betrug|frode|positive"
)
_NO_WORDS = (
    "no|n|false|0|não|nao|non|nein|nee|nej|nei|faux|falsch|falso|onwaar|nie|hayır|нет|否|いいえ"
    "|honest|genuine|legitimate|legit|negative|not fraud|no fraud|non-fraud|not_fraud|non_fraud"
)
_YES = frozenset(map(category_key, _YES_WORDS.split("|")))
_NO = frozenset(map(category_key, _NO_WORDS.split("|")))


def yes_or_no(key: str, beside: Collection[str] = ()) -> bool | None:
    """Return True for a word for yes, False for a word for no, and otherwise None.

    `key` is a cell as `category_key` normalises it, and `beside` has the keys of its column.
    """
    # F means false, unless the column also has N, H, G, L or NF (no, honest, genuine, legitimate,
    # not fraud), beside which it may mean fraud.
    if key == "f" and not {"n", "h", "g", "l", "nf"}.intersection(beside):
        return False
    if key in _YES:
        return True
    return False if key in _NO else None


def no_and_yes(codes: np.ndarray, levels: Sequence[str]) -> tuple[str, str] | None:
    """Return a column's commonest spellings of no and of yes, or None if it is not yes/no.

    Values such as "not known" are ignored. `codes` has each row's index into `levels`.

    `levels` are the column's distinct values.
    """
    if len(levels) > len(_YES | _NO):
        return None
    keys = [category_key(level) for level in levels]
    answers = {code: yes_or_no(key, keys) for code, key in enumerate(keys) if not missing_tag(key)}
    if set(answers.values()) != {False, True}:
        return None
    # Rows are counted only where spellings compete.
    order = list(answers)
    if len(answers) > 2:
        order.sort(key=lambda code: np.count_nonzero(codes == code))
    spellings = {answers[code]: levels[code] for code in order}
    return spellings[False], spellings[True]


def respell_answers(cells: DistinctCells, spellings: tuple[str, str]) -> DistinctCells:
    """Rewrite every no as the first of `spellings`, and every yes as the second."""
    answers = (yes_or_no(category_key(text)) for text in cells.at(range(len(cells))))
    return cells.respelt(
        {place: spellings[answer] for place, answer in enumerate(answers) if answer is not None}
    )
