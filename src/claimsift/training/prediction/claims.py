"""The claims that a model of amounts or classes learns from, and their splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from claimsift.dataset.dataset import Dataset
from claimsift.dataset.outcomes.target_values import TargetValues
from claimsift.dataset.repeats import content_keys
from claimsift.evaluation.folds import Split, forward_splits, time_blocks
from claimsift.findings import Finding
from claimsift.links.timeline import Timeline
from claimsift.reading.columns.column import Column
from claimsift.reading.columns.periods import time_values
from claimsift.scoring.inputs.features import Features
from claimsift.scoring.model_file.prediction_artifact import PredictionTarget
from claimsift.wording import setting

MIN_CLAIMS = 50
_BLOCKS, _SPLITS, _MIN_IN_A_BLOCK = 8, 4, 6
_SETTLED_SHARE, _OLDEST_SHARE = 0.9, 0.25


@dataclass(frozen=True)
class SettledClaims:
    """Claims with a known target, at `rows` of their dataset, in an order that is not the file's.

    `features` lacks the `texts`. `time` rises with time and is NaN where there is none; a trend
    can be fitted to it only if it `is_scale`. `known_from` is the first time at which a model
    could have learned from each claim.
    """

    kind: PredictionTarget
    features: Features
    texts: tuple[Column, ...]
    target: np.ndarray
    time: np.ndarray
    is_scale: bool
    known_from: np.ndarray
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray) -> "SettledClaims":
        return replace(
            self,
            features=self.features.take(rows),
            texts=tuple(text.take(rows) for text in self.texts),
            target=self.target[rows],
            time=self.time[rows],
            known_from=self.known_from[rows],
            rows=self.rows[rows],
        )

    def at_most(self, most: int, seed: int) -> "SettledClaims":
        return self if len(self) <= most else self.take(sampled(len(self), most, seed))


def sampled(count: int, most: int, seed: int) -> np.ndarray:
    """At most so many of `count` positions, in order."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def _wait(target: TargetValues, timeline: Timeline) -> tuple[float, float]:
    """The age below which claims are left out, and the age at which they are nearly all settled.

    Large claims settle last, so a young claim that is settled is no fair sample. Both ages come
    from the oldest claims. At most half of the settled claims are left out.
    """
    settled = ~np.isnan(target.values + timeline.delay)
    if not settled.any():
        return 0.0, 0.0
    age, delay = timeline.age[settled], timeline.delay[settled]
    size = np.ones(len(age)) if target.kind.classes else np.abs(target.values[settled]) + 1e-9
    oldest = age >= np.quantile(age, 1 - _OLDEST_SHARE)
    needed = np.quantile(delay[oldest], _SETTLED_SHARE, weights=size[oldest], method="inverted_cdf")
    return min(float(needed), float(np.median(age))), float(needed)


def _too_young(
    target: TargetValues, young: np.ndarray, wait: float, needed: float
) -> Iterator[Finding]:
    if not young.any():
        return
    message = (
        f'{_SETTLED_SHARE:.0%} of "{target.kind.column}" is settled within {needed:,.0f} days. '
        f"The {young.sum():,} settled claims younger than {wait:,.0f} days are left out, since "
        "those that settle early are not like the rest."
    )
    evidence: dict[str, float | str] = {"claims": int(young.sum()), "days": needed}
    if wait >= needed:
        yield Finding("late-outcomes", "info", target.kind.column, message, "", evidence)
        return
    message += " The history is too short to leave out all such claims, so predictions are biased."
    hint = "Add older claims, or give fully developed amounts without " + setting("outcome_date")
    yield Finding("immature-outcomes", "warning", target.kind.column, message, hint + ".", evidence)


def settled_claims(dataset: Dataset) -> tuple[SettledClaims, list[Finding]]:
    """The claims whose target is known and is a fair sample."""
    target, inputs = dataset.target, dataset.features.inputs
    assert target is not None
    time = np.full(len(dataset), np.nan) if dataset.time is None else time_values(dataset.time)
    used, known_from, findings = dataset.outcomes.counted & ~np.isnan(target.values), time, []
    if timeline := target.timeline:
        wait, needed = _wait(target, timeline)
        young = used & (timeline.age < wait)
        used, findings = used & ~young, list(_too_young(target, young, wait, needed))
        known_from = np.fmax(timeline.outcome_day, time + wait)
    content = content_keys([*dataset.features.values.T, target.values], len(dataset))
    rows = np.lexsort((content, time))
    claims = SettledClaims(
        target.kind,
        dataset.features.keep([at for at, item in enumerate(inputs) if item.origin != "text"]),
        tuple(dataset.columns[item.name] for item in inputs if item.origin == "text"),
        target.values,
        time,
        dataset.time is not None and not dataset.time.coded,
        known_from,
        np.arange(len(dataset)),
    )
    return claims.take(rows[used[rows]]), findings


def _shuffled_blocks(claims: SettledClaims, seed: int) -> np.ndarray:
    """Random blocks. Copies of a claim stay together, unless likeness is mere chance."""
    values = [*claims.features.values.T, *(text.values for text in claims.texts), claims.target]
    _, group = np.unique(content_keys(values, len(claims)), return_inverse=True)
    if group.max() < len(claims) / 3:
        group = np.arange(len(claims))
    return np.random.default_rng(seed).permutation(group.max() + 1)[group] % _BLOCKS


def splits_for(claims: SettledClaims, seed: int) -> tuple[list[Split], bool]:
    """Blocks, each judged by a fit on those before it, and whether they follow the time."""
    alternate = np.arange(len(claims)) % 2 == 0
    blocks = time_blocks(claims.time, alternate, _BLOCKS, _MIN_IN_A_BLOCK // 2)
    splits = [split for split in forward_splits(blocks) if len(split.fit) >= MIN_CLAIMS / 2]
    if not splits:
        return forward_splits(_shuffled_blocks(claims, seed))[-_SPLITS:], False
    if len(splits) == 1:
        fit, later = splits[0].fit, np.random.default_rng(seed).permutation(splits[0].judge)
        splits = [Split(fit, np.sort(later[half::2])) for half in range(2)]
    return splits[-_SPLITS:], True


def as_known_then(claims: SettledClaims, splits: list[Split]) -> list[Split] | None:
    """The splits with only what was settled before their first judged claim, if that is enough."""
    known = [
        Split(s.fit[~(claims.known_from[s.fit] >= claims.time[s.judge].min())], s.judge)
        for s in splits
    ]
    known = [split for split in known if len(split.fit) >= MIN_CLAIMS / 2]
    return known if len(known) > 1 else None
