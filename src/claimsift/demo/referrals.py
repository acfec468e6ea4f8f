"""The referrals in the demo's desk, by a claims handler who has a nose for fraud.

A desk is claimsift's service for an investigation team, and its store is its database.
"""

import numpy as np
import pandas as pd

from claimsift.desk.handlers.referring import refer
from claimsift.desk.handlers.suspicion import Suspicion
from claimsift.desk.storage.store import Store

HANDLER = "handler"
# The handler is this many times as likely to refer a fraud as an honest claim.
_FRAUD_WEIGHT = 8
_SUSPICIONS = (
    Suspicion("account", "The claimant gave two different times for the accident on the phone."),
    Suspicion("documents", "The repair estimate is dated two days before the accident."),
    Suspicion("amount", "The photos show one dented door, but the bill is for the whole side."),
    Suspicion("history", "The claimant asked about this very cover a week before the loss."),
    Suspicion("tip-off", "A caller says that the car was damaged before the policy began."),
)


def refer_some(store: Store, claims: pd.DataFrame, count: int, seed: int) -> None:
    """Have the handler refer up to `count` of these claims, whose column "fraud" has the truth."""
    generator = np.random.default_rng(seed)
    weights = np.where(claims["fraud"] == "Yes", _FRAUD_WEIGHT, 1)
    size = min(count, len(claims))
    for row in generator.choice(len(claims), size, replace=False, p=weights / weights.sum()):
        suspicion = _SUSPICIONS[generator.integers(len(_SUSPICIONS))]
        refer(store, claims["claim_id"].iloc[row], HANDLER, suspicion)
