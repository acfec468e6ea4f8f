"""Does the forecast hold when claim handlers chose which claims to check?

Run as `python -m benchmarks.handlers`. Each simulated insurer trains on two years, once without
and once with a random audit, and is judged on the true frauds of the third.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import claimsift
from claimsift.demo.insurer import Handlers, simulate_insurer

KNOWLEDGE = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5)
AUDIT_SHARES = (0.0, 0.03)


def forecast_and_catch(book: int, audit_share: float, claims_per_year: int) -> dict[str, float]:
    """Draw an insurer at random, train on its export, and count what its best claims hold."""
    warnings.simplefilter("ignore", claimsift.Notice)
    random = np.random.default_rng([book, 3])
    handlers = Handlers(
        share=random.uniform(0.03, 0.15),
        knowledge=KNOWLEDGE[book % len(KNOWLEDGE)],
        skill=random.uniform(0, 1),
        caution=random.uniform(0, 0.5),
        noise="normal" if random.random() < 0.5 else "logistic",
    )
    insurer = simulate_insurer(
        claims_per_year,
        book,
        handlers=handlers,
        audit_share=audit_share,
        fraud_rate=np.exp(random.uniform(np.log(0.03), np.log(0.12))),
        days_to_confirm=60 if random.random() < 1 / 3 else 0,
    )
    later = insurer.in_year(2025)
    model = claimsift.train(
        insurer.export("2024-12-31"),
        "fraud",
        id="claim_id",
        checked_by="checked_by",
        capacity="5%",
        period_claims=int(later.sum()),
        jobs=1,
    )
    worklist = model.score(insurer.claims[later], reasons="none")
    best = worklist["fraud_rank"].to_numpy() <= round(model.expected["referred"].value)
    forecast, fraud = model.expected["frauds_at_capacity"], insurer.fraud[later]
    return {
        "book": book,
        "audit": audit_share,
        "knowledge": handlers.knowledge,
        "caught": fraud[best].sum(),
        "value": forecast.value,
        "low": forecast.low,
        "high": forecast.high,
        "frauds": fraud.sum(),
        "frauds_predicted": worklist["fraud_probability"].sum(),
    }


def summarise(results: pd.DataFrame) -> pd.Series:
    """Return the share of ranges that held, and the medians of the other figures over the catch."""
    caught = results["caught"]
    return pd.Series(
        {
            "books": len(results),
            "range held": caught.between(results["low"], results["high"]).mean(),
            "forecast / catch": (results["value"] / caught).median(),
            "low end / catch": (results["low"] / caught).median(),
            "width / catch": ((results["high"] - results["low"]) / caught).median(),
            "predicted / true frauds": (results["frauds_predicted"] / results["frauds"]).median(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, default=60)
    parser.add_argument("--first", type=int, default=1000, help="the seed of the first book")
    parser.add_argument("--claims-per-year", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--save", type=Path, help="a CSV file for each book's results")
    arguments = parser.parse_args()
    runs = (
        delayed(forecast_and_catch)(book, audit_share, arguments.claims_per_year)
        for book in range(arguments.first, arguments.first + arguments.books)
        for audit_share in AUDIT_SHARES
    )
    results = pd.DataFrame(Parallel(arguments.jobs)(runs))
    if arguments.save:
        results.to_csv(arguments.save, index=False)
    for groups in (["audit"], ["audit", "knowledge"]):
        print(results.groupby(groups).apply(summarise).round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
