"""Rows are grouped into claims by the hashes of their ids, where 0 is a blank id."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from claimsift.scoring.worklist.repeats import find_repeats


@given(st.lists(st.tuples(st.integers(-2, 3), st.integers(0, 3)), min_size=1, max_size=20))
def test_each_row_follows_the_first_of_the_most_suspect_rows_with_its_id(rows):
    hashes, priority = np.array(rows).T
    best = [
        max(np.flatnonzero(hashes == own), key=priority.__getitem__) if own else row
        for row, own in enumerate(hashes)
    ]
    repeats = find_repeats(hashes, priority.astype(float))
    if len(set(best)) == len(rows):
        assert repeats is None
    else:
        assert repeats.best_rows.tolist() == sorted(set(best))
        assert repeats.best_rows[repeats.claim].tolist() == best
