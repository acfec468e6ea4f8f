import pyarrow as pa
import pytest

from claimsift.io.reader import read_table


@pytest.fixture
def text_table():
    """A table of text cells, whose rows count from 0: text_table(age=["31", "?"])."""
    return lambda **columns: read_table(pa.table(columns))
