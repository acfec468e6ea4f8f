"""How fast annealing judges subsets with the linear SVM, against the same search on SVC.

    CLAIMSIFT_DATA=data python -m benchmarks.search [--quick]

The claims are the thesis's: 10,570 to fit and 2,265 to judge. Both searches have the same seed and
budget. Times are CPU seconds on one thread, and include encoding and the criterion.
"""

import argparse
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from benchmarks.tables import public_file
from claimsift.dataset.prepare import prepare
from claimsift.dataset.sample import Sample
from claimsift.dataset.settings import ClaimSettings
from claimsift.evaluation.folds import Split
from claimsift.evaluation.resampling import TRAINING, VALIDATION, holdout_parts
from claimsift.models.family import Candidate, Design, LearnedClassifier, Settings
from claimsift.models.registry import FAMILIES
from claimsift.scoring.model_file.scorers.linear import Linear
from claimsift.selection.search import Search, run_search

_CALENDAR = ["Month", "WeekOfMonth", "DayOfWeek"]


def thesis_claims() -> tuple[Sample, Split]:
    """Cleaned as in the thesis, without its calendar parts."""
    claims = pd.read_csv(public_file("carclaims.csv"), dtype=str, keep_default_na=False)
    claims = claims[(claims[["Age", "DayOfWeekClaimed", "MonthClaimed"]] != "0").all(axis=1)]
    dropped = ("PolicyType", *_CALENDAR, *(f"{name}Claimed" for name in _CALENDAR))
    settings = ClaimSettings(target="FraudFound", drop=dropped, kind={"DriverRating": "category"})
    sample = prepare(claims, settings).labelled.sample
    part = holdout_parts(sample.fraud, seed=0)
    return sample, Split(np.flatnonzero(part == TRAINING), np.flatnonzero(part == VALIDATION))


def _learn_svc(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    machine = SVC(kernel="linear", C=settings["C"]).fit(design.values, design.fraud, design.weight)
    scorer = Linear(coefficients=machine.coef_[0], intercept=machine.intercept_[0])
    return LearnedClassifier(decide=machine.decision_function, export=lambda: scorer)


def seconds_for_a_subset(
    candidate: Candidate, sample: Sample, split: Split, budget: int
) -> tuple[float, int]:
    start = time.process_time()
    found = run_search(Search("annealing", candidate, budget=budget), sample, [split], seed=0)
    return (time.process_time() - start) / found.fits, found.fits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one setting, and a small budget")
    quick = parser.parse_args().quick
    sample, split = thesis_claims()
    candidates = [
        Candidate("svm-linear", weight=14.0),
        Candidate("svm-linear", {"C": 1.0}, weight=14.0),
        Candidate("svm-linear", balance="50/50"),
    ]
    budget = 32 if quick else 100
    print(f"{len(split.fit):,} claims to fit, {len(sample.features.inputs)} columns\n")
    print("| candidate | subsets | claimsift, ms each | SVC, ms each | times as fast |")
    print("|---|--:|--:|--:|--:|")
    peer = replace(FAMILIES["svm-linear"], learn=_learn_svc)
    for candidate in candidates[: 1 if quick else None]:
        ours, subsets = seconds_for_a_subset(candidate, sample, split, budget)
        with (
            patch.dict(FAMILIES, {"svm-linear": peer}),
            patch("claimsift.selection.fold.can_precode", return_value=False),
        ):
            theirs, _ = seconds_for_a_subset(candidate, sample, split, budget)
        figures = f"{subsets} | {1000 * ours:.1f} | {1000 * theirs:,.0f} | {theirs / ours:.0f}"
        print(f"| {candidate.name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
