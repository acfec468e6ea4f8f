"""Tables with links, cut in time, and the counts that an expert would make for a peer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.tables import Task, public_file
from claimsift.demo.exports import as_exported
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims

DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class LinkedTask(Task):
    """claimsift gets `flags` and `history`, and peers get `counted`. Only `judged` rows count."""

    flags: tuple[str, ...]
    history: pd.DataFrame
    judged: np.ndarray
    counted: Task


def handbook_weeks(week: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, np.ndarray]:
    """The book's protocol: a week's gap, and no judging of a card that is known to be stolen."""
    payments, first = pd.read_parquet(public_file("handbook.parquet")), pd.Timestamp(week)
    time, end_of_training = payments["TX_DATETIME"], first - 7 * DAY
    later = payments[(time >= first) & (time < first + 7 * DAY)]
    frauds = payments[(payments["TX_FRAUD"] == 1) & (time >= end_of_training - 7 * DAY)]
    stolen = frauds.groupby("CUSTOMER_ID")["TX_DATETIME"].min().dt.normalize()
    known = later["CUSTOMER_ID"].map(stolen) <= later["TX_DATETIME"].dt.normalize() - 8 * DAY
    gap = payments[(time >= end_of_training) & (time < first)]
    return payments[time < end_of_training], gap, later, ~known.to_numpy()


def ring_book(seed: int, meaningful: bool = True):
    whole = with_rings(make_claims(15_000, seed), seed, meaningful=meaningful)
    return exported_book(whole, seed)


def exported_book(whole, seed: int):
    """Two years as exported, and the third. Its outcomes count from the days on which they came."""
    history, later = whole.split()
    a_year_on = as_exported(whole.claims, seed, median_days=60)
    export = a_year_on[: len(history.claims)].copy()
    is_open = ~(export["closed"] <= export["claim_date"].max())
    export.loc[is_open, ["closed", "fraud"]] = pd.NaT, "No"
    return export, a_year_on[: len(export)], a_year_on[len(export) :], later


def _sum_before(key: pd.Series, since: pd.Series, value: pd.Series, asked: pd.Series) -> np.ndarray:
    """For each row, the sum of `value` over its key's rows whose `since` is before `asked`."""
    events = pd.DataFrame({"key": key, "at": since, "value": value}).dropna().sort_values("at")
    events["sum"] = events.groupby("key")["value"].cumsum()
    rows = pd.DataFrame({"key": key, "at": asked.astype(events["at"].dtype)}).sort_values("at")
    found = pd.merge_asof(rows, events, on="at", by="key", allow_exact_matches=False)
    return found["sum"].set_axis(rows.index).reindex(key.index).fillna(0).to_numpy()


def _in_window(key: pd.Series, time: pd.Series, value: pd.Series, days: int, delay: int = 0):
    end = time - delay * DAY
    return _sum_before(key, time, value, end) - _sum_before(key, time, value, end - days * DAY)


def handbook() -> LinkedTask:
    """The peers learn from the last week, with the book's own counts."""
    earlier, gap, later, judged = handbook_weeks("2018-08-08")
    payments = pd.concat([earlier, gap, later])
    time, amount, one = payments["TX_DATETIME"], payments["TX_AMOUNT"], payments["TX_FRAUD"] * 0 + 1
    card, terminal = payments["CUSTOMER_ID"], payments["TERMINAL_ID"]
    counts = payments[["TX_DATETIME", "TX_AMOUNT", "TX_FRAUD"]].assign(
        weekend=(time.dt.weekday >= 5) * 1, night=(time.dt.hour <= 6) * 1
    )
    for days in (1, 7, 30):
        counts[f"card_payments_{days}"] = uses = _in_window(card, time, one, days) + 1
        counts[f"card_mean_{days}"] = (_in_window(card, time, amount, days) + amount) / uses
        counts[f"terminal_payments_{days}"] = uses = _in_window(terminal, time, one, days, 7)
        frauds = _in_window(terminal, time, payments["TX_FRAUD"], days, 7)
        counts[f"terminal_risk_{days}"] = frauds / uses.clip(1)
    last_week = earlier.index[earlier["TX_DATETIME"] >= "2018-07-25"]
    roles = "TX_FRAUD", "1", "TX_DATETIME", ()
    counted = Task("Handbook", counts.loc[last_week], counts.loc[later.index], *roles)
    flags = "--link=CUSTOMER_ID", "--link=TERMINAL_ID", "--outcome-delay=7d", "--keep=TX_AMOUNT"
    return LinkedTask("Handbook", earlier, later, *roles, flags, gap, judged, counted)


def rings(seed: int = 100) -> LinkedTask:
    """The peers get each party's claims and known frauds, and a score of the description."""
    export, since, new, truth = ring_book(seed)
    claims = pd.concat([since, new])
    time, one = claims["claim_date"], pd.Series(1, claims.index)
    parties = ["policyholder", "account", "phone", "address"]
    counts = claims.drop(columns=[*parties, "description", "closed", "claim_id"])
    for name in parties:
        key = claims[name].fillna("").str.lower().str.replace(r"\W", "", regex=True)
        key = key.str[-10:] if name == "phone" else key
        linking = one * (key.map(key.value_counts()) < len(key) / 100)
        for days in (90, 365):
            counts[f"{name}_claims_{days}"] = _in_window(key, time, linking, days)
        frauds = linking * (claims["fraud"] == "Yes")
        counts[f"{name}_frauds"] = _sum_before(key, claims["closed"], frauds, time)
    reader = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=5), LogisticRegression())
    told = export["description"].fillna(""), export["fraud"]
    counts["description_score"] = np.r_[
        cross_val_predict(reader, *told, method="decision_function"),
        reader.fit(*told).decision_function(new["description"].fillna("")),
    ]
    roles = "fraud", "Yes", "claim_date", ()
    later = counts.loc[new.index].assign(fraud=truth.claims["fraud"].to_numpy())
    counted = Task("rings", counts.loc[export.index].assign(fraud=export["fraud"]), later, *roles)
    flags = "--link=auto", "--text=description", "--outcome-date=closed"
    return LinkedTask("rings", export, new, *roles, flags, since, np.ones(len(new), bool), counted)
