"""Make the facts by which the desk gains or loses a ground for checking a claim.

A ground is the claim's score or a rule, the random audit, a link to a fraud, or a picture that the
claim shares with another.

A fact is an event in the log that changes a claim's state. A case is a claim's place in the
investigators' queue, and is untouched until a person acts on it.
"""

from typing import Any

from claimsift.desk.ledger.facts import Fact
from claimsift.desk.ledger.state import ClaimState
from claimsift.desk.log import DESK
from claimsift.desk.values import Reason


def choose(state: ClaimState, reason: Reason, **details: Any) -> Fact:
    """Return the fact that adds a ground. It opens a case unless there is one, or an outcome.

    Only a link to a fraud or a shared picture opens a case on a claim that was cleared before.
    """
    if reason in ("linked", "photo"):
        opens = not state.is_open
    else:
        opens = not state.has_case and state.outcome is None
    return Fact(state.number, "opened" if opens else "chosen", DESK, {"reason": reason, **details})


def is_choice(fact: Fact, reason: Reason) -> bool:
    """Return whether a fact adds this ground."""
    return fact.action in ("opened", "chosen") and fact.details.get("reason") == reason


def drop(state: ClaimState, reason: Reason) -> Fact:
    """Return the fact that removes a ground. It withdraws an untouched case that has no other."""
    is_needed = state.is_being_worked or bool(state.grounds - {reason})
    action = "withdrawn" if state.is_open and not is_needed else "dropped"
    return Fact(state.number, action, DESK, {"reason": reason})
