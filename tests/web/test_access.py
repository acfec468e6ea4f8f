import socket

import pytest

from claimsift.errors import InputError
from claimsift.web.access import access_denial, token_for
from claimsift.web.settings import Service

TOKEN = "s3cret:token"
ROUTES = ["/", "/v1/model", "/v1/score", "/metrics", "/openapi.json", "/page/main.js", "/none"]


@pytest.fixture
def no_binding(monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to bind"))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "127.0.0.1.test", "0"])
@pytest.mark.parametrize("token", ["", "  "])
def test_another_address_is_refused_without_a_token(
    cli, trained, monkeypatch, no_binding, host, token
):
    monkeypatch.setenv("CLAIMSIFT_TOKEN", token)
    ended = cli("serve", trained.model, "--host", host)
    assert ended.status == 2
    assert "CLAIMSIFT_TOKEN" in ended.err


def test_which_addresses_need_a_token():
    assert [token_for(host, {}) for host in ("127.0.0.1", "::1", "LocalHost")] == [None] * 3
    assert token_for("0.0.0.0", {"CLAIMSIFT_TOKEN": f"{TOKEN}\n"}) == TOKEN
    with pytest.raises(InputError, match="cannot carry"):
        token_for("127.0.0.1", {"CLAIMSIFT_TOKEN": "pässword"})


def test_with_a_token_every_route_but_health_needs_it(serving):
    wrong = [
        "",
        "Bearer",
        f"Bearer {TOKEN}x",
        TOKEN,
        f"Basic {TOKEN}",
        b"Basic \xe9",
        b"Bearer \xe9",
    ]
    with serving(token=TOKEN) as running:
        get = running.client.get
        assert get("/healthz").status_code == 200
        assert {get(route).status_code for route in ROUTES} == {401}
        assert running.client.post("/page/worklist", content="a").status_code == 401
        assert {get("/", headers={"Authorization": text}).status_code for text in wrong} == {401}
        assert get("/", auth=(TOKEN[:6], "token")).status_code == 401
        assert "Basic" in get("/").headers["WWW-Authenticate"]
        browser = {"Accept": "text/html,*/*;q=0.8"}
        assert "<h1>The token is absent or wrong." in get("/", headers=browser).text
        assert "Basic" in get("/", headers=browser).headers["WWW-Authenticate"]
        for answer in (get("/"), get("/v1/model", headers=browser)):
            assert answer.json()["error"]["message"] == "The token is absent or wrong."

        bearer = {"Authorization": f"bearer {TOKEN}", "Host": "fraud.test"}
        statuses = [get(route, headers=bearer).status_code for route in ROUTES]
        assert statuses == [200, 200, 405, 200, 200, 200, 404]
        assert get("/", auth=("anyone", TOKEN)).status_code == 200
        assert "securitySchemes" in get("/openapi.json", headers=bearer).json()["components"]
    assert TOKEN not in running.log.read_text()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "rebound.test", "Origin": "http://rebound.test"}, 403),
        ({"Host": "localhost.rebound.test"}, 403),
        ({"Origin": "https://other.test", "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_other_pages_cannot_reach_a_local_server(server, headers, status):
    answer = server.client.post("/v1/score", json={"claims": []}, headers=headers)
    assert answer.status_code == status
    assert "access-control-allow-origin" not in answer.headers


def test_a_browsers_stored_password_serves_only_the_servers_own_page():
    proxied = {"authorization": f"Bearer {TOKEN}", "host": "inner", "origin": "https://a.test"}
    assert access_denial(Service(token=TOKEN), proxied | {"sec-fetch-site": "same-origin"}) is None
    assert access_denial(Service(token=TOKEN), proxied | {"sec-fetch-site": "cross-site"})[0] == 403
