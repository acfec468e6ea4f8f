"""SMOTE: synthetic frauds that lie between real ones, for any kinds of column."""

import numpy as np
from imblearn.over_sampling import SMOTE, SMOTENC

from claimsift.dataset.sample import Sample

# A synthetic fraud lies between a real one (its parent) and one of this many nearest frauds.
_NEIGHBOURS = 5
# Time grows with the square of the parents, and memory with the frauds made at once.
_MAX_PARENTS, _MADE_AT_ONCE = 1_000, 2_000


def _oversample(numbers: np.ndarray, codes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return `count` synthetic rows, with the columns of `numbers` and then those of `codes`.

    `codes` has the categorical columns, as whole numbers. The rows given are the parents.
    """
    parents = np.hstack([numbers, codes])
    settings = {
        "sampling_strategy": {1: len(parents) + count},
        "k_neighbors": min(_NEIGHBOURS, len(parents) - 1),
        "random_state": seed,
    }
    coded = list(range(numbers.shape[1], parents.shape[1]))
    sampler = SMOTENC(coded, **settings) if coded else SMOTE(**settings)
    # The sampler asks for a second class, and never looks at it.
    labels = np.r_[0, np.ones(len(parents), int)]
    resampled, _ = sampler.fit_resample(np.vstack([parents[:1], parents]), labels)
    return resampled[-count:]


def synthetic_frauds(frauds: Sample, count: int, random: np.random.Generator) -> np.ndarray:
    """Return `count` new frauds. Numbers are interpolated; categories and blanks go by majority."""
    values = frauds.features.values
    is_category = np.array([item.is_category for item in frauds.features.inputs])
    numbers = np.ma.masked_invalid(values[:, ~is_category])
    centre, spread = numbers.mean(axis=0).filled(0), numbers.std(axis=0).filled(0)
    blanks = np.ma.getmaskarray(numbers)
    has_blanks = blanks.any(axis=0)
    scaled = np.where(blanks, 0, numbers.data - centre) / np.where(spread > 0, spread, 1)
    if not (spread > 0).any():
        # SMOTENC measures a differing category by the numbers' spread, so it needs one.
        scaled = random.standard_normal((len(values), max(len(centre), 1)))
    codes = np.hstack([np.nan_to_num(values[:, is_category], nan=-1), blanks[:, has_blanks]])

    batches = []
    for start in range(0, count, _MADE_AT_ONCE):
        rows = random.permutation(len(values))[:_MAX_PARENTS]
        size, seed = min(_MADE_AT_ONCE, count - start), int(random.integers(2**31))
        batches.append(_oversample(scaled[rows], codes[rows], size, seed))
    new_scaled, new_codes, new_blanks = np.split(
        np.vstack(batches), np.cumsum([scaled.shape[1], is_category.sum()]), axis=1
    )
    new_numbers = centre + spread * new_scaled[:, : len(centre)]
    new_numbers[:, has_blanks] = np.where(new_blanks > 0, np.nan, new_numbers[:, has_blanks])
    synthetic = np.empty((count, values.shape[1]))
    synthetic[:, ~is_category] = new_numbers
    synthetic[:, is_category] = np.where(new_codes < 0, np.nan, new_codes)
    return synthetic
