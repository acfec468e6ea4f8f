"""Are garages that pad their bills found, and honest ones left alone?

Run as `python -m benchmarks.suppliers`. Each shape of book is simulated several times: once with
5% of its garages padding every bill by 30%, and once with none.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import claimsift
from claimsift.demo.repairs import Repairs, make_repairs

# A shape makes a book from the keywords `seed` and `padding`.
Shape = Callable[..., Repairs]


def repriced(jobs: Callable, seed: int, padding: float, noise: float = 0.3) -> Repairs:
    """Keep a book's garages and dates, and draw other jobs with their log prices from `jobs`."""
    book = make_repairs(seed=seed, padding=padding)
    random = np.random.default_rng([seed, 9])
    columns, logs = jobs(random, book.garage)
    logs = logs + book.garages["level"].to_numpy()[book.garage]
    bills = np.exp(logs + noise * random.standard_t(5, len(logs)) * np.sqrt(3 / 5)).round(2)
    claims = book.claims[["claim_id", "claim_date", "garage"]].assign(**columns, bill=bills)
    return replace(book, claims=claims)


def curved_jobs(random: np.random.Generator, garage: np.ndarray) -> tuple[dict, np.ndarray]:
    """Prices with waves, steps and an interaction of three measures, which differ by garage."""
    a, b, c, d = (
        random.normal(size=(4, 120))[:, garage] + random.normal(size=(4, len(garage)))
    ) / 1.4
    logs = (
        7.5 + 0.5 * np.sin(2 * a) + 0.3 * b**2 + 0.4 * a * c + 0.6 * ((b > 0) & (c > 0) & (d > 0))
    )
    return {"a": a, "b": b, "c": c, "d": d}, logs


def specialists(random: np.random.Generator, garage: np.ndarray) -> tuple[dict, np.ndarray]:
    """Each garage does only one of 15 kinds of job, and some kinds have few garages."""
    job = random.choice(15, 120, p=random.dirichlet(np.full(15, 2)))[garage]
    return {"job": [f"J{number}" for number in job]}, random.normal(7.5, 1, 15)[job]


def procedure_codes(random: np.random.Generator, garage: np.ndarray) -> tuple[dict, np.ndarray]:
    """Each supplier has 15 of 400 procedures, as doctors do."""
    code = random.integers(0, 400, (120, 15))[garage, random.integers(0, 15, len(garage))]
    return {"procedure": [f"P{number}" for number in code]}, random.normal(6, 1, 400)[code]


def described_jobs(random: np.random.Generator, garage: np.ndarray) -> tuple[dict, np.ndarray]:
    """The job is told only in words."""
    parts = np.array(["door", "wing", "roof", "axle", "engine", "mirror", "bonnet", "sill"])
    harms = np.array(["scratched", "dented", "bent", "crushed"])
    part, harm = (
        (
            random.normal(0, 2, (120, count))[garage] + random.gumbel(size=(len(garage), count))
        ).argmax(1)
        for count in (8, 4)
    )
    miles = random.integers(1, 9_999, len(garage))
    text = [
        f"The {p} was {h} after {m} miles"
        for p, h, m in zip(parts[part], harms[harm], miles, strict=True)
    ]
    return {"description": text}, random.normal(7, 0.7, 8)[part] + 0.4 * harm


def with_giveaways(seed: int, padding: float) -> Repairs:
    """Add parts of the bill, its payment, the garage's details, the outcome, and credit notes."""
    book = make_repairs(seed=seed, padding=padding)
    random, bill = np.random.default_rng([seed, 9]), book.claims["bill"]
    parts = (bill * random.uniform(0.2, 0.7, len(bill))).round(2)
    claims = book.claims.assign(
        parts=parts,
        labour=(bill - parts).round(2),
        tax=(0.2 * bill).round(2),
        net=(bill - random.choice([0, 100, 250], len(bill))).clip(0),
        address=[f"{number} Mill Lane" for number in book.garage],
        vendor_no=1_000 + book.garage,
        fraud=np.where(book.garages["pads"].to_numpy()[book.garage] & (padding > 0), "Yes", "No"),
        bill=bill * random.choice([1, 0, -1], len(bill), p=[0.96, 0.02, 0.02]),
    )
    return replace(book, claims=claims)


def with_varied_padding(seed: int, padding: float) -> Repairs:
    """Draw another rate of padding for each book."""
    drawn = np.expm1(np.random.default_rng(seed).uniform(np.log(1.15), np.log(2)))
    return make_repairs(seed=seed, padding=drawn if padding else 0)


def without_column(name: str, seed: int, padding: float) -> Repairs:
    """Hide a column on which the prices depend."""
    book = make_repairs(seed=seed, padding=padding)
    return replace(book, claims=book.claims.drop(columns=name))


SHAPES: dict[str, Shape] = {
    "120 garages, 12,000 bills": make_repairs,
    "30 garages, 3,000 bills": partial(make_repairs, 3_000, garages=30, padders=2),
    "8 garages, 1,600 bills": partial(make_repairs, 1_600, garages=8, padders=1),
    "400 garages, 12,000 bills": partial(make_repairs, garages=400, padders=20),
    "a fifth of the garages pad": partial(make_repairs, padders=24),
    "like jobs differ by 60%": partial(make_repairs, noise=0.6),
    "honest garages differ by 8%": partial(make_repairs, spread=0.08),
    "columns that give the bill away": with_giveaways,
    "waves, steps and interactions": partial(repriced, curved_jobs),
    "one kind of job for each garage": partial(repriced, specialists),
    "400 procedure codes": partial(repriced, procedure_codes),
    "jobs told only in words": partial(repriced, described_jobs),
    "padders add 15% to 100%": with_varied_padding,
    "the make is not recorded": partial(without_column, "make"),
}


def judge(shape: Shape, seed: int, padding: float) -> pd.DataFrame:
    """Review one book, and return a row for each garage with the truth beside the result."""
    book = shape(seed=seed, padding=padding)
    result = claimsift.suppliers(book.claims, by="garage", amount="bill")
    number = dict(zip(book.claims["garage"], book.garage, strict=True))
    paired = {pair["supplier"] for pair in result["pairs"]}
    rows = []
    for found in result["suppliers"]:
        truth = book.garages.iloc[number[found["name"]]]
        rows.append(
            {
                "seed": seed,
                "pads": bool(truth["pads"] and padding),
                "flagged": found["flagged"],
                "held": found["excess"]["low"]
                <= np.expm1(truth["level"])
                <= found["excess"]["high"],
                "other": bool(found["patterns"])
                or found["name"] in paired
                or (found["trend"] or {}).get("direction") in ("rising", "falling"),
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--shape", default="", help="Run only the shapes with this in their name.")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.runs)
    print(
        "| book | padders flagged | flags that are wrong | honest books with no flag "
        "| with no pattern, pair or trend | ranges that hold | those of padders |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, shape in SHAPES.items():
        if options.shape not in name:
            continue
        padded, honest = (
            pd.concat(
                Parallel(options.jobs)(delayed(judge)(shape, seed, padding) for seed in seeds)
            )
            for padding in (0.3, 0.0)
        )
        padders, clean = padded[padded["pads"]], ~honest.groupby("seed")[["flagged", "other"]].any()
        wrong = (padded["flagged"] & ~padded["pads"]).sum() / max(padded["flagged"].sum(), 1)
        print(
            f"| {name} | {padders['flagged'].mean():.0%} | {wrong:.0%} "
            f"| {clean['flagged'].sum()} of {len(seeds)} | {clean['other'].sum()} of {len(seeds)} "
            f"| {padded['held'].mean():.0%} | {padders['held'].mean():.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
