"""The settings of the overlap experiment, and their checks.

The experiment fits classifiers to two classes of points in two unit squares. The overlap is the
share of a square that they have in common, and below 0 it is a gap between them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from claimsift.errors import InputError, nearest_hint
from claimsift.models.family import Candidate, Settings
from claimsift.models.registry import model_name
from claimsift.study.overlap_squares import SHAPES
from claimsift.wording import setting

# The models that run by default, with their settings. The usual settings regularise strongly, for
# dozens of noisy columns, and the points here have two clean ones.
SETTINGS: dict[str, Settings] = {
    "svm-linear": {"C": 1.0},
    "svm-polynomial": {"C": 1.0, "degree": 3},
    "svm-radial": {"C": 1.0},
    "svm-sigmoid": {"C": 1.0},
    "tree": {"leaf_claims": 10, "pruning": 0.015},
    "forest": {"trees": 30, "leaves": 16, "leaf_claims": 10, "column_share": 0.5},
    "network": {"hidden": 4, "penalty": 1.0},
}
OVERLAPS = tuple(step / 10 for step in range(-1, 11))
# The fewest points of the minority class that a training set may have.
_MIN_MINORITY = 5
# Limits that keep the running time reasonable: points in a training set, and fits in all.
_MAX_POINTS = 100_000
_MAX_FITS = 1_000_000


@dataclass(frozen=True)
class Scenario:
    """A mix of classes. The rarer has the share `minority`, and half the weight if `weighted`."""

    name: str
    title: str
    minority: float
    weighted: bool = False

    def candidate(self, model: str) -> Candidate:
        """Return the model with the experiment's settings and this scenario's class weights."""
        weight = "balanced" if self.weighted else 1.0
        return Candidate(model, SETTINGS.get(model, {}), weight=weight)


@dataclass(frozen=True)
class Experiment:
    """The experiment's settings.

    Each repeat fits on `size` points, of which the rare class has the share `minority`. `points` is
    their distribution within a square: "normal" or "uniform".
    """

    points: str
    size: int
    minority: float
    repeats: int
    overlaps: tuple[float, ...]
    models: tuple[str, ...]
    seed: int

    @property
    def scenarios(self) -> tuple[Scenario, ...]:
        """Balanced classes, a rare minority, and a rare minority that is weighted up."""
        rare = f"{self.minority * 100:g}% minority"
        return (
            Scenario("balanced", "Balanced classes", 0.5),
            Scenario("minority", rare, self.minority),
            Scenario("weighted", f"{rare}, weighted", self.minority, weighted=True),
        )


def _check_sizes(experiment: Experiment) -> None:
    """Refuse a minority that is too small or too large, and too many points or fits."""
    size, minority = experiment.size, experiment.minority
    if not 0 < minority < 0.5:
        raise InputError(
            setting("minority") + f" is {minority * 100:g}%, and must lie above 0 and below 50%.",
            "balanced classes are always run as well.",
        )
    if size > _MAX_POINTS:
        raise InputError(
            setting("size") + f" is {size:,}, and at most {_MAX_POINTS:,} points are allowed."
        )
    if round(size * minority) < _MIN_MINORITY:
        raise InputError(
            f"{size:,} points hold {round(size * minority)} of the minority, "
            f"and a fit needs {_MIN_MINORITY}.",
            "raise "
            + setting("minority")
            + ", or raise "
            + setting("size")
            + f" to {math.ceil(_MIN_MINORITY / minority):,}.",
        )
    sets = experiment.repeats * len(experiment.overlaps) * len(experiment.scenarios)
    fits = sets * len(experiment.models)
    if fits > _MAX_FITS:
        raise InputError(
            f"That is {fits:,} fits, and at most {_MAX_FITS:,} are allowed.",
            "lower " + setting("repeats") + ".",
        )


def plan_experiment(
    points: str,
    size: int,
    minority: float,
    repeats: int,
    overlaps: Sequence[float] | None,
    models: Sequence[str] | None,
    seed: int,
) -> Experiment:
    """Check what a user asked for. With no overlaps or models, the usual ones are run."""
    shape = points.strip().lower()
    if shape not in SHAPES:
        raise InputError(f'There are no "{points}" points.', nearest_hint(points, SHAPES))
    for overlap in overlaps or ():
        if not -1 <= overlap <= 1:
            raise InputError(
                setting("overlap") + f" is {overlap:g}, and must lie from -1 to 1.",
                "1 puts one square on the other, and below 0 there is a gap between them.",
            )
    experiment = Experiment(
        shape,
        size,
        minority,
        repeats,
        # Adding 0.0 turns −0.0 into 0.0.
        tuple(sorted({overlap + 0.0 for overlap in overlaps or OVERLAPS})),
        tuple(dict.fromkeys(map(model_name, models or SETTINGS))),
        seed,
    )
    _check_sizes(experiment)
    return experiment
