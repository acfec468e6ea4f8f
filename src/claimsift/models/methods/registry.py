"""The methods for the number task and the class task, by the names that users give them.

A `Method` has the function that encodes the claims, and the one that fits them. `tuning` has the
values to try for that function's second argument, the default first. Beyond `most_claims`, a sample
is fitted. `needs` says which amounts the method can take.
"""

from claimsift.errors import InputError, nearest_hint
from claimsift.models.encodings.binned import binned_encoding
from claimsift.models.encodings.curved import curved_encoding
from claimsift.models.encodings.ranges import evidence_encoding
from claimsift.models.encodings.standard import standard_encoding
from claimsift.models.methods import classifiers, linear, neighbours, trees
from claimsift.models.methods.method import Method
from claimsift.wording import setting

# The baseline uses no column.
BASELINE = "baseline"
# The average of boosting and a linear model.
AVERAGE = "average"


_FOR_BOTH_TASKS = {
    "knn": Method(
        evidence_encoding,
        neighbours.nearest,
        tuning=(50, 15, 200),
        most_claims=6_000,
        needs="few negative",
    ),
    "tree": Method(binned_encoding, trees.tree, tuning=(0.02, 0.005, 0.08)),
    "forest": Method(binned_encoding, trees.forest, tuning=(0.004, 0.02), most_claims=60_000),
    "boosting": Method(binned_encoding, trees.boosting, tuning=(8, 4, 24), most_claims=2_000_000),
}
METHODS = {
    "number": {
        "linear": Method(standard_encoding, linear.linear),
        "ridge": Method(standard_encoding, linear.ridge, tuning=(30, 3, 300)),
        "lasso": Method(standard_encoding, linear.lasso, tuning=(1, 0.3, 2)),
        "gamma": Method(curved_encoding, linear.glm, tuning=(3, 0.3, 30), needs="positive"),
        "gamma-lasso": Method(curved_encoding, linear.glm_lasso, tuning=(1, 0.3), needs="positive"),
        "tweedie": Method(
            curved_encoding, linear.tweedie, tuning=(3, 0.3, 30), needs="not negative"
        ),
        "tweedie-lasso": Method(
            curved_encoding, linear.tweedie_lasso, tuning=(1, 0.3), needs="not negative"
        ),
        "pcr": Method(standard_encoding, linear.principal_components, tuning=(0.6, 0.3, 0.9)),
        "pls": Method(standard_encoding, linear.partial_least_squares, tuning=(3, 1, 8)),
        **_FOR_BOTH_TASKS,
    },
    "class": {
        "logistic": Method(curved_encoding, classifiers.logistic, tuning=(3, 0.3, 30)),
        "lda": Method(standard_encoding, classifiers.discriminant, tuning=(0.02, 0.2)),
        "naive-bayes": Method(classifiers.binary_encoding, classifiers.naive_bayes),
        **_FOR_BOTH_TASKS,
    },
}


def method_name(task: str, given: str) -> str:
    """Return the registry's spelling of a name that a user gave, or raise an InputError."""
    names = [AVERAGE, *METHODS[task], BASELINE]
    name = given.strip().lower().replace("_", "-")
    if name not in names:
        message = f'There is no model "{given}" for ' + setting("task", task) + "."
        raise InputError(message, nearest_hint(name, names))
    return name
