"""What links and text catch: on the Handbook's payments, on iFraud, and on synthetic rings.

python -m benchmarks.links [handbook] [ifraud] [rings] [bias] [noise] [--books N] [--week DAY]
"""

import argparse
import warnings

import numpy as np
import pandas as pd

import claimsift
from benchmarks.linked_tables import handbook_weeks, ring_book
from benchmarks.tables import delivered, print_table, public_file

LINKS_AND_TEXT = {"link": "auto", "text": "description"}


def ranking(worklist, fraud):
    found = delivered(worklist["fraud_probability"].to_numpy(), np.asarray(fraud))
    return f"{found['auc']:.3f}", f"{found['average_precision']:.3f}"


def handbook(asked):
    earlier, gap, week, is_judged = handbook_weeks(asked.week)
    links = ["CUSTOMER_ID", "TERMINAL_ID"]
    model = claimsift.train(earlier, "TX_FRAUD", link=links, outcome_delay="7d", keep="TX_AMOUNT")
    judged = model.score(week, history=gap)[is_judged]
    row = (
        asked.week,
        len(judged),
        judged["TX_FRAUD"].sum(),
        *ranking(judged, judged["TX_FRAUD"] == 1),
    )
    print_table(("week from", "payments", "frauds", "AUC", "average precision"), [row])


def ifraud(asked):
    claims = pd.read_csv(public_file("ifraud_claims.csv"), dtype=str).drop(columns="investigated")
    later = claims["claim_date"] >= "2022-06-01"
    runs = {
        "no links": {},
        "`--link auto`": {"link": "auto"},
        "`--link auto --outcome-delay 60d`": {"link": "auto", "outcome_delay": "60d"},
    }
    rows = (
        (name, *ranking(model.score(claims[later]), claims["fraud"][later] == "1"))
        for name, flags in runs.items()
        for model in [claimsift.train(claims[~later], "fraud", **flags)]
    )
    print_table(("iFraud", "AUC", "average precision"), rows)


def rings(asked):
    rows = []
    for seed in range(asked.books):
        export, since, new, later = ring_book(seed)
        fraud = (later.claims["fraud"] == "Yes").to_numpy()
        of_rings, row = fraud & (later.ring >= 0), [seed]
        for flags in ({}, LINKS_AND_TEXT):
            model = claimsift.train(export, "fraud", outcome_date="closed", **flags)
            scored = model.score(new, history=since if flags else None)
            rank, expected = scored["fraud_rank"].to_numpy(), model.expected
            auc = float(ranking(scored, fraud)[0])
            row += [f"{of_rings[rank <= len(new) / 20].sum() / of_rings.sum():.0%}", f"{auc:.3f}"]
        caught, catch = (
            fraud[rank <= expected["referred"].value].sum(),
            expected["frauds_at_capacity"],
        )
        row += [
            f"{expected['auc'].low:.3f}–{expected['auc'].high:.3f}",
            caught,
            f"{catch.value:.0f} ({catch.low:.0f}–{catch.high:.0f})",
        ]
        rows.append(row)
    header = "book", "ring frauds in the top 5%, without", "AUC", "with links and text", "AUC"
    print_table((*header, "forecast", "caught", "forecast"), rows)


def bias(asked):
    """Forecasts against deliveries, on books that the method was not developed on."""
    figures = {"auc": [], "recall": [], "frauds_at_capacity": []}
    for seed in range(1_000, 1_000 + asked.books):
        export, since, new, later = ring_book(seed)
        flags = {"outcome_date": "closed", "model": "logistic", "period_claims": len(new)}
        model = claimsift.train(export, "fraud", jobs=1, **flags, **LINKS_AND_TEXT)
        scored = model.score(new, history=since, reasons="none")
        fraud = (later.claims["fraud"] == "Yes").to_numpy()
        caught = fraud[scored["fraud_rank"] <= model.expected["referred"].value].sum()
        results = float(ranking(scored, fraud)[0]), caught / fraud.sum(), caught
        for name, result in zip(figures, results, strict=True):
            forecast = model.expected[name]
            figures[name].append((result, forecast.value, forecast.low <= result <= forecast.high))
    rows = []
    for name, books in figures.items():
        result, forecast, held = np.transpose(books)
        error = np.std(result - forecast, ddof=1) / np.sqrt(len(books))
        means = (f"{value:.3g}" for value in (forecast.mean(), result.mean(), error))
        rows.append((name, *means, np.sum(result > forecast), int(held.sum())))
    header = "figure", "mean forecast", "mean delivered", "standard error of the difference"
    print_table((*header, "books above", "in range"), rows)


def noise(asked):
    """Parties and descriptions that say nothing about fraud."""
    rows = []
    for seed in range(asked.books):
        export, since, new, later = ring_book(seed, meaningful=False)
        flags = {"link": ["policyholder", "account", "phone", "address"], "text": "description"}
        plain = claimsift.train(export, "fraud", outcome_date="closed").score(new)
        linked = claimsift.train(export, "fraud", outcome_date="closed", **flags).score(
            new, history=since
        )
        rows.append(
            [seed, *(ranking(s, later.claims["fraud"] == "Yes")[0] for s in (plain, linked))]
        )
    print_table(("book", "AUC", "with meaningless links and text"), rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (handbook, ifraud, rings, bias, noise)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--books", type=int, default=6)
    parser.add_argument("--week", default="2018-08-08")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", claimsift.Notice)
    for name in asked.parts:
        parts[name](asked)
