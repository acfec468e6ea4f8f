"""Does the forecast hold when outcomes come late, or only for some claims?

Run as `python -m benchmarks.outcomes`. Each synthetic book trains on two years, as exported on
their last day, and is judged on the third.
"""

import argparse
import warnings
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import claimsift
from benchmarks.tables import print_table
from claimsift.demo.exports import as_exported
from claimsift.demo.synthetic import make_claims
from claimsift.evaluation.ranking import auc
from claimsift.monitoring.monitor import monitor_claims
from claimsift.monitoring.settings import MonitorOptions

WARNINGS = ("immature-outcomes", "only-investigated")
Results = dict[str, dict[str, float]]


def open_as_blank(export: pd.DataFrame) -> pd.DataFrame:
    return export.assign(fraud=export["fraud"].where(export["closed"].notna()))


def book(seed: int, model: str | None) -> Results:
    """The same book, trained in each way that its outcomes may be recorded."""
    warnings.simplefilter("ignore", claimsift.Notice)
    random = np.random.default_rng(seed)
    history, later = make_claims(int(random.integers(6_000, 15_000)), seed).split()
    past, future = history.claims, later.claims
    late, late_future = as_exported(past, seed), as_exported(future, seed + 1)
    by_rule = ((past["amount"] > 4_000) & (past["police_report"] == "No")) | (
        past["past_claims"] > 2
    )
    undated, undated_future = (part.drop(columns="closed") for part in (late, late_future))
    ways: dict[str, tuple[pd.DataFrame, pd.DataFrame | None, dict[str, Any]]] = {
        "settled": (past, future, {}),
        "late, with dates": (late, late_future, {"outcome_date": "closed"}),
        "late, no flag": (undated, undated_future, {}),
        "late and blank, no flag": (open_as_blank(late).drop(columns="closed"), undated_future, {}),
        "a rule's checks, the rest honest": (
            past.assign(fraud=past["fraud"].where(by_rule, "No")),
            None,
            {},
        ),
        "a rule's checks, the rest blank": (
            past.assign(fraud=past["fraud"].where(by_rule)),
            None,
            {},
        ),
    }
    results, fraud = {}, (future["fraud"] == "Yes").to_numpy()
    for name, (claims, monitored, settings) in ways.items():
        trained = claimsift.train(
            claims, "fraud", period_claims=len(future), model=model, jobs=1, **settings
        )
        worklist, expected = trained.score(future, reasons="none"), trained.expected
        best = worklist["fraud_rank"].to_numpy() <= round(expected["referred"].value)
        codes = {finding["code"] for finding in trained.summary["findings"]}
        verdict = (
            monitored is not None
            and monitor_claims(trained, monitored, MonitorOptions())["verdict"]
        )
        results[name] = {
            "level": worklist["fraud_probability"].mean() / later.probability.mean(),
            "catch held": expected["frauds_at_capacity"].holds(fraud[best].sum()),
            "AUC held": expected["auc"].holds(auc(worklist["fraud_score"].to_numpy(), fraud)),
            "told to retrain": bool(verdict.retrain) if verdict else np.nan,
            **{code: code in codes for code in WARNINGS},
        }
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=500)
    parser.add_argument("--model", help="a family, for a quicker run")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.books)
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for results in Parallel(arguments.jobs)(delayed(book)(seed, arguments.model) for seed in seeds):
        for way, result in results.items():
            for name, value in result.items():
                figures[way][name].append(value)
    counts = ["catch held", "AUC held", "told to retrain", *WARNINGS]
    print_table(
        ["outcomes", "mean probability / true rate", "against settled", *counts],
        (
            [
                way,
                "{:.2f} ({:.2f}–{:.2f})".format(*(f(of["level"]) for f in (np.mean, min, max))),
                f"{np.mean(np.divide(of['level'], figures['settled']['level'])):.2f}",
                *(f"{sum(of[name]):.0f}".replace("nan", "–") for name in counts),
            ]
            for way, of in figures.items()
        ),
    )


if __name__ == "__main__":
    main()
