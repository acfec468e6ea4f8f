"""The JSON that the server answers with."""

from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_json

from claimsift.errors import InputError
from claimsift.files import SCHEMA_VERSION
from claimsift.findings import Severity


class TooLarge(InputError):
    """Input past one of the server's limits."""


class Notice(BaseModel):
    """Something about a claim that the caller should know. The claim was scored all the same."""

    code: str
    severity: Severity
    column: str | None
    message: str
    hint: str


class ScoredClaim(BaseModel):
    fraud_probability: float | None = Field(description="Null only for a one-class model.")
    fraud_score: float = Field(description="Higher is more suspect.")
    refer: bool = Field(description="Whether the claim meets the model's stored cutoff.")
    expected_saving: float | None = Field(None, description="Absent if training had no money.")
    reasons: list[str] = Field(description="Up to three, strongest first.")
    notices: list[Notice]


class Fault(BaseModel):
    message: str
    hint: str
    index: int | None = Field(description="The claim's place in the request, from 0.")
    field: str | None


class _Document(BaseModel):
    schema_version: int
    model_sha256: str = Field(description="The SHA-256 of the model file.")


class Scores(_Document):
    claims: list[ScoredClaim] = Field(description="In the order of the request.")


class Refusal(_Document):
    error: Fault


def document(checksum: str, **content: Any) -> bytes:
    named = {"schema_version": SCHEMA_VERSION, "model_sha256": checksum, **content}
    return to_json(named, inf_nan_mode="null", fallback=lambda array: array.tolist())


def refusal(checksum: str, error: InputError) -> bytes:
    # A message may quote half of a surrogate pair, which UTF-8 cannot hold.
    message, hint, column = (
        text.encode(errors="backslashreplace").decode()
        for text in (error.message, error.hint, error.column or "")
    )
    fault = Fault(message=message, hint=hint, index=error.row, field=column or None)
    return document(checksum, error=fault)
