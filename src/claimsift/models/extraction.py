"""Steps that put a few components in place of a claim's columns: PCA and kernel PCA."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA, KernelPCA

from claimsift.artifact.predictor import in_chunks
from claimsift.artifact.terms import encode
from claimsift.dataset.sample import Sample
from claimsift.features.inputs import Features, Input
from claimsift.models.encodings.standard import standard
from claimsift.models.family import Settings, number, one_of, whole, with_defaults

Extraction = Callable[[np.ndarray], np.ndarray]

STEPS = {
    "pca": {"components": whole(10, 1, 1_000)},
    "kernel-pca": {
        "components": whole(10, 1, 1_000),
        "kernel": one_of("radial", "linear", "polynomial"),
        "gamma": number("scale", 1e-9, 1e3, "scale"),
        "degree": whole(3, 1, 10),
    },
}
_KERNEL_NAMES = {"radial": "rbf", "polynomial": "poly"}
_KERNEL_CLAIMS = 1_500
_NO_VARIANCE = 1e-10


def principal_components(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and columns × components. A direction that does not vary is left at 0."""
    found = PCA(min(most, *values.shape), svd_solver="covariance_eigh").fit(values)
    return found.mean_, found.components_.T * (found.explained_variance_ > _NO_VARIANCE)


def _pca(values: np.ndarray, settings: Settings, seed: int) -> Extraction:
    centre, directions = principal_components(values, settings["components"])
    return lambda design: (design - centre) @ directions


def _kernel_pca(values: np.ndarray, settings: Settings, seed: int) -> Extraction:
    some = values[np.random.default_rng(seed).permutation(len(values))[:_KERNEL_CLAIMS]]
    gamma = settings["gamma"]
    gamma = 1 / (some.var(axis=0).sum() or 1.0) if gamma == "scale" else gamma
    return (
        KernelPCA(
            min(settings["components"], len(some)),
            kernel=_KERNEL_NAMES.get(settings["kernel"], settings["kernel"]),
            gamma=gamma,
            degree=settings["degree"],
            eigen_solver="dense",
        )
        .fit(some)
        .transform
    )


def extract(step: Settings, sample: Sample, seed: int) -> tuple[Sample, Extraction]:
    """The sample with components for columns, and the function that projects other claims.

    Components are numbers like any other, so each family encodes them as it needs.
    """
    design = standard(sample, seed)
    terms, learn = design.terms, _pca if step["step"] == "pca" else _kernel_pca
    project = learn(design.values, with_defaults(STEPS[step["step"]], step), seed)
    # Rounding keeps equal claims equal, whatever batch they are in.
    values = np.asfortranarray(in_chunks(project, design.values).round(9))
    inputs = tuple(Input(name=f"Component {k + 1}", kind="number") for k in range(values.shape[1]))
    return (
        replace(sample, features=Features(values, inputs)),
        lambda claims: project(encode(terms, claims)).round(9),
    )
