import pandas as pd
import pytest

from claimsift.errors import InputError
from claimsift.reading.cells.table import NamedFile, ReadOptions
from claimsift.reading.sources.reader import read_table


@pytest.mark.parametrize("writer", ["to_csv", "to_excel", "to_parquet"])
def test_a_table_has_the_name_given_to_its_file(tmp_path, writer):
    with (tmp_path / "upload").open("wb") as file:
        getattr(pd.DataFrame({"amount": [1, 2], "make": ["VW", "Kia"]}), writer)(file, index=False)
    table = read_table(NamedFile(tmp_path / "upload", "March"))
    assert (table.source, table.names) == ("March", ["amount", "make"])


@pytest.mark.parametrize(
    "content",
    [b"", b"a,b\n1,2\n1,2,3\n1,2\n", b"a,b\n\xe9,2\n", b"PK\x03\x04", b"PAR1\x15", b"<html>"],
)
def test_an_error_has_the_name_and_not_the_path(saved, content):
    with pytest.raises(InputError, match=r"^March\b") as refusal:
        read_table(NamedFile(saved(content, "upload"), "March"))
    assert "upload" not in str(refusal.value)


def test_an_absent_sheet_is_reported_under_the_name(tmp_path):
    pd.DataFrame({"amount": [1]}).to_excel(tmp_path / "upload.xlsx")
    with pytest.raises(InputError, match=r"^March: there is no sheet"):
        read_table(NamedFile(tmp_path / "upload.xlsx", "March"), ReadOptions(sheet="2024"))
