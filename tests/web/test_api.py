import hashlib
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimsift.web.documents import ErrorAnswer, ModelDescription, Scores

REASONS = ["reason_1", "reason_2", "reason_3"]


def only(answer):
    assert answer.status_code == 200, answer.text
    (scored,) = answer.json()["claims"]
    return scored


def fault(answer, status=422):
    assert answer.status_code == status, answer.text
    return ErrorAnswer.model_validate_json(answer.content).error


def test_scores_and_reasons_equal_those_of_the_file(server, trained, records, cli, tmp_path):
    out = tmp_path / "worklist.parquet"
    assert cli("score", trained.model, trained.claims, "--out", out, "--reasons", "all").status == 0
    worklist = pd.read_parquet(out)
    served = Scores.model_validate_json(server.score(*records).content).claims
    assert 0 < worklist["refer"].sum() < len(worklist)
    for name in ("fraud_probability", "fraud_score", "refer", "expected_saving"):
        assert [getattr(claim, name) for claim in served] == worklist[name].tolist()
    written = [list(filter(None, row)) for row in worklist[REASONS].to_numpy()]
    assert [claim.reasons for claim in served] == written


def test_numbers_may_be_text_and_names_loosely_spelt(server, claim):
    plain = only(server.score(claim | {"amount": 1234.5, "driver_age": 30}))
    loose = {name.upper(): value for name, value in reversed(claim.items())}
    loose |= {"AMOUNT": " 1,234.50", "DRIVER_AGE": "30.0", "notes": [{"any": "thing"}]}
    assert only(server.score(loose)) == plain


def test_an_ambiguous_date_takes_the_stored_order_whatever_its_neighbour_has(server, claim):
    ambiguous = claim | {"policy_start": "01/06/2025"}
    scored = server.score(claim | {"policy_start": "01/25/2025"}, ambiguous).json()["claims"][1]
    june = only(server.score(claim | {"policy_start": "2025-06-01"}))
    january = only(server.score(claim | {"policy_start": "2025-01-06"}))
    assert scored["fraud_score"] == june["fraud_score"] != january["fraud_score"]
    assert [(n["code"], n["column"]) for n in scored["notices"]] == [
        ("stored-convention", "policy_start")
    ]
    assert "--" not in scored["notices"][0]["hint"]


def test_a_claims_own_dates_vouch_for_each_other(server, claim):
    scored = only(server.score(claim | {"claim_date": "06/20/2025", "policy_start": "01/06/2025"}))
    january = only(server.score(claim | {"policy_start": "2025-01-06"}))
    assert scored["fraud_score"] == january["fraud_score"]
    assert scored["notices"][0]["code"] == "convention-from-file"


AWKWARD = {
    "amount": [1.234, "1.234", "1,234", "1234,5", "1234.5", "$1,234", "9 €", None, "none", "#N/A"],
    "driver_age": [30, "30", "30,0", "", "NA", 1e6],
    "claim_date": ["2025-06-20", "06/20/2025", "20/06/2025", "05/06/2025", "5/6/25", 45800],
    "policy_start": ["2024-01-15", "01/02/2024", "13/02/2024", "02/13/2024", None],
    "garage": ["G005", "g005", "New one", "NEW ONE", "new one.", "", "#REF!", 7, "7.0", True],
}


@given(
    st.lists(
        st.fixed_dictionaries({name: st.sampled_from(cells) for name, cells in AWKWARD.items()}),
        min_size=2,
        max_size=5,
    )
)
def test_a_result_never_depends_on_the_other_claims(server, records, changes):
    claims = [records[0] | change for change in changes]
    alone = [only(server.score(claim)) for claim in claims]
    assert server.score(*claims).json()["claims"] == alone


def test_nor_does_it_in_a_batch_that_is_read_in_bulk(server, records):
    odd = [records[0] | {name: value} for name, values in AWKWARD.items() for value in values]
    together = server.score(*odd, *records).json()["claims"]
    assert together[: len(odd)] == [only(server.score(claim)) for claim in odd]


def test_notices_come_with_their_own_claim(server, claim):
    answer = server.score(claim, claim | {"garage": "<b>Bob's</b>"}, claim | {"amount": None})
    first, second, third = (scored["notices"] for scored in answer.json()["claims"])
    assert first == []
    assert [(n["code"], n["column"]) for n in second] == [("unseen-category", "garage")]
    assert "<b>Bob's</b>" in second[0]["message"]
    assert "blank-amount" in [notice["code"] for notice in third]


@pytest.mark.parametrize(
    ("field", "written"),
    [
        ("amount", '"twelve"'),
        ("amount", '"inf"'),
        ("amount", "1e39"),
        ("amount", "1e999"),
        ("amount", "9" * 400),
        ("amount", "NaN"),
        ("amount", "true"),
        ("amount", "[1]"),
        ("amount", '1, "amount": 2'),
        ("garage", "-Infinity"),
        ("garage", '{"a": 1}'),
        ("garage", r'"\ud83d"'),
        ("garage", f'"{"x" * 100_001}"'),
        ("policy_start", '"31/02/2025"'),
    ],
    ids=lambda body: body[:12],
)
def test_a_bad_claim_is_named_by_index_and_field(server, claim, field, written):
    body = json.dumps({"claims": [claim, claim, claim | {field: "@"}]}).replace('"@"', written)
    error = fault(server.client.post("/v1/score", content=body))
    assert (error.index, error.field) == (2, field)
    assert error.message.startswith("Claim 2: ")
    assert error.hint
    assert "row" not in error.message


def test_an_absent_column_is_named_with_its_near_match(server, claim):
    misspelt = {name.replace("garage", "garag\ud800"): value for name, value in claim.items()}
    error = fault(
        server.client.post("/v1/score", content=json.dumps({"claims": [claim, misspelt]}))
    )
    assert (error.index, error.field) == (1, "garage")
    assert 'did you mean "garag' in error.hint


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b'{"claims": {}}',
        b'{"claims": [1]}',
        b'{"claims": [], "claims": []}',
        b'{"claims": [], "capacity": 5}',
        b'{"claims": ["\xff"]}',
        b"[" * 100_000,
        b"1" * 10_000,
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_malformed_body_gets_422(server, body):
    assert fault(server.client.post("/v1/score", content=body)).hint


ANY_TEXT = st.text(st.characters(exclude_categories=())) | st.text("0123456789/-.,:eT +²٣%$(")
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ANY_TEXT, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("field", ["amount", "policy_start", "garage"])
@given(value=ANY_JSON)
def test_any_value_is_scored_or_blamed_on_its_field(server, records, field, value):
    body = json.dumps({"claims": [records[0] | {field: value}]})
    answer = server.client.post("/v1/score", content=body)
    if answer.status_code == 200:
        assert 0 <= only(answer)["fraud_probability"] <= 1
    else:
        assert fault(answer).field == field


def test_no_claims_give_no_results(server):
    assert server.score().json()["claims"] == []


def test_too_many_claims_get_413(server):
    assert "1,000" in fault(server.score(*[{}] * 1001), 413).message


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("route", "megabytes"), [("/v1/score", 1), ("/page/worklist", 8)])
def test_a_large_body_gets_413(server, route, megabytes, chunked):
    chunks = [b" " * 2**20] * megabytes + [b" "]
    answer = server.client.post(route, content=iter(chunks) if chunked else b"".join(chunks))
    assert ("content-length" not in answer.request.headers) == chunked
    assert f"{megabytes} MB" in fault(answer, 413).message
    assert not list(server.scratch.iterdir())


def test_every_answer_names_the_model_file(server, trained, claim):
    checksum = hashlib.sha256(trained.model.read_bytes()).hexdigest()
    get = server.client.get
    documents = [server.score(claim), server.score({}), get("/v1/model"), get("/healthz")]
    documents += [get("/v1/none"), get("/v1/score"), get("/v1/model", headers={"Host": "a.test"})]
    assert [answer.status_code for answer in documents] == [200, 422, 200, 200, 404, 405, 403]
    for answer in documents:
        assert (answer.json()["model_sha256"], answer.json()["schema_version"]) == (checksum, 1)
    for answer in [*documents, get("/"), get("/metrics"), get("/openapi.json")]:
        assert answer.headers["X-Model-SHA256"] == checksum


def test_openapi_and_the_model_route_list_columns_and_categories(server, model):
    schema = server.client.get("/openapi.json").json()
    body = schema["paths"]["/v1/score"]["post"]["requestBody"]["content"]["application/json"]
    claim = body["schema"]["properties"]["claims"]["items"]
    described = server.client.get("/v1/model").json()
    assert claim["required"] == list(described["columns"]) == [t.name for t in model.needed_types]
    assert "fraud" not in claim["properties"]
    covers = ["Collision", "Comprehensive", "Liability"]
    assert claim["properties"]["cover"]["anyOf"][0]["enum"] == covers
    assert described["columns"]["cover"] == {"kind": "category", "categories": covers}
    assert described["cutoff"] == model.policy.cutoff
    assert described["expected"]["auc"]["value"] == model.expected["auc"].value


def test_openapi_has_the_refusals_of_access_and_the_answer_of_the_model_route(server):
    paths = server.client.get("/openapi.json").json()["paths"]

    def schema(route, status):
        (operation,) = paths[route].values()
        return operation["responses"][status]["content"]["application/json"]["schema"]["$ref"]

    for route in ("/v1/score", "/v1/model", "/metrics"):
        assert schema(route, "401") == schema(route, "403") == "#/components/schemas/Refusal"
    assert schema("/v1/model", "200") == "#/components/schemas/ModelDescription"
    answer = server.client.get("/v1/model")
    parsed = ModelDescription.model_validate_json(answer.content)
    assert parsed.model_dump(exclude_unset=True) == answer.json()


@pytest.mark.parametrize(
    "spellings", [("AMOUNT", "amount"), ("amount", " amount"), ("Amount", "AMOUNT")]
)
def test_two_spellings_of_one_column_are_refused(server, claim, spellings):
    others = {name: value for name, value in claim.items() if name != "amount"}
    error = fault(server.score(claim, others | dict(zip(spellings, (18, 79), strict=True))))
    assert (error.index, error.field) == (1, "amount")
    assert "is given twice" in error.message
    assert only(server.score(claim | {"note": 1, "NOTE": 2})) == only(server.score(claim))


def test_an_odd_amount_is_flagged_on_its_own_claim(server, claim):
    plain, odd = server.score(claim, claim | {"amount": 9_999_999}).json()["claims"]
    assert plain["notices"] == []
    assert ("odd-amounts", "warning") in [(n["code"], n["severity"]) for n in odd["notices"]]


def test_no_page_that_loads_outside_assets_is_served(server):
    assert {server.client.get(route).status_code for route in ("/docs", "/redoc")} == {404}


def test_logs_and_metrics_hold_nothing_that_a_caller_chose(server, claim):
    secret = "Zebedee"
    assert server.score(claim | {"garage": secret}).status_code == 200
    assert server.score(claim | {"amount": secret}).status_code == 422
    server.client.get(f"/{secret}?who={secret}")
    server.client.request(secret, "/v1/model")
    server.client.post(f"/page/worklist?name={secret}&capacity={secret}", content=secret)
    log, metrics = server.log.read_text(), server.client.get("/metrics").text
    assert "POST /v1/score 422" in log
    assert 'claimsift_requests_total{route="other",status="404"}' in metrics
    assert 'claimsift_notices_total{code="unseen-category"}' in metrics
    assert secret.lower() not in (log + metrics).lower()


def test_a_one_class_model_gives_a_score_and_no_probability(one_class, claim):
    scored = only(one_class.score(claim))
    assert scored["fraud_probability"] is None
    assert "expected_saving" not in scored
    described = one_class.client.get("/v1/model").json()
    assert (described["cutoff_on"], described["expected"]) == ("score", None)
    assert scored["refer"] == (scored["fraud_score"] >= described["cutoff"])
    assert scored["reasons"]


def test_the_schemas_keep_the_names_that_generated_clients_know(server):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    titles = {name: schema["title"] for name, schema in schemas.items()}
    scoring = ("Fault", "Notice", "Refusal", "ScoredClaim", "Scores")
    describing = ("Estimate", "Limits", "ModelColumn", "ModelDescription", "Money")
    rules = ("NamedRule", "RulesDescription")
    assert titles == {name: name for name in (*scoring, *describing, *rules)}
