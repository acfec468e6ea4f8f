"""What `train` can be told, and the money and capacity that follow from it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from claimsift.dataset.settings import ClaimSettings
from claimsift.errors import InputError
from claimsift.evaluation.money import Money
from claimsift.evaluation.shares import parse_capacity, parse_share
from claimsift.models.balancing import parse_balance
from claimsift.models.family import Candidate
from claimsift.models.given_settings import GivenSettings, GivenSteps
from claimsift.models.registry import check_candidate, model_name
from claimsift.selection.search import method_name
from claimsift.wording import setting

_DEFAULT_CAPACITY = 0.1


class TrainSettings(ClaimSettings):
    model: str | None = None
    setting: GivenSettings = Field(default_factory=dict)
    step: GivenSteps = ()
    balance: str = "none"
    fraud_weight: float | None = Field(None, gt=0, le=1e6)
    select: str | None = None
    review_cost: float | None = Field(None, ge=0, le=1e15)
    fraud_cost: float | None = Field(None, gt=0, le=1e15)
    recovery: str | float | None = None
    fraud_rate: str | float | None = None
    capacity: str | int | float | None = None
    period_claims: int | None = Field(None, ge=1, le=10**10)
    rules: Path | None = Field(None, exclude=True)
    seed: int = Field(0, ge=0, lt=2**31)
    jobs: int | None = Field(None, ge=1)
    scheduler: str | None = None

    @field_validator("rules", mode="before")
    @classmethod
    def _is_a_path(cls, rules: object) -> object:
        if not isinstance(rules, str | os.PathLike | None):
            raise InputError(
                setting("rules") + " is the path of a rules file.",
                'move any [[rules]] to a file of their own, and name it: rules = "rules.toml".',
            )
        return rules

    @property
    def keeps_cells(self) -> bool:
        return self.rules is not None

    @model_validator(mode="after")
    def _make_sense(self) -> Self:
        if self.setting and self.model is None:
            raise InputError(
                setting("setting") + " needs the model whose setting it is.",
                "add " + setting("model", "NAME") + ".",
            )
        check_candidate(self.applied_to(Candidate(model_name(self.model or "average"))))
        parse_balance(self.balance)
        if self.select is not None:
            method_name(self.select)
        if not self.has_money and (self.review_cost, self.recovery) != (None, None):
            raise InputError(
                setting("review_cost")
                + " and "
                + setting("recovery")
                + " need the value of a fraud.",
                "add "
                + setting("amount", "COL")
                + " for each claim's own amount, or "
                + setting("fraud_cost")
                + " for a flat one.",
            )
        if self.recovered == 0:
            raise InputError(
                setting("recovery") + " is 0, so no referral saves money.", "give a share above 0."
            )
        if self.true_rate in (0, 1):
            raise InputError(
                setting("fraud_rate") + " must lie between 0 and 1.", "write it as 6% or 0.06."
            )
        if self.capacity is not None:
            parse_capacity(self.capacity)
        return self

    def applied_to(self, candidate: Candidate) -> Candidate:
        """The candidate with the settings and steps that the user fixed."""
        return replace(candidate, settings={**candidate.settings, **self.setting}, steps=self.step)

    @property
    def has_money(self) -> bool:
        return self.amount is not None or self.fraud_cost is not None

    @property
    def recovered(self) -> float:
        return 1.0 if self.recovery is None else parse_share(self.recovery, setting("recovery"))

    @property
    def true_rate(self) -> float | None:
        return (
            None if self.fraud_rate is None else parse_share(self.fraud_rate, setting("fraud_rate"))
        )


@dataclass(frozen=True)
class Budget:
    """What a period's referrals may cost. `capacity` is a share, or None if money decides."""

    period_claims: int
    capacity: float | None
    money: Money | None


def _money(settings: TrainSettings, amount: np.ndarray | None) -> Money | None:
    flat = settings.fraud_cost
    if flat is None and amount is not None:
        if not (amount > 0).any():
            raise InputError(
                f'Column "{settings.amount}" has no amount above 0.',
                "give " + setting("amount") + " the amount claimed, as a positive number.",
                settings.amount,
            )
        flat = float(np.median(amount[amount > 0]))
    return None if flat is None else Money(settings.review_cost or 0.0, flat, settings.recovered)


def budget_for(settings: TrainSettings, amount: np.ndarray | None, last_period: int) -> Budget:
    claims = settings.period_claims or last_period
    capacity = None if settings.review_cost else _DEFAULT_CAPACITY
    if settings.capacity is not None:
        capacity = parse_capacity(settings.capacity)
    if isinstance(capacity, int):
        if settings.period_claims is None or capacity > claims:
            raise InputError(
                setting("capacity", capacity)
                + " is a count, and needs a "
                + setting("period_claims")
                + " at least as large.",
                "say out of how many claims, such as "
                + setting("period_claims", max(claims, capacity))
                + ", "
                "or give a share, such as 10%.",
            )
        capacity /= claims
    return Budget(claims, capacity, _money(settings, amount))
