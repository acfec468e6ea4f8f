"""Does `compare` name a winner only where there is one?

Run as `python -m benchmarks.compare`. The two models of a pair share a few columns, and each has a
noisy tip of its own about the claim's true risk. They are trained on the same values, so they are
exactly equal where later tips are equally noisy. A noisier tip for A opens a known gap.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import brentq
from scipy.special import logit

import claimsift
from benchmarks.tables import print_table
from claimsift.demo.exports import as_exported
from claimsift.demo.synthetic import make_claims
from claimsift.evaluation.ranking import auc
from claimsift.monitoring.comparison.compare import compare_models
from claimsift.monitoring.comparison.reading import SavedModel
from claimsift.monitoring.settings import MonitorOptions

SHARED = ["claim_date", "amount", "fault", "cover", "police_report", "witnesses", "fraud"]
FIGURES = ("auc", "average_precision", "frauds_caught", "saving")
GAP = 0.03


def with_tips(rows: int, seed: int, noise: tuple[float, float], years: int = 1) -> pd.DataFrame:
    """Claims with each model's tip, and the true `probability`."""
    made = make_claims(rows, seed, years=years, drift=0)
    errors = np.random.default_rng([seed, 1]).normal(size=(2, rows))
    tips = logit(made.probability) + np.array(noise)[:, None] * errors
    return made.claims[SHARED].assign(tip_a=tips[0], tip_b=tips[1], probability=made.probability)


@dataclass(frozen=True)
class Twins:
    """Two models that are equal while both tips have this `noise`."""

    a: Any
    b: Any
    noise: float

    def compare(self, claims: pd.DataFrame, **request: Any) -> dict[str, Any]:
        a, b = SavedModel("a", "a", self.a), SavedModel("b", "b", self.b)
        return compare_models(a, b, claims, MonitorOptions(**request))

    def noise_for_gap(self, gap: float) -> float:
        """The noise of A's tip at which its AUC, on the true probabilities, is `gap` below B's."""

        def true_auc(noise: float) -> float:
            claims = with_tips(40_000, 0, (noise, noise))
            score = self.a.score(claims, reasons="none")["fraud_score"].to_numpy()
            chance = claims["probability"].to_numpy()
            fraud = np.arange(2 * len(score)) < len(score)
            return auc(np.tile(score, 2), fraud, np.r_[chance, 1 - chance])

        wanted = true_auc(self.noise) - gap
        return brentq(lambda noise: true_auc(noise) - wanted, self.noise, 4 * self.noise, xtol=0.01)


def twins(seed: int, noise: float, **settings: Any) -> Twins:
    claims = with_tips(6_000, seed, (noise, noise), years=3)
    history = claims[claims["claim_date"].dt.year < 2025]
    a, b = (
        claimsift.train(
            history[SHARED].assign(**{tip: history["tip_a"]}), "fraud", jobs=1, **settings
        )
        for tip in ("tip_a", "tip_b")
    )
    return Twins(a, b, noise)


def checked_by_a(pair: Twins, claims: pd.DataFrame, audit: str | None) -> pd.DataFrame:
    worklist = pair.a.score(claims, reasons="none", audit=audit)
    return worklist.assign(
        fraud=worklist["fraud"].where(worklist["refer"] | worklist.get("audit", False))
    )


def _rest_honest(pair: Twins, claims: pd.DataFrame) -> dict[str, Any]:
    return pair.compare(claims.assign(fraud=checked_by_a(pair, claims, None)["fraud"].fillna("No")))


WAYS: dict[str, tuple[int, Callable[[Twins, pd.DataFrame], dict[str, Any]]]] = {
    "5,000 claims": (5_000, Twins.compare),
    "500 claims": (500, Twins.compare),
    "5,000, outcomes still coming": (
        5_000,
        lambda pair, claims: pair.compare(as_exported(claims), outcome_date="closed"),
    ),
    "5,000, A's worklist with a 5% audit": (
        5_000,
        lambda pair, claims: pair.compare(checked_by_a(pair, claims, "5%")),
    ),
    "5,000, only A's referrals checked, the rest marked honest": (5_000, _rest_honest),
}


def trials(seed: int, batches: int) -> list[tuple[str, float, dict[str, Any]]]:
    """One pair's comparisons. Pairs differ in family, in noise, and in having money."""
    warnings.simplefilter("ignore", claimsift.Notice)
    money = {"amount": "amount", "review_cost": 250} if seed // 2 % 2 else {}
    noise = float(np.random.default_rng(seed).uniform(0.5, 1.5))
    pair = twins(seed, noise, model=("logistic", "boosting")[seed % 2], capacity="10%", **money)
    results = []
    for gap, noise_a in ((0.0, noise), (GAP, pair.noise_for_gap(GAP))):
        for number, (way, (rows, compare)) in enumerate(WAYS.items()):
            for batch in range(batches):
                own_seed = 1 + (seed * len(WAYS) + number) * batches + batch
                result = compare(pair, with_tips(rows, own_seed, (noise_a, noise)))
                results.append((way, gap, {key: result[key] for key in ("verdict", "figures")}))
    return results


def _share(marks: list[bool]) -> str:
    return f"{np.mean(marks):.1%}" if marks else "–"


def _row(way: str, gap: float, results: list[dict[str, Any]]) -> list[str]:
    """Only the AUC's true difference is known where the models differ."""
    winners = [result["verdict"].winner for result in results]
    held = [
        [
            f.difference.holds(gap)
            for r in results
            if (f := r["figures"][key]) and (key == "auc" or not gap)
        ]
        for key in FIGURES
    ]
    named = [[winner == label for winner in winners] for label in "AB"]
    named.append([result["verdict"].basis == "unchecked" for result in results])
    return [way, f"{gap:g}", *map(_share, named), *map(_share, held)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=12)
    parser.add_argument("--batches", type=int, default=20, help="for each pair and row")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.pairs)
    results = defaultdict(list)
    for found in Parallel(arguments.jobs)(delayed(trials)(s, arguments.batches) for s in seeds):
        for way, gap, result in found:
            results[way, gap].append(result)
    print_table(
        [
            "claims",
            "B's true lead in AUC",
            "names A",
            "names B",
            "calls it one-sided",
            *(f"{f} held" for f in FIGURES),
        ],
        (_row(way, gap, found) for (way, gap), found in results.items()),
    )


if __name__ == "__main__":
    main()
