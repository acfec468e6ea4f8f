import pytest

from ..postgres_server import programs, running


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason='the extra "postgres" is not installed')
    if (folder := programs()) is None:
        pytest.skip("PostgreSQL is not installed: initdb is not on the PATH or in Debian's place")
    with running(folder) as server:
        yield server


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, name="claims.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
