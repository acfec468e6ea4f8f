"""Record how a file writes its numbers and dates, so that a workbook can store them as such.

A column's convention is its decimal mark, or its order of day, month and year. It is "settled" once
reading has chosen among those that the cells allow. The record travels to the workbook's writer in
the metadata of each Arrow table.
"""

import pyarrow as pa
from pydantic import BaseModel

from claimsift.reading.cells.table import ReadOptions, Table
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.stream import ColumnStream
from claimsift.scoring.model_file.fraud_artifact import BaseArtifact

_KEY = b"claimsift.conventions"


class Conventions(BaseModel):
    """What reading a file established, under the file's own column names.

    `settled` has the type and the convention of each number and date column that the model read.
    `labels` stay text, as ids and codes do. `native` columns held real numbers or dates.
    """

    options: ReadOptions = ReadOptions()
    settled: dict[str, tuple[ColumnType, str]] = {}
    labels: list[str] = []
    native: list[str] = []

    def attached_to(self, cells: pa.Table) -> pa.Table:
        """Return the table with these conventions in its metadata."""
        return cells.replace_schema_metadata({_KEY: self.model_dump_json()})


def attached_conventions(claims: pa.Table) -> Conventions:
    """Read the conventions from a table's metadata, or return the defaults if it has none."""
    return Conventions.model_validate_json((claims.schema.metadata or {}).get(_KEY, "{}"))


def conventions_of(
    model: BaseArtifact, claims: ColumnStream, table: Table, options: ReadOptions
) -> Conventions:
    """Collect the conventions that were settled while the model's columns of `table` were read."""
    coded = [column.name for column in model.types if column.kind not in ("number", "date")]
    labels = [*model.roles.ids, *model.facts.id_columns, *coded]
    return Conventions(
        options=options,
        settled={
            table.require(name): (reading.type, reading.convention)
            for name, reading in claims.settled.items()
        },
        labels=list(filter(None, map(table.find, labels))),
        native=list(table.native),
    )
