from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import sqlalchemy as sa

from claimsift.reading.databases import connections


@pytest.mark.parametrize(
    ("url", "arguments"),
    [("duckdb:///claims.duckdb", {"read_only": True}), ("duckdb:///:memory:", None)],
)
def test_a_duckdb_file_is_opened_read_only(monkeypatch, url, arguments):
    server_engine = Mock()
    monkeypatch.setattr(connections, "server_engine", server_engine)
    connections.connect(SimpleNamespace(file=None, url=sa.make_url(url)))
    assert server_engine.call_args.kwargs.get("connect_args") == arguments
