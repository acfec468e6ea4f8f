"""Combine 64-bit hashes. Models store the results, so these bits must never change."""

import numpy as np

# 2**64 divided by the golden ratio, the usual multiplier for spreading bits.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def mix_hashes(hashes: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Return each hash combined with the matching element of `bits`. Both are uint64."""
    return (hashes ^ (hashes >> np.uint64(29)) ^ bits) * _MIXER
