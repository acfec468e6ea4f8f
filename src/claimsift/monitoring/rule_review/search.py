"""A beam search for short rules under which fraud is common."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from claimsift.scoring.inputs.features import Features, Input

_QUANTILES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
_MAX_TERMS, _BEAM = 3, 10
_MIN_CLAIMS, _WIDEST = 15, 0.2
# A rule's fraud rate must be this multiple of the usual one.
_LIFT = 1.5


@dataclass(frozen=True, order=True)
class Term:
    """A test of the input at `position`. A category's `value` is the index of its level."""

    position: int
    test: Literal["include", "min", "max"]
    value: float

    def holds(self, values: np.ndarray) -> np.ndarray:
        if self.test == "include":
            return values == self.value
        return values >= self.value if self.test == "min" else values <= self.value


@dataclass(frozen=True)
class _Ladder:
    """An input's terms of one test. A claim's `step` is its level, or how many limits it meets."""

    terms: list[Term]
    step: np.ndarray

    def totals(self, rows: np.ndarray, values: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """The sum of each of the `values` over those of the rows that meet each term."""
        step = self.step[rows]
        for value in values:
            sums = np.bincount(step, value, len(self.terms) + 1)
            yield sums[:-1] if self.terms[0].test == "include" else sums[::-1].cumsum()[-2::-1]


@dataclass(frozen=True)
class _Narrowing:
    """For each further term: the claims that meet it, their fraud rate and effective count."""

    terms: list[Term]
    claims: np.ndarray
    rate: np.ndarray
    count: np.ndarray


def excess_divergence(rate: np.ndarray | float, usual: float) -> np.ndarray:
    """Kullback and Leibler's divergence of a rate from the usual one, or 0 if it is not higher.

    By Chernoff's bound, luck gives n claims such a rate with a chance of at most exp(−n × this).
    """
    seen, due = np.clip(rate, 1e-12, 1 - 1e-12), np.clip(usual, 1e-12, 1 - 1e-12)
    divergence = seen * np.log(seen / due) + (1 - seen) * np.log((1 - seen) / (1 - due))
    return np.where(seen > due, divergence, 0.0)


def _chance_evidence(ladders: Sequence[_Ladder]) -> float:
    """The log-likelihood ratio that the best of these terms may reach by luck."""
    return math.log(1 + sum(len(ladder.terms) for ladder in ladders))


def _round_limits(values: np.ndarray) -> np.ndarray:
    """Limits that people would write: two digits of the input's spread, or of the limit itself."""
    limits = np.unique(np.quantile(values, _QUANTILES, method="nearest"))
    spread = float(np.ptp(limits)) or 1.0
    sizes = (min(abs(limit) or spread, spread) for limit in limits)
    digits = (1 - math.floor(math.log10(size)) for size in sizes)
    return np.unique([round(float(at), places) for at, places in zip(limits, digits, strict=True)])


def _ladders(position: int, item: Input, values: np.ndarray) -> Iterator[_Ladder]:
    known = ~np.isnan(values)
    if item.is_category:
        terms = [Term(position, "include", level) for level in range(len(item.levels))]
        if terms:
            yield _Ladder(terms, np.where(known, values, len(terms)).astype(np.int16))
    elif known.any():
        limits = _round_limits(values[known])
        tests: tuple[tuple[Literal["min", "max"], int], ...] = (("min", 1), ("max", -1))
        for test, sign in tests:
            ordered = np.sort(sign * limits)
            step = np.searchsorted(ordered, sign * values, "right") * known
            terms = [Term(position, test, sign * float(limit) + 0.0) for limit in ordered]
            yield _Ladder(terms, step.astype(np.int16))


@dataclass(frozen=True)
class RuleSearch:
    """Claims to learn from."""

    features: Features
    fraud: np.ndarray
    weight: np.ndarray

    def _rows_of(self, terms: Sequence[Term], rows: np.ndarray) -> np.ndarray:
        for term in terms:
            rows = rows[term.holds(self.features.values[rows, term.position])]
        return rows

    def _narrowings(
        self, ladders: Sequence[_Ladder], terms: tuple[Term, ...], rows: np.ndarray
    ) -> Iterator[_Narrowing]:
        """The rules with one term more. Past the first, a term must add more than luck could."""
        rows, taken = self._rows_of(terms, rows), {(term.position, term.test) for term in terms}
        weight, fraud = self.weight[rows], self.fraud[rows]
        values, so_far = (weight, weight * fraud, weight**2), np.average(fraud, weights=weight)
        by_chance = _chance_evidence(ladders) if terms else 0.0
        for ladder in ladders:
            if (ladder.terms[0].position, ladder.terms[0].test) in taken:
                continue
            claims, frauds, squares = (sums.clip(1e-12) for sums in ladder.totals(rows, values))
            rate, count, rest = frauds / claims, claims**2 / squares, 1 - claims / weight.sum()
            added = count * excess_divergence(rate, so_far) / rest.clip(1e-3)
            if (usable := (count >= _MIN_CLAIMS) & (added > by_chance)).any():
                yield _Narrowing(ladder.terms, claims, rate, count * usable)

    def _best(self, ladders: Sequence[_Ladder], rows: np.ndarray, usual: float) -> tuple[Term, ...]:
        """Of the rules that are sharp and narrow enough, the surest to be above the usual rate."""
        sought, most = min(_LIFT * usual, (1 + usual) / 2), _WIDEST * self.weight.sum()
        best: tuple[Term, ...] = ()
        beam, record = [best], _chance_evidence(ladders)
        for _ in range(_MAX_TERMS):
            promise: dict[tuple[Term, ...], float] = {}
            for terms in beam:
                for each in self._narrowings(ladders, terms, rows):
                    evidence = each.count * excess_divergence(each.rate, usual)
                    fitting = evidence * (each.rate >= sought) * (each.claims <= most)
                    for scores in (evidence, fitting):
                        if scores[at := int(scores.argmax())] > 0:
                            promise[tuple(sorted((*terms, each.terms[at])))] = evidence[at]
                    if fitting[at] > record:
                        best, record = (*terms, each.terms[at]), fitting[at]
            beam = sorted(promise, key=promise.__getitem__, reverse=True)[:_BEAM]
        return best

    def rules(self, among: np.ndarray, count: int) -> Iterator[tuple[Term, ...]]:
        """Up to `count` rules for the claims marked `among`, each for those left by the others."""
        inputs = zip(self.features.inputs, self.features.values.T, strict=True)
        ladders = [each for at, pair in enumerate(inputs) for each in _ladders(at, *pair)]
        rows = np.flatnonzero(among)
        for _ in range(count):
            if not self.fraud[rows].any():
                return
            usual = float(np.average(self.fraud, weights=self.weight))
            if not (terms := self._best(ladders, rows, usual)):
                return
            yield terms
            rows = np.setdiff1d(rows, self._rows_of(terms, rows), assume_unique=True)
