"""A radial-basis network: normal bumps around cluster centres, and a logistic output.

`hidden` is the number of centres, and `width` the width of a bump relative to the claims' spread.
`C` is the inverse of the ridge penalty.

A `Design` holds the encoded training claims, with their labels and weights. A fit returns `decide`,
which scores encoded claims, and `export`, which gives the model as plain arrays. Training tries
each of a family's `tuning` settings and `fraud_weights` (how many times a fraud counts), and fits
on a sample if there are more than `most_claims` claims.
"""

from functools import partial

import numpy as np

from claimsift.models.clustering import cluster_centres
from claimsift.models.encodings.ranges import evidence_encoding
from claimsift.models.families.kernel_density import radial_gamma
from claimsift.models.families.penalised import fit_ridge, has_converged
from claimsift.models.family import Design, Family, LearnedClassifier, Settings, number, whole
from claimsift.scoring.model_file.kernels import kernel_matrix
from claimsift.scoring.model_file.scorers.kernel import KernelSum

# The rounds of k-means.
_ROUNDS = 8


def _learn(design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    """Cluster each class, and fit a ridge logistic regression on the closeness to the centres."""
    # Each class gets half of the units, or the rare one would have almost none.
    units = settings["hidden"] // 2
    by_class = [
        cluster_centres(design.values[members], design.weight[members], units, seed, _ROUNDS)
        for members in (~design.fraud, design.fraud)
    ]
    centres = np.vstack(by_class)
    gamma = radial_gamma(design, settings["width"])
    activations = partial(kernel_matrix, "radial", B=centres, gamma=gamma)
    output = fit_ridge(activations(design.values), design, settings["C"])
    scorer = KernelSum(
        kernel="radial",
        gamma=gamma,
        degree=1,
        coef0=0.0,
        basis=centres,
        coefficients=output.coef_[0],
        intercept=output.intercept_[0],
    )
    return LearnedClassifier(
        decide=lambda values: output.decision_function(activations(values)),
        export=lambda: scorer,
        converged=has_converged(output),
    )


RBF_NETWORK = Family(
    name="rbf-network",
    encode=evidence_encoding,
    learn=_learn,
    parameters={
        "width": number(default=1.0, low=0.01, high=100),
        "hidden": whole(default=80, low=2, high=1_000),
        "C": number(default=10.0, low=1e-9, high=1e12),
    },
    tuning=({}, {"width": 0.5, "C": 1.0}, {"width": 2.0}),
    fraud_weights=(1.0,),
    most_claims=100_000,
)
