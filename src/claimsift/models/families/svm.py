"""Support vector machines, one family for each kernel."""

from functools import partial
from typing import Any

from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.family import (
    Design,
    Family,
    LearnedClassifier,
    Parameter,
    Settings,
    number,
    whole,
)
from claimsift.models.svm.estimator import SVM
from claimsift.scoring.model_file.scorers.kernel import KernelSum
from claimsift.scoring.model_file.scorers.linear import Linear


def _export(machine: SVM) -> Linear | KernelSum:
    """Return a scorer with the machine's decision values."""
    if machine.kernel == "linear":
        return Linear(coefficients=machine.coef_[0], intercept=machine.intercept_[0])
    return KernelSum.model_validate(
        {
            "kernel": machine.kernel,
            "gamma": machine.gamma_,
            "degree": machine.degree,
            "coef0": machine.coef0,
            "basis": machine.basis_,
            "coefficients": machine.basis_coef_,
            "intercept": machine.intercept_[0],
        }
    )


def _describe(machine: SVM) -> dict[str, Any]:
    """Return the machine's settings, margin and support vectors for the report."""
    facts = {
        "kernel": machine.kernel,
        "C": machine.C,
        "solver": machine.solver_,
        # Without a valid kernel there is no space to measure a margin in.
        "margin": None if machine.kernel == "sigmoid" else machine.margin_,
        "claims": len(machine.multipliers_),
        "support_vectors": len(machine.support_),
        "loo_bound": machine.loo_bound_,
    }
    return {"svm": facts}


def _learn(kernel: str, design: Design, settings: Settings, seed: int) -> LearnedClassifier:
    machine = SVM(kernel, random_state=seed, **settings)
    machine.fit(design.values, design.fraud, design.weight)
    return LearnedClassifier(
        machine.decision_function,
        partial(_export, machine),
        machine.converged_,
        partial(_describe, machine),
    )


def _family(
    kernel: str, costs: tuple[float, ...], most_claims: int, **parameters: Parameter
) -> Family:
    """Return the family of one kernel. The first of `costs` is the default C; tuning tries all."""
    return Family(
        f"svm-{kernel}",
        standard_encoding,
        partial(_learn, kernel),
        {"C": number(costs[0], 1e-9, 1e12), **parameters},
        tuning=({}, *({"C": cost} for cost in costs[1:])),
        fraud_weights=("balanced",),
        gives_log_odds=False,
        most_claims=most_claims,
    )


_GAMMA = number("scale", 1e-9, 1e3, "scale")
_KERNEL = {"gamma": _GAMMA, "rank": whole("auto", 2, 5_000, "auto", "exact")}
SVM_LINEAR = _family("linear", (0.01, 0.002, 0.1), 300_000)
SVM_POLYNOMIAL = _family(
    "polynomial",
    (0.1, 1.0),
    30_000,
    degree=whole(2, 1, 10),
    coef0=number(1.0, -100, 100),
    **_KERNEL,
)
SVM_RADIAL = _family("radial", (0.2, 1.0), 30_000, **_KERNEL)
SVM_SIGMOID = _family("sigmoid", (0.05, 0.3), 3_000, gamma=_GAMMA, coef0=number(0.0, -100, 100))
