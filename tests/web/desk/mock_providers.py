"""Mocks of Okta and Entra ID that put each claim where the provider's documentation says it is.

Okta: "Attribute/Claim Missing from ID Token", and its help article on `email_verified`.
Entra ID: "ID token claims reference", "Optional claims reference" and "UserInfo endpoint".
"""

import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

TENANT = "aaaabbbb-0000-cccc-1111-dddd2222eeee"


class MockProvider(HTTPServer):
    """A provider for the authorization code flow. A subclass lists the claims of each document."""

    issuer_path = ""
    id_token_claims = userinfo_claims = ()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}{self.issuer_path}"
        self.key = RSAKey.generate_key(2048, {"kid": "only"})
        self.grants = {}

    def authorize(self, address, account, userinfo_changes=None, userinfo_status=200):
        """Sign an account in, and return the address to which the browser is sent back."""
        query = dict(parse_qsl(urlsplit(address).query))
        assert {"openid", "email", "profile"} <= set(query["scope"].split())
        now = int(time.time())
        id_token = {"iss": self.issuer, "aud": query["client_id"], "nonce": query["nonce"]}
        id_token |= {"iat": now, "exp": now + 3600}
        id_token |= {name: account[name] for name in self.id_token_claims if name in account}
        userinfo = {name: account[name] for name in self.userinfo_claims if name in account}
        code = secrets.token_urlsafe()
        self.grants[code] = {
            "id_token": jwt.encode({"alg": "RS256", "kid": "only"}, id_token, self.key),
            "userinfo": userinfo | (userinfo_changes or {}),
            "userinfo_status": userinfo_status,
        }
        return f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"


class Okta(MockProvider):
    """With an access token, Okta's ID token is "thin": `email_verified` is only in UserInfo."""

    id_token_claims = ("sub", "preferred_username", "email")
    userinfo_claims = (*id_token_claims, "email_verified")


class Entra(MockProvider):
    """Entra ID has no `email_verified`. The optional `xms_edov` is only in the ID token."""

    issuer_path = f"/{TENANT}/v2.0"
    id_token_claims = ("sub", "oid", "tid", "iss", "preferred_username", "email", "xms_edov")
    userinfo_claims = ("sub", "email")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        if self.path.endswith("/.well-known/openid-configuration"):
            names = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")
            metadata = {"issuer": issuer, "id_token_signing_alg_values_supported": ["RS256"]}
            self.answer(metadata | {name: f"{issuer}/{name}" for name in names})
        elif self.path.endswith("/jwks_uri"):
            self.answer(KeySet([self.server.key]).as_dict(private=False))
        else:
            grant = self.server.grants[self.headers["Authorization"].removeprefix("Bearer ")]
            self.answer(grant["userinfo"], grant["userinfo_status"])

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        code = dict(parse_qsl(body))["code"]
        id_token = self.server.grants[code]["id_token"]
        self.answer({"token_type": "Bearer", "access_token": code, "id_token": id_token})

    def answer(self, document, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(provider):
    with provider:
        threading.Thread(target=provider.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
