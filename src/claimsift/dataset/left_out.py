"""The reasons for which a column is not a model input.

A `Role` is a setting, such as `drop`, by which the user leaves a column out. A `Code` names a
warning, such as "constant". A link is a column, such as a phone number, whose shared values tie
claims together. A protected column holds a personal trait that the model must not use.
"""

from dataclasses import dataclass
from typing import Literal, get_args

from claimsift.codes import Code
from claimsift.wording import setting

Role = Literal["drop", "id", "protected", "outcome_date", "investigated", "checked_by"]
Reason = Literal[
    "target",
    "time",
    "result",
    "from-protected",
    "from-target",
    "not-selected",
    "link",
    "party",
    "no-sign",
]

_DESCRIPTIONS = {
    "target": "the target",
    "time": "the time",
    "result": "added by claimsift",
    "from-protected": "derived from the protected {}",
    "from-target": "derived from the target",
    "link": "a link",
    "party": "a detail of a party",
    "marks-checked": "says whether a claim was checked",
    "no-sign": "no sign that it bears on fraud",
    "not-selected": "not selected by {}",
}


@dataclass(frozen=True)
class LeftOut:
    """The reason that a column is left out of the model. `str()` words it for the user.

    `code` is the user's setting, the code of a warning on the column, or another reason. `cause`
    names the column or search method behind the reason, where it has one.
    """

    code: Role | Reason | Code
    cause: str = ""

    @property
    def is_protected(self) -> bool:
        """Whether the column holds a protected trait, or is derived from one."""
        return self.code in ("protected", "from-protected", "sensitive-column")

    @property
    def reveals_outcome(self) -> bool:
        """Whether the column tells the outcome, its date, or whether the claim was investigated."""
        return self.code in (
            "target",
            "from-target",
            "outcome_date",
            "investigated",
            "checked_by",
            "marks-checked",
        )

    def __str__(self) -> str:
        if self.code in get_args(Role):
            return f"named in {setting(self.code)}"
        return _DESCRIPTIONS.get(self.code, self.code.replace("-", " ")).format(self.cause)
