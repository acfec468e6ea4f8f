"""A few claims are encoded to the same bits as many, and threads change no score."""

import numpy as np
import pytest

from claimsift.scoring.model_file.encoder import Encoder
from claimsift.scoring.model_file.predictor import in_chunks
from claimsift.scoring.model_file.terms import CategoryLookup, Curve, Steps, encode


@pytest.mark.parametrize("seed", range(20))
def test_few_claims_are_encoded_as_many_are(seed):
    random = np.random.default_rng(seed)
    points = np.sort(random.normal(size=random.integers(1, 7)))

    def table(rows):
        return random.normal(size=(rows, random.integers(1, 4)))

    terms = (
        Curve(source=0, knots=points, table=table(len(points) + 1)),
        CategoryLookup(source=1, table=table(5)),
        Steps(source=0, edges=points, table=table(len(points) + 2)),
        Steps(source=0, edges=points[:0], table=np.array([[3], [255]], np.uint8)),
    )
    numbers = np.r_[points, np.nextafter(points, 9), np.nan, -1e300, 1e300, random.normal(size=30)]
    values = np.column_stack([numbers, random.choice([0, 1, 2, 3, np.nan], len(numbers))])
    design, encoder = encode(terms, values), Encoder(terms)
    assert np.array_equal(np.vstack([encoder(part) for part in np.array_split(values, 9)]), design)
    known = ~np.isnan(numbers)
    assert design[known, 0] == pytest.approx(
        np.interp(numbers[known], points, terms[0].table[:-1, 0])
    )


def test_threads_keep_the_order_of_claims():
    values = np.arange(30_000.0)[:, None]
    assert np.array_equal(in_chunks(lambda part: part[:, 0], values, threads=3), values[:, 0])


def test_a_changed_copy_of_a_term_does_not_use_what_the_original_cached():
    term = Curve(source=0, knots=np.array([0.0, 1.0]), table=np.array([[0.0], [2.0], [0.0]]))
    assert term.encode(np.array([0.5])) == 1
    assert term.model_copy(update={"table": 3 * term.table}).encode(np.array([0.5])) == 3
