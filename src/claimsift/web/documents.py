"""The JSON that the server answers with."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic_core import to_json

from claimsift.errors import InputError
from claimsift.evaluation.money import Money
from claimsift.evaluation.ranges import Estimate
from claimsift.files import SCHEMA_VERSION
from claimsift.findings import Severity
from claimsift.scoring.model_file.policy import CutoffOn
from claimsift.scoring.pipeline.result_columns import RESULT_COLUMNS, ResultColumn
from claimsift.scoring.rules.declarations import Action
from claimsift.web.page_wording import page_words
from claimsift.web.settings import Limits


class TooLarge(InputError):
    """Input past one of the server's limits."""


class ClaimNotice(BaseModel):
    """Something about a claim that the caller should know. The claim was scored all the same."""

    # Generated clients know a schema by its name in /openapi.json, which comes from these two.
    __qualname__ = "Notice"
    model_config = ConfigDict(title="Notice")

    code: str
    severity: Severity
    column: str | None
    message: str
    hint: str


def _result_field(column: ResultColumn) -> Any:
    """A result's type and default in the schema of the answer."""
    kind = column.value_type | None if column.nullable or column.optional else column.value_type
    return kind, Field(None if column.optional else ..., description=column.description)


ScoredClaim: Any = create_model(
    "ScoredClaim",
    **{column.name: _result_field(column) for column in RESULT_COLUMNS if column.description},
    reasons=(list[str], Field(description="Up to three, strongest first.")),
    rules=(list[str] | None, Field(None, description="Those that fired. Absent without rules.")),
    notices=list[ClaimNotice],
)


class Fault(BaseModel):
    message: str
    hint: str
    index: int | None = Field(description="The claim's place in the request, from 0.")
    field: str | None


class Document(BaseModel):
    schema_version: int
    model_sha256: str = Field(description="The SHA-256 of the model file.")


class Scores(Document):
    claims: list[ScoredClaim] = Field(description="In the order of the request.")


class ModelColumn(BaseModel):
    """A column that each claim must have. Its conventions settle ambiguous text."""

    kind: str
    categories: list[str] | None = None
    decimal: str | None = None
    date_format: str | None = None


class NamedRule(BaseModel):
    name: str
    action: Action


class RulesDescription(BaseModel):
    file: str
    sha256: str = Field(description="Covers the rules file and the values of its lists.")
    rules: list[NamedRule]


class ModelDescription(Document):
    model: str | None = Field(description="The model's family.")
    rows: int | None = Field(description="The number of rows in training.")
    holds_claims: bool = Field(description="Whether the model file stores rows of claims.")
    cutoff: float = Field(description="The lowest value of `cutoff_on` that is referred.")
    cutoff_on: CutoffOn
    capacity: float | None = Field(description="The share of claims that may be referred.")
    money: Money | None
    amount: str | None = Field(description="The column with the amount claimed.")
    expected: dict[str, int | Estimate] | None = Field(
        description="The forecast for `claims` claims: each other key is a figure with a 90% range."
    )
    columns: dict[str, ModelColumn]
    limits: Limits
    rules: RulesDescription | None


class ErrorAnswer(Document):
    __qualname__ = "Refusal"
    model_config = ConfigDict(title="Refusal")

    error: Fault


def document(checksum: str, **content: Any) -> bytes:
    """The JSON of an answer, which always names the model."""
    named = {"schema_version": SCHEMA_VERSION, "model_sha256": checksum, **content}
    return to_json(named, inf_nan_mode="null", fallback=lambda array: array.tolist())


def refusal(checksum: str, error: InputError) -> bytes:
    """The JSON of an `ErrorAnswer`."""
    # A message may quote half of a surrogate pair, which UTF-8 cannot hold.
    message, hint, column = (
        text.encode(errors="backslashreplace").decode()
        for text in (error.message, error.hint, error.column or "")
    )
    fault = Fault(message=message, hint=hint, index=error.row, field=column or None)
    return document(checksum, error=fault)


def page_refusal(checksum: str, error: InputError) -> bytes:
    """The JSON of an error about the page's file."""
    return document(checksum, error=page_words(error.message_template, error.hint_template))
