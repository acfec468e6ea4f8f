"""Text in any language as one score: a linear model on words, pairs of words and parts of words."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import model_validator

from claimsift.reading.cells.arrays import matches_pattern, overwrite, string_array
from claimsift.reading.cells.distinct import dictionary_encode
from claimsift.reading.columns.column import Column
from claimsift.stored import Array, Stored

# Scripts that put no space between words. Each of their characters counts as a word.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\pM*)"
# A word that fewer claims have may be a name, so it is neither stored nor quoted in a finding.
MIN_TEXTS = 10
_MAX_WORDS, _LONGEST_WORD = 500, 24
PART_MARK, _PART_LENGTHS = "~", (3, 4, 5)
_TEXTS_AT_ONCE = 25_000
_LONGEST_PHRASE = 12
_CLAUSE_END = re.compile(r"[.,;:!?]\s|[。、\n]")


@dataclass(frozen=True)
class Tokens:
    """The words of some texts in order, and then their pairs of neighbours.

    Token i is `distinct[code[i]]`, in the text `text[i]`. `words` counts each text's words, and
    `spelt` has them as they were written.
    """

    distinct: list[str]
    code: np.ndarray
    text: np.ndarray
    words: np.ndarray
    spelt: pa.Array

    @property
    def scale(self) -> np.ndarray:
        """Each token's factor, so that a long text does not outweigh a short one."""
        return 1 / np.sqrt(self.words[self.text])


def _composed(texts: pa.Array) -> pa.Array:
    if not (odd := matches_pattern(texts, r"[^\x00-\x7f]")).any():
        return texts
    composed = (unicodedata.normalize("NFKC", text) for text in texts.filter(odd).to_pylist())
    return pc.replace_substring_regex(overwrite(texts, odd, composed), _UNSPACED, r" \1 ")


def tokenise(texts: pa.Array) -> Tokens:
    """Letter case and punctuation do not count, and all digits are alike."""
    chunks = pc.ascii_split_whitespace(_composed(texts), max_splits=_MAX_WORDS)
    written, chunk = dictionary_encode(pc.list_flatten(chunks))
    # Regular expressions are slow, so they see each distinct run between spaces only once.
    pieces = pc.split_pattern_regex(written, r"[^\pL\pM\pN]+").take(chunk)
    spelt = pc.list_flatten(pieces)
    text = np.asarray(pc.list_parent_indices(chunks))[pc.list_parent_indices(pieces)]
    real = np.asarray(pc.binary_length(spelt)) > 0
    real &= np.arange(len(text)) - text.searchsorted(text) < _MAX_WORDS
    spelt, text = spelt.filter(real), text[real]
    spellings, spelling = dictionary_encode(spelt)
    folded = [re.sub(r"\d", "0", w.casefold()[:_LONGEST_WORD]) for w in spellings.to_pylist()]
    known, code = dictionary_encode(string_array(folded))
    words, word = known.to_pylist(), code.astype(np.int64)[spelling]
    paired = np.flatnonzero(text[1:] == text[:-1])
    pairs, pair = dictionary_encode(pa.array(word[paired] * len(words) + word[paired + 1]))
    names = [f"{words[a // len(words)]} {words[a % len(words)]}" for a in pairs.to_pylist()]
    return Tokens(
        words + names,
        np.r_[word, pair.astype(np.int64) + len(words)],
        np.r_[text, text[paired]],
        np.bincount(text, minlength=len(texts)),
        spelt,
    )


def token_terms(token: str) -> Iterator[tuple[str, float]]:
    """A token's terms with their factors: itself, and a word's parts, which survive a typo."""
    yield token, 1.0
    if " " not in token and len(token) > 2:
        edged = f"<{token}>"
        parts = [edged[at : at + n] for n in _PART_LENGTHS for at in range(len(edged) - n + 1)]
        yield from ((PART_MARK + part, len(parts) ** -0.5) for part in parts)


def token_weights(tokens: Tokens, places: Mapping[str, int], weights: np.ndarray) -> np.ndarray:
    """The summed weights of each distinct token's terms. `weights` is terms × models."""
    found = [
        (code, places[term], factor)
        for code, token in enumerate(tokens.distinct)
        for term, factor in token_terms(token)
        if term in places
    ]
    code, place, factor = np.array(found).reshape(-1, 3).T
    summed = np.zeros((len(tokens.distinct), weights.shape[1]))
    np.add.at(summed, code.astype(np.intp), factor[:, None] * weights[place.astype(np.intp)])
    return summed


def text_scores(
    column: Column, places: Mapping[str, int], weights: np.ndarray, model: np.ndarray | int = 0
) -> np.ndarray:
    """Each row's score by its `model`, a column of `weights`. A row without words has NaN."""
    scores, model = np.empty(len(column.values)), np.broadcast_to(model, len(column.values))
    for start in range(0, len(scores), _TEXTS_AT_ONCE):
        rows = slice(start, start + _TEXTS_AT_ONCE)
        tokens = tokenise(texts_at(column, rows))
        parts = token_weights(tokens, places, weights)[tokens.code, model[rows][tokens.text]]
        total = np.bincount(tokens.text, parts * tokens.scale, len(tokens.words))
        scores[rows] = np.where(tokens.words > 0, total, np.nan)
    return scores


def texts_at(column: Column, rows: np.ndarray | slice) -> pa.Array:
    return string_array(
        column.levels[code] if code >= 0 else "" for code in column.values[rows].tolist()
    )


class TextModel(Stored):
    """The score of the text in `column`. `terms` is UTF-8, with a line for each of `weights`."""

    column: str
    terms: Array
    weights: Array

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.weights.shape != (len(self.places),):
            raise ValueError("every term needs a weight")
        return self

    @cached_property
    def places(self) -> dict[str, int]:
        terms = self.terms.tobytes().decode().splitlines()
        return {term: place for place, term in enumerate(terms)}

    def score(self, column: Column) -> np.ndarray:
        return text_scores(column, self.places, self.weights[:, None])

    def phrases(self, column: Column, rows: np.ndarray) -> list[str]:
        """The phrase that raises each text's score most, as written, or else ""."""
        texts = texts_at(column, rows)
        tokens = tokenise(texts)
        weight = token_weights(tokens, self.places, self.weights[:, None])[tokens.code, 0]
        count = len(tokens.spelt)
        text, gain = tokens.text[:count], weight[:count]
        paired = np.flatnonzero(text[1:] == text[:-1])
        gain[paired] += weight[count:] / 2
        gain[paired + 1] += weight[count:] / 2
        spelt, ends = tokens.spelt.to_pylist(), tokens.words.cumsum().tolist()
        return [
            _phrase(whole, spelt[start:end], gain[start:end].tolist())
            for whole, start, end in zip(texts.to_pylist(), [0, *ends], ends, strict=False)
        ]


def _phrase(text: str, words: list[str], gains: list[float]) -> str:
    """The clause with the run of words that gains most, or that run alone if the clause is long."""
    text = unicodedata.normalize("NFKC", text)
    spans: list[tuple[int, int]] = []
    clauses = [0]
    for place, word in enumerate(words):
        after = spans[-1][1] if spans else 0
        start = text.find(word, after)
        spans.append((start, start + len(word)))
        if place and _CLAUSE_END.search(text, after, start):
            clauses.append(place)
    # Each word must pay a little for its place, or every run would be as long as it may be.
    price, best, run = max([0, *gains]) / 8, 0.0, None
    for first, last in pairwise([*clauses, len(words)]):
        for start in range(first, last):
            stop = min(start + _LONGEST_PHRASE, last)
            for end, total in enumerate(accumulate(gains[start:stop]), start + 1):
                if (net := total - price * (end - start)) > best + 1e-9:
                    best = net
                    run = (first, last) if last - first <= _LONGEST_PHRASE else (start, end)
    return text[spans[run[0]][0] : spans[run[1] - 1][1]] if run else ""
