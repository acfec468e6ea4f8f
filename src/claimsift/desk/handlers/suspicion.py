"""What a claims handler says in a referral: the kind of concern, and a note that explains it."""

from dataclasses import asdict, dataclass

from claimsift.desk.typed_text import is_storable, validate_note
from claimsift.errors import InputError

# The kinds of concern, with the words that the form offers.
CONCERNS = {
    "account": "The account does not add up",
    "documents": "A document or photo looks false",
    "amount": "The amount looks inflated",
    "history": "The policy or earlier claims are suspect",
    "tip-off": "Someone has tipped us off",
    "other": "Something else",
}
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Suspicion:
    """Why a handler refers a claim. `concern` is a key of `CONCERNS`.

    `handler` names the person for whom a program sends the referral.
    """

    concern: str
    note: str
    handler: str | None = None

    @property
    def details(self) -> dict[str, str]:
        """The suspicion as the details of an event in the log."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def validate_suspicion(typed: Suspicion) -> Suspicion:
    """Return a suspicion without outer spaces, or refuse one that is incomplete or unstorable."""
    if typed.concern not in CONCERNS:
        hint = f"choose one of {', '.join(CONCERNS)}."
        raise InputError("The referral does not say what kind of concern it is.", hint, "concern")
    if not (note := validate_note(typed.note)):
        hint = "say what you noticed, so that an investigator knows where to look."
        raise InputError("The referral has no note.", hint, "note")
    handler = (typed.handler or "").strip()
    if len(handler) > _LONGEST_NAME or not is_storable(handler):
        hint = f"give a name of up to {_LONGEST_NAME} characters."
        raise InputError("The handler's name cannot be stored.", hint, "handler")
    return Suspicion(typed.concern, note, handler or None)
