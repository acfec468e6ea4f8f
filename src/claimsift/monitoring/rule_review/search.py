"""Find short rules under which fraud is common, by beam search.

A rule is a few terms that must all hold, such as "amount at least 5,000". Its evidence is the
log-likelihood ratio of its fraud rate against the usual one.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import rel_entr

from claimsift.scoring.inputs.features import Features, Input

# The limits of a numeric term are tried near these quantiles.
_QUANTILES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
# A rule has at most 3 terms, and the search keeps the 10 best rules of each length.
_MAX_TERMS = 3
_BEAM_WIDTH = 10
# A rule must cover at least this many claims, and at most this share of them all.
_MIN_CLAIMS = 15
_MAX_SHARE = 0.2
# A rule's fraud rate must be this multiple of the usual one.
_LIFT = 1.5


@dataclass(frozen=True, order=True)
class Term:
    """A test of the input at `position`. A category's `value` is the index of its level.

    The test "include" asks for that level, "min" for at least `value`, and "max" for at most it.
    """

    position: int
    test: Literal["include", "min", "max"]
    value: float

    def holds(self, values: np.ndarray) -> np.ndarray:
        """Mark the values that pass the test. A blank never does."""
        if self.test == "include":
            return values == self.value
        return values >= self.value if self.test == "min" else values <= self.value


@dataclass(frozen=True)
class _Ladder:
    """All terms of one input and one test, arranged so that one pass counts them all.

    `step` has a number for each claim. For a category it is the claim's level, and `terms` has one
    term for each level. For a number, `terms` runs from the loosest limit to the strictest, and
    `step` is how many of them the claim meets.
    """

    terms: list[Term]
    step: np.ndarray

    def totals(self, rows: np.ndarray, values: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """Yield, for each array in `values`, its sum over those of `rows` that meet each term."""
        step = self.step[rows]
        for value in values:
            sums = np.bincount(step, value, len(self.terms) + 1)
            if self.terms[0].test == "include":
                yield sums[:-1]  # The last step is for blanks.
            else:
                # Limit i is met at every step above i, so the sums run from the top down.
                yield sums[::-1].cumsum()[-2::-1]


@dataclass(frozen=True)
class _Narrowing:
    """The result of adding each of the `terms` to a rule.

    The arrays give the claims that would remain, their fraud rate, and their effective count, which
    is 0 for a term that is not worth adding.
    """

    terms: list[Term]
    claims: np.ndarray
    rate: np.ndarray
    count: np.ndarray


def excess_divergence(rate: np.ndarray | float, usual: float) -> np.ndarray:
    """Return the Kullback–Leibler divergence of a rate from the usual one, or 0 if not higher.

    By Chernoff's bound, luck gives n claims such a rate with a chance of at most exp(−n × this).
    """
    observed, expected = np.clip(rate, 1e-12, 1 - 1e-12), np.clip(usual, 1e-12, 1 - 1e-12)
    divergence = rel_entr(observed, expected) + rel_entr(1 - observed, 1 - expected)
    return np.where(observed > expected, divergence, 0.0)


def _chance_evidence(ladders: Sequence[_Ladder]) -> float:
    """Return the log-likelihood ratio that the best of these terms may reach by luck."""
    return math.log(1 + sum(len(ladder.terms) for ladder in ladders))


def _round_limits(values: np.ndarray) -> np.ndarray:
    """Return the quantiles of `values`, rounded to limits that a person would write.

    Each is rounded to two significant digits of itself, or of the spread of the limits if that is
    smaller.
    """
    limits = np.unique(np.quantile(values, _QUANTILES, method="nearest"))
    spread = float(np.ptp(limits)) or 1.0
    sizes = (min(abs(limit) or spread, spread) for limit in limits)
    digits = (1 - math.floor(math.log10(size)) for size in sizes)
    return np.unique(
        [round(float(limit), places) for limit, places in zip(limits, digits, strict=True)]
    )


def _ladders(position: int, item: Input, values: np.ndarray) -> Iterator[_Ladder]:
    """Yield an input's ladders: one of levels for a category, or a "min" and a "max" one."""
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
            # Adding 0.0 turns −0.0 into 0.0.
            terms = [Term(position, test, sign * float(limit) + 0.0) for limit in ordered]
            yield _Ladder(terms, step.astype(np.int16))


@dataclass(frozen=True)
class RuleSearch:
    """A search for rules in claims whose outcomes are known."""

    features: Features
    fraud: np.ndarray
    weight: np.ndarray

    def _rows_of(self, terms: Sequence[Term], rows: np.ndarray) -> np.ndarray:
        """Return those of the row positions that meet all the terms."""
        for term in terms:
            rows = rows[term.holds(self.features.values[rows, term.position])]
        return rows

    def _narrowings(
        self, ladders: Sequence[_Ladder], terms: tuple[Term, ...], rows: np.ndarray
    ) -> Iterator[_Narrowing]:
        """Yield the ways to add one term. Past the first, a term must add more than luck could."""
        rows = self._rows_of(terms, rows)
        taken = {(term.position, term.test) for term in terms}
        weight, fraud = self.weight[rows], self.fraud[rows]
        values = weight, weight * fraud, weight**2
        rate_so_far = np.average(fraud, weights=weight)
        by_chance = _chance_evidence(ladders) if terms else 0.0
        for ladder in ladders:
            if (ladder.terms[0].position, ladder.terms[0].test) in taken:
                continue
            claims, frauds, squares = (sums.clip(1e-12) for sums in ladder.totals(rows, values))
            rate = frauds / claims
            count = claims**2 / squares
            share_removed = 1 - claims / weight.sum()
            # About the log-likelihood ratio for splitting the rule's claims by the new term.
            added = count * excess_divergence(rate, rate_so_far) / share_removed.clip(1e-3)
            if (usable := (count >= _MIN_CLAIMS) & (added > by_chance)).any():
                yield _Narrowing(ladder.terms, claims, rate, count * usable)

    def _best_rule(
        self, ladders: Sequence[_Ladder], rows: np.ndarray, usual: float
    ) -> tuple[Term, ...]:
        """Return the rule with most evidence among those that are precise and narrow enough.

        It is empty if none has more evidence than luck could give.
        """
        # Where fraud is very common, halfway from the usual rate to 1 is enough.
        least_rate = min(_LIFT * usual, (1 + usual) / 2)
        most_claims = _MAX_SHARE * self.weight.sum()
        best: tuple[Term, ...] = ()
        best_evidence = _chance_evidence(ladders)
        beam = [best]
        for _ in range(_MAX_TERMS):
            extended: dict[tuple[Term, ...], float] = {}
            for terms in beam:
                for narrowing in self._narrowings(ladders, terms, rows):
                    evidence = narrowing.count * excess_divergence(narrowing.rate, usual)
                    qualifies = (narrowing.rate >= least_rate) & (narrowing.claims <= most_claims)
                    qualified = evidence * qualifies
                    # The strongest term joins the beam even if it does not qualify yet.
                    for scores in (evidence, qualified):
                        top = int(scores.argmax())
                        if scores[top] > 0:
                            extended[tuple(sorted((*terms, narrowing.terms[top])))] = evidence[top]
                    if qualified.max() > best_evidence:
                        best = (*terms, narrowing.terms[int(qualified.argmax())])
                        best_evidence = qualified.max()
            beam = sorted(extended, key=extended.__getitem__, reverse=True)[:_BEAM_WIDTH]
        return best

    def rules(self, among: np.ndarray, count: int) -> Iterator[tuple[Term, ...]]:
        """Yield up to `count` rules for the claims in `among`, each for those not yet covered."""
        ladders: list[_Ladder] = []
        for position, item in enumerate(self.features.inputs):
            ladders += _ladders(position, item, self.features.values[:, position])
        rows = np.flatnonzero(among)
        for _ in range(count):
            if not self.fraud[rows].any():
                return
            usual = float(np.average(self.fraud, weights=self.weight))
            if not (terms := self._best_rule(ladders, rows, usual)):
                return
            yield terms
            rows = np.setdiff1d(rows, self._rows_of(terms, rows), assume_unique=True)
