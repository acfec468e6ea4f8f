import pyarrow as pa
import pytest

from claimsift.io.reader import read_table


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, exactly as given."""

    def save(content, name="claims.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def text_table():
    """A table of text cells, whose rows count from 0: text_table(age=["31", "?"])."""
    return lambda **columns: read_table(pa.table(columns))
