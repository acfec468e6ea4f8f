"""How much the training claims changed over time. Only change beyond that counts as drift."""

from claimsift.stored import Array, Stored


class Movement(Stored):
    """How much one input, or the score, changed during the training period.

    Attributes:
        swing: For each bin of its histogram, how far the bin's share of claims varied between
            periods, beyond sampling error. For a number, the shares are cumulative.
        pace: For a number with a steady trend, the change in its cumulative share over the whole
            training period. It is positive if the number rose, and 0 without a trend.
        novel: The share of new claims that is expected to have a category never seen in training.
        calendar: Whether the input, such as the month, tells when a claim came in and so must
            change.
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
