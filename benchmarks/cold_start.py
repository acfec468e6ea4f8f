"""How many frauds does a team find if it starts with no outcomes and learns from its own checks?

Run as `python -m benchmarks.cold_start`. A year's claims arrive in 26 batches, of which a tenth is
checked. Before each batch, `train` runs with `cold_start` on the worklists so far, in which only
the checked claims have an outcome. The settings of the cold start were not chosen on the default
books.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import claimsift
from benchmarks import tables

BATCHES, CAPACITY = 26, 0.1


def book_in_order(name: str) -> tuple[pd.DataFrame, str]:
    """Return a book's claims in the order of their arrival, and the name of its target."""
    if name == "travelers":
        claims = tables.travelers().earlier
        days = pd.to_datetime(claims["claim_date"]).to_numpy()
        return claims.iloc[np.argsort(days, kind="stable")], "fraud"
    if name == "synthetic":
        return tables.synthetic(30_000).earlier.sort_values("claim_date", kind="stable"), "fraud"
    claims = tables.thesis().earlier
    claims = claims[claims["Year"] == name.removeprefix("thesis-")]
    month = pd.to_datetime(claims["Month"], format="%b").dt.month
    return claims.iloc[np.lexsort([claims["WeekOfMonth"], month])], "FraudFound"


def run_year(name: str, seed: int) -> pd.DataFrame:
    """Run the loop of training, scoring and checking, and return a row for each batch."""
    warnings.simplefilter("ignore", claimsift.Notice)
    claims, target = book_in_order(name)
    is_fraud = claims[target].isin(["Yes", "1"]).to_numpy()
    claims = claims.drop(columns=target)
    worklists: list[pd.DataFrame] = []
    results = []
    for rows in np.array_split(np.arange(len(claims)), BATCHES):
        batch = claims.iloc[rows]
        so_far = pd.concat(worklists or [batch], ignore_index=True)
        model = claimsift.train(so_far, target, cold_start=True, seed=seed, jobs=1)
        worklist = model.score(batch, capacity=CAPACITY, seed=seed, reasons="none")
        checked, fraud = (worklist["refer"] | worklist["audit"]).to_numpy(), is_fraud[rows]
        worklist[target] = np.where(checked, np.where(fraud, "Yes", "No"), "")
        worklists.append(worklist)
        # The forecast's hit rate is for the referrals, and not for the random checks.
        precision = model.expected.get("precision")
        results.append(
            {
                "book": name,
                "seed": seed,
                "stage": model.summary["cold_start"]["stage"],
                "found": fraud[checked].sum(),
                "at random": fraud.mean() * checked.sum(),
                "in referrals": fraud[worklist["refer"].to_numpy()].sum(),
                "forecast": precision.value * worklist["refer"].sum() if precision else 0.0,
            }
        )
    return pd.DataFrame(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    books = ("thesis-1994", "travelers", "thesis-1995", "synthetic")
    parser.add_argument("--books", nargs="+", choices=books, default=books[:2])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    for name in arguments.books:
        runs = (delayed(run_year)(name, seed) for seed in range(arguments.seeds))
        results = pd.concat(Parallel(arguments.jobs)(runs))
        years = results.groupby("seed")[["found", "at random"]].sum()
        ratio = years["found"] / years["at random"]
        print(
            f"{name}: {years['found'].mean():.1f} frauds found, against "
            f"{years['at random'].mean():.1f} at random. That is {ratio.mean():.2f} times as many "
            f"(standard deviation {ratio.std():.2f}, from {ratio.min():.2f} to {ratio.max():.2f})."
        )
        for stage, part in results.groupby("stage", sort=False):
            lift = part["found"].sum() / part["at random"].sum()
            print(f"  {stage}: {len(part) / len(years):.1f} batches, {lift:.2f} times", flush=True)
            if forecast := part["forecast"].sum():
                share = part["in referrals"].sum() / forecast
                print(f"  Its referrals held {share:.0%} of the frauds that were forecast.")


if __name__ == "__main__":
    main()
