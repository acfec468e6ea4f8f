"""What does the desk find in three years, against handlers alone, and do its forecasts hold?

Run as `python -m benchmarks.desk_years`. A simulated insurer with two books has two years in which
handlers chose every check. It then works for three years with one desk, on a simulated clock.

The desk is claimsift's service for a fraud team. Its cycle is the scheduled run that loads exports,
monitors and retrains. A retrained model is the challenger until a manager promotes it. The audit is
the part of the checks that is drawn at random.
"""

import argparse
import os
import tempfile
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import claimsift
from claimsift.cycle.run import BookReport, run_cycle
from claimsift.cycle.settings import BookCycle, CycleSettings
from claimsift.demo.insurer import Handlers, Insurer, simulate_insurer
from claimsift.desk import cases
from claimsift.desk.books import book_to_install
from claimsift.desk.capacity import set_capacity
from claimsift.desk.challengers.changes import promote
from claimsift.desk.claim_ids import claim_numbers
from claimsift.desk.handlers.referring import refer
from claimsift.desk.handlers.suspicion import Suspicion
from claimsift.desk.handlers.yields import yields
from claimsift.desk.holds.feed import event_pages
from claimsift.desk.installation import Installation
from claimsift.desk.intake import load_claims
from claimsift.desk.models import current_model
from claimsift.desk.queue import claims_at
from claimsift.desk.storage.store import Store, open_store
from claimsift.desk.values import WeeklyCapacity
from claimsift.scoring.model_file.storage import model_files

BOOKS = ("motor", "fleet")
HISTORY_YEARS, LAST_DAY = 2, pd.Timestamp("2025-12-31")
# These are shares of all claims. The model gets the checks that handlers and the audit leave.
CHECKED, REFERRED_BY_HANDLERS, AUDITED = 0.10, 0.05, 0.01
MEDIAN_DAYS_TO_CONFIRM = 60
TRAINING = """\
target = "fraud"
id = "claim_id"
amount = "amount"
review_cost = 100
capacity = "5%"
period_claims = {quarterly_claims}
model = "{model}"
jobs = 1
"""


@dataclass
class SimulatedBook:
    """One book at the desk, with the people who work on it. Only they know the `insurer`'s truth.

    `due` has the cases that end on each day. `forecasts` and `reviews` have, for each quarter, the
    forecast that stood before it and what the manager saw at its end.
    """

    store: Store
    insurer: Insurer
    folder: Path
    first_day: pd.Timestamp
    due: dict[pd.Timestamp, list[int]] = field(default_factory=lambda: defaultdict(list))
    forecasts: dict[pd.Period, Any] = field(default_factory=dict)
    reviews: dict[pd.Period, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.ids = pd.Index(self.insurer.claims["claim_id"])
        self.dates = self.insurer.claims["claim_date"]
        suspicion = self.insurer.suspicion
        self.is_suspect = suspicion >= np.quantile(suspicion, 1 - REFERRED_BY_HANDLERS)

    def start(self, claims_per_year: int, model_name: str) -> BookCycle:
        """Train on the history as it stood before the first day, and set the book up."""
        (exports := self.folder / "exports").mkdir(parents=True)
        config = self.folder / "train.toml"
        config.write_text(TRAINING.format(quarterly_claims=claims_per_year // 4, model=model_name))
        history = self.insurer.export(str((self.first_day - pd.Timedelta(days=1)).date()))
        model = claimsift.train(
            history, config=config, outcome_date="closed", checked_by="checked_by"
        )
        first_model = Installation(model_files(model), "first.claimsift")
        load_claims(self.store, history, "manager", history=True, installing=first_model)
        # A month's claims come in one load, so that week gets all of the month's places.
        places, audits = (round(share * claims_per_year / 12) for share in (CHECKED, AUDITED))
        set_capacity(self.store, WeeklyCapacity(places, audits), "manager")
        return BookCycle(name=self.store.book.name, exports=(str(exports),), train=config)

    def refer_suspects(self, day: pd.Timestamp) -> None:
        """Let the handlers refer the day's suspect claims, which the desk has not yet received."""
        for claim_id in self.ids[self.is_suspect & (self.dates == day)]:
            refer(self.store, claim_id, "handler", Suspicion("account", "It does not add up."))

    def export_month(self, day: pd.Timestamp) -> None:
        """Write the month's claims, and the outcomes of checks that began before the desk did."""
        records, month = self.insurer.export(str(day.date())), day.to_period("M")
        is_new = records["claim_date"].dt.to_period("M") == month
        has_ended = records["closed"].dt.to_period("M") == month
        tables = {
            "claims": records.loc[is_new, self.insurer.claims.columns],
            "outcomes": records[has_ended & (records["claim_date"] < self.first_day)],
        }
        for name, table in tables.items():
            path = self.folder / "exports" / f"{name}.csv"
            if len(table):
                table.to_csv(path, index=False)
                # The cycle would wait for a file that was written in the last seconds.
                os.utime(path, (0, 0))

    def investigate(self, day: pd.Timestamp) -> None:
        """Take every new case, and close those whose investigation ends on this day."""
        while claim := cases.take_best(self.store, "investigator"):
            row = self.ids.get_loc(claim.id)
            self.due[day + (self.insurer.closed[row] - self.dates[row])].append(row)
        for row in self.due.pop(day, []):
            is_fraud = self.insurer.fraud[row]
            saved = float(self.insurer.claims["amount"][row]) if is_fraud else None
            outcome = "fraud" if is_fraud else "honest"
            cases.close(self.store, self.ids[row], "investigator", outcome, None, saved)

    def review(self, quarter: pd.Period, report: BookReport, only_if_better: bool) -> None:
        """Let the manager promote a challenger that has been compared, and has not lost."""
        challenger = report.challenger
        standing = challenger["standing"] if challenger and challenger["claims"] else ""
        is_promoted = standing == "better" if only_if_better else standing not in ("", "worse")
        if is_promoted:
            promote(self.store, challenger["sha256"], "manager")
        self.reviews[quarter] = {
            "monitor": report.monitor["verdict"]["result"],
            "challenger": standing,
            "promoted": is_promoted,
        }


def run_desk(store: Store, folder: Path, arguments: argparse.Namespace) -> list[SimulatedBook]:
    """Work day by day through the years, and then until the last case is closed."""
    first_day = pd.Timestamp(LAST_DAY.year - arguments.years + 1, 1, 1)
    day = first_day - pd.Timedelta(days=1)
    store.now = lambda: day.to_pydatetime().replace(hour=18, tzinfo=UTC)
    store.random = np.random.default_rng(arguments.seed)
    books, cycles = [], []
    for number, (name, knowledge) in enumerate(zip(BOOKS, arguments.knowledge, strict=True)):
        insurer = simulate_insurer(
            arguments.claims_per_year,
            len(BOOKS) * arguments.seed + number,
            handlers=Handlers(share=CHECKED, knowledge=knowledge),
            days_to_confirm=MEDIAN_DAYS_TO_CONFIRM,
            years=HISTORY_YEARS + arguments.years,
        )
        books.append(SimulatedBook(book_to_install(store, name), insurer, folder / name, first_day))
        cycles.append(books[-1].start(arguments.claims_per_year, arguments.model))

    while day < LAST_DAY or any(book.due for book in books):
        day += pd.Timedelta(days=1)
        for book in books:
            if day.is_quarter_start and day <= LAST_DAY:
                book.forecasts[day.to_period("Q")] = current_model(book.store).model.expected
            book.refer_suspects(day)
        if day.is_month_end and day <= LAST_DAY:
            for book in books:
                book.export_month(day)
            report = run_cycle(store, CycleSettings(books=tuple(cycles)), folder)
            if failures := [item for item in report.attention if item.kind == "failed"]:
                raise RuntimeError(f"The cycle of {day:%Y-%m-%d} failed: {failures}")
            if day.is_quarter_end:
                for book, done in zip(books, report.books, strict=True):
                    book.review(day.to_period("Q"), done, arguments.only_if_better)
        for book in books:
            book.investigate(day)
    return books


def judge_quarter(book: SimulatedBook, quarter: pd.Period) -> dict[str, Any]:
    """Set what the desk found in a quarter's claims beside handlers alone, and its forecast."""
    rows = np.flatnonzero(book.dates.dt.to_period("Q") == quarter)
    fraud, amount = book.insurer.fraud[rows], book.insurer.claims["amount"].to_numpy()[rows]
    with book.store.reading() as connection:
        numbers = claim_numbers(connection, list(book.ids[rows]))
        stored = claims_at(connection, [numbers[claim_id] for claim_id in book.ids[rows]])
    checks = sum(claim.outcome is not None for claim in stored)
    most_suspect = np.argsort(-book.insurer.suspicion[rows])[:checks]

    expected = book.forecasts[quarter]
    forecast, precision = expected["frauds_at_capacity"], expected["precision"]
    ranking = np.argsort([-claim.answer["expected_saving"] for claim in stored], kind="stable")
    caught = fraud[ranking[: round(expected["referred"].value)]].sum()
    referrals = [claim.outcome == "fraud" for claim in stored if claim.answer["refer"]]
    return {
        "book": book.store.book.name,
        "quarter": quarter,
        "claims": len(rows),
        "true frauds": fraud.sum(),
        "checks": checks,
        "desk frauds": sum(claim.outcome == "fraud" for claim in stored),
        "handlers' frauds": fraud[most_suspect].sum(),
        "desk money": sum(claim.saved or 0 for claim in stored),
        "handlers' money": (fraud * amount)[most_suspect].sum(),
        "forecast": forecast.value,
        "low": forecast.low,
        "high": forecast.high,
        "caught": caught,
        "held": forecast.low <= caught <= forecast.high,
        "precision": np.mean(referrals),
        "precision held": precision.low <= np.mean(referrals) <= precision.high,
        **book.reviews[quarter],
    }


def summarise_holds(store: Store, books: list[SimulatedBook]) -> pd.DataFrame:
    """Count the holds on the desk's own years, from the events that a claims system receives."""
    new_ids = {book.store.book.name: book.ids[book.dates >= book.first_day] for book in books}
    began, ended, outcomes = {}, {}, {}
    for page in event_pages(store, after=0, latest_only=False):
        for event in page:
            claim = event.data.book, event.data.id
            outcomes[claim] = event.data.outcome or "no outcome"
            if event.type == "claim.held":
                began[claim] = event.timestamp
            elif event.type == "claim.released":
                ended[claim] = (event.timestamp - began[claim]).days
    holds = pd.DataFrame(
        [
            (name, outcomes[name, claim_id], ended.get((name, claim_id), np.nan))
            for name, claim_id in began
            if claim_id in new_ids[name]
        ],
        columns=["book", "outcome", "days"],
    )
    by_outcome = holds.groupby(["book", "outcome"], sort=False)["days"]
    return by_outcome.agg(held="size", released="count", median_days="median")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims-per-year", type=int, default=4_000, help="in each book")
    parser.add_argument("--years", type=int, default=3)
    parser.add_argument("--model", default="logistic")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--knowledge",
        type=float,
        nargs=len(BOOKS),
        default=(1.5, 0.5),
        help="what each book's handlers know beyond the columns, from 0 to about 2.5",
    )
    parser.add_argument(
        "--only-if-better", action="store_true", help="promote only a clearly better challenger"
    )
    parser.add_argument("--save", type=Path, help="a CSV file for each quarter's results")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", claimsift.Notice)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_store(Path(folder) / "desk.db", create=True) as store,
    ):
        books = run_desk(store, Path(folder), arguments)
        quarters = pd.DataFrame(
            judge_quarter(book, quarter) for book in books for quarter in book.forecasts
        )
        sources = pd.DataFrame(
            {"book": book.store.book.name, **vars(source)}
            for book in books
            for source in yields(book.store)
            if source.checks
        )
        holds = summarise_holds(store, books)
    if arguments.save:
        quarters.to_csv(arguments.save, index=False)
    totals = quarters.drop(columns="precision").groupby("book", sort=False).sum(numeric_only=True)
    for table in (
        quarters.set_index(["book", "quarter"]),
        totals.drop(columns=["low", "high"]),
        sources.set_index(["book", "source"])[["checks", "frauds", "frauds_alone", "saved"]],
        holds,
    ):
        print(table.round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
