"""How often `monitor` cries wolf, what it finds, and how true its estimates and verdicts are.

python -m benchmarks.monitoring [--quick] [--only PART ...]
"""

import argparse
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import claimsift
from claimsift import FraudModel
from claimsift.demo.insurer import Handlers, Insurer, simulate_insurer
from claimsift.demo.synthetic import make_claims
from claimsift.evaluation.ranking import auc
from claimsift.monitoring.monitor import monitor_claims
from claimsift.monitoring.settings import MonitorOptions

Change = Callable[[pd.DataFrame, np.random.Generator], pd.Series]


def _some(column: str, share: float, value: Any) -> tuple[str, Change]:
    return column, lambda claims, random: claims[column].mask(
        random.random(len(claims)) < share, value
    )


PLANTED: dict[str, tuple[str, Change]] = {
    "amounts 30% higher": ("amount", lambda claims, _: claims["amount"] * 1.3),
    "amounts in cents": ("amount", lambda claims, _: claims["amount"] * 100),
    "drivers 5 years older": ("driver_age", lambda claims, _: claims["driver_age"] + 5),
    "20% of ages blanked": _some("driver_age", 0.2, None),
    "15% of claims moved to one channel": _some("channel", 0.15, "App"),
    "10% of claims with a new make": _some("make", 0.1, "Tesla"),
    "5% of claims sent to one garage of 300": _some("garage", 0.05, "G100"),
}


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def steady(rows: int, seed: int, extra_columns: int = 0) -> tuple[FraudModel, pd.DataFrame]:
    """A model, and later claims with no drift but for an age that grows with time."""
    history, later = (
        make_claims(size, part_seed, drift=0, extra_columns=extra_columns).split()[part].claims
        for part, size, part_seed in ((0, rows * 3 // 2, 2 * seed), (1, 180_000, 2 * seed + 1))
    )
    random = np.random.default_rng(seed)
    for claims in (history, later):
        days = (claims["claim_date"] - pd.Timestamp("2023-01-01")).dt.days
        claims["days_as_customer"] = days + random.integers(0, 1_500, len(claims))
    return claimsift.train(history, "fraud", protected=["sex"], jobs=1), later


def warned(model: FraudModel, claims: pd.DataFrame) -> set[tuple[str, str | None]]:
    findings = monitor_claims(model, claims, MonitorOptions())["findings"]
    return {(finding.code, finding.column) for finding in findings if finding.severity != "info"}


def false_warnings(worlds: Sequence[tuple[FraudModel, pd.DataFrame]], size: int, runs: int) -> str:
    found = [
        bool(warned(model, later.sample(size, random_state=run)))
        for model, later in worlds
        for run in range(runs)
    ]
    return f"{sum(found)} of {len(found)}"


def detection(
    worlds: Sequence[tuple[FraudModel, pd.DataFrame]], planted: str, size: int, runs: int
) -> str:
    (column, change), found = PLANTED[planted], []
    for model, later in worlds:
        for run in range(runs):
            claims = later.sample(size, random_state=run).drop(columns="fraud")
            claims[column] = change(claims, np.random.default_rng(run))
            found.append(column in {name for _, name in warned(model, claims)})
    return f"{np.mean(found):.0%}"


def audited(
    worklist: pd.DataFrame, share: float, done: float, delete: bool, seed: int
) -> pd.DataFrame:
    """The worklist under a fresh audit, with outcomes only for the checks that were done."""
    random, others = np.random.default_rng(seed), np.flatnonzero(~worklist["refer"])
    picked = random.choice(others, int(np.ceil(share * len(others))), replace=False)
    claims = worklist.assign(
        audit=np.isin(np.arange(len(worklist)), picked),
        check_probability=np.where(worklist["refer"], 1, len(picked) / len(others)),
    )
    checked = (claims["refer"] | claims["audit"]) & (random.random(len(claims)) < done)
    return claims[checked] if delete else claims.assign(fraud=claims["fraud"].where(checked))


def audit_row(
    model: FraudModel, worklist: pd.DataFrame, plan: tuple[float, float, bool], runs: int
) -> list[str]:
    fraud = (worklist["fraud"] == "Yes").to_numpy()
    missed = int((fraud & ~worklist["refer"]).sum())
    results = [
        monitor_claims(model, audited(worklist, *plan, run), MonitorOptions())["delivered"]
        for run in range(runs)
    ]
    estimates = np.array([result.frauds_missed.value for result in results])
    return [
        f"{missed}",
        f"{estimates.mean():.0f} ± {estimates.std(ddof=1) / np.sqrt(runs):.0f}",
        f"{np.mean([result.frauds_missed.holds(missed) for result in results]):.0%}",
        f"{np.mean([result.fraud_rate.value for result in results]):.1%} ({fraud.mean():.1%})",
        f"{np.mean([result.auc.value for result in results]):.3f} "
        f"({auc(worklist['fraud_score'].to_numpy(), fraud):.3f})",
    ]


def training_row(
    worklist: pd.DataFrame, later: pd.DataFrame, keep_plan: bool, runs: int
) -> list[str]:
    """Models trained on audited worklists, against what they deliver on the next year."""
    figures = []
    for run in range(runs):
        claims = audited(worklist, 0.02, 1, True, run)
        claims = claims if keep_plan else claims[later.columns]
        model = claimsift.train(claims, "fraud", jobs=1)
        got = monitor_claims(model, later, MonitorOptions())["delivered"]
        rate, due = model.summary["fraud_rate"], model.expected["auc"].value
        figures.append((rate, got.fraud_rate.value, due, got.auc.value))
    rate, true_rate, due, delivered = np.mean(figures, axis=0)
    return [f"{rate:.1%} ({true_rate:.1%})", f"{due:.3f} ({delivered:.3f})"]


def unfairness(
    worlds: Sequence[tuple[FraudModel, pd.DataFrame]], link: float, size: int, runs: int
) -> str:
    """For a share `link` of claims, sex follows `fault`, which raises the score."""
    gaps, named = [], []
    for model, later in worlds:
        for run in range(runs):
            claims = later.sample(size, random_state=run)
            follows = np.where(claims["fault"] == "Policyholder", "Male", "Female")
            linked = np.random.default_rng(run).random(size) < link
            result = monitor_claims(
                model, claims.assign(sex=claims["sex"].mask(linked, follows)), MonitorOptions()
            )
            gaps.append(any(finding.code == "unequal-rates" for finding in result["findings"]))
            named.append(
                any(found.column == "fault" for found in result["fairness"][0]["stand_ins"])
            )
    return f"{np.mean(gaps):.0%} / {np.mean(named):.0%}"


def drift_tables(scale: int) -> None:
    shapes = {
        "1,000 claims": (1_000, 0),
        "8,000 claims": (8_000, 0),
        "3,000 claims, 60 more columns": (3_000, 60),
    }
    worlds = {
        name: [steady(rows, rows + seed, extra) for seed in range(2 * scale)]
        for name, (rows, extra) in shapes.items()
    }
    runs = {30: 25, 300: 25, 3_000: 15, 50_000: 1}
    table(
        "Runs with any warning, with no drift",
        ["trained on", *(f"batch of {size:,}" for size in runs)],
        (
            [name, *(false_warnings(world, *pair) for pair in runs.items())]
            for name, world in worlds.items()
        ),
    )
    usual, sizes = worlds["8,000 claims"], (100, 500, 3_000)
    table(
        "Runs that name the changed column",
        ["change", *(f"batch of {size:,}" for size in sizes)],
        ([name, *(detection(usual, name, size, 8) for size in sizes)] for name in PLANTED),
    )


def audit_table(scale: int) -> None:
    model, later = steady(3_000, 1)
    worklist = model.score(later.sample(8_000, random_state=0), reasons="none")
    plans = {
        "2%": (0.02, 1.0, False),
        "2%, 70% of checks done, other rows deleted": (0.02, 0.7, True),
        "10%, other rows deleted": (0.1, 1.0, True),
    }
    table(
        "The audit, on 8,000 claims",
        [
            "audit",
            "frauds missed",
            "mean estimate",
            "range holds",
            "fraud rate (true)",
            "AUC (true)",
        ],
        ([name, *audit_row(model, worklist, plan, 60 * scale)] for name, plan in plans.items()),
    )


def training_table(scale: int) -> None:
    history, next_year = (part.claims for part in make_claims(60_000, 7, drift=0).split())
    first = claimsift.train(make_claims(3_000, 8, drift=0).claims, "fraud", jobs=1)
    worklist = first.score(history, reasons="none")
    table(
        "Training on 40,000 claims, of which the referred and a 2% audit have outcomes",
        ["worklist's columns", "fraud rate (true)", "forecast AUC (delivered)"],
        (
            [name, *training_row(worklist, next_year, keep, 3 * scale)]
            for name, keep in (("kept", True), ("removed", False))
        ),
    )


def fairness_table(scale: int) -> None:
    worlds, sizes = [steady(3_000, 1 + seed) for seed in range(scale)], (1_000, 4_000)
    table(
        "Runs that find a gap / name the stand-in",
        ["claims whose sex follows fault", *(f"batch of {size:,}" for size in sizes)],
        (
            [f"{link:.0%}", *(unfairness(worlds, link, size, 10) for size in sizes)]
            for link in (0, 0.15, 0.3, 0.6)
        ),
    )


def insurer_and_model(book: int, history: str, late: bool) -> tuple[Insurer, FraudModel]:
    """Draw an insurer whose claims were checked as `history` says, and train on two years."""
    random = np.random.default_rng([book, 4])
    share = 1.0 if history == "all checked" else random.uniform(0.03, 0.15)
    insurer = simulate_insurer(
        8_000,
        book,
        handlers=Handlers(share, knowledge=random.uniform(0, 2.5), skill=random.uniform(0, 1)),
        audit_share=0.03 if history == "handlers and audit" else 0.0,
        fraud_rate=np.exp(random.uniform(np.log(0.03), np.log(0.12))),
        days_to_confirm=60 if late else 0,
    )
    model = claimsift.train(
        insurer.export("2024-12-31"),
        "fraud",
        id="claim_id",
        checked_by="checked_by",
        outcome_date="closed" if late else None,
        capacity="10%",
        model="logistic",
        jobs=1,
    )
    return insurer, model


def verdicts_of_book(book: int, history: str, late: bool) -> Iterator[dict[str, Any]]:
    """Monitor batches of the third year, as they are and with half their frauds made honest.

    The model's referrals are all checked. Where handlers pick, one more batch has only their picks.
    """
    insurer, model = insurer_and_model(book, history, late)
    random, year = np.random.default_rng([book, 5]), np.flatnonzero(insurer.in_year(2025))
    refer = model.score(insurer.claims, reasons="none")["refer"].to_numpy()
    batches = {
        f"{size:,}": (random.permutation(year)[:size], np.where(refer, "model", insurer.checked_by))
        for size in (500, 2_000, 8_000)
    }
    if history != "all checked":
        batches["8,000, referrals not checked"] = year, insurer.checked_by
    for (batch, (rows, checked_by)), halved in itertools.product(batches.items(), (False, True)):
        fraud = insurer.fraud & (random.random(len(refer)) < (0.5 if halved else 1))
        export = replace(insurer, fraud=fraud, checked_by=checked_by).export("2025-12-31")
        result = monitor_claims(model, export.iloc[np.sort(rows)], MonitorOptions())
        row = {"history": history, "outcomes": "late" if late else "at once", "batch": batch}
        row |= {"halved": halved, "verdict": result["verdict"].result}
        row["warned"] = any(finding.code == "low-precision" for finding in result["findings"])
        for name, side in (("frauds_caught", refer), ("frauds_missed", ~refer)):
            estimate, truth = getattr(result["delivered"], name, None), (fraud & side)[rows].sum()
            if estimate and estimate.low < estimate.high:
                row |= {name: estimate.value, f"{name} true": truth}
                row[f"{name} held"] = float(estimate.holds(truth))
        yield row


def verdict_tables(scale: int) -> None:
    warnings.simplefilter("ignore", claimsift.Notice)
    histories = ("all checked", "handlers and audit", "handlers")
    books = itertools.product(range(scale + 1), histories, (False, True))
    results = pd.DataFrame(
        row for book, (_, *kind) in enumerate(books, 100) for row in verdicts_of_book(book, *kind)
    )

    def shares(runs: pd.DataFrame) -> list[str]:
        return [
            f"{np.mean(runs['verdict'][runs['halved'] == halved] == verdict):.1%}"
            for halved in (False, True)
            for verdict in ("holds", "too-early", "fails")
        ]

    groups = [*(results.groupby(key, sort=False) for key in ("history", "outcomes", "batch"))]
    table(
        "Verdicts on sound batches, and on those whose precision has halved",
        ["", "pairs", "sound: holds", "too early", "fails", "halved: holds", "too early", "fails"],
        (
            [str(name), f"{len(runs) // 2}", *shares(runs)]
            for name, runs in itertools.chain(*groups, [("all", results)])
        ),
    )
    for halved, runs in results.groupby("halved"):
        flagged = np.mean(runs["warned"] | (runs["verdict"] == "fails"))
        print(f"\n{'Halved' if halved else 'Sound'} batches that fail or warn: {flagged:.1%}")
    table(
        "Estimates against the truth",
        ["figure", "estimates", "sum / true sum", "range holds"],
        (
            [
                name,
                f"{results[name].count()}",
                f"{results[name].sum() / results[f'{name} true'].sum():.2f}",
                f"{results[f'{name} held'].mean():.0%}",
            ]
            for name in ("frauds_caught", "frauds_missed")
        ),
    )


def main() -> None:
    parts = {
        "drift": drift_tables,
        "audit": audit_table,
        "training": training_table,
        "fairness": fairness_table,
        "verdicts": verdict_tables,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    asked = parser.parse_args()
    for name in asked.only:
        parts[name](1 if asked.quick else 5)


if __name__ == "__main__":
    main()
