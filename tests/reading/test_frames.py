"""A Parquet file reads as the frame that was saved."""

from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from claimsift.errors import InputError
from claimsift.reading.sources.reader import read_table

MONTHS = pd.PeriodIndex(["2023-01", None, "2023-03"], freq="M", name="month")
PLAIN = pd.DataFrame({"amount": [1.5, 2, None], "make": ["Saab", None, "Audi"]})
FRAMES = {
    "plain": PLAIN,
    "filtered": PLAIN.iloc[[2, 0, 1]],
    "named range": PLAIN.set_axis(pd.RangeIndex(1000, 994, -2, name="id")),
    "range named as a column": PLAIN.rename_axis("make"),
    "named index": PLAIN.set_index("make"),
    "index kept as a column": PLAIN.set_index("make", drop=False),
    "two levels": PLAIN.assign(id=[7, 8, 9]).set_index(["id", "make"]),
    "one named level": PLAIN.set_index("make", append=True),
    "period index": PLAIN.set_axis(MONTHS),
    "periods": PLAIN.assign(month=MONTHS, day=MONTHS.asfreq("D"), quarter=MONTHS.asfreq("Q")),
    "intervals": PLAIN.assign(band=pd.arrays.IntervalArray.from_tuples([(0, 1), None, (1, 5)])),
    "whole intervals": PLAIN.assign(band=pd.interval_range(0, 3, closed="left")),
    "times": PLAIN.assign(
        zoned=pd.date_range("2023-01-01", periods=3, tz="Europe/Rome"),
        wait=pd.to_timedelta([1, 36, None], unit="h"),
        day=[date(2023, 1, 2), None, date(9999, 12, 31)],
    ),
    "nullable": PLAIN.assign(n=pd.array([1, None, 2**60]), yes=pd.array([True, None, False])),
    "categories": PLAIN.astype("category"),
    "numbered columns": PLAIN.set_axis([0, 1], axis=1),
    "two rows of names": PLAIN.set_axis(
        pd.MultiIndex.from_tuples([("claim", "amount"), ("car", "make")]), axis=1
    ).rename_axis("id"),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_saved_frame_reads_as_the_frame(tmp_path, name):
    frame = FRAMES[name]
    frame.to_parquet(tmp_path / "claims.parquet", row_group_size=2)
    expected = read_table(frame)
    for source in tmp_path / "claims.parquet", pa.table(frame):
        table = read_table(source)
        assert (table.names, table.native) == (expected.names, expected.native)
        assert table.cells.to_pydict() == expected.cells.to_pydict()


def test_the_index_and_periods_show_as_in_pandas(tmp_path):
    frame = pd.DataFrame({"month": MONTHS}, pd.RangeIndex(1000, 1003, name="id"))
    frame.to_parquet(tmp_path / "claims.parquet")
    assert read_table(tmp_path / "claims.parquet").cells.to_pydict() == {
        "id": ["1000", "1001", "1002"],
        "month": ["2023-01", "", "2023-03"],
    }


def test_a_range_of_other_rows_is_not_used():
    assert read_table(pa.table(FRAMES["named range"]).slice(1)).names == ["amount", "make"]


def test_damaged_metadata_is_refused(tmp_path):
    table = pa.table({"n": [1]}).replace_schema_metadata({"pandas": '{"index_columns": [{}]}'})
    pq.write_table(table, tmp_path / "claims.parquet")
    with pytest.raises(InputError, match="as Parquet"):
        read_table(tmp_path / "claims.parquet")


def test_spark_timestamps_keep_their_year(tmp_path):
    ends = [datetime(9999, 12, 31), datetime(1, 1, 1), datetime(2024, 3, 5, 10, 30)]
    path = tmp_path / "claims.parquet"
    pq.write_table(pa.table({"end": ends}), path, flavor="spark", store_schema=False)
    assert pq.read_metadata(path).schema.column(0).physical_type == "INT96"
    assert read_table(path).cells["end"].to_pylist() == [
        "9999-12-31",
        "0001-01-01",
        "2024-03-05 10:30:00",
    ]
