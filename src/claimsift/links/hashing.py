"""Combining 64-bit hashes. Models store the results, so these bits must never change."""

import numpy as np

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def mix_hashes(hashes: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """Each hash with further bits folded in."""
    return (hashes ^ (hashes >> np.uint64(29)) ^ bits) * _MIXER
