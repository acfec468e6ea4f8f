import pytest

from claimsift.errors import InputError
from claimsift.reading.columns.column import ColumnType
from claimsift.reading.columns.records import read_records_separately

TYPES = [ColumnType("amount", "number"), ColumnType("day", "date", date_format="%d/%m/%Y")]
GOOD = {"amount": 1, "day": "2025-01-31"}


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"day": None}, 'there is no column "amount".'),
        (GOOD | {"amount": [1]}, 'column "amount" holds a list or an object.'),
        (
            GOOD | {"amount": "1" * 100_001},
            'column "amount" has a cell of more than 100,000 characters, which is the limit.',
        ),
        (
            GOOD | {"amount": 'the request" in row 0'},
            'column "amount" has "the request" in row 0", which is not a usable number.',
        ),
        (
            GOOD | {"amount": "1,234"},
            'column "amount" has "1,234", which can be read with a decimal point or with a '
            "decimal comma.",
        ),
    ],
)
def test_an_error_names_the_claim_and_no_row_or_setting(claim, message):
    with pytest.raises(InputError) as refusal:
        read_records_separately([GOOD, GOOD, claim], TYPES)
    error = refusal.value
    assert (error.message, error.column, error.row) == (f"Claim 2: {message}", "amount", 2)
    assert type(error.hint) is str


def test_a_notice_names_no_row_or_setting():
    (notice,) = read_records_separately([GOOD, GOOD | {"day": "03/04/2025"}], TYPES).noticed[1]
    assert notice.message == (
        'Column "day" has "03/04/2025", which was read with the day first, as in training.'
    )
    assert notice.hint == "send dates as 2025-01-31, or null for a blank."
