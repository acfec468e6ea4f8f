"""Support vector machines, one family for each kernel."""

from functools import partial
from typing import Any

from claimsift.artifact.scorers.kernel import KernelSum
from claimsift.artifact.scorers.linear import Linear
from claimsift.models.encodings.standard import standard
from claimsift.models.family import Design, Family, Learned, Settings
from claimsift.models.svm.estimator import SVM


def _export(machine: SVM) -> Linear | KernelSum:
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


def _learn(kernel: str, design: Design, settings: Settings, seed: int) -> Learned:
    machine = SVM(kernel, random_state=seed, **settings)
    machine.fit(design.values, design.fraud, design.weight)
    return Learned(
        machine.decision_function,
        partial(_export, machine),
        machine.converged_,
        partial(_describe, machine),
    )


def _family(kernel: str, defaults: Settings, costs: tuple[float, ...], most_claims: int) -> Family:
    return Family(
        f"svm-{kernel}",
        standard,
        partial(_learn, kernel),
        defaults,
        tuning=({}, *({"C": cost} for cost in costs)),
        fraud_weights=("balanced",),
        gives_log_odds=False,
        most_claims=most_claims,
    )


_KERNEL = {"gamma": "scale", "rank": "auto"}
SVM_LINEAR = _family("linear", {"C": 0.01}, (0.002, 0.1), 300_000)
SVM_POLYNOMIAL = _family(
    "polynomial", {"C": 0.1, "degree": 2, "coef0": 1.0, **_KERNEL}, (1.0,), 30_000
)
SVM_RADIAL = _family("radial", {"C": 0.2, **_KERNEL}, (1.0,), 30_000)
SVM_SIGMOID = _family("sigmoid", {"C": 0.05, "gamma": "scale", "coef0": 0.0}, (0.3,), 3_000)
