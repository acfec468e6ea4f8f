"""Signing in at mocks of Okta and Entra ID."""

import pytest

from claimsift.cli.desk_options import SECRET_VARIABLE, Desk, desk_settings
from claimsift.desk.access.people import add_person, list_people
from claimsift.desk.access.sessions import sign_in_by_provider
from claimsift.desk.log import log_page
from claimsift.errors import InputError
from claimsift.web.settings import Provider

from .mock_providers import TENANT, Entra, Okta, serving

ADDRESS = "lead@example.com"
OBJECT_ID = "aaaaaaaa-0000-1111-2222-bbbbbbbbbbbb"
ACCOUNT = {"sub": "00uLead", "oid": OBJECT_ID, "tid": TENANT, "email": "Lead@example.com"}
VERIFIED = ACCOUNT | {"email_verified": True, "xms_edov": True}


@pytest.fixture(scope="module")
def okta():
    with serving(Okta()) as provider:
        yield provider


@pytest.fixture(scope="module")
def entra():
    with serving(Entra()) as provider:
        yield provider


@pytest.fixture(params=["okta", "entra"])
def provider(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def desk_for(open_desk):
    def start(provider, name=ADDRESS, **settings):
        desk = open_desk(provider=Provider(provider.issuer, "desk", "secret", **settings))
        if name:
            add_person(desk.store, name, "manager", None, "(test)")
        return desk

    return start


def sign_in(desk, provider, account, **behaviour):
    """Return the name under which an account is signed in, or else the refusal's status."""
    visitor = desk.visitor()
    address = visitor.get("/desk/oidc/start").headers["location"]
    answer = visitor.get(provider.authorize(address, account, **behaviour))
    if not visitor.is_signed_in:
        return answer.status_code
    return log_page(desk.store, limit=1).items[0].actor


def test_only_a_verified_address_takes_an_account(desk_for, provider):
    desk = desk_for(provider)
    unverified = ACCOUNT | {"email_verified": False, "xms_edov": False}
    impostor = VERIFIED | {"sub": "other", "email": "x@example.com", "preferred_username": ADDRESS}
    for account in (ACCOUNT, unverified, impostor):
        assert sign_in(desk, provider, account) == 403
    assert sign_in(desk, provider, VERIFIED) == ADDRESS
    assert sign_in(desk, provider, VERIFIED | {"sub": "other"}) == 403


def test_an_unverified_address_cannot_squat_a_name(desk_for, provider):
    desk = desk_for(provider, name=None, role="auditor")
    people = list_people(desk.store)
    assert sign_in(desk, provider, ACCOUNT | {"sub": "other"}) == 403
    assert list_people(desk.store) == people
    assert sign_in(desk, provider, VERIFIED) == ADDRESS


def test_the_flag_counts_only_for_the_address_beside_it(desk_for, okta):
    desk = desk_for(okta)
    assert sign_in(desk, okta, VERIFIED, userinfo_changes={"email": "x@example.com"}) == 403
    assert sign_in(desk, okta, VERIFIED, userinfo_changes={"email": None}) == 403


def test_userinfo_about_another_subject_is_not_used(desk_for, okta):
    assert sign_in(desk_for(okta), okta, VERIFIED, userinfo_changes={"sub": "other"}) == 403


def test_a_token_of_another_tenant_is_refused(desk_for, entra):
    other_tenant = {"tid": OBJECT_ID, "iss": entra.issuer.replace(TENANT, OBJECT_ID)}
    assert sign_in(desk_for(entra, role="auditor"), entra, VERIFIED | other_tenant) == 403


def test_a_person_who_is_bound_needs_neither_a_name_nor_userinfo(desk_for, provider):
    desk = desk_for(provider, name="lead")
    assert sign_in(desk, provider, ACCOUNT, userinfo_status=500) == 502
    # This is what a first sign-in under any field, such as preferred_username, has stored.
    sign_in_by_provider(desk.store, f"{provider.issuer} {ACCOUNT['sub']}", "lead", None)
    assert sign_in(desk, provider, ACCOUNT, userinfo_status=500) == "lead"


@pytest.mark.parametrize("claim", ["sub", "oid"])
def test_an_immutable_id_names_a_person_without_a_verified_address(desk_for, entra, claim):
    desk = desk_for(entra, name=ACCOUNT[claim], claim=claim)
    impostor = VERIFIED | {"sub": "other", "oid": TENANT, "email": ACCOUNT[claim]}
    assert sign_in(desk, entra, impostor) == 403
    assert sign_in(desk, entra, ACCOUNT) == ACCOUNT[claim].lower()


def provider_from_flags(issuer, claim=None):
    flags = dict.fromkeys(Desk.__annotations__)
    flags |= {"store": "desk.db", "oidc_issuer": issuer, "oidc_client_id": "desk"}
    flags |= {"oidc_claim": claim}
    return desk_settings(flags, "127.0.0.1", {SECRET_VARIABLE: "secret"}).provider


@pytest.mark.parametrize("claim", ["preferred_username", "upn", "name", "nickname", "custom"])
def test_a_field_that_may_be_editable_is_refused_at_the_start(claim):
    with pytest.raises(InputError, match="another person's account") as refusal:
        provider_from_flags("https://login.example.com", claim)
    assert "sub or Entra ID's oid" in refusal.value.hint


@pytest.mark.parametrize("path", ["common/v2.0", "organizations/v2.0/", "common"])
def test_an_issuer_for_all_tenants_is_refused_at_the_start(path):
    with pytest.raises(InputError, match="TENANT_ID"):
        provider_from_flags(f"https://login.example.com/{path}")
    assert provider_from_flags(f"https://login.example.com/realms/{path}").claim == "email"
