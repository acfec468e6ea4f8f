"""Simulate an insurer's years with known truth: who checks which claims, and what is exported when.

The claims are the demo's. Handlers pick some of them for a check, partly on things that no column
shows, and a random audit may check some of the rest. Fraud is found only where someone checked.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import logit
from scipy.stats import zscore

from claimsift.demo.exports import closing_dates
from claimsift.demo.people import with_people
from claimsift.demo.rings import with_rings
from claimsift.demo.synthetic import make_claims
from claimsift.errors import InputError

# A claim's first amount is off by about this much, on the log scale, until it is corrected.
_FIRST_AMOUNT_ERROR = 0.4
_MEAN_DAYS_TO_CORRECTION = 20


@dataclass(frozen=True)
class Handlers:
    """How claim handlers pick claims for a check: they take the `share` that they suspect most.

    Their suspicion is random `noise` with a standard deviation of 1, plus three parts.

    Attributes:
        knowledge: What a real fraud adds, through signs that no column shows. At 0 the handlers
            know nothing more than the columns, and at 2.5 they are very good.
        skill: What one standard deviation of the risk that the columns show adds.
        caution: What one standard deviation of the log of the amount adds.
    """

    share: float = 0.05
    knowledge: float = 1.5
    skill: float = 0.5
    caution: float = 0.2
    noise: Literal["normal", "logistic"] = "normal"

    def suspect(
        self, risk: np.ndarray, amount: np.ndarray, fraud: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """Return each claim's suspicion. `risk` is the fraud probability, given the columns."""
        if self.noise == "normal":
            noise = random.normal(size=len(fraud))
        else:
            noise = random.logistic(scale=np.sqrt(3) / np.pi, size=len(fraud))
        seen_in_columns = self.skill * zscore(logit(risk)) + self.caution * zscore(np.log(amount))
        return noise + seen_in_columns + self.knowledge * fraud


@dataclass(frozen=True)
class Insurer:
    """An insurer's claims in date order, with the truth about them. Arrays follow the claims.

    Attributes:
        claims: The columns that are known when a claim comes in, after any correction.
        fraud: Whether the claim really is a fraud.
        suspicion: How much the handlers suspect the claim.
        checked_by: "handler", "audit", or "" if nobody checks the claim.
        closed: The day on which a check of the claim ends, or None if checks take no time.
        first_amount: The amount as it was first reported.
        corrected: The day from which the amount is the one in `claims`.
    """

    claims: pd.DataFrame
    fraud: np.ndarray
    suspicion: np.ndarray
    checked_by: np.ndarray
    closed: pd.Series | None
    first_amount: np.ndarray
    corrected: pd.Series

    def in_year(self, year: int) -> np.ndarray:
        """Mark the claims that came in during a calendar year."""
        return (self.claims["claim_date"].dt.year == year).to_numpy()

    def export(self, day: str) -> pd.DataFrame:
        """Return all claims up to a day such as "2024-12-31", as the records stood on that day.

        `fraud` is "Yes" only for a fraud that a check has confirmed. If checks take time, `closed`
        has the day on which each one ended, and is blank for open and unchecked claims.
        """
        is_checked = self.checked_by != ""
        is_closed = is_checked if self.closed is None else is_checked & (self.closed <= day)
        exported = self.claims.assign(
            amount=self.claims["amount"].where(self.corrected <= day, self.first_amount),
            checked_by=self.checked_by,
        )
        if self.closed is not None:
            exported["closed"] = self.closed.where(is_closed)
        exported["fraud"] = np.where(self.fraud & is_closed, "Yes", "No")
        return exported[exported["claim_date"] <= day]


def simulate_insurer(
    claims_per_year: int,
    seed: int = 0,
    *,
    handlers: Handlers | None = None,
    audit_share: float = 0.0,
    fraud_rate: float = 0.06,
    drift: float = 1.0,
    ring_share: float = 0.0,
    people: bool = False,
    corrected_share: float = 0.0,
    days_to_confirm: float = 0.0,
    years: int = 3,
) -> Insurer:
    """Simulate the `years` calendar years up to 2025.

    An audit checks `audit_share` of the claims that the handlers passed over. Rings make
    `ring_share` of the claims, and `corrected_share` have their amount corrected later. Half of the
    checked frauds are confirmed within `days_to_confirm`. `drift` is as in `make_claims`. With
    `people`, claims name their claimant, witness and repairer, and half of the rings vary their
    details.

    >>> insurer = simulate_insurer(1_000, handlers=Handlers(share=0.1))
    >>> int((insurer.checked_by == "handler").sum())
    300
    >>> history = insurer.export("2024-12-31")
    >>> bool((history["fraud"] == "Yes").sum() < insurer.fraud[: len(history)].sum())
    True
    """
    handlers = handlers or Handlers()
    shares = handlers.share, audit_share, ring_share, corrected_share
    if not all(0 <= share <= 1 for share in shares) or days_to_confirm < 0:
        raise InputError(
            "An insurer cannot be simulated with these settings.",
            "give shares from 0 to 1, and days_to_confirm of 0 or more.",
        )
    book = make_claims(
        claims_per_year * years, seed, years=years, drift=drift, fraud_rate=fraud_rate
    )
    claims = book.claims
    if ring_share or people:
        ringed = with_rings(book, seed, share=ring_share)
        claims = (with_people(ringed, seed) if people else ringed).claims
    fraud = (claims["fraud"] == "Yes").to_numpy()
    amount = claims["amount"].to_numpy()
    # Each option has a stream of its own, so that turning it on changes nothing else.
    picking, auditing, correcting = np.random.default_rng([seed, 2]).spawn(3)

    suspicion = handlers.suspect(book.probability, amount, fraud, picking)
    picked = suspicion >= np.quantile(suspicion, 1 - handlers.share)
    audited = auditing.random(len(claims)) < audit_share
    is_corrected = correcting.random(len(claims)) < corrected_share
    error = is_corrected * correcting.normal(0, _FIRST_AMOUNT_ERROR, len(claims))
    days_to_correction = np.ceil(correcting.exponential(_MEAN_DAYS_TO_CORRECTION, len(claims)))
    return Insurer(
        claims=claims.drop(columns="fraud"),
        fraud=fraud,
        suspicion=suspicion,
        checked_by=np.select([picked, audited], ["handler", "audit"], ""),
        closed=closing_dates(claims, fraud, seed, days_to_confirm) if days_to_confirm else None,
        first_amount=(amount * np.exp(error)).round(2),
        corrected=claims["claim_date"] + pd.to_timedelta(is_corrected * days_to_correction, "D"),
    )
