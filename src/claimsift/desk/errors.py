"""The ways in which a request to the desk fails, beyond bad input."""

from claimsift.errors import InputError


class StoreDown(InputError):
    """The database does not answer, or cannot write. The same request may succeed later."""


class NotFound(InputError):
    """There is no such claim, case or model."""


class Conflict(InputError):
    """The case was changed or taken by someone else, or its state does not allow the action."""
