"""How much the training claims changed over time. Only change beyond that counts as drift."""

from claimsift.stored import Array, Stored


class Movement(Stored):
    """How much one input, or the score, moved during training.

    `swing` follows the bins of its histogram: how far a bin's share moved between periods of
    time, beyond sampling error. For a number the share is of values up to and including the bin.
    `pace` is the share of claims by which a steady trend moved a number, up or down, over the whole
    history. `novel` is the share of claims that may be expected to bring a new category.
    A `calendar` column, such as the month, tells when a claim came in and so has to move.
    """

    swing: Array
    pace: float = 0.0
    novel: float = 0.0
    calendar: bool = False


class DriftBaseline(Stored):
    """The movement of every input and of the score during training.

    `claims` is the effective sample size of the histograms.
    The model learned from the times in `span` or, where times are labels, from the `periods`.
    """

    claims: float
    inputs: tuple[Movement, ...]
    score: Movement
    span: tuple[float, float] | None = None
    periods: tuple[str, ...] = ()
