"""Does next period deliver what the report said?

Run as `python -m benchmarks.backtests`. Each model is trained with no setting but the target.
"""

import argparse
import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import claimsift
from benchmarks.tables import Task, databricks, delivered, print_table, thesis, travelers
from claimsift.demo.synthetic import make_claims
from claimsift.evaluation.ranges import Estimate
from claimsift.evaluation.rates import confusion


def spelt(estimate: Estimate, digits: int) -> str:
    return "{0:.{3}f} ({1:.{3}f}–{2:.{3}f})".format(*vars(estimate).values(), digits)


def disguised(task: Task) -> Task:
    names = {name: f"c{number}" for number, name in enumerate(task.earlier.columns)}
    return replace(
        task,
        name=f"{task.name}, shuffled and renamed",
        earlier=task.earlier.sample(frac=1, random_state=0).rename(columns=names),
        later=task.later.rename(columns=names),
        target=names[task.target],
        time=names[task.time],
    )


def with_shuffled_labels(task: Task) -> Task:
    random = np.random.default_rng(0)
    earlier, later = (
        part.assign(**{task.target: random.permutation(part[task.target].to_numpy())})
        for part in (task.earlier, task.later)
    )
    return replace(task, name=f"{task.name}, labels shuffled", earlier=earlier, later=later)


def backtest(task: Task, **settings: Any) -> list[object]:
    start = time.perf_counter()
    model = claimsift.train(task.earlier, task.target, period_claims=len(task.later), **settings)
    seconds = time.perf_counter() - start
    worklist, fraud, expected = model.score(task.later), task.fraud, model.expected
    got = delivered(worklist["fraud_probability"].to_numpy(), fraud)
    return [
        task.name,
        spelt(expected["auc"], 3),
        f"{got['auc']:.3f}",
        f"{got['top_tenth']:.0f} in {len(fraud) // 10}",
        f"{got['predicted']:.0f} / {fraud.sum()}",
        f"{spelt(expected['frauds_caught'], 0)} in {expected['referred'].value:.0f}",
        f"{fraud[worklist['refer']].sum()} in {worklist['refer'].sum()}",
        f"{seconds:.0f}",
    ]


def portfolio(seed: int) -> dict[str, tuple[float, Estimate]]:
    """Each figure of one small drifting portfolio, as delivered and as forecast."""
    warnings.simplefilter("ignore", claimsift.Notice)
    random = np.random.default_rng(seed)
    rows, rate = int(random.integers(3_000, 7_000)), random.uniform(0.04, 0.12)
    earlier, later = (p.claims for p in make_claims(rows, seed, fraud_rate=rate).split())
    if seed % 2:
        # Half of the portfolios know only the year, and so have just two periods.
        earlier, later = (
            part.assign(
                policy_start=(part["claim_date"] - part["policy_start"]).dt.days,
                claim_date=part["claim_date"].dt.year,
            )
            for part in (earlier, later)
        )
    settings: dict[str, Any] = {"fraud_cost": 5_000, "review_cost": 200, "capacity": "10%"}
    model = claimsift.train(earlier, "fraud", period_claims=len(later), jobs=1, **settings)
    worklist, fraud = model.score(later), (later["fraud"] == "Yes").to_numpy()
    counts = confusion(worklist["refer"].to_numpy(), fraud)
    best = worklist["fraud_rank"].to_numpy() <= round(model.expected["referred"].value)
    got = delivered(worklist["fraud_probability"].to_numpy(), fraud) | {
        "recall": counts.recall,
        "precision": counts.precision,
        "referred": counts.referred,
        "frauds_caught": counts.caught,
        "frauds_at_capacity": fraud[best].sum(),
        "saving": counts.caught * settings["fraud_cost"]
        - counts.referred * settings["review_cost"],
    }
    return {name: (got[name], forecast) for name, forecast in model.expected.items()}


def coverage(name: str, results: list[tuple[float, Estimate]]) -> list[object]:
    errors = np.array([got - forecast.value for got, forecast in results])
    width = np.mean([forecast.high - forecast.low for _, forecast in results])
    low, high = np.quantile(errors, [0.05, 0.95])
    figures = np.mean([own.value for _, own in results]), errors.mean(), width
    return [
        name,
        f"{np.mean([forecast.holds(got) for got, forecast in results]):.1%}",
        *(f"{figure:,.{3 if figures[0] < 1 else 0}f}" for figure in figures),
        f"{width / (high - low):.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portfolios", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1_000)
    parser.add_argument("--only", choices=("public", "synthetic"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", claimsift.Notice)

    if arguments.only != "synthetic":
        hidden = disguised(thesis())
        rows = [backtest(thesis()), backtest(hidden, time=hidden.time)]
        rows += map(backtest, (travelers(), databricks(), with_shuffled_labels(thesis())))
        header = "claims", "AUC forecast", "delivered", "frauds in the top 10%"
        header_end = "frauds predicted / true", "catch forecast", "caught", "seconds"
        print_table((*header, *header_end), rows)
    if arguments.only != "public":
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.portfolios)
        results = Parallel(-1)(delayed(portfolio)(seed) for seed in seeds)
        print_table(
            ("figure", "range held", "mean forecast", "mean error", "mean width", "width ratio"),
            (coverage(name, [result[name] for result in results]) for name in results[0]),
        )


if __name__ == "__main__":
    main()
