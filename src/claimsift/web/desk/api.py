"""The desk's four routes for a claims system."""

from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Path, Query, Request, Response

from claimsift.desk.cases import set_outcome
from claimsift.desk.errors import InvalidOutcome
from claimsift.desk.intake import post_claims
from claimsift.desk.queue import case_page
from claimsift.desk.views import claim_view, log_view
from claimsift.errors import InputError
from claimsift.web.bodies import SMALL_BODY, whole_body
from claimsift.web.desk import documents
from claimsift.web.desk.callers import Caller, Decider, Reader, Sender
from claimsift.web.desk.forms import whole_number
from claimsift.web.desk.site import Site, TheSite
from claimsift.web.documents import ErrorAnswer
from claimsift.web.gate import JSON
from claimsift.web.json_claims import claims_in, parsed_json
from claimsift.web.scoring_routes import json_answer
from claimsift.web.settings import MEGABYTE

router = APIRouter()

_USUAL_PAGE, _LARGEST_PAGE = 100, 1_000
_REFUSALS = {
    401: "There is neither a token nor a person's sign-in.",
    403: "From another site's page, or not for this token's scopes or this person's role.",
    404: "There is no such claim.",
    413: "Too many claims or bytes.",
    422: "A bad claim, body or parameter. Nothing was stored.",
    503: "The database does not answer. Send the same request again later.",
}

ClaimId = Annotated[str, Path(description="The value of the model's id column, percent-encoded.")]


def _answers(model: Any, description: str, *statuses: int) -> dict[int | str, dict[str, Any]]:
    refusals = {
        status: {"model": ErrorAnswer, "description": _REFUSALS[status]}
        for status in sorted({401, 403, 422, 503, *statuses})
    }
    return {200: {"model": model, "description": description}, **refusals}  # type: ignore[dict-item]


def _record(site: Site, claim_id: str, caller: Caller) -> Response:
    view = claim_view(site.store, claim_id)
    log_view(site.store, view.claim.number, caller.actor)
    return json_answer(view.scores[-1].model, **documents.record_fields(view))


@router.post(
    "/v1/claims", responses=_answers(documents.PostedClaims, "A result for each claim.", 413)
)
async def store_claims(
    request: Request,
    site: TheSite,
    caller: Sender,
    restore: Annotated[str, Query(json_schema_extra={"type": "boolean"})] = "false",
) -> Response:
    """Score and store claims, and open a case for each that is referred or audited.

    The same id again makes no second claim, so a request can safely be repeated. A claim that
    repeats an earlier version keeps its later one, unless `restore` is true.
    """
    if restore not in ("true", "false"):
        raise InputError("restore must be true or false.", "leave it out for false.", "restore")
    limits = site.service.limits
    body = await whole_body(request, limits.body_bytes, "--max-body")

    def stored() -> Response:
        current = site.model.refreshed()
        claims = claims_in(body, current.names, limits.claims)
        answers = post_claims(site.store, claims, caller.actor, restore == "true")
        site.metrics.count_claims(answers)
        if not caller.may_read:
            answers = [
                documents.answer_without_stored_data(sent, answer, current.names)
                for sent, answer in zip(claims, answers, strict=True)
            ]
        return json_answer(current.sha256, claims=answers)

    lane = site.lanes.small_posts if len(body) <= SMALL_BODY else site.lanes.large_posts
    return await run_sync(stored, limiter=lane)


@router.get("/v1/claims/{id:path}", responses=_answers(documents.ClaimRecord, "The claim.", 404))
def read_claim(site: TheSite, caller: Reader, id: ClaimId) -> Response:
    """A claim's score, reasons, status, outcome and events."""
    return _record(site, id, caller)


@router.put(
    "/v1/claims/{id:path}/outcome",
    responses=_answers(
        documents.ClaimRecord | documents.OutcomeReceipt,
        "The claim with its outcome, or a receipt for a token without the scope read.",
        404,
        413,
    ),
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {JSON: {"schema": documents.OutcomeBody.model_json_schema()}},
        }
    },
)
async def record_outcome(request: Request, site: TheSite, caller: Decider, id: ClaimId) -> Response:
    """Record what was found, and close the claim's case if it has an open one."""
    found = documents.outcome_in(parsed_json(await whole_body(request, MEGABYTE, None)))

    def recorded() -> Response:
        details = found.outcome, found.note or "", found.date, found.saved
        try:
            claim = set_outcome(site.store, id, caller.actor, *details)
        except InvalidOutcome as error:
            raise (error if caller.may_read else error.redacted) from None
        if caller.may_read:
            return _record(site, id, caller)
        return json_answer(site.model.refreshed().sha256, id=claim.id, outcome=found.outcome)

    return await run_sync(recorded)


@router.get("/v1/cases", responses=_answers(documents.OpenCases, "A page of cases."))
def open_cases(
    site: TheSite,
    caller: Reader,
    limit: Annotated[str, Query(json_schema_extra={"type": "integer"})] = "",
    offset: Annotated[str, Query(json_schema_extra={"type": "integer"})] = "",
) -> Response:
    """The open cases, best first: `limit` of them (100, and at most 1,000) from `offset` on."""
    size, start = whole_number(limit or str(_USUAL_PAGE), "limit"), whole_number(offset, "offset")
    if not size or size > _LARGEST_PAGE:
        hint = "ask for the others with offset."
        raise InputError(f"limit must be from 1 to {_LARGEST_PAGE:,}.", hint, "limit")
    page = case_page(site.store, "open", offset=start or 0, limit=size)
    return json_answer(
        site.model.refreshed().sha256,
        cases=list(map(documents.claim_fields, page.items)),
        next_offset=(start or 0) + size if page.more else None,
    )
